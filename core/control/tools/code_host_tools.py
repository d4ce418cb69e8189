"""The CEO's way to take on an issue or a pull request from a code host."""

from core.control.actions.issues import issue_from_host
from core.control.actions.issues.issue_from_host import Want
from core.control.tools.arguments import OptionalText
from core.control.tools.tool import ToolUse
from core.team.workspace.threads import Thread


async def link_github(use: ToolUse, address: str, want: Want | None = None, assignee: OptionalText = None) -> str:
    """File and start a GitHub, GitLab or Gitea issue (`build`) or pull request (`review`, or `fix` its CI)."""
    lease, settings = use.context.lease, use.context.machine.settings
    filed = await issue_from_host.link(
        lease, await Thread.get(lease.turn.thread), settings, address, want, assignee or ""
    )
    return filed.sentence
