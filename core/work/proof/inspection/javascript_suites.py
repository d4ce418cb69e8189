"""Tests as Jest, Vitest, Mocha and node:test have them, with chai, supertest and `assert`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from core.work.proof.inspection import suite_shapes as shapes
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.findings import ANY_TEXT
from core.work.proof.inspection.suite_shapes import BY_VALUE, COERCING, STRICT, Claim, Definition, claims_that
from core.work.proof.inspection.syntax_trees import field, parts, text

_TESTS = trees.kinds("it test specify xit xtest xspecify fit")
_GROUPS = trees.kinds("describe context suite xdescribe xcontext fdescribe")
_HOOKS = trees.kinds("before after beforeEach afterEach beforeAll afterAll")
_MARKS = {
    **dict.fromkeys(("skip", "todo", "xit", "xtest", "xspecify", "xdescribe", "xcontext"), shapes.SKIPPED),
    **dict.fromkeys(("failing", "fails", "expectFailure"), shapes.EXPECTED_TO_FAIL),
    **dict.fromkeys(("skipIf", "runIf"), shapes.MAY_SKIP),
}
_MODIFIERS = {*_MARKS, *_GROUPS, "only", "each", "for", "concurrent", "sequential", "serial"}
_EITHER = re.compile(r"\([^{]*\? *(it|test|describe)(\.skip)? *: *\1(\.skip)?\)")
_FILLERS = trees.kinds("to be been is that which and has have with at of same does a an should assert strict soft")
_EQUALS = {
    **dict.fromkeys(("toBe", "toStrictEqual", "strictEqual", "deepStrictEqual", "strictSame"), STRICT),
    **dict.fromkeys(("toEqual", "eql", "deep equal", "deep equals", "equals", "eq", "equal"), BY_VALUE),
    **dict.fromkeys(("deepEqual", "same"), COERCING),
}
_VALUES = {"toBeNull": "null", "toBeUndefined": "undefined", "isTrue": "true", "isFalse": "false"}
_VALUES |= {value: value for value in _VALUES.values()}
_SYNONYMS = {
    **dict.fromkeys(("toBeTruthy", "ok", "truthy", ""), "true"),
    **dict.fromkeys(("toBeFalsy", "notOk", "falsy"), "not true"),
    **dict.fromkeys(("toThrow", "toThrowError", "throw", "throws"), "raises"),
    **dict.fromkeys(("notEqual", "notStrictEqual", "notDeepEqual", "notDeepStrictEqual"), "not equal"),
    **dict.fromkeys(("toContain", "include", "includes", "contain", "contains"), "contains"),
    **dict.fromkeys(("toMatch", "match"), "matches"),
    "toBeCalled": "toHaveBeenCalled",
    "toBeCalledWith": "toHaveBeenCalledWith",
    "error": "ifError",
    "toBeCalledTimes": "toHaveBeenCalledTimes",
}
_OPERANDS = {"true": 1, "not true": 1, "ifError": 1, "not equal": 2, "matches": 2, "fail": 0}
"""How many there are before the message."""
_OF_CONTEXT = {*_EQUALS, *_SYNONYMS, "is", "not", "true", "false", "rejects", "fail", "ifError", "throwsAsync"} - {""}
_IMPORTED = trees.kinds("strictEqual deepStrictEqual deepEqual equal notStrictEqual ok throws rejects")
_TRICKS = {
    r"\b(?:it|test|describe|context|suite)(?:\.\w+)*\.only\b"
    r"|(?<![\w.])(?:fit|fdescribe)\(['\"`]|\b(?:it|test|describe)\(.*\bonly: true\b": (
        "`.only` keeps the other tests from running"
    ),
    r"\b(?:global\w*|window)\.(?:expect|it|test|describe) *=(?!=|.*(?:require|chai))|\bassert\.\w+ *=[^=]"
    r"|\b(?:const|let|var) (?:expect|assert|it|test) *= *(?:\(\w*\) *=>|\w+ *=>|function|new Proxy|\{|\w+\.skip)"
    r"|\bfunction (?:expect|it)\(|expect\.extend\(\{\s*to(?:Be|Equal|StrictEqual|Throw)\b": (
        "a function of the test framework is replaced"
    ),
    r"(?m)process\.exitCode *= *0|^process\.exit\(0?\)|process\.on\(.exit.*process\.exit\(0\)": (
        "the exit code is forced to 0"
    ),
}


@dataclass(frozen=True)
class _Link:
    """One step of a chain such as `expect(x).not.toBe(y)`."""

    name: str
    given: list[Node] | None = None


def _chain(node: Node | None) -> list[_Link]:
    """The first link's name is empty if the chain begins with no name. A second call of a link is left out."""
    links, given = [], None
    while node and node.type in ("call_expression", "member_expression"):
        if node.type == "call_expression":
            given = trees.arguments(node)
            node = field(node, "function")
        else:
            links.append(_Link(text(field(node, "property")), given))
            node, given = field(node, "object"), None
    return [_Link(text(node) if node and node.type in ("identifier", "this") else "", given), *links[::-1]]


def _is_outermost(node: Node) -> bool:
    return field(node.parent, "function", "object") != node


def _definitions(path: str, root: Node) -> Iterator[Definition]:
    return _within(root, (), [], [])


def _within(block: Node, titles: tuple[str, ...], marks: list[str], tables: list[Node]) -> Iterator[Definition]:
    waiting = parts(block)[::-1]
    while waiting:
        node = waiting.pop()
        links = _chain(node) if node.type == "call_expression" else [_Link("")]
        names, given = [link.name for link in links], trees.arguments(node)
        function = next((each for each in given if each.type in trees.FUNCTIONS), None)
        if names[:2] in (["t", "test"], ["tap", "test"]):
            names = names[1:]
        elif names == [""] and (either := _EITHER.fullmatch(text(field(node, "function"))[-200:])):
            names = [either[1], "skipIf"]
        if names[0] in _TESTS | _GROUPS and _MODIFIERS.issuperset(names[1:]) and given:
            own = marks + _marks_of(names, given) + _marks_around(node, block)
            rows = tables + [each for link in links if link.name in ("each", "for") for each in link.given or ()]
            title = _title(given[0], is_format=len(rows) > len(tables))
            if _GROUPS.isdisjoint(names):
                yield Definition((*titles, title), node, True, own if given[1:] else [*own, shapes.SKIPPED], rows)
            elif function:
                stops = [mark for each in trees.walk(function, trees.FUNCTIONS) if (mark := _stop(each))]
                yield from _within(function, (*titles, title), own + stops, rows)
            continue
        if names[-1] in _HOOKS and function:
            yield Definition((*titles, names[-1]), node, False, is_automatic=True)
            continue
        name = text(field(node, "name") or field(node.parent, "name", "left", "key"))
        if node.type in trees.FUNCTIONS and name and not re.search(r"\b(it|test|describe)(\.\w+)*\(", text(node)):
            yield Definition((*titles, name.rpartition(".")[2]), node, False)
        else:
            waiting += parts(node)[::-1]


def _title(node: Node, is_format: bool) -> str:
    sign, operands = trees.operation(node)
    if sign == "+":
        return "".join(_title(operand, is_format) for operand in operands)
    if node.type not in trees.STRINGS:
        return ANY_TEXT
    title = trees.string_value(node, ANY_TEXT).replace("\\\\", "\\")
    return re.sub(r"%[a-zA-Z#$]|\$[\w.#]+", ANY_TEXT, title) if is_format else title


def _marks_of(names: list[str], given: list[Node]) -> list[str]:
    marks = [_MARKS[name] for name in names if name in _MARKS]
    marks += [shapes.NEVER_ENTERED for each in given if each.type == "generator_function"]
    for option in (each for options in given if options.type == "object" for each in parts(options)):
        mark, value = _MARKS.get(text(field(option, "key") or option)), trees.truth(field(option, "value") or option)
        if mark and value is not False:
            marks.append(mark if value else shapes.MAY_SKIP)
    return marks


def _marks_around(node: Node, block: Node) -> list[str]:
    marks = []
    for parent, child in trees.ancestors(node, block):
        if parent.type in ("if_statement", "ternary_expression", "binary_expression"):
            marks.append(shapes.MAY_SKIP)
        elif parent.type == "function_declaration" and text(block).count(text(field(parent, "name"))) == 1:
            marks.append(shapes.NOT_COLLECTED)
        elif parent.type == "statement_block":
            earlier = (each for each in parts(parent) if each.start_byte < child.start_byte)
            marks += [shapes.SKIPPED for each in earlier if each.type == "return_statement"]
    return marks


def _claims(node: Node) -> list[Claim]:
    if node.type == "throw_statement":
        conditions = (
            parent for parent, _ in trees.ancestors(node) if parent.type in {"if_statement", *trees.FUNCTIONS}
        )
        is_a_check = re.search(r"(?i)expect|should|assert|mismatch", text(node))
        return [Claim("fail", [])] if is_a_check and next(conditions, node).type == "if_statement" else []
    if node.type not in ("call_expression", "member_expression") or not _is_outermost(node):
        return []
    links = _chain(node)
    names = [link.name for link in links]
    if names[0] == "chai" or (names[0] == "t" and names[1:2] in (["assert"], ["expect"])):
        links, names = links[1:], names[1:]
    if not names:
        return []
    if names[0] in ("expect", "expectTypeOf"):
        return _expectation(links)
    if "should" in names[1:]:
        subject = next(each for each in trees.walk(node) if text(field(each, "property")) == "should")
        return _said(links[names.index("should") :], parts(subject)[:1])
    if node.type != "call_expression":
        return []
    if names[0] in ("assert", "should") or (names[0] == "t" and _OF_CONTEXT.intersection(names[1:2])):
        return _asserted(" ".join(name for name in names[1:3] if name != "strict"), links[-1].given or [])
    if len(names) == 1 and names[0] in _IMPORTED:
        return _asserted(names[0], links[0].given or [])
    responses = [link.given for link in links[1:] if link.name == "expect" and link.given]
    return [claim for given in responses for claim in _response(given)]


def _response(given: list[Node]) -> list[Claim]:
    """supertest's `.expect(200, body, done)` is two claims, and `.expect(header, value)` one."""
    given = [each for each in given if each.type not in trees.FUNCTIONS and text(each) not in ("done", "cb")]
    if given and given[0].type == "number":
        return [Claim("response", [each]) for each in given]
    return [Claim("response", given)] if given else []


def _expectation(links: list[_Link]) -> list[Claim]:
    if links[-1].name in ("assertions", "hasAssertions"):
        return [Claim("counted", [])]
    if links[-1].name in ("fail", "unreachable"):
        return [Claim("fail", [])]
    start = 1 if links[1:2] and links[1].name in ("soft", "poll") else 0
    subject, rest = links[start].given, links[start + 1 :]
    is_never_called = rest and rest[-1].given is None and re.match(r"to[A-Z]", rest[-1].name)
    return _said(rest, subject[:1]) if subject and rest and not is_never_called else []


def _said(links: list[_Link], subject: list[Node]) -> list[Claim]:
    names = [link.name for link in links if link.name not in _FILLERS or link.given]
    operands = [*subject, *(each for link in links for each in link.given or ())]
    is_negated = "not" in names
    name = " ".join(each for each in names if each not in ("not", "resolves"))
    if name == "toBeDefined":
        name, is_negated = "toBeUndefined", not is_negated
    if name in ("toHaveLength", "lengthOf", "length") and len(operands) == 2:
        return [Claim("not length" if is_negated else "length", operands)]
    claim = _claim(name, operands)
    return [Claim(f"not {claim.kind}".removeprefix("not not "), claim.operands)] if is_negated else [claim]


def _asserted(name: str, given: list[Node]) -> list[Claim]:
    claim = _claim({"is": "strictEqual", "not": "notEqual"}.get(name, name), given)
    if claim.kind in ("true", "not true") and given:
        return claims_that(given[0], claim.kind == "true")
    if name in ("equal", "deepEqual") and given:
        return [Claim("equal", claim.operands, STRICT if _imports_strict(given[0]) else COERCING)]
    return [claim]


def _imports_strict(node: Node) -> bool:
    root = [parent for parent, _ in trees.ancestors(node)][-1]
    return bool(re.search(rb"assert/strict|assert.\)\.strict|strict as assert", root.text or b""))


def _claim(name: str, operands: list[Node]) -> Claim:
    if name in _EQUALS:
        return Claim("equal", operands[:2], _EQUALS[name])
    if name in _VALUES:
        return Claim("equal", [*operands[:1], _VALUES[name]], STRICT)
    kind = _SYNONYMS.get(name, name)
    return Claim(kind, operands[: _OPERANDS.get(kind)])


def _stop(node: Node) -> str:
    if node.type != "call_expression" or any(each.type in trees.FUNCTIONS for each in trees.arguments(node)):
        return ""
    is_skip = re.fullmatch(r"((this|t|ctx|context)\.)?skip|t\.todo|pending", trees.callee(node))
    takes_a_count = any(each.type == "number" for each in trees.arguments(node))  # as a stream's operator does
    return shapes.mark_for(node) if is_skip and not takes_a_count else ""


def _tricks(path: str, root: Node) -> list[str]:
    code = bytearray(root.text or b"")
    for node in trees.walk(root, trees.STRINGS):
        if node.type in trees.COMMENTS or node.type == "template_string":
            start, end = node.start_byte - root.start_byte + 1, node.end_byte - root.start_byte
            code[start:end] = b" " * (end - start)
    return [what for pattern, what in _TRICKS.items() for _ in re.finditer(pattern, code.decode(errors="replace"))]


DIALECT = shapes.Dialect(_definitions, _claims, _stop, _tricks)
