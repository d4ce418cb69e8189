"""An act is worded once, in the core, and every surface shows that. core/control/actions/act_result.py has the rule."""

import ast
import re
from collections import defaultdict

from tests.paths import ROOT

SURFACES = ("core/control/commands", "core/control/tools", "bot/cli", "bot/chat", "webview")
SHARED = ("core/control/actions", "core/control/reports")
UNRELATED = {
    "End your turn.",
    "Use your own tools.",
    "Try again.",
    "Nothing was changed.",
    "Did you mean {}?",
    "You are in {}.",
    "It is at {}.",
    "Wrote {}.",
    "Nobody is called {}.",
}
"""Hints, and the same few words about different things."""
NO_SENTENCE = {
    "session_acts.find",
    "memory_acts.read",
    "wiki_acts.read",
    "wiki_acts.revision_of",
    "issue_import.export",
    "mail_acts.read_inbox",
    "people_acts.invitations",
    "preview_acts.allowed",
    "proposals.propose_team",
    "person_messages.say",
}
"""They only read, or their answer comes as a card or from an agent."""


def files_in(folder):
    found = (ROOT / folder).rglob("*")
    return [file for file in found if file.suffix in (".py", ".html", ".js") and "vendor" not in file.parts]


def python_texts(source):
    """Its strings, without docstrings, and with {} for each value that is filled in."""
    nodes = list(ast.walk(ast.parse(source)))
    left_out = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            left_out.update(node.values)
            yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in left_out:
            yield node.value


def page_texts(source):
    """What a template or a script has in quotes, and between its tags."""
    source = re.sub(r"(?s:\{#.*?#\})|(?m:^\s*//.*)|</?code>", "", source)
    quoted = [double or back for double, back in re.findall(r'"([^"\n]*)"|`([^`\n]*)`', source)]
    between_tags = re.sub(r"(?s)\{%.*?%\}|<[^>]*>", "\n", re.sub(r"(?s)\{\{.*?\}\}", "{}", source))
    return [re.sub(r"\$\{.*?\}|%s", "{}", text) for text in [*quoted, between_tags]]


def sentences_in(file):
    source = file.read_text()
    for text in python_texts(source) if file.suffix == ".py" else page_texts(source):
        for piece in re.split(r"(?<=[.?])(?:\s+|(?=\{\}))|\n", text):
            sentence = piece.strip().replace("#{}", "{}")
            if re.fullmatch(r"(?:[A-Z]|\{\} [a-z]).*[.?]", sentence):
                yield sentence


def words_of(sentence):
    """In any order and with any punctuation, so that a copy that has begun to drift is found too."""
    return tuple(sorted(re.findall(r"[a-z]+|\{\}", sentence.lower())))


def acts_called_in(file):
    tree = ast.parse(file.read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    modules = {name.name for node in imports if node.module.startswith("core.control.actions") for name in node.names}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in modules:
            yield f"{node.value.id}.{node.attr}"


def test_no_sentence_is_written_in_two_surfaces_or_in_a_surface_and_an_act():
    written = defaultdict(dict)
    for folder in (*SURFACES, *SHARED):
        place = folder if folder in SURFACES else "shared"
        for file in files_in(folder):
            for sentence in set(sentences_in(file)) - UNRELATED:
                written[words_of(sentence)][place] = f"{file.name}: {sentence}"
    assert len(written) > 500, "the sentences were found"
    assert [list(places.values()) for places in written.values() if len(places) > 1] == []


def test_an_act_that_two_surfaces_offer_returns_its_sentence():
    results = {
        f"{file.stem}.{node.name}": ast.unparse(node.returns)
        for file in files_in("core/control/actions")
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.AsyncFunctionDef) and node.args.args and node.args.args[0].arg in ("person", "actor")
    }
    offered_by = defaultdict(set)
    for folder in SURFACES:
        for file in (ROOT / folder).rglob("*.py"):
            for act in set(acts_called_in(file)) & results.keys():
                offered_by[act].add(folder)
    shared = {act for act, surfaces in offered_by.items() if len(surfaces) > 1}
    assert {act for act in shared if not results[act].startswith("ActResult[")} == NO_SENTENCE


def test_the_api_words_no_answer_itself():
    literal = re.compile(r'\b(?:Done|Saved|Changed|Filed)\(\s*f?"')
    assert [file.name for file in files_in("webview/api") if literal.search(file.read_text())] == []
