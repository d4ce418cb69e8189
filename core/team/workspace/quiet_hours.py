"""A person's clock: their time zone, their quiet hours and the time of their digest."""

import re
import zoneinfo
from datetime import datetime, time, timedelta, tzinfo

from core.base.store.database import fetch_value
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.team.workspace.people import Person

_TIME = re.compile(r"([0-9]{1,2})(?:[:.h]?([0-9]{2}))?\s*(am|pm)?", re.IGNORECASE)
WORKSPACE_ZONE = """
    SELECT zone FROM person JOIN membership ON membership.person = person.id
    WHERE membership.workspace = $1 AND role = 'owner' AND zone <> '' ORDER BY person.id LIMIT 1"""


def zone_of(person: Person) -> tzinfo:
    return zone_named(person.zone)


def zone_named(name: str | None) -> tzinfo:
    import tzlocal

    return zoneinfo.ZoneInfo(name) if name else tzlocal.get_localzone()


async def zone_in(workspace_id: int) -> tzinfo:
    """A workspace keeps the time of its first owner who has said theirs."""
    return zone_named(await fetch_value(WORKSPACE_ZONE, workspace_id))


async def zone_for(person: Person | None, workspace_id: int, named: str = "") -> tzinfo:
    return zone_named(named or await zone_name_for(person, workspace_id))


async def zone_name_for(person: Person | None, workspace_id: int) -> str:
    """Empty if it is the machine's."""
    return (person.zone if person else "") or await fetch_value(WORKSPACE_ZONE, workspace_id) or ""


def when(moment: datetime, zone: tzinfo) -> str:
    """As "today at 03:00", "tomorrow at 09:00" or "on Mon 4 Jan at 09:00"."""
    there, today = moment.astimezone(zone), now().astimezone(zone)
    year = f" {there.year}" if abs((there - today).days) > 300 else ""
    day = {0: "today", 1: "tomorrow"}.get(
        (there.date() - today.date()).days, f"on {there:%a} {there.day} {there:%b}{year}"
    )
    return f"{day} at {there:%H:%M}"


def local(person: Person, moment: datetime) -> datetime:
    zone: tzinfo | None = zoneinfo.ZoneInfo(person.zone) if person.zone else None
    return moment.astimezone(zone)


def is_quiet(person: Person, moment: datetime) -> bool:
    if not person.quiet_from:
        return False
    clock, start, end = f"{local(person, moment):%H:%M}", person.quiet_from, person.quiet_until
    return start <= clock < end if start < end else not end <= clock < start


def last_digest_time(person: Person, moment: datetime) -> datetime | None:
    """The latest moment at which their clock showed their digest's time."""
    if not person.digest_at:
        return None
    here = local(person, moment)
    today = datetime.combine(here.date(), time.fromisoformat(person.digest_at), here.tzinfo)
    return today if today <= here else today - timedelta(days=1)


def read_time(text: str) -> str:
    """As "22:00", from 22, 22:00, 22.00, 2200 or 10pm."""
    match = _TIME.fullmatch(text.strip())
    hour, minute, half = (int(match[1]), int(match[2] or 0), (match[3] or "").lower()) if match else (99, 0, "")
    if hour > (12 if half else 24) or minute > 59:
        raise Refusal(f"{text.strip()[:40]!r} is not a time of day: write it like 22:00 or 10pm.")
    return f"{hour % 12 + (12 if half == 'pm' else 0) if half else hour % 24:02}:{minute:02}"


def read_zone(text: str) -> str:
    """By its name or its city's, in any letter case."""
    wanted, names = "_".join(text.casefold().split()), sorted(zoneinfo.available_timezones())
    found = [name for name in names if name.casefold() == wanted]
    found += [name for name in names if name.casefold().endswith(f"/{wanted}") and not name.startswith("Etc/")]
    if not found:
        raise Refusal(
            f"{text.strip()[:40]!r} is not a time zone that I know: write it like Europe/Oslo, or as a big city."
        )
    return found[0]
