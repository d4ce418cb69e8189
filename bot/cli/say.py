"""`say`."""

import asyncio
from contextlib import AsyncExitStack, suppress

import click

from bot.cli.common.screen import show, show_card
from bot.cli.common.session import Session, with_session
from bot.cli.process.own_engines import own_engines
from core.base.engines.catalogue import has_model
from core.base.engines.providers.model_server import NO_MODEL
from core.base.sandbox.machine import start_machine
from core.base.store.presence_connection import Presence, any_signal, be_present, is_up
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.control.actions.messages import person_messages
from core.control.turns.main_loop import turn_lanes
from core.team.agents.agents import Agent
from core.team.limits import budget_cards
from core.team.messages import asks, mail
from core.team.messages.mail import Mail
from core.team.turns import leases
from core.team.workspace import events
from core.team.workspace.events import Event
from core.team.workspace.workspaces import Workspace, changing
from core.work.issues import issues

LOOK_AGAIN_SECONDS = 0.5


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--no-wait", is_flag=True, help="Return at once; the answer goes to chat and to `up`'s output.")
@with_session
async def say(session: Session, text: tuple[str, ...], no_wait: bool) -> None:
    """Write to the CEO, and print its answer."""
    workspace = await session.workspace()
    sent = await person_messages.say(session.person, await session.thread(), " ".join(text))
    was_up = await is_up()
    if no_wait or not (was_up or has_model(session.settings)):
        session.say("Saved." if no_wait else f"Saved, to be answered once there is a model. {NO_MODEL}")
        return
    async with be_present() as presence, AsyncExitStack() as stack:
        if not was_up and not workspace.paused:
            start_logging(session.settings)
            machine = await start_machine(session.settings)
            engines = await stack.enter_async_context(own_engines(machine))
            (await stack.enter_async_context(turn_lanes(machine, engines, presence))).nudge(sent.recipient)
        if why_not := await _wait_for_answer(presence, sent, workspace.id, needs_up=was_up):
            session.say(f"Saved. {why_not}")
            return
    answer = "\n\n".join(event.text for event in await _since(sent) if event.turn and event.kind in ("reply", "notice"))
    session.say(answer or "There was no answer.", {"reply": answer})
    if not session.as_json:
        for ask in await asks.open_for(await Agent.get(sent.recipient)):
            show_card(ask)
        if not was_up and await issues.under_way():
            show("\nThe rest of the team works only while `pocketcrew up` runs.")


async def _wait_for_answer(presence: Presence, sent: Mail, workspace_id: int, *, needs_up: bool) -> str:
    """Why no answer is coming for now; empty once it has come."""
    with presence.watch(events.TOPIC) as new_events:
        while await _is_owed_an_answer(sent, workspace_id):
            if trouble := [event.text for event in await _since(sent) if event.kind == "trouble"]:
                raise Refusal(trouble[-1])
            if cards := [
                ask.card
                for ask in await asks.open_in(workspace_id)
                if ask.kind == "login" and ask.created >= sent.created and ask.thread == sent.thread
            ]:
                raise Refusal(cards[-1].text)
            if (await Workspace.get(workspace_id)).paused:
                return "The workspace is paused, so it is answered after `pocketcrew resume`."
            if await _is_parked(sent, workspace_id):
                return "A limit has been reached, so the answer waits: see `pocketcrew attention`."
            if needs_up and not await is_up():
                return "pocketcrew has stopped, so it is answered at the next start."
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_AGAIN_SECONDS):
                    await any_signal(new_events)
    return ""


async def _is_owed_an_answer(sent: Mail, workspace_id: int) -> bool:
    """The mail, or its continuation, is still waiting or is in a turn that is running."""
    async with changing(workspace_id):  # so that a turn cannot end between the two looks
        in_hand = await mail.in_hand(sent.recipient)
    return any(each.wakes and each.person == sent.person and each.id >= sent.id for each in in_hand)


async def _is_parked(sent: Mail, workspace_id: int) -> bool:
    """Behind a spent budget, or behind a card that its own turn has raised."""
    if await leases.running(sent.recipient):
        return False
    holds = await asks.open_for(await Agent.get(sent.recipient), "limit")
    is_told = any(spell.told >= sent.id for spell in await budget_cards.parked_in(workspace_id))
    return is_told or any(ask.created > sent.created for ask in holds)


async def _since(sent: Mail) -> list[Event]:
    """What has happened in its thread, leaving out the answers of turns that did not read it."""
    first_turn = (await Mail.get(sent.id)).turn or 0
    found = await Event.objects().where(Event.thread == sent.thread, Event.created >= sent.created).order_by(Event.id)
    return [event for event in found if event.turn is None or 0 < first_turn <= event.turn]
