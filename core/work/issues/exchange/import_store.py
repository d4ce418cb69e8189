"""Stores the issues of a file: all of them, each as an issue of its own, or none."""

import graphlib
from collections import Counter
from dataclasses import dataclass

from core.base.store.database import fetch, transaction
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent
from core.team.workspace.sources import Source
from core.work.issues import issues
from core.work.issues.exchange.imported_rows import Arrival
from core.work.issues.links import DEEPEST

WORTH_ANALYSING = 1000
NEW_IDS = "SELECT nextval(pg_get_serial_sequence('issue', 'id')) FROM generate_series(1, $1)"


@dataclass(frozen=True)
class Ties:
    """Between the rows of one file, by index. A name that no row has stays in the issue's note."""

    parents: dict[int, int]
    blockers: set[tuple[int, int]]


def ties_of(arrivals: list[Arrival]) -> Ties:
    index = {name: at for at, each in reversed(list(enumerate(arrivals))) for name in each.names}

    def pairs(link: str) -> list[tuple[int, int]]:
        return [(at, index[name]) for at, each in enumerate(arrivals) for name in each.links[link] if name in index]

    parents, blockers = dict(pairs("parent")), {*pairs("blockers"), *((b, a) for a, b in pairs("blocks"))}
    # In Jira a sub-task may block its parent, which here goes without saying.
    ties = Ties(parents, {(at, blocker) for at, blocker in blockers if parents.get(blocker) != at})
    _require_order(arrivals, ties)
    return ties


async def store(arrivals: list[Arrival], ties: Ties, manager: Agent, thread: int, sources: list[Source]) -> int:
    """Returns the first one's number. Call it under the workspace's lock."""
    first, ids = (
        await issues.next_number(manager.workspace),
        sorted(row[0] for row in await fetch(NEW_IDS, len(arrivals))),
    )
    by_name = {source.name.casefold(): source.id for source in sources}
    usual = next((source.id for source in sorted(sources, key=lambda source: not source.branch)), None)
    tally = Counter((parent, arrivals[at].values["status"]) for at, parent in ties.parents.items())
    parts, moment = Counter(ties.parents.values()), now()
    rows = [
        {"created": moment}
        | each.values
        | {"id": ids[at], "workspace": manager.workspace, "number": first + at, "thread": thread, "manager": manager.id}
        | {
            "source": by_name.get(each.source.casefold(), usual),
            "parent": ids[ties.parents[at]] if at in ties.parents else None,
        }
        | {
            "epic": each.values["epic"] or at in parts,
            "parts": parts[at] - tally[at, "cancelled"],
            "parts_done": tally[at, "done"],
        }
        | {"closed": each.values.get("closed", moment) if each.values["status"] in issues.CLOSED else None}
        for at, each in enumerate(arrivals)
    ]
    columns = list(rows[0])
    async with transaction() as connection:
        copy = connection.copy_records_to_table
        await copy("issue", columns=columns, records=([row[name] for name in columns] for row in rows))
        await copy(
            "blocker", columns=["issue", "blocker"], records=[(ids[a], ids[b]) for a, b in sorted(ties.blockers)]
        )
        notes = ((ids[at], *note) for at, each in enumerate(arrivals) for note in each.notes)
        await copy("note", columns=["issue", "author", "kind", "text"], records=notes)
        if len(rows) >= WORTH_ANALYSING:
            await connection.execute("ANALYZE issue, note")
    return first


def _require_order(arrivals: list[Arrival], ties: Ties) -> None:
    """The same rule as for links that are made one at a time: nothing waits for itself."""
    order: graphlib.TopologicalSorter[tuple[int, str]] = graphlib.TopologicalSorter()
    for at, parent in ties.parents.items():
        order.add((at, "start"), (parent, "start"))
        order.add((parent, "end"), (at, "end"))
    for at, blocker in ties.blockers:
        order.add((at, "start"), (blocker, "end"))
    for at in range(len(arrivals)):
        order.add((at, "end"), (at, "start"))
    depth: Counter[int] = Counter()
    try:
        for at, moment in order.static_order():
            if moment == "start" and at in ties.parents:
                depth[at] = depth[ties.parents[at]] + 1
                if depth[at] >= DEEPEST:
                    raise Refusal(
                        f"The issue at {arrivals[at].place} is under {DEEPEST} epics, and the limit is {DEEPEST - 1}."
                    )
    except graphlib.CycleError as error:
        places = list(dict.fromkeys(arrivals[at].place for at, _ in error.args[1]))[:6]
        raise Refusal(f"The issues at {', '.join(places)} wait for each other: remove a parent or a blocker.") from None
