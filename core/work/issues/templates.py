"""A routine's issue, from its template and a webhook's payload. `{{ issue.title }}` is a path into the payload."""

import json
import re
from datetime import date

from core.base.system.text import well_formed
from core.base.system.text_length import clip, one_line
from core.team.workspace import untrusted
from core.work.issues.fields import LONGEST_TEXT, LONGEST_TITLE

LONGEST_VALUE = 20_000
LONGEST_TEMPLATE = 20_000
MOST_FIELDS = 15
IN_TITLE = " (untrusted)"
_FIELD = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")


def fields_in(*templates: str) -> list[str]:
    """Those that need a payload."""
    return [name for template in templates for name in _FIELD.findall(template) if name != "date"]


def fill(title: str, text: str, day: date, payload: object = None) -> tuple[str, str]:
    """A description that names no part of the payload gets the whole of it."""
    title, text = (_FIELD.sub(lambda m: str(day) if m[1] == "date" else m[0], each) for each in (title, text))
    if payload is None:
        return one_line(title, LONGEST_TITLE), text
    mark = IN_TITLE if fields_in(title) else ""
    title = one_line(_FIELD.sub(lambda m: _value(payload, m[1]), title), LONGEST_TITLE - len(mark)) + mark
    text += "" if fields_in(text) or payload == "" else "\n\nThe request: {{payload}}"
    text = _FIELD.sub(lambda m: untrusted.marked(_value(payload, m[1]), LONGEST_VALUE), text)
    return title, clip(f"A webhook filed this. {untrusted.WARNING}\n\n{text.strip()}", LONGEST_TEXT)


def _value(payload: object, path: str) -> str:
    for step in path.removeprefix("payload.").split(".") if path != "payload" else []:
        among = dict(enumerate(payload)) if isinstance(payload, list) else payload if isinstance(payload, dict) else {}
        payload = among.get(int(step) if isinstance(payload, list) and step.isdecimal() else step)
    shown = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False, indent=1)
    return "(none)" if payload is None else well_formed(shown)
