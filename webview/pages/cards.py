"""Asks, with what a page needs to draw their cards."""

from dataclasses import dataclass
from typing import Self

from core.control.actions.ask_effects import EFFECTS
from core.team.messages import questions
from core.team.messages.asks import Ask
from core.team.workspace import attachment_files
from core.team.workspace.people import Rank
from core.work.issues import screenshots
from core.work.issues.issues import Issue


@dataclass(frozen=True)
class Shown:
    ask: Ask
    least: Rank
    issue: Issue | None
    screenshots: list[str]


@dataclass(frozen=True)
class Answered:
    """What stays of a card in a conversation."""

    id: int
    title: str
    outcome: str
    answers: list[tuple[str, str]]
    """Of a question card: each question with its answer."""

    @classmethod
    def of(cls, ask: Ask) -> Self:
        form = ask.card.form
        given = questions.answered(questions.after(form, ask.choice, ask.words)) if form else []
        return cls(ask.id, ask.card.title, ask.outcome, [(question.text, answer) for question, answer in given])


async def shown(waiting: list[Ask]) -> list[Shown]:
    found = []
    for ask in waiting:
        issue = await Issue.get(ask.issue) if ask.issue else None
        pictures = await screenshots.of(issue) if issue and ask.kind == "merge" else []
        found.append(Shown(ask, EFFECTS[ask.kind][0], issue, list(map(attachment_files.name_of, pictures))))
    return found


async def dropped_by(settled: list[Ask]) -> dict[int, int]:
    """By ask, the number of the issue that its answer cancelled, for as long as that can be reopened."""
    found = {ask.id: await Issue.get(ask.issue) for ask in settled if ask.issue and ask.choice == "drop"}
    return {ask_id: issue.number for ask_id, issue in found.items() if issue.status == "cancelled"}
