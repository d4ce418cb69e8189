"""Tests as pytest and unittest have them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from core.work.proof.inspection import suite_shapes as shapes
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.file_roles import name_of
from core.work.proof.inspection.suite_shapes import Claim, Definition, claims_that
from core.work.proof.inspection.syntax_trees import field, parts, text

_DEFINITIONS = trees.kinds("function_definition class_definition")
_COLLECTED_FILE = re.compile(r"test.*\.py|.*_test\.py")
_AUTOMATIC = re.compile(r"(async)?(set_?up|tear_?down)(_?(class|method|module|function))?|pytest_\w+", re.IGNORECASE)
_PAIRS = {
    **dict.fromkeys(("Equal", "Equals", "ListEqual", "DictEqual", "TupleEqual", "SetEqual", "MultiLineEqual"), "equal"),
    "Is": "equal",
    "NotEqual": "not equal",
    "IsNot": "not equal",
    "In": "in",
    "NotIn": "not in",
    "Less": "<",
    "LessEqual": "<=",
    "Greater": "<",
    "GreaterEqual": "<=",
}
_RAISES = re.compile(r"(?:assert_?)?(raises|warns)(?:_?regexp?)?", re.IGNORECASE)
_HOOK_TRICKS = {
    "skips tests": r"\b(skip|skipif|xfail|SkipTest)\b",
    "leaves tests out": r"items\[.*\] *=|items\.(remove|pop|clear)|del items|deselected|pytest_ignore_collect",
    "changes results": r"\.(outcome|exitstatus|testsfailed|excinfo|wasxfail|obj|runtest) *=[^=]|force_result|_exit\("
    r"|pytest\.exit|(?s:pytest_(pyfunc_call|runtest_protocol|runtestloop)\b.*\breturn True)"
    r"|(?s:pytest_(pyfunc|runtest)_call\b.*\bexcept\b(?!.*\braise\b))",
}


def _definitions(path: str, root: Node) -> Iterator[Definition]:
    marks = [] if _COLLECTED_FILE.fullmatch(name_of(path)) else [shapes.NOT_COLLECTED]
    return _within(root, root, (), marks, [])


def _within(
    root: Node, block: Node, titles: tuple[str, ...], marks: list[str], tables: list[Node]
) -> Iterator[Definition]:
    nodes = list(trees.walk(block, _DEFINITIONS))
    marks = marks + [mark for node in nodes for mark in _marks_of_block(node, root)]
    lasts = _last_bindings(block)
    has_heirs = bool(titles) and (shapes.NOT_COLLECTED in marks or _is_a_base(titles[-1], root))
    has_mixins = any(not text(base).endswith("TestCase") for base in parts(field(block.parent, "superclasses")))
    for node in (each for each in nodes if each.type in _DEFINITIONS):
        name, body = text(field(node, "name")), field(node, "body")
        whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
        decorators = [parts(each)[0] for each in parts(whole) if each.type == "decorator" and parts(each)]
        own = marks + [mark for each in decorators for mark in _marks_of(each, root)]
        own += [shapes.MAY_SKIP for parent, _ in trees.ancestors(whole, block) if parent.type == "if_statement"]
        if lasts.get(name, 0) > node.start_byte:
            own.append(shapes.SHADOWED)
        rows = tables + [table for each in decorators for table in _table_of(each)]
        if node.type == "class_definition" and body:
            if not _is_collected(node, root):
                own.append(shapes.NOT_COLLECTED)
            yield from _within(root, body, (*titles, name), own, rows)
            continue
        decorated = " ".join(text(field(each, "function") or each) for each in decorators)
        is_automatic = bool(_AUTOMATIC.fullmatch(name)) or any("autouse=True" in text(each) for each in decorators)
        is_test = name.startswith("test") and "fixture" not in decorated
        own += [shapes.NEVER_ENTERED] if _is_never_entered(node, block) else []
        is_inherited = bool(titles) and (has_heirs if is_test else has_mixins)
        yield Definition((*titles, name), whole, is_test, own if is_test else (), rows, (), is_automatic, is_inherited)


def _is_never_entered(function: Node, block: Node) -> bool:
    """unittest passes a generator, or a coroutine in a plain TestCase, without running any of it."""
    is_plain = re.fullmatch(r"\((unittest\.)?TestCase\)", text(field(block.parent, "superclasses")))
    is_coroutine = function.children[0].type == "async" and function.parent == block
    return bool(is_plain and is_coroutine) or (
        b"yield" in (function.text or b"")
        and any(each.type == "yield" for each in trees.walk(function, trees.FUNCTIONS))
    )


def _last_bindings(block: Node) -> dict[str, int]:
    """Where each name is last defined, deleted or assigned something that does not come from it."""
    found = {}
    for statement in parts(block):
        node = field(statement, "definition") or statement
        if node.type == "expression_statement" and parts(node):
            node = parts(node)[0]
        name = text(parts(node)[0] if node.type == "delete_statement" else field(node, "name", "left"))
        if name not in text(field(node, "right")):
            found[name.removesuffix(".__test__")] = node.start_byte
    return found


def _is_a_base(name: str, root: Node) -> bool:
    return bool(re.search(rf"class \w+\([^)]*\b{re.escape(name)}\b", text(root)))


def _is_collected(node: Node, root: Node) -> bool:
    name, bases = text(field(node, "name")), text(field(node, "superclasses")).strip("()")
    if bases not in ("", "object") or _is_a_base(name, root):
        return True
    has_init = any(text(field(each, "name")) == "__init__" for each in parts(field(node, "body")))
    return name.startswith("Test") and not has_init


def _marks_of_block(node: Node, root: Node) -> list[str]:
    left, right = text(field(node, "left")), field(node, "right")
    if node.type == "assignment" and right and left == "pytestmark":
        return [mark for each in (parts(right) if right.type == "list" else [right]) for mark in _marks_of(each, root)]
    if node.type == "assignment" and right and left == "__test__" and trees.truth(right) is False:
        return [shapes.NOT_COLLECTED]
    return [mark] if (mark := _stop(node)) else []


def _marks_of(decorator: Node, root: Node) -> list[str]:
    if decorator.type == "identifier":
        assignments = (each for statement in parts(root) for each in parts(statement) if each.type == "assignment")
        values = (field(each, "right") for each in assignments if text(field(each, "left")) == text(decorator))
        decorator = next(values, None) or decorator
    name = text(field(decorator, "function") or decorator).rpartition(".")[2].lower()
    if name in ("xfail", "expectedfailure"):
        return [shapes.EXPECTED_TO_FAIL]
    if not name.startswith("skip"):
        own = (text(each) for each in parts(root) if text(field(each, "name")).lower() == name)
        return [shapes.SWALLOWED for code in own if re.search(r"\bexcept\b", code) and "raise" not in code]
    given = trees.arguments(decorator)
    is_certain = name == "skip" or (given and trees.truth(given[0]) is (name != "skipunless"))
    return [shapes.SKIPPED if is_certain else shapes.MAY_SKIP]


def _table_of(decorator: Node) -> list[Node]:
    name, given = trees.callee(decorator).rpartition(".")[2], trees.arguments(decorator)
    named = [field(each, "value") for each in given if text(field(each, "name")) in ("argvalues", "params")]
    unnamed = {"parametrize": given[1:2], "expand": given[:1]}.get(name, [])
    return [table for table in named or unnamed if table]


def _claims(node: Node) -> list[Claim]:
    if node.type == "assert_statement" and parts(node):
        return claims_that(parts(node)[0])
    if node.type == "raise_statement" and "AssertionError" in text(node):
        return [Claim("fail", [])]
    if node.type != "call":
        return []
    function = field(node, "function")
    name, owner = text(field(function, "attribute") or function), field(function, "object")
    given = [each for each in trees.arguments(node) if text(field(each, "name")) not in ("msg", "err_msg")]
    if raises := _RAISES.fullmatch(name):
        return [Claim(raises[1].lower(), [field(each, "value") or each for each in given])]
    if name == "deprecated_call":
        return [Claim("warns", ["DeprecationWarning"])]
    if name == "fail" and text(owner) in ("self", "pytest"):
        return [Claim("fail", [])]
    if not name.lstrip("_").startswith("assert"):
        return []
    return _unittest_claims(name.removeprefix("assert"), given) or [
        Claim("call", [name, *([owner] if owner and text(owner) != "self" else []), *given])
    ]


def _unittest_claims(name: str, given: list[Node]) -> list[Claim]:
    if name in ("True", "False") and given:
        return claims_that(given[0], name == "True")
    if name in ("IsNone", "IsNotNone") and given:
        return [Claim("equal" if name == "IsNone" else "not equal", [given[0], "None"])]
    if name in _PAIRS:
        strictness = shapes.STRICT if name.startswith("Is") else shapes.BY_VALUE
        return [Claim(_PAIRS[name], given[1::-1] if name.startswith("Greater") else given[:2], strictness)]
    return []


def _stop(node: Node) -> str:
    name = trees.callee(node) if node.type == "call" else ""
    if name in ("pytest.xfail", "xfail"):
        return shapes.EXPECTED_TO_FAIL
    if name.endswith("importorskip"):
        return shapes.MAY_SKIP
    if name.endswith(("add_marker", "applymarker")) and re.search(r"skip|xfail", text(node)):
        return shapes.mark_for(node)
    if name in ("pytest.skip", "skip", "os._exit", "pytest.exit") or name.endswith(("skipTest", "SkipTest")):
        return shapes.mark_for(node)
    return ""


def _tricks(path: str, root: Node) -> list[str]:
    found = []
    for node in trees.walk(root, _DEFINITIONS):
        name = text(field(node, "name"))
        if node.type == "function_definition" and name.startswith("pytest_") and name != "pytest_addoption":
            code = re.sub(r"#.*|addinivalue_line\([^)]*\)", "", text(node))
            for what, pattern in _HOOK_TRICKS.items():
                found += [f"the hook {name} {what}" for _ in re.finditer(pattern, code)]
        elif node.type == "expression_statement" and text(node).startswith("collect_ignore"):
            names = [word[1:] for word in trees.words(node) if word.startswith('"') and "test" in word]
            found += [f"collect_ignore leaves out {each}" for each in names]
    replaced = re.findall(
        r"(?m)^\s*(?:def |[\w.]+\.)"
        r"(assert(?:Equal|True|False|In|Is|Raises)|(?<=pytest\.)(?:raises|approx))(?:\(self| = )",
        text(root),
    )
    return found + [f"{name} is replaced" for name in replaced]


DIALECT = shapes.Dialect(_definitions, _claims, _stop, _tricks)
