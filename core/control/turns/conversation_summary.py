"""What a fresh conversation is told of the ones before it. It is made of our own records, with no model call."""

from collections.abc import Iterable

from core.base.engines.common.protocol import SUMMARY_ENDS
from core.base.system.text_length import clip, one_line
from core.control.reports import issue_reports, transcripts
from core.control.reports.transcripts import Exchange
from core.control.tools.tool import TurnContext
from core.control.turns.mail_prompt import as_text
from core.team.messages import asks
from core.team.turns import conversations
from core.work.issues import issues, record

LONGEST = 12_000
MOST_TURNS = 100
MOST_ISSUES = 20
MOST_CALLS = 12
LONGEST_LINE = 200
OPENING = (
    "[A summary from pocketcrew's records, in place of your earlier conversation. Do not repeat what it shows done.]"
)


async def of(context: TurnContext, size: int) -> str:
    """In about `size` characters: the work in hand, earlier turns in a line each, and the latest in detail."""
    lease = context.lease
    issue_id = conversations.issue_of(lease) if conversations.are_per_issue(lease.agent, lease.role) else None
    if not (exchanges := await transcripts.since_reset(lease.agent.id, issue_id, MOST_TURNS)):
        return ""
    standing = clip(await _standing(context), size // 3)
    left = size - len(standing) - len(OPENING + SUMMARY_ENDS)
    latest = _newest_within((_in_detail(each, left // 2) for each in reversed(exchanges)), left * 2 // 3)
    older = reversed(exchanges[: len(exchanges) - len(latest)])
    earlier = _newest_within(filter(None, map(_in_short, older)), left - sum(len(each) + 2 for each in latest))
    return "\n\n".join(filter(None, [OPENING, standing, "\n".join(earlier), *latest, SUMMARY_ENDS]))


async def _standing(context: TurnContext) -> str:
    lines = [f"Still waiting for a person: {ask.card.in_brief}" for ask in await asks.open_for(context.lease.agent)]
    if context.kind == "builder":
        lines.append("Your working folder is as you left it: git_status and git_diff show your changes so far.")
    if context.issue:
        lines.append(await record.as_text(context.issue))
    elif context.kind == "manager":
        listed, _ = await issue_reports.foremost(context.workspace, MOST_ISSUES)
        lines += [f"Open: {issue.label} ({issues.progress(issue)})" for issue in listed]
    elif context.lease.agent.task:
        lines.append(f"Your task: {context.lease.agent.task}")
    return "\n".join(lines)


def _in_detail(exchange: Exchange, size: int) -> str:
    calls = [
        f"[You called {call.tool}] {one_line(call.result or 'It was cut off.', LONGEST_LINE)}"
        for call in exchange.calls
    ]
    answer = f"[You answered]\n{exchange.turn.answer}" if exchange.turn.answer else ""
    read = "\n".join(clip(as_text(each), size // 2) for each in exchange.mail if each.kind != "continuation")
    return "\n".join(
        filter(None, [clip(read, size // 2), clip("\n".join(calls[-MOST_CALLS:]), size // 4), clip(answer, size // 4)])
    )


def _in_short(exchange: Exchange) -> str:
    """What people wrote outlasts the rest: the issues' records have what agents did."""
    written = [
        f"{each.sender}: {one_line(each.body, LONGEST_LINE)}" for each in exchange.mail if each.person and each.sender
    ]
    answer = f" You: {one_line(exchange.turn.answer, LONGEST_LINE // 2)}" if exchange.turn.answer else ""
    return f"- {exchange.turn.created.astimezone():%d %b} {' '.join(written[:3])}{answer}" if written else ""


def _newest_within(newest_first: Iterable[str], size: int) -> list[str]:
    kept: list[str] = []
    for text in newest_first:
        if (size := size - len(text) - 2) < 0:
            break
        kept.insert(0, text)
    return kept
