"""Writes a workspace's issues as CSV or JSON Lines, which import reads back."""

import csv
import io
import json
from typing import Any

from core.base.store.database import fetch
from core.work.issues.exchange.sheets import FORMULA

FORMATS = ("csv", "jsonl")
EVERYTHING = """
    SELECT issue.number, issue.title, issue.description, issue.requirements, issue.status, issue.reason, issue.priority,
        issue.labels, CASE WHEN issue.epic THEN 'epic' ELSE 'issue' END AS type, parent.number AS parent,
        ARRAY(
            SELECT number FROM blocker JOIN issue AS other ON other.id = blocker
            WHERE blocker.issue = issue.id ORDER BY 1
        ) AS blockers,
        assignee.name AS assignee, reviewer.name AS reviewer, source.name AS source, issue.plan, issue.flag,
        issue.landed AS merged_as, issue.created, issue.closed,
        (
            SELECT coalesce(json_agg(json_build_object('author', author, 'kind', kind, 'body', text) ORDER BY id), '[]')
            FROM note WHERE note.issue = issue.id
        ) AS comments
    FROM issue LEFT JOIN issue AS parent ON parent.id = issue.parent LEFT JOIN source ON source.id = issue.source
        LEFT JOIN agent AS assignee ON assignee.id = issue.assignee
        LEFT JOIN agent AS reviewer ON reviewer.id = issue.reviewer
    WHERE issue.workspace = $1 ORDER BY issue.number"""


async def rows_of(workspace_id: int) -> list[dict[str, Any]]:
    return [
        dict(row)
        | {name: row[name] and row[name].isoformat(timespec="seconds") for name in ("created", "closed")}
        | {"comments": json.loads(row["comments"])}
        for row in await fetch(EVERYTHING, workspace_id)
    ]


def written(rows: list[dict[str, Any]], form: str) -> str:
    if form == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    out = io.StringIO()
    out.write("\ufeff")  # without it, Excel reads UTF-8 as its own code page
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(rows[0] if rows else ["number", "title", "description"])
    writer.writerows([_cell(name, value) for name, value in row.items()] for row in rows)
    return out.getvalue()


def _cell(name: str, value: Any) -> str:
    if name == "comments":
        value = json.dumps(value, ensure_ascii=False) if value else ""
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return f"'{text}" if FORMULA.match(text) else text
