"""The rules by which files are named and code is kept plain. docs/architecture.md gives their reasons."""

import ast
import re
from collections import Counter

from tests.paths import ROOT

MODULES = [file for top in ("bot", "core", "webview") for file in (ROOT / top).rglob("[!_]*.py")]


def test_no_folder_has_more_than_35_modules():
    assert [folder for folder, count in Counter(file.parent for file in MODULES).items() if count > 35] == []


def test_modules_are_named_by_nouns():
    assert [file.name for file in MODULES if file.stem.endswith("ing")] == []


def test_no_module_exports_what_it_only_imports():
    found = [
        f"{file.name}: {node.name}"
        for file in MODULES
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.alias) and node.asname == node.name
    ]
    assert found == []


def test_nothing_is_multiplied_by_a_condition():
    def is_a_condition(node):
        is_negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return is_negated or isinstance(node, ast.Compare) or ast.unparse(node).startswith("bool(")

    found = [
        f"{file.name}:{node.lineno}"
        for file in MODULES
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult) and is_a_condition(node.right)
    ]
    assert found == []


def test_an_engine_is_known_by_its_capabilities_and_not_by_its_name():
    """`settings.engine` is left out: it says which of the other settings apply."""
    comparison = re.compile(r"(?<!settings\.)engine(_name)? (==|!=|in|not in) [(\[{]?'builtin'")
    assert [file.name for file in MODULES if comparison.search(ast.unparse(ast.parse(file.read_text())))] == []
