"""Words that leave for a repository, where #3 is another issue than ours, @name calls somebody and /merge is obeyed."""

import re

from core.work.issues import issues
from core.work.issues.issues import Issue

LONGEST_BODY = 60_000
OURS = "<!-- pocketcrew -->"
"""In what a review of ours has posted, which is under the user's own name."""
_NUMBER = re.compile(r"(\bissues? )?(?<![\w&#])(?<!\D/)#([1-9][0-9]{0,8})\b", re.IGNORECASE)
_MENTION = re.compile(r"(?<![^\s(\[])(`@[\w./-]+`)|((?<![A-Za-z0-9/])@|&#0*64;|&#x0*40;|&commat;)(?=\w)", re.IGNORECASE)
"""Also as Markdown makes one, in `_@bob_` or of an entity. The first group is a name in code, such as a decorator."""
_QUICK_ACTION = re.compile(r"(?<![^\r\n])([ \t]*)/(?=\w)")
"""GitLab carries out a line such as /approve, and so do many bots."""


def without_numbers(text: str, highest: int) -> str:
    """A number above any of ours can only be meant as the repository's."""
    return _NUMBER.sub(lambda found: found[0] if int(found[2]) > highest else f"task {found[2]}", text)


def is_ours(remark: str) -> bool:
    """Not a reply that quotes one of ours."""
    return remark.rstrip().endswith(OURS) and not remark.rstrip().rpartition("\n")[2].startswith(">")


def as_block(text: str) -> str:
    """Markdown that shows it as it is."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


async def for_a_commit(issue: Issue, text: str) -> str:
    return without_numbers(text, await issues.next_number(issue.workspace) - 1)


async def for_a_host(issue: Issue, text: str) -> str:
    text = _MENTION.sub(lambda found: found[1] or f"{found[2]}\u200b", await for_a_commit(issue, text))
    return _QUICK_ACTION.sub("\\1\u200b/", text)[:LONGEST_BODY]
