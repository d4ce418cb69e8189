"""The ways in which a turn ends. Each runs in the transaction that gives up the lease."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.base.engines.common import cut_answers
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account, BadLogin, EngineFailure, Incapable, Park, Rejected, UsageLimit
from core.base.store.database import OUTAGES
from core.base.system import sleep_clock
from core.base.system.logs import explain, redact
from core.base.system.settings import Settings
from core.base.system.text_length import clip
from core.control.actions.issues import issue_create, issue_reminders
from core.control.actions.lifecycle import handover
from core.control.turns import owed_answers
from core.control.turns.final_text import hand_in
from core.control.turns.mail_prompt import as_text
from core.team.agents import escalations
from core.team.agents.agents import Agent
from core.team.limits import account_outages, failure_retries, gate, hold_cards
from core.team.messages import asks, mail
from core.team.messages.cards import Card
from core.team.turns import call_ledger, call_log, conversations, leases
from core.team.turns.leases import Lease, LeaseLost, Outcome, Turn
from core.team.workspace import events

log = logging.getLogger(__name__)

LONGEST_RECAP = 100_000


async def answered(lease: Lease, text: str) -> None:
    agent, turn, kind, text = lease.agent, lease.turn, lease.role.kind, text.strip()
    read = await mail.handled_in(turn.id)
    aside = await owed_answers.side_question(lease)
    if agent.superior is None:
        threads = [turn.thread] if text or any(each.person for each in read) else []
    else:
        threads = await owed_answers.threads_owed(lease, has_news=bool(text))
        threads = threads or ([aside.thread] if aside and (text or aside.person) else [])
    await leases.end(turn, "answered", replied=bool(text) and turn.thread in threads, answer=text)
    for thread in threads:
        await _reply(lease, thread, text)
    if kind == "manager":
        await issue_create.group_request(lease, read)
        await issue_reminders.tell_of_unstaffed(lease)
    await escalations.end_with_answer(lease.role, agent)
    if not aside:
        await hand_in(lease, text, read, is_told=bool(threads))
    elif not (await mail.will_wake(agent.id) or await asks.open_for(agent, "host")):
        await handover.retire(agent, f"{agent.name} has finished.", in_own_turn=True)
    if agent.superior or any(each.kind != "message" or each.from_agent for each in read):
        await issue_reminders.mind_issues(agent.workspace)


@asynccontextmanager
async def on_exception(settings: Settings, lease: Lease, account: Account) -> AsyncIterator[None]:
    """Ends a turn that does not come to an answer, according to what was raised."""
    try:
        yield
    except Park:
        async with lease.writing():
            await leases.end(lease.turn, "parked")
    except gate.Looping as looping:
        async with lease.writing():
            if not await _escalated(lease, looping.why):
                await over_limit(lease, looping.card)
    except gate.OverLimit as over:
        async with lease.writing():
            await over_limit(lease, over.card)
    except gate.Held as held:
        async with lease.writing():
            await cut_short(lease.turn, "held", str(held))
    except EngineFailure as failure:
        failure.args = (redact(str(failure), [*settings.secrets(), account.key]),)
        log.info("%s could not use its model.", lease.agent.name, exc_info=True)
        async with lease.writing():
            await failed(settings, lease, account, failure)
    except LeaseLost:
        raise
    except Exception as error:
        # Counted as a failure, so that a fault of ours cannot turn into an endless run of paid requests.
        async with lease.writing():
            await failed(settings, lease, account, EngineFailure(explain(error), passing=isinstance(error, OUTAGES)))


async def failed(settings: Settings, lease: Lease, account: Account, failure: EngineFailure) -> None:
    if (
        failure.passing
        and not isinstance(failure, UsageLimit)
        and sleep_clock.seconds_awake() < sleep_clock.GROGGY_SECONDS
    ):
        await _broken_by_sleep(lease, failure)
        return
    if isinstance(failure, Incapable) and await _escalated(lease, "its tool calls were malformed"):
        return
    await cut_short(lease.turn, "failed", "an error of the model's")
    if isinstance(failure, UsageLimit):
        await account_outages.reach_limit(settings, lease, account, failure)
    elif isinstance(failure, BadLogin):
        await account_outages.sign_out(lease, account, failure)
    else:
        if isinstance(failure, Rejected) and capabilities_of(account.engine).keeps_own_transcript:
            failure.passing = await _may_pass_afresh(lease)
        await failure_retries.freeze(lease, failure)


async def _may_pass_afresh(lease: Lease) -> bool:
    """A conversation that is refused twice running is ended. One that has never been answered is not the cause."""
    conversation = await conversations.current(lease.agent.id, conversations.issue_of(lease))
    if not (conversation and conversation.tokens):
        return False
    if (await Agent.get(lease.agent.id)).failures:
        await conversations.end(conversation, "refused")
    return True


async def over_limit(lease: Lease, card: Card) -> None:
    await leases.end(lease.turn, "held")
    await hold_cards.put_on_hold(lease.agent, lease.turn.thread, card)


async def cut_short(turn: Turn, outcome: Outcome, cause: str) -> None:
    """Mail that no model has seen is still waiting. If the turn got further than that, a continuation joins it."""
    await leases.end(turn, outcome)
    read = await mail.handled_in(turn.id)
    if not read:
        return
    body = f"Your last turn was interrupted by {cause}. Go on from where you were, without repeating what is done."
    body += f" But {cut_answers.WHOLE_AGAIN}."
    if capabilities_of(turn.engine).keeps_own_transcript:  # which may lack its last moments
        done = [f"{call.tool}: {call.result}" for call in await call_ledger.made_in(turn)]
        body += "\n\nYou were dealing with this mail:\n\n" + clip("\n\n".join(map(as_text, read)), LONGEST_RECAP)
        if done:
            body += "\n\nThese calls of yours took effect:\n" + "\n".join(done)
    thread, person = next(((each.thread, each.person) for each in read if each.person), (turn.thread, None))
    await mail.send(await Agent.get(turn.agent), "continuation", body, thread=thread, person=person, issue=turn.issue)


async def _escalated(lease: Lease, why: str) -> bool:
    """Whether a stronger model goes on with the turn's work."""
    if not await escalations.begin(lease.agent, lease.turn.issue, why):
        return False
    await cut_short(lease.turn, "held", f"a change of model, since {why}")
    return True


async def _broken_by_sleep(lease: Lease, failure: EngineFailure) -> None:
    """A turn that began before the network was back ends as failed, so that it uses up no budget of turns."""
    await cut_short(lease.turn, "interrupted" if sleep_clock.slept_since(lease.turn.created) else "failed", "a sleep")
    await failure_retries.hold_briefly(lease.agent, failure)


async def _reply(lease: Lease, thread: int, text: str) -> None:
    turn, name = lease.turn, lease.agent.name
    if text:
        issue = turn.issue if lease.role.kind == "builder" else None  # so that a reply to it is about that change
        await events.emit(thread, "reply", text, author=name, turn=turn.id, issue=issue)
    elif not await asks.open_for(lease.agent, "question"):
        has_submitted = await call_log.has_succeeded(turn.id, "submit_work")
        news = "has handed in its work, and said no more" if has_submitted else "read that and had nothing to say"
        await events.emit(thread, "notice", f"{name} {news}.", turn=turn.id)
