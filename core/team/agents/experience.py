"""Experience, which only a merge earns: for its builder, and for the reviewer who approved it."""

from collections import Counter
from dataclasses import dataclass

from piccolo.columns import BigInt, Boolean, Integer, Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.team.agents.agents import Agent

FOR_A_MERGE, FOR_A_FIRST_PASS, FOR_A_REVIEW = 10, 5, 5
LEVELS = {"Expert": 600, "Senior": 250, "Skilled": 100, "Junior": 30, "Rookie": 0}


class Feat(Row):
    agent = link(Agent)
    issue = BigInt()
    domain = Text()
    points = Integer()
    first_pass = Boolean()
    """Whether the change never came back; for a reviewer, never after its approval."""
    tokens = BigInt()
    """What the agent spent on the issue."""

    rules = ("CREATE UNIQUE INDEX feat_once ON feat (agent, issue)",)


@dataclass(frozen=True)
class Experience:
    by_domain: dict[str, int]
    merges: int
    first_passes: int
    tokens: int
    estimated_requests: int

    @property
    def points(self) -> int:
        return sum(self.by_domain.values())

    @property
    def level(self) -> str:
        return level_at(self.points)


TOKENS = """
    SELECT coalesce(sum(input_tokens + output_tokens), 0)::bigint FROM model_call JOIN turn ON turn.id = model_call.turn
    WHERE agent = $1 AND issue = $2"""
TALLIES = """
    SELECT role, CASE WHEN permanent THEN agent.id END AS hired, domain, sum(points) AS points, count(*) AS merges,
        count(*) FILTER (WHERE first_pass) AS first_passes, sum(tokens)::bigint AS tokens,
        sum((
            SELECT count(*) FROM model_call JOIN turn ON turn.id = model_call.turn
            WHERE estimated AND turn.agent = feat.agent AND turn.issue = feat.issue
        ))::bigint AS estimated
    FROM feat JOIN agent ON agent.id = feat.agent WHERE workspace = $1 GROUP BY 1, 2, 3"""


def level_at(points: int) -> str:
    return next(level for level, least in LEVELS.items() if points >= least)


async def earn(agent_id: int, issue_id: int, domain: str, points: int, *, first_pass: bool) -> None:
    ((tokens,),) = await fetch(TOKENS, agent_id, issue_id)
    await Feat.add(agent=agent_id, issue=issue_id, domain=domain, points=points, first_pass=first_pass, tokens=tokens)


class Standings:
    """A role has the experience of all who ever filled it, and a spawned agent that of its role."""

    def __init__(self, tallies: list[dict[str, int]]) -> None:
        self._tallies = tallies

    def of_role(self, role_id: int) -> Experience:
        return self._sum("role", role_id)

    def of_agent(self, agent: Agent) -> Experience:
        return self._sum("hired", agent.id) if agent.permanent else self.of_role(agent.role)

    def _sum(self, column: str, wanted: int) -> Experience:
        rows = [row for row in self._tallies if row[column] == wanted]
        domains = sum((Counter({str(row["domain"]): row["points"]}) for row in rows), Counter[str]())
        totals = (sum(row[name] for row in rows) for name in ("merges", "first_passes", "tokens", "estimated"))
        return Experience(dict(domains.most_common()), *totals)


async def standings(workspace_id: int) -> Standings:
    return Standings([dict(row) for row in await fetch(TALLIES, workspace_id)])
