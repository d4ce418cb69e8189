"""A git credential helper that gives each host its own token. Git asks it last, so the user's own login comes first."""

import asyncio
import sys
from contextlib import suppress
from urllib.parse import urlsplit

from core.base.code_hosts import host_list
from core.base.system.refusal import Refusal
from core.base.system.settings import load_settings

if __name__ == "__main__":
    with suppress(Refusal):
        asked = set(sys.stdin.read().splitlines())
        for server in host_list.servers(load_settings()) if sys.argv[1:] == ["get"] else []:
            site = urlsplit(server.site)
            if {f"protocol={site.scheme}", f"host={site.netloc}"} <= asked:
                print(f"username=x-access-token\npassword={asyncio.run(server.token())}")
                break
