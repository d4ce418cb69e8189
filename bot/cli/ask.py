"""`ask`."""

import sys

import click

from bot.cli.common.screen import show, show_card
from bot.cli.common.session import Session, with_session
from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.delivery import preview_acts
from core.control.actions.messages import change_replies
from core.control.actions.messages.change_replies import Remark
from core.control.commands import web_commands
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.workspace import threads
from core.team.workspace.threads import Thread


@click.group()
def ask() -> None:
    """List and answer the cards that wait for a person."""


@ask.command("list")
@with_session
async def list_asks(session: Session) -> None:
    """Show the open cards."""
    waiting = await asks.open_in((await session.workspace()).id)
    if session.as_json or not waiting:
        rows = [
            {"id": each.id, "kind": each.kind, "title": card.title, "text": card.text, "code": card.code}
            | {"options": [option.label for option in card.options]}
            for each, card in ((each, each.card) for each in waiting)
        ]
        session.say("Nothing waits for you.", rows)
        return
    for each in waiting:
        show_card(each)
        show()


@ask.command("answer")
@click.argument("ask_id", metavar="ID", type=int)
@click.argument("choice")
@click.argument("words", nargs=-1)
@with_session
async def answer_ask(session: Session, ask_id: int, choice: str, words: tuple[str, ...]) -> None:
    """Answer a card. CHOICE is a button's label or number, `yes` for the first, or `reply` to answer in WORDS.

    \b
    pocketcrew ask answer 3 merge
    pocketcrew ask answer 3 all      # with the proven changes that its card names
    pocketcrew ask answer 3 changes "name the flag --as-json"
    """
    found = await asks.find(ask_id)
    if found is None or (session.workspace_name and found.workspace != (await session.workspace()).id):
        raise Refusal(f"There is no ask {ask_id}: `pocketcrew ask list` shows the open ones.")
    if found.kind == "merge" and choice.lower() == "reply":
        thread, remark = await Thread.get(await threads.home(found.workspace)), Remark(" ".join(words))
        session.say(
            (await change_replies.to_card(session.person, thread, found, remark, session.settings.home)).sentence
        )
        return
    option = found.card.option(choice)
    if option.chosen:
        decided = await ask_effects.decide(session.person, found, option, " ".join(words))
        session.say(decided.sentence + _next_question(decided.facts))
    elif option == preview_acts.PREVIEW:
        session.say((await web_commands.preview(session.settings, session.person, found, signs_in=True)).text)
    else:
        session.say(await ask_effects.diff_of(session.person, found, session.settings.home, sys.maxsize))


def _next_question(ask: Ask) -> str:
    """Of a card that has several, or that lets several options be ticked."""
    card = ask.card
    if ask.state != "open" or not card.form:
        return ""
    buttons = "  ".join(f"[{each.label}]" for each in card.options)
    return f" {card.title}: {card.form.current.text}\n{buttons}"
