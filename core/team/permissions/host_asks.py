"""Asking a person about a host that is not on the allow-list. The agent does not wait: the answer comes as mail."""

from collections.abc import Mapping

from core.base.sandbox.hosts import AllowList, Obstacle
from core.base.system.text_length import clip
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions import rules
from core.team.permissions.rights import ALLOW, DENY, as_agent
from core.team.turns.leases import Lease
from core.team.workspace.people import Person
from core.team.workspace.sources import Source

MOST_OPEN = 3
FOR_SOURCE = Option("source", "Allow for this source", "Allowed for this source", also_yes=True)

_WHY: dict[Obstacle, str] = {
    "host": "{} is not on the allow-list",
    "upload": "{} is allowed for downloads only",
    "certificate": "a certificate for {} was not accepted, since the sandbox looks into HTTPS to keep it to downloads",
    "folder": "only the well-known folders of {} may be read",
}
_WANTS: dict[Obstacle, str] = {
    "host": "wants to reach {}",
    "upload": "wants to upload to {}",
    "certificate": "wants full access to {}",
    "folder": "wants full access to {}",
}
_BEYOND_DOWNLOADS = " beyond downloads"
_RISK = "Whatever it can read, it could send there."
_NO_WAY_TO_LOOK = (
    "That host is for downloads only, but the program does not work with the certificate that enforces this."
)


async def ask_about(
    lease: Lease, source: Source | None, allowed: AllowList, refused: Mapping[str, Obstacle], what: str
) -> str:
    """`what` is the command or address that was refused those hosts. Returns what to tell the agent."""
    notes = []
    async with as_agent(lease):
        for host, obstacle in refused.items():
            subject, why = _subject(source, host, obstacle), _WHY[obstacle].format(host)
            waiting = [ask.subject for ask in await asks.open_for(lease.agent, "host")]
            if allowed.denies(host):
                notes.append(f"A person has denied {host}: go on without it.")
            elif host in allowed.kept_to_downloads:
                notes.append(f"{why}. A person has denied all but downloads there: go on without more.")
            elif len(waiting) >= MOST_OPEN and subject not in waiting:
                notes.append(f"{why}, and too many of your hosts wait for a person already.")
            else:
                await _ask(lease, source, _WANTS[obstacle].format(host), _risk_of(obstacle), subject, what)
                notes.append(
                    f"{why}, so a person has been asked. Their answer comes as mail: "
                    "go on with what you can, or end your turn to wait for it."
                )
    return "\n".join(notes)


async def _ask(lease: Lease, source: Source | None, wants: str, risk: str, subject: str, what: str) -> None:
    agent = lease.agent
    scopes = f"Allow is for {agent.name} alone" + (f"; the source is {source.name}." if source else ".")
    text = f"{risk} {scopes} A reply to this card denies it, with your reason."
    options = (ALLOW, *([FOR_SOURCE] if source else []), DENY)
    card = Card(f"{agent.name} {wants}", options, text, code=clip(what, 600), on_reply=DENY)
    await asks.raise_ask(
        agent.workspace, agent.thread, "host", card, subject=subject, agent=agent.id, issue=agent.issue
    )


async def ask_for_set_up(source: Source, thread: int, refused: Mapping[str, Obstacle], whose: str) -> None:
    """One card for each host, however many issues wait for it. `whose` says which set-up met it first."""
    for host, obstacle in list(refused.items())[:MOST_OPEN]:
        over_ssh = " That is SSH, and it gets none of your keys." if host.endswith(":22") else ""
        text = (
            f"The set-up {whose} was refused it, and waits.{over_ssh} {_risk_of(obstacle)} "
            f"A yes is for all work on {source.name}. After a no, the set-up is tried without it."
        )
        title = f"The set-up of {source.name} {_WANTS[obstacle].format(host)}"
        card = Card(title, (FOR_SOURCE, DENY), text, code=clip(source.setup, 600))
        await asks.raise_ask(source.workspace, thread, "host", card, subject=_subject(source, host, obstacle))


async def open_for_set_up(source: Source) -> list[Ask]:
    waiting = [ask for ask in await asks.open_in(source.workspace) if ask.kind == "host" and not ask.agent]
    return [ask for ask in waiting if subject_of(ask)[0] == source.id]


def in_report(refused: Mapping[str, Obstacle], who: str) -> str:
    """To follow the output of a command; empty if it was refused nothing."""
    reasons = "; ".join(_WHY[obstacle].format(host) for host, obstacle in refused.items())
    return f"\n\n{who} was refused on the network: {reasons}." if reasons else ""


def subject_of(ask: Ask) -> tuple[int | None, str]:
    """Its source and its host."""
    source_id, _, host = ask.subject.removesuffix(_BEYOND_DOWNLOADS).partition(" ")
    return int(source_id) if source_id else None, host


def _subject(source: Source | None, host: str, obstacle: Obstacle) -> str:
    return f"{source.id if source else ''} {host}{'' if obstacle == 'host' else _BEYOND_DOWNLOADS}"


def _risk_of(obstacle: Obstacle) -> str:
    if obstacle == "host":
        return _RISK
    risk = f"{_RISK} Its usual downloads go on after a no."
    return f"{_NO_WAY_TO_LOOK} {risk}" if obstacle == "certificate" else risk


async def decided(ask: Ask, person: Person) -> None:
    """The answer becomes a rule: for the source if that was chosen or a set-up asked, and else for the one agent."""
    source_id, host = subject_of(ask)
    kind: rules.Kind = "upload" if ask.subject.endswith(_BEYOND_DOWNLOADS) and not ask.is_yes else "host"
    answered = [ask]
    if ask.choice == FOR_SOURCE.key or not ask.agent:
        await rules.add(ask.workspace, host, person, kind=kind, denies=not ask.is_yes, source=source_id)
        waiting = [each for each in await asks.open_in(ask.workspace) if each.kind == "host"]
        moot = [each for each in waiting if subject_of(each) == (source_id, host)]
        await asks.withdraw(moot, f"{host} is now {'allowed' if ask.is_yes else 'denied'} for this source.")
        answered += moot
    else:
        await rules.add(ask.workspace, host, person, kind=kind, denies=not ask.is_yes, agent=ask.agent)
    then = "Try again." if ask.is_yes else "Go on without it."
    if kind == "upload":
        then = "Go on with its usual downloads alone."
    for each in (each for each in answered if each.agent):
        body = f"You asked to reach {host}. {ask.outcome}. {then}"
        await mail.send(await Agent.get(each.agent), "decision", body, issue=each.issue)
