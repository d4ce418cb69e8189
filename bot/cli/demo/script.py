"""The demo's repository, and the lines that its model has learnt by heart."""

from collections.abc import AsyncGenerator, Iterator, Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart

from core.base.engines.common.protocol import Brief

REQUEST = "add a --json flag to the export command"
CHECK = "python3 -m unittest -q"

FILES = {
    "export.py": """import argparse

ROWS = [{"name": "Ada", "score": 3}, {"name": "Lin", "score": 5}]


def export(arguments):
    parser = argparse.ArgumentParser()
    options = parser.parse_args(arguments)
    return "\\n".join(f"{row['name']},{row['score']}" for row in ROWS)
""",
    "test_export.py": """import unittest

from export import export


class ExportTest(unittest.TestCase):
    def test_csv(self):
        self.assertEqual(export([]), "Ada,3\\nLin,5")
""",
}
PARSING = "    options = parser.parse_args(arguments)\n"
FLAG = f"""    parser.add_argument("--json", action="store_true")
{PARSING}    if options.json:
        return json.dumps(ROWS)
"""
TEST = """    def test_json(self):
        self.assertIn('"name": "Ada"', export(["--json"]))

    def test_csv"""
SUMMARY = "export takes --json, and then prints its rows as a JSON list. CSV stays the default."


def _lines() -> dict[str, list[TextPart | ToolCallPart]]:
    """By a tool that only that role has. The builder forgets an import, so that the checks have something to catch."""
    issue = {"title": "Add a --json flag to export", "description": REQUEST}
    return {
        "spawn_agent": [
            ToolCallPart("create_issue", issue | {"assignee": "builder", "reply": "On it: a builder has #1."})
        ],
        "submit_work": [
            ToolCallPart("edit_file", {"path": "export.py", "old": PARSING, "new": FLAG}),
            ToolCallPart("edit_file", {"path": "test_export.py", "old": "    def test_csv", "new": TEST}),
            ToolCallPart("submit_work", {"summary": SUMMARY}),
            ToolCallPart(
                "edit_file", {"path": "export.py", "old": "import argparse", "new": "import argparse\nimport json"}
            ),
            ToolCallPart("submit_work", {"summary": SUMMARY}),
        ],
        "submit_review": [
            ToolCallPart("submit_review", {"verdict": "approve", "comment": "Small, tested, and CSV is unchanged."}),
        ],
    }


class ScriptedModel:
    def __init__(self) -> None:
        self._parts: dict[str, Iterator[TextPart | ToolCallPart]] = {
            tool: iter(said) for tool, said in _lines().items()
        }

    async def stream(self, brief: Brief, history: Sequence[ModelMessage]) -> AsyncGenerator[ModelResponse, None]:
        lines = next(self._parts[tool.name] for tool in brief.tools if tool.name in self._parts)
        yield ModelResponse([next(lines, TextPart("The script has no more lines."))], model_name="scripted")
