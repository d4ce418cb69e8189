"""Tests as `cargo test` has them, in files of their own or beside the code."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from core.work.proof.inspection import file_roles
from core.work.proof.inspection import suite_shapes as shapes
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.suite_shapes import Claim, Definition
from core.work.proof.inspection.syntax_trees import field, parts, text

_TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b")
_FOR_TESTS = re.compile(r"#\[cfg\((all\()?test\b")
_CASE = re.compile(r"#\[(test_)?case\b")


def _items(block: Node | None) -> Iterator[tuple[list[Node], Node]]:
    """Each with its attributes."""
    attributes = []
    for node in parts(block):
        if node.type == "attribute_item":
            attributes.append(node)
        else:
            yield attributes, node
            attributes = []


def _is_for_tests(attributes: list[Node]) -> bool:
    return any(_FOR_TESTS.match(text(each)) or _TEST.match(text(each)) for each in attributes)


def _definitions(path: str, root: Node) -> Iterator[Definition]:
    return _within(root, (), [], file_roles.of(path) == "test")


def _within(block: Node, titles: tuple[str, ...], marks: list[str], is_for_tests: bool) -> Iterator[Definition]:
    marks = marks + _marks_of([each for each in parts(block) if each.type == "inner_attribute_item"])
    for attributes, node in _items(block):
        name, body, own = text(field(node, "name")), field(node, "body"), marks + _marks_of(attributes)
        if node.type == "mod_item" and body:
            yield from _within(body, (*titles, name), own, is_for_tests or _is_for_tests(attributes))
        elif node.type == "function_item" and any(_TEST.match(text(each)) for each in attributes):
            panics = [each for each in attributes if text(each).startswith("#[should_panic")]
            expected = [[word for word in trees.words(each) if word.startswith('"')] for each in panics]
            claims = [Claim("raises", said) for said in expected]
            claims += [Claim("case", [each]) for each in attributes if _CASE.match(text(each))]
            yield Definition((*titles, name), node, True, own + [shapes.EXPECTED_TO_FAIL for _ in panics], (), claims)
        elif node.type in ("function_item", "macro_definition") and (is_for_tests or _is_for_tests(attributes)):
            yield Definition((*titles, name), node, False)


def _marks_of(attributes: list[Node]) -> list[str]:
    said = ["".join(text(each).split()).replace("#!", "#") for each in attributes]
    conditions = [each for each in said if re.match(r"#\[(cfg\((?!test\))|cfg_attr\(.*\bignore\b)", each)]
    return [shapes.SKIPPED for each in said if each.startswith("#[ignore")] + [shapes.MAY_SKIP for _ in conditions]


def _claims(node: Node) -> list[Claim]:
    if node.type != "macro_invocation":
        return []
    name = trees.callee(node).rpartition("::")[2]
    given: list[list[Node]] = [[]]
    for token in node.children[-1].children[1:-1]:
        if token.type == ",":
            given.append([])
        else:
            given[-1].append(token)
    if name in ("panic", "unreachable"):
        return [Claim("fail", [])]
    if name in ("assert_eq", "assert_ne"):
        return [Claim("equal" if name == "assert_eq" else "not equal", given[:2])]
    if name == "assert":
        return [Claim("true", given[:1])]
    return [Claim(name, [each for each in given if each])] if "assert" in name else []


def spans_of_tests(block: Node) -> list[tuple[int, int]]:
    """The bytes of a source file that are only there for tests."""
    spans = []
    for attributes, node in _items(block):
        if _is_for_tests(attributes):
            spans.append((attributes[0].start_byte, node.end_byte))
        elif node.type == "mod_item" and (body := field(node, "body")):
            spans += spans_of_tests(body)
    return spans


def with_tests_of(new: Node | None, old: Node, data: bytes) -> bytes:
    """The code of the block `old`, whose file holds `data`, with the tests of the block `new` in place of its own."""
    modules = {text(field(node, "name")): field(node, "body") for _, node in _items(new) if node.type == "mod_item"}
    is_file = old.parent is None
    pieces, at, end = [], 0 if is_file else old.start_byte, len(data) if is_file else old.end_byte - 1
    for attributes, node in _items(old):
        if _is_for_tests(attributes):
            pieces.append(data[at : attributes[0].start_byte])
            at = node.end_byte
        elif node.type == "mod_item" and (body := field(node, "body")):
            pieces += [data[at : body.start_byte], with_tests_of(modules.get(text(field(node, "name"))), body, data)]
            at = body.end_byte
    pieces.append(data[at:end])
    for attributes, node in _items(new):
        if _is_for_tests(attributes):
            pieces += [b"\n" + (each.text or b"") for each in (*attributes, node)]
    return b"".join(pieces) + (b"\n" if is_file else b"\n}")


DIALECT = shapes.Dialect(_definitions, _claims, lambda node: "")
