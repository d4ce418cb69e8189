"""An account that is at its usage limit or signed out. Nobody uses it meanwhile, and people are told once."""

from datetime import datetime, timedelta

from piccolo.columns import Boolean, Text, Timestamptz

from core.base.engines import accounts
from core.base.engines.common.protocol import Account, BadLogin, UsageLimit
from core.base.store.database import fetch
from core.base.store.rows import Row, link, now, optional
from core.base.system.settings import Settings
from core.team.agents import account_choice
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.cards import Card, Option
from core.team.turns.leases import Lease
from core.team.workspace import events, quiet_hours
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

AFTER_THE_RESET = timedelta(minutes=1)
WITH_NO_RESET = timedelta(minutes=30)
LONGEST = timedelta(days=32)
TOLD_SINCE = "SELECT FROM event WHERE thread = $1 AND kind IN ('trouble', 'ask') AND created >= $2 LIMIT 1"


class Outage(Row):
    """It stays after its end, until the account has answered again."""

    workspace = link(Workspace)
    account = Text()
    reason = Text()
    until = optional(Timestamptz)
    """None for a login, which waits for a person."""
    sure = Boolean()
    """Whether the provider named that time."""

    rules = ("CREATE UNIQUE INDEX outage_account ON outage (workspace, account)",)

    @property
    def lasts(self) -> bool:
        return self.until is None or self.until > now()


async def of(workspace_id: int) -> dict[str, Outage]:
    return {
        each.account: each for each in await Outage.query("SELECT * FROM outage WHERE workspace = $1", workspace_id)
    }


async def usable(settings: Settings, agent: Agent, account: Account) -> Account | None:
    """The account, or the fallback that takes over from it. With neither, the agent is made to wait."""
    found, met = _way_round(settings, account, await of(agent.workspace))
    if found is None:
        retry_at = min((each.until for each in met if each.until), default=None)
        await agent.change(failure=met[0].reason, failures=1, retry_at=retry_at)
        await _tell_newcomers(agent, met[0])
    return found


async def reach_limit(settings: Settings, lease: Lease, account: Account, limit: UsageLimit) -> None:
    until = min(max(limit.resets, now()) + AFTER_THE_RESET, now() + LONGEST) if limit.resets else now() + WITH_NO_RESET
    known = await of(lease.agent.workspace)
    earlier = known.get(account.name)
    outage = await _record(lease, earlier, reason=str(limit), until=until, sure=bool(limit.resets))
    other, _ = _way_round(settings, account, known | {account.name: outage})
    if earlier and (earlier.lasts or not limit.resets) and (other or not lease.turn.person):
        return
    if other:
        back = f" until {await _clock(until, lease.turn.person)}" if outage.sure else " meanwhile"
        await events.emit(lease.turn.thread, "notice", f"{limit} The account {other.name} takes over{back}.")
    else:
        await events.emit(lease.turn.thread, "trouble", await _news(outage, lease.turn.person))


async def sign_out(lease: Lease, account: Account, failure: BadLogin) -> None:
    workspace_id = lease.agent.workspace
    was_asked = await _asks_about(workspace_id, account.name)
    outage = await _record(
        lease, (await of(workspace_id)).get(account.name), reason=str(failure), until=None, sure=False
    )
    card = Card(
        f"The account {account.name} needs you",
        (Option("retry", "Try again", "Tried again"),),
        f"{failure} {accounts.how_to_sign_in(account)} Nothing is lost: the work waits.",
    )
    await asks.raise_ask(workspace_id, lease.turn.thread, "login", card, subject=account.name)
    if was_asked and lease.turn.person:
        await events.emit(lease.turn.thread, "trouble", await _news(outage, lease.turn.person))


async def lift(workspace_id: int, account: str) -> None:
    await fetch("UPDATE outage SET until = $3 WHERE workspace = $1 AND account = $2", workspace_id, account, now())


async def lift_unsure(workspace_id: int) -> None:
    await fetch("UPDATE outage SET until = $2 WHERE workspace = $1 AND NOT sure", workspace_id, now())


async def end(workspace_id: int, account: str, why: str) -> None:
    """Unless it lasts: a request that was under way when it began proves nothing."""
    sql = "DELETE FROM outage WHERE workspace = $1 AND account = $2 AND until <= $3 RETURNING id"
    if await fetch(sql, workspace_id, account, now()):
        await asks.withdraw(await _asks_about(workspace_id, account), why)


def _way_round(settings: Settings, account: Account, known: dict[str, Outage]) -> tuple[Account | None, list[Outage]]:
    """Also the outages on the way. A fallback stands in for a limit, and does not hide a login that needs a person."""
    met: list[Outage] = []
    while (outage := known.get(account.name)) and outage.lasts:
        is_circle = any(each is outage for each in met)
        met.append(outage)
        if is_circle or not outage.until or not (other := account_choice.fallback_for(settings, account)):
            return None, met
        account = other
    return account, met


async def _record(lease: Lease, earlier: Outage | None, **values: object) -> Outage:
    if earlier:
        await fetch("DELETE FROM outage WHERE id = $1", earlier.id)
    return await Outage.add(workspace=lease.agent.workspace, account=lease.turn.account, **values)


async def _tell_newcomers(agent: Agent, outage: Outage) -> None:
    """Whoever waits for an answer learns once why none comes."""
    for thread, last in {each.thread: each for each in await mail.waiting(agent.id) if each.person}.items():
        if not await fetch(TOLD_SINCE, thread, last.created):
            await events.emit(thread, "trouble", await _news(outage, last.person))


async def _news(outage: Outage, person_id: int | None) -> str:
    if outage.until is None:
        return f"{outage.reason} Nothing is lost: the work waits behind a card, which /attention shows."
    when = await _clock(outage.until, person_id)
    then = f"goes on at {when}" if outage.sure else f"is tried again at {when}, or at your next message"
    return f"{outage.reason} Nothing is lost: the work on the account {outage.account} {then}."


async def _clock(moment: datetime, person_id: int | None) -> str:
    there = quiet_hours.local(await Person.get(person_id), moment) if person_id else moment.astimezone()
    day = f" on {there.day} {there:%B}" if moment - now() > timedelta(hours=20) else ""
    return f"{there:%H:%M}{'' if person_id else f' {there:%Z}'}{day}"


async def _asks_about(workspace_id: int, account: str) -> list[asks.Ask]:
    return [ask for ask in await asks.open_in(workspace_id) if (ask.kind, ask.subject) == ("login", account)]
