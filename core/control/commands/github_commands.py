"""/github: taking on an issue or a pull request from GitHub."""

import re
from typing import cast

from core.control.actions.issues import issue_from_github
from core.control.actions.issues.issue_from_github import Want
from core.control.commands.command_call import Call


async def github(call: Call) -> str:
    want = re.search(r"(?<![\w/-])(build|review|fix)(?![\w/-])", call.rest.lower())
    filed = await issue_from_github.link(
        call.person, call.thread, call.settings, call.rest, cast(Want, want and want[1])
    )
    return filed.sentence
