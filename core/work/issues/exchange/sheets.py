"""Reads a file of issues into rows, whether it is CSV or JSON."""

import codecs
import csv
import io
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.base.system import text_files
from core.base.system.refusal import Refusal
from core.base.system.text_files import NotText, TextFile
from core.work.issues.exchange import extra_rows
from core.work.issues.exchange.columns import FIELDS, field_of, squeezed

LARGEST_FILE = 200 * 10**6
MOST_ROWS = 100_000
HEADER_WITHIN = 30
LONGEST_NAME = 300
SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
END_OF_A_DOS_FILE = "\x1a"
FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
"""What a spreadsheet would run. Export puts an apostrophe before it, and import takes that off."""
_SPACE = re.compile(r"\s*")
_FENCED = re.compile(r"\A\s*```\w*$|^```\s*\Z", re.MULTILINE)


@dataclass(frozen=True)
class Row:
    place: str
    """For messages: "line 12"."""
    cells: list[tuple[str, Any]]
    """Those that are not empty, each with its column's name. Jira repeats a column for each of its values."""
    is_set_apart: bool = False
    """Whether an empty row is above it."""


@dataclass(frozen=True)
class Sheet:
    rows: list[Row]
    left_out: list[Row]
    """Totals and footers."""
    guessed_encoding: str
    """Empty unless the file left it to a guess."""


def read(path: Path, encoding: str = "") -> Sheet:
    file = _decoded(path, encoding)
    text = _FENCED.sub("", file.text.removesuffix(END_OF_A_DOS_FILE).replace("\r\n", "\n").replace("\r", "\n"))
    is_json = re.match(r"\s*(\{|\[\s*[{\]])", text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    found = list(itertools.islice(_json_rows(text) if is_json else _csv_rows(text), MOST_ROWS + 1))
    if len(found) > MOST_ROWS:
        raise Refusal(f"{path.name} has over {MOST_ROWS:,} issues: split it.")
    rows, left_out = (found, []) if is_json else _sorted_out(found)
    if not rows:
        raise Refusal(f"{path.name} has no issues.")
    is_guessed = not (encoding or file.has_bom or file.encoding.startswith("utf"))
    return Sheet(rows, left_out, file.encoding_name if is_guessed else "")


def _decoded(path: Path, encoding: str) -> TextFile:
    if path.stat().st_size > LARGEST_FILE:
        raise Refusal(f"{path.name} is over {LARGEST_FILE // 10**6} MB: split it.")
    try:
        codecs.lookup(encoding or "utf-8")
        file = text_files.decode(path.read_bytes(), encoding)
    except LookupError:
        raise Refusal(f"There is no encoding called {encoding}: give one such as windows-1250 or mac-roman.") from None
    except NotText:
        raise Refusal(f"{path.name} is not CSV or JSON. If it is a workbook, save its sheet as CSV.") from None
    if encoding and text_files.RAW_BYTE.search(file.text):
        raise Refusal(f"{path.name} is not in {encoding}: give another encoding, or none.")
    if not file.text.strip():
        raise Refusal(f"{path.name} is empty.")
    return file


def _sorted_out(found: list[Row]) -> tuple[list[Row], list[Row]]:
    """The issues, and the totals and footers."""
    rows, left_out, totals = list[Row](), list[Row](), extra_rows.Totals()
    for row in found:
        (left_out if totals.includes(row.cells) else rows).append(row)
    lone = list(itertools.takewhile(lambda row: len(row.cells) == 1, reversed(rows)))
    above = rows[: len(rows) - len(lone)]
    if lone and lone[-1].is_set_apart and above and all(len(row.cells) > 1 for row in above):
        raise Refusal(
            f"The text at {lone[-1].place} stands alone below the table, and may be a remark. Remove it, or if it is "
            "an issue, the empty row above it."
        )
    return rows, left_out


def _json_rows(text: str) -> Iterator[Row]:
    """JSON Lines, an array, or the pages of an API one after another."""
    count = itertools.count(1)
    for value in _json_values(text):
        value = value["issues"] if isinstance(value, dict) and isinstance(value.get("issues"), list) else value
        for each in value if isinstance(value, list) else [value]:
            place = f"issue {next(count)} of the file"
            if not isinstance(each, dict):
                raise Refusal(f"{place.capitalize()} is not a JSON object with a title.")
            inner = _jira_fields(each.pop("fields")) if isinstance(each.get("fields"), dict) else {}
            yield Row(place, [(name, cell) for name, cell in (each | inner).items() if cell not in (None, "", [], {})])


def _jira_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """With what its CSV has as columns, and its API nests."""
    status, links = fields.get("status"), fields.get("issuelinks")
    links = [each for each in links if isinstance(each, dict)] if isinstance(links, list) else []
    blocking = [each for each in links if isinstance(each.get("type"), dict) and each["type"].get("name") == "Blocks"]
    return fields | {
        "status category": status.get("statusCategory") if isinstance(status, dict) else None,
        "blocked by": [each["inwardIssue"] for each in blocking if "inwardIssue" in each],
        "blocks": [each["outwardIssue"] for each in blocking if "outwardIssue" in each],
    }


def _json_values(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(strict=False), 0
    while (at := next(_SPACE.finditer(text, at)).end()) < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise Refusal(f"Line {error.lineno} is not valid JSON: {error.msg}, at column {error.colno}.") from None
        except (RecursionError, ValueError):
            raise Refusal("The JSON is nested too deeply, or has a number of thousands of digits.") from None
        yield value


def _csv_rows(text: str) -> Iterator[Row]:
    csv.field_size_limit(LARGEST_FILE)
    separator, skipped, header = _header(text)
    names = {squeezed(name) for name in header} & FIELDS.keys()
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line, is_set_apart = 1, False
    try:
        for index, cells in enumerate(reader):
            filled = [(at, cell) for at, cell in enumerate(cells) if cell.strip()]
            if index > skipped and _is_a_header(cells, header, names):
                header = cells
            elif index > skipped and not extra_rows.is_rule(cells):
                if filled[-1][0] >= len(header):
                    raise Refusal(
                        f"Line {line} has more cells than the header: put quotes around text with a “{separator}”."
                    )
                yield Row(f"line {line}", [(header[at].strip(), _unguarded(cell)) for at, cell in filled], is_set_apart)
            line, is_set_apart = reader.line_num + 1, not filled
    except csv.Error as error:
        raise Refusal(f"The row at line {line} has a quote that is not closed or not doubled ({error}).") from None


def _header(text: str) -> tuple[str, int, list[str]]:
    """The separator and the first row that has a title and another known column, or else a title alone."""
    best = ((0, 0, 0), NO_SEPARATOR, 0, list[str]())
    for separator in NO_SEPARATOR + SEPARATORS:
        reader = csv.reader(io.StringIO(text[:1_000_000]), delimiter=separator, skipinitialspace=True)
        for index, cells in enumerate(itertools.islice(reader, HEADER_WITHIN)):
            known = {field_of(cell) for cell in cells if len(cell) < LONGEST_NAME} - {""}
            fit = min(len(known), 2), -index, len(cells)
            is_whole = separator != NO_SEPARATOR or re.fullmatch(r"[\w ]+", "".join(cells))
            if "title" in known and is_whole and fit > best[0]:
                best = fit, separator, index, cells
    if not best[-1]:
        raise Refusal(
            f"No column is called title or summary in the first {HEADER_WITHIN} rows: add a header that has one."
        )
    return best[1:]


def _is_a_header(cells: list[str], header: list[str], names: set[str]) -> bool:
    """Jira exports a thousand issues at a time, each time with its own number of columns, and people join the files."""
    known = {field_of(cell) for cell in cells if len(cell) < LONGEST_NAME} - {""}
    if "title" in known and len(known) >= 3:
        return True
    if len(names) == 1:
        return any(cell == name and field_of(name) for cell, name in zip(cells, header, strict=False))
    is_short = all(len(cell) < LONGEST_NAME for cell in cells)
    return is_short and len(names.intersection(map(squeezed, filter(None, cells)))) >= min(len(names), 3)


def _unguarded(cell: str) -> str:
    """Some exports write ="007", so that a spreadsheet keeps it as text."""
    if kept := re.fullmatch(r'="([^"]*)"', cell):
        return kept[1]
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
