"""What the rows of a file say, in our terms. Whatever has no field of ours is kept in a note."""

import json
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import one_line
from core.work.issues.exchange import dates
from core.work.issues.exchange.columns import PRIORITIES, STATUSES, field_of, squeezed
from core.work.issues.exchange.sheets import Row
from core.work.issues.fields import LONGEST_TITLE, valid_labels, valid_text
from core.work.issues.record import HEADINGS

DEEPEST_VALUE = 20
_JIRA_COMMENT = re.compile(r"([^;\n]*\d[^;\n]*:\d\d[^;\n]*);([^;\n]+);(.*)", re.DOTALL)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NO_DATE = ("true", "false", "yes", "no", "", "na", "nan", "nat", "none", "null")
_NAMING = ("login", "displayName", "key", "name", "number", "title", "value", "text")


@dataclass
class Arrival:
    place: str
    values: dict[str, Any]
    """Columns of the issue."""
    names: list[str]
    """What other rows may call it."""
    links: dict[str, list[str]]
    """The names under "parent", "blockers" and "blocks"."""
    source: str
    notes: list[tuple[str, str, str]]
    """Author, kind and text."""
    unknown: list[str] = field(default_factory=list)
    """A status or priority that had to be replaced."""


def of(rows: list[Row], zone: tzinfo, order: dates.Order | None) -> list[Arrival]:
    sorted_rows = [(row, _by_field(row)) for row in rows]
    written = ((_date(cells, name), row.place) for row, cells in sorted_rows for name in ("created", "closed"))
    order = dates.order_of(written, order)
    found = []
    for row, cells in sorted_rows:
        times = {name: text for name in ("created", "closed") if (text := _date(cells, name))}
        moments = {name: dates.moment(text, row.place, zone, order) for name, text in times.items()}
        try:
            found.append(_arrival(row, cells, moments))
        except Refusal as refusal:
            raise Refusal(f"At {row.place}: {refusal}") from None
    return found


def _arrival(row: Row, cells: dict[str, list[Any]], moments: dict[str, datetime]) -> Arrival:
    title = unicodedata.normalize("NFC", " ".join(_COLOUR.sub("", _first(cells, "title")).split()))
    description = "\n\n".join(map(_text, cells["description"]))
    if not title:
        raise Refusal("There is no title: add one, or remove the row.")
    if len(title) > LONGEST_TITLE:
        title, description = one_line(title, LONGEST_TITLE), f"{title}\n\n{description}".strip()
    unknown: list[str] = []
    status = _status(cells, unknown)
    values = {
        "title": title,
        "description": valid_text(description, "A description"),
        "requirements": valid_text(_first(cells, "requirements"), "The list of requirements"),
        "status": status,
        "reason": _reason(cells) if status in ("blocked", "cancelled") else "",
        "priority": _looked_up(PRIORITIES, _first(cells, "priority"), unknown) or "medium",
        "labels": valid_labels(_listed(cells["labels"], "[,;]") + (["pull request"] if cells["pull_request"] else [])),
        "epic": squeezed(_first(cells, "type")) == "epic",
        "flag": one_line(_first(cells, "flag"), 500),
        "plan": plan if (plan := _first(cells, "plan")) in ("wanted", "approved") else "",
    }
    links = {name: _names(cells[name]) for name in ("parent", "blockers", "blocks")}
    notes = [*_leftovers(row), *(note for cell in cells["comments"] for note in _comments(cell))]
    return Arrival(
        row.place, values | moments, _names(cells["key"] + cells["id"]), links, _first(cells, "source"), notes, unknown
    )


def _status(cells: dict[str, list[Any]], unknown: list[str]) -> str:
    category = STATUSES.get(squeezed(_first(cells, "category")))
    resolution = STATUSES.get(squeezed(_first(cells, "resolution")))
    implied = category or (resolution in ("done", "cancelled") and "done")
    status = _looked_up(STATUSES, _first(cells, "status"), [] if implied else unknown) or implied or "todo"
    return "cancelled" if status == "done" and resolution == "cancelled" else status


def _reason(cells: dict[str, list[Any]]) -> str:
    return _first(cells, "reason") or f"Imported as “{_first(cells, 'resolution') or _first(cells, 'status')}”."


def _looked_up(table: dict[str, str], given: str, unknown: list[str]) -> str | None:
    if squeezed(given) and squeezed(given) not in table:
        unknown.append(one_line(given, 40))
    return table.get(squeezed(given))


def _leftovers(row: Row) -> list[tuple[str, str, str]]:
    lines, seen = [], set()
    for name, cell in row.cells:
        is_first = field_of(name) in ("title", "requirements", "created", "reason") and field_of(name) not in seen
        seen.add(field_of(name))
        if not is_first and field_of(name) not in ("description", "labels", "comments") and (text := _text(cell)):
            lines.append(f"{name}: {text}")
    return [("pocketcrew", "", "\n".join(["Imported, with:", *lines]))] if lines else []


def _comments(cell: Any) -> list[tuple[str, str, str]]:
    if isinstance(cell, dict) and "comments" in cell:
        cell = cell["comments"]
    if isinstance(cell, list):
        return [note for each in cell for note in _comments(each)]
    if isinstance(cell, dict):
        kind = cell.get("kind", "comment")
        author = one_line(_text(cell.get("author") or cell.get("user")), 100) or "someone"
        # A path in a file is no attachment of ours.
        is_kept = kind in ("", *HEADINGS) and kind != "attachment"
        return [(f"{author} (imported)", kind if is_kept else "comment", _text(cell.get("body")))]
    if isinstance(cell, int) or (text := _text(cell)).isdigit():  # GitHub gives only their number
        return []
    if isinstance(listed := _as_json(text), list):
        return _comments(listed)
    match = _JIRA_COMMENT.fullmatch(text)
    return [(f"{match[2]} (imported)", "comment", match[3]) if match else ("someone (imported)", "comment", text)]


def _by_field(row: Row) -> dict[str, list[Any]]:
    cells: dict[str, list[Any]] = defaultdict(list)
    for name, cell in row.cells:
        cells[field_of(name)].append(cell)
    return cells


def _first(cells: dict[str, list[Any]], name: str) -> str:
    return _text(cells[name][0]) if cells[name] else ""


def _date(cells: dict[str, list[Any]], name: str) -> str:
    """GitHub has a yes or no under "closed", and others write a dash or N/A for none."""
    return next((text for text in map(_text, cells[name]) if squeezed(text) not in _NO_DATE or "##" in text), "")


def _names(cells: list[Any]) -> list[str]:
    """A spreadsheet turns 12 into 12.0."""
    return [re.sub(r"\.0+$", "", name.removeprefix("#")).casefold() for name in _listed(cells, r"[,;\s]")]


def _listed(cells: list[Any], separators: str) -> list[str]:
    texts = (_text(_as_json(cell) if isinstance(cell, str) else cell) for cell in cells)
    return [part.strip() for text in texts for part in re.split(separators, text) if part.strip()]


def _as_json(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(("[{", '["', "[]")) else text
    except (ValueError, RecursionError):
        return text


def _text(cell: Any, depth: int = 0) -> str:
    """An object stands for its name, and Jira's rich text for its words."""
    if depth > DEEPEST_VALUE:
        raise Refusal(f"A value is nested over {DEEPEST_VALUE} deep.")
    if isinstance(cell, list):
        return ", ".join(_text(each, depth + 1) for each in cell)
    if isinstance(cell, dict):
        if isinstance(parts := cell.get("content"), list):
            return (" " if cell.get("type") == "paragraph" else "\n").join(_text(each, depth + 1) for each in parts)
        return _text(next((cell[name] for name in _NAMING if cell.get(name)), list(cell.values())), depth + 1)
    return "" if cell is None else well_formed(str(cell).rstrip("\0")).replace("\r\n", "\n").strip()
