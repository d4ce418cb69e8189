"""Heartbeats and routines that a person has set, and each time that one has run."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Literal

from piccolo.columns import BigInt, Boolean, Integer, Text, Timestamptz

from core.base.jobs import cron
from core.base.store.rows import Row, link, now, optional
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.agents.agents import Agent, Role
from core.team.messages.mail import Mail
from core.team.workspace import quiet_hours
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace

Kind = Literal["heartbeat", "improve", "routine"]
Hook = Literal["", "post", "github"]


@dataclass(frozen=True)
class ScheduleFields:
    """What a person chooses of a schedule. The table, the API's request and the report all take them from here."""

    kind: Kind = "heartbeat"
    cron: str = ""
    text: str = ""
    """A heartbeat's instruction, or like `title` the template of a routine's issue."""
    who: str = ""
    """The agent to wake or assign, or the role to spawn. By default the CEO, and for a routine a builder."""
    zone: str = ""
    """Empty to follow the person's."""
    always: bool = False
    """Whether it runs although nothing has changed."""
    title: str = ""
    hook: Hook = ""
    events: str = ""
    """The GitHub events that it takes, as "issues.opened push"; empty for all."""


FIELD_TYPES = {field.name: field.type for field in dataclasses.fields(ScheduleFields) if field.name != "who"}
"""Of those that are stored as they are."""
NOBODY = "nobody"

if TYPE_CHECKING:
    _FieldColumns = ScheduleFields
else:
    _FieldColumns = type(
        "_FieldColumns", (), {name: Boolean() if kind is bool else Text() for name, kind in FIELD_TYPES.items()}
    )


class Schedule(Row, _FieldColumns):
    """It has a column for each of the `FIELD_TYPES`, and these."""

    workspace = link(Workspace)
    thread = link(Thread)
    """Where what comes of it is told."""
    person = link(Person)
    """On whose word, and with whose rights, it acts."""
    agent = link(Agent, null=True)
    role = link(Role, null=True)
    """Whom it is for: that agent, whatever it is called by now, or a new one of that role, or with neither, nobody."""
    key = Text()
    """Names its webhook's address."""
    secret = Text()
    """A bearer token's digest, or GitHub's secret itself, which checking a signature takes."""
    enabled = Boolean(default=True)
    checked = Timestamptz()
    """Every time up to this one has been run or skipped."""
    seen = Timestamptz()
    heads = Text()
    """With `seen`, how things stood at its last run: `schedule_skip.marks`."""
    skipped = Integer()
    """Since its last run."""
    problem = Text()

    rules = (
        "CREATE UNIQUE INDEX schedule_key ON schedule (key) WHERE key <> ''",
        "ALTER TABLE schedule ADD CONSTRAINT one_trigger CHECK ((cron = '') <> (hook = ''))",
        "ALTER TABLE schedule ADD CONSTRAINT one_taker CHECK (agent IS NULL OR role IS NULL)",
    )

    @property
    def hook_path(self) -> str:
        return f"/hooks/{self.key}" if self.hook else ""

    @property
    def label(self) -> str:
        what = "self-improvement" if self.kind == "improve" else one_line(self.title or self.text, 80)
        return f"{'Routine' if self.kind == 'routine' else 'Heartbeat'} {self.id} ({what})"


class Firing(Row):
    """It outlives its schedule, as a mark on what came of it."""

    schedule = BigInt()
    kind = Text()
    delivery = Text()
    """The sender's name for a webhook's request."""
    mail = link(Mail, null=True)
    issue = optional(BigInt)

    rules = (
        "CREATE INDEX firing_schedule ON firing (schedule, id)",
        "CREATE UNIQUE INDEX firing_once ON firing (schedule, delivery) WHERE delivery <> ''",
    )


async def of(workspace_id: int) -> list[Schedule]:
    return await Schedule.query("SELECT * FROM schedule WHERE workspace = $1 ORDER BY id", workspace_id)


async def find(schedule_id: int) -> Schedule | None:
    return await Schedule.first("SELECT * FROM schedule WHERE id = $1::numeric", schedule_id)


async def numbered(workspace_id: int, number: int) -> Schedule:
    if (found := await find(number)) and found.workspace == workspace_id:
        return found
    raise Refusal(f"There is no heartbeat or routine {number}.")


async def fields_of(schedule: Schedule) -> ScheduleFields:
    taker = (
        await Agent.get(schedule.agent) if schedule.agent else await Role.get(schedule.role) if schedule.role else None
    )
    return ScheduleFields(
        who=taker.name if taker else NOBODY, **{name: getattr(schedule, name) for name in FIELD_TYPES}
    )


async def last_firing(schedule: Schedule) -> Firing | None:
    return await Firing.first("SELECT * FROM firing WHERE schedule = $1 ORDER BY id DESC LIMIT 1", schedule.id)


async def zone_of(schedule: Schedule) -> tzinfo:
    return await quiet_hours.zone_for(await Person.get(schedule.person), schedule.workspace, schedule.zone)


async def next_times(schedule: Schedule, count: int) -> list[datetime]:
    is_timed = schedule.cron and schedule.enabled
    return cron.times(schedule.cron, await zone_of(schedule), now(), count) if is_timed else []
