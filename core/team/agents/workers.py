"""Workers: the other machines that run turns and checks. The main machine, on which `up` runs, has no row."""

import re

from piccolo.columns import Array, Boolean, Integer, Text, Timestamptz

from core.base.store.presence_connection import is_present
from core.base.store.rows import Row, optional
from core.base.system.refusal import Refusal

MAIN = "main"
CHANGED = "worker_changed"
FIRST_LOCK = 0x7064 << 16
MOST, MOST_LABELS = 25, 20


class Worker(Row):
    name = Text()
    labels = Array(Text())
    moves = Boolean()
    """Whether its agents go on elsewhere, unasked, when it is away."""
    home = Text()
    """Its state folder, which is in the paths that its agents write."""
    accounts = Array(Text())
    """Those that work there; "" stands for its own default."""
    slots = Integer()
    """0 while it drains."""
    checks = Integer()
    """How many it runs at once."""
    seen = optional(Timestamptz)
    removed = Boolean()

    rules = ("CREATE UNIQUE INDEX worker_name ON worker (name) WHERE NOT removed",)

    @property
    def lock(self) -> int:
        """The advisory lock that its one process holds."""
        return FIRST_LOCK + int(self.id)

    async def is_present(self) -> bool:
        return await is_present(self.lock)

    def fits(self, label: str, account: str) -> bool:
        return not self.removed and self.has_label(label) and account in self.accounts

    def has_label(self, label: str) -> bool:
        return label in ("", self.name, *self.labels)


async def every() -> list[Worker]:
    return await Worker.query("SELECT * FROM worker WHERE NOT removed ORDER BY id")


async def named(name: str) -> Worker:
    known = await every()
    if found := next((each for each in known if each.name == name.strip().lower()), None):
        return found
    others = f"there are {', '.join(each.name for each in known)}" if known else "`pocketcrew worker invite` adds one"
    raise Refusal(f"There is no worker {name[:40]}: {others}.")


def valid_label(label: str) -> str:
    """A worker's name is one too. Empty for "any"."""
    if not re.fullmatch(r"([a-z0-9][a-z0-9._-]{0,39})?", label := label.strip().lower()):
        raise Refusal(f"{label[:60]!r} cannot be a machine's name or label: use up to 40 letters, digits and dashes.")
    return "" if label in ("any", "default") else label
