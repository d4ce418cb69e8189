"""The web address of a line of a file, where its repository's remote is a forge whose addresses are known."""

import re
from urllib.parse import quote

from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source

_FORMS = {
    "github.com": "blob/{branch}/{path}{plain}#L{line}",
    "gitlab.com": "-/blob/{branch}/{path}{plain}#L{line}",
    "codeberg.org": "src/branch/{branch}/{path}#L{line}",
    "bitbucket.org": "src/{branch}/{path}#lines-{line}",
}
# Whatever comes before the host is dropped: it may be a token.
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+/|[:/]/?)([\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?", re.ASCII)


async def remote_of(source: Source) -> str:
    if not source.branch:
        return ""
    try:
        return await Repository(source.folder, users_own=True).run("config", "remote.origin.url", ok=(0, 1))
    except Refusal:  # its folder has gone, and what was indexed can still be read
        return ""


def address(remote: str, branch: str, path: str, line: int) -> str:
    """Empty for any other remote."""
    match = _REMOTE.fullmatch(remote)
    if not match or (host := match[1].lower()) not in _FORMS:
        return ""
    plain = "?plain=1" if path.lower().endswith((".md", ".rst")) else ""  # a rendered page has no lines
    return f"https://{host}/{match[2]}/" + _FORMS[host].format(
        branch=quote(branch), path=quote(path), plain=plain, line=line
    )
