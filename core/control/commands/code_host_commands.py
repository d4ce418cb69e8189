"""/takeon: taking on an issue or a pull request from a code host."""

import re
from typing import cast

from core.control.actions.issues import issue_from_host
from core.control.actions.issues.issue_from_host import Want
from core.control.commands.command_call import Call


async def take_on(call: Call) -> str:
    want = re.search(r"(?<![\w/-])(build|review|fix)(?![\w/-])", call.rest.lower())
    filed = await issue_from_host.link(call.person, call.thread, call.settings, call.rest, cast(Want, want and want[1]))
    return filed.sentence
