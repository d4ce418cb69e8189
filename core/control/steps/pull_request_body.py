"""A pull request's body: the builder's summary, and the proof, which follows its pushes."""

import re

from core.base.code_hosts.protocol import CodeHost
from core.work.delivery import issue_proofs, public_text
from core.work.delivery.pulls import Pull
from core.work.issues.issues import Issue

_PROOF = re.compile(r"^(`{3,})text\r?\n(?:(?!\1).)*?^That is about commit \w+\.\r?\n\1", re.MULTILINE | re.DOTALL)


async def first(issue: Issue) -> str:
    """Not the issue's description, which may hold what was said in private."""
    text = await public_text.for_a_host(issue, f"{issue.summary}\n\n{_block(issue)}")
    return text + (f"\n\nCloses {issue.link}" if re.search("/(issues|work_items)/", issue.link) else "")


async def renew_proof(issue: Issue, host: CodeHost, pull: Pull, body: str) -> None:
    """What people have written around it stays, and one that they have taken out is not put back."""
    if not (pull.is_ours and (blocks := list(_PROOF.finditer(body)))):
        return
    old, new = blocks[-1], await public_text.for_a_host(issue, _block(issue))
    if old[0].splitlines() != new.splitlines():
        await host.set_body(pull.number, body[: old.start()] + new + body[old.end() :])


def _block(issue: Issue) -> str:
    """The names in it are not Markdown."""
    return public_text.as_block("\n".join(issue_proofs.lines(issue)))
