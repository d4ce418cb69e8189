"""What the user has changed and not committed. Reading it takes no lock and never shows an ignored file."""

from core.team.workspace.sources import Source
from core.work.repositories import mirrors

PLAINLY = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")


async def status(source: Source) -> str:
    theirs = mirrors.users_repository(source)
    return await theirs.run("status", "--porcelain", "--branch", "--untracked-files=all")


async def diff(source: Source, path: str) -> str:
    """New files are only named, unless `path` asks for one."""
    theirs = mirrors.users_repository(source)
    scope = ("--", *filter(None, [path]))
    # Unlike `git diff`, diff-index never rewrites the user's index.
    edits = await theirs.run("diff-index", "--patch", *PLAINLY, "HEAD", *scope)
    new = await theirs.names("ls-files", "-z", "--others", "--exclude-standard", *scope)
    if new == [path]:
        return await theirs.run("diff", "--no-index", *PLAINLY, "--", "/dev/null", path, ok=(0, 1))
    listing = "New files (give one as `path` to read it):\n" + "\n".join(new) if new else ""
    return "\n\n".join(filter(None, [edits, listing]))
