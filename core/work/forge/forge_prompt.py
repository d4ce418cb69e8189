"""What the local model is asked, and the grammar that holds its answer to blocks for the planned files."""

import json

from core.work.forge.plans import Plan, Target

MOST_BLOCKS_A_FILE = 12
LONGEST_QUOTED = 400
"""In lines. The grammar of a longer file does not list them."""

INSTRUCTIONS = """You edit files. Answer only with SEARCH/REPLACE blocks.
SEARCH is a few whole lines copied exactly from the file, and occurs in it once. REPLACE is what they become.
For a new file, leave SEARCH empty. Change nothing that the task does not ask for."""
EXAMPLE = (
    Target("greet.py", 'Make greet return "Hello".', 'import os\n\n\ndef greet():\n    return "Hi"\n'),
    'greet.py\n<<<<<<< SEARCH\n    return "Hi"\n=======\n    return "Hello"\n>>>>>>> REPLACE\n',
)
# A line that does not start with a marker.
_LINE = r'line ::= ([<=>]{0,6} ([^<=>\n] [^\n]*)? | "========" "="*) "\n"'


def messages(plan: Plan) -> list[dict[str, str]]:
    shown, answer = EXAMPLE
    turns = ("system", INSTRUCTIONS), ("user", _task([shown])), ("assistant", answer), ("user", _task([*plan.targets]))
    return [{"role": role, "content": content} for role, content in turns]


def grammar(plan: Plan) -> str:
    """In llama.cpp's GBNF. Every planned file gets a block, and a search can only have lines that its file has."""
    rules = ["root ::= " + " ".join(f"file{index}" for index in range(len(plan.targets))), _LINE]
    for index, target in enumerate(plan.targets):
        lines = dict.fromkeys((target.text or "").removesuffix("\n").split("\n"))
        is_quoted = len(lines) <= LONGEST_QUOTED and all(line.replace("\t", "").isprintable() for line in lines)
        old = "(" + " | ".join(_quoted(f"{line}\n") for line in lines) + ")+" if is_quoted else "line+"
        head, tail = _quoted(f"{target.path}\n<<<<<<< SEARCH\n"), r'"=======\n" line* ">>>>>>> REPLACE\n"'
        block = f"({head} {old} {tail}){{1,{MOST_BLOCKS_A_FILE}}}" if (target.text or "").strip() else f"{head} {tail}"
        rules.append(f"file{index} ::= {block}")
    return "\n".join(rules)


def _task(targets: list[Target]) -> str:
    files = [f"{each.path}\n```\n{each.text}```" for each in targets if each.text is not None]
    tasks = [f"{'Create' if each.text is None else 'In'} {each.path}: {each.intent}" for each in targets]
    return "\n\n".join([*files, "\n".join(tasks)])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
