"""Tests as `go test` has them, with testify. A subtest is part of its test."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from core.work.proof.inspection import suite_shapes as shapes
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.suite_shapes import Claim, Definition, claims_that
from core.work.proof.inspection.syntax_trees import field, parts, text

_TEST = re.compile(r"(Test|Fuzz|Example)(?![a-z])\w*")
_TESTIFY = re.compile(r"(?:assert|require|s|suite|\w+\.(?:Require|Assert)\(\))\.([A-Z]\w+?)f?")
_PAIRS = {"Equal": "equal", "Exactly": "equal", "NotEqual": "not equal", "Contains": "contains", "Len": "length"}
_NILS = {"Nil": "equal", "NoError": "equal", "NotNil": "not equal", "Error": "not equal"}


def _definitions(path: str, root: Node) -> Iterator[Definition]:
    marks = [] if path.endswith("_test.go") and not re.search(r"(^|/)(_|testdata/)", path) else [shapes.NOT_COLLECTED]
    for constraint in re.findall(r"(?m)^//go:build (.*)", text(root)):
        marks += [shapes.MAY_SKIP for _ in constraint.split("&&")]
    for node in parts(root):
        if node.type in trees.FUNCTIONS:
            name = text(field(node, "name"))
            is_test = bool(_TEST.fullmatch(name)) and name != "TestMain"
            output = re.search(r"(?si)// (?:unordered )?output:(.*)\}", text(node))
            claims = [Claim("output", ['"' + " ".join(output[1].split())])] if output else []
            is_automatic = name in ("TestMain", "init")
            yield Definition((name,), node, is_test, marks if is_test else (), (), claims, is_automatic)


def _claims(node: Node) -> list[Claim]:
    if node.type != "call_expression":
        return []
    name, given = trees.callee(node), trees.arguments(node)
    if re.fullmatch(r"(t|tb|b|f|tt)\.(Errorf?|Fatalf?|Fail|FailNow)", name):
        return [Claim("fail", [])]
    testify = _TESTIFY.fullmatch(name)
    if not testify or (name.startswith(("s.", "suite.")) and testify[1] not in (*_PAIRS, *_NILS, "True", "False")):
        return []
    kind, given = testify[1], given[1:] if name.startswith(("assert.", "require.")) else given
    if kind in ("True", "False") and given:
        return claims_that(given[0], kind == "True")
    if kind in _NILS:
        return [Claim(_NILS[kind], [*given[:1], "nil"])]
    return [Claim(_PAIRS[kind], given[:2]) if kind in _PAIRS else Claim(kind, given)]


def _stop(node: Node) -> str:
    is_skip = node.type == "call_expression" and re.fullmatch(r"(t|tb|f|.*T\(\))\.Skip(f|Now)?", trees.callee(node))
    return shapes.mark_for(node) if is_skip else ""


def _tricks(path: str, root: Node) -> list[str]:
    mains = [text(field(node, "body")) for node in parts(root) if text(field(node, "name")) == "TestMain"]
    found = ["TestMain does not run the tests" for main in mains if not re.search(r"\.Run\(\)|\(m\b|, m\b", main)]
    return found + ["TestMain forces the exit code to 0" for main in mains if "os.Exit(0)" in main]


DIALECT = shapes.Dialect(_definitions, _claims, _stop, _tricks)
