"""What stands between an assertion and the failure of its test."""

import re

from tree_sitter import Node

from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.syntax_trees import field, parts, text

NEVER, CONDITION, CAUGHT = "can no longer be reached", "now runs only under a condition", "has its failure caught"
LATE, EARLY_RETURN = "is no longer waited for", "returns early"

_BRANCHES = trees.CONDITIONALS | trees.kinds("conditional_expression ternary_expression while_statement")
_EXITS = trees.kinds("return_statement return_expression continue_statement break_statement continue_expression")
_PASSES_ON = re.compile(r"\b(raise|throw|fail|reject|assert\w*|expect|should)\b|\b(done|next|cb|callback)\(\w")
_ENVIRONMENT = re.compile(r"(?i)win|mac|linux|darwin|posix|platform|version|pypy|py\d|os\.name|goos")
_CATCHES_ASSERTIONS = re.compile(r"except\s*:|except\b[^:]*\b(AssertionError|Exception|BaseException)\b|catch")
_SWALLOWS = re.compile(r"(suppress|[rR]aises)\([^)]*\b(AssertionError|Exception|BaseException)\b")
_EMPTY = re.compile(r"\[\]|\(\)|\{\}|range\(0\)|.*\[0?:0\]|.*\.slice\(0, ?0\)")


def guards(node: Node, top: Node, exits: list[Node]) -> list[str]:
    """`top` is the test, and `exits` are its own."""
    function = field(node, "function")
    found = _guards_of_call(node, function) if function else []
    functions = []
    for parent, child in trees.ancestors(node, top):
        found += _guards_of(parent, child, top)
        if parent.type in trees.FUNCTIONS:
            functions.append(parent)
    earlier = [each for each in exits if each.end_byte <= node.start_byte]
    return found + [EARLY_RETURN for each in earlier if _scope_of(each) in functions and _leaves_out(each, node)]


def exits_of(top: Node) -> list[Node]:
    """The statements that end a test or a round of its loop, other than with a failure."""
    found = [node for node in trees.walk(top) if node.type in _EXITS]
    return [node for node in found if not _follows_a_failure(node)]


def is_awaited(node: Node, top: Node) -> bool:
    """Whether the test waits for the statement that holds it, or hands over a callback by which it can."""
    for parent, child in trees.ancestors(node, top):
        is_result = parent.type == "arrow_function" and child.type != "statement_block"
        if parent.type in ("await", "await_expression", "return_statement", "variable_declarator") or is_result:
            return True
        if parent.type == "expression_statement" and re.search(r"\b(done|cb)\b|\.end\(", text(parent)):
            return True
    return False


def _passes_on(block: Node) -> bool:
    """Whether it can fail the test by itself."""
    code = " ".join(word for word in trees.words(block) if not trees.is_literal(word))
    return bool(_PASSES_ON.search(code.replace(" ( ", "(")))


def _scope_of(node: Node) -> Node | None:
    return next((parent for parent, _ in trees.ancestors(node) if parent.type in trees.FUNCTIONS), None)


def _leaves_out(exit: Node, node: Node) -> bool:
    if exit.type.startswith("return"):
        return True
    loops = (parent for parent, _ in trees.ancestors(exit) if re.match(r"for_|while_|\w*switch_", parent.type))
    return next(loops, exit).end_byte >= node.end_byte


def _follows_a_failure(exit: Node) -> bool:
    said = text(exit.prev_named_sibling)[:20] if exit.parent and _is_a_branch(exit.parent) else ""
    return bool(re.match(r"t\.(Error|Fatal|fail)", said) or re.search(r"\b(done|reject|cb)\(\w|\bErr\(", text(exit)))


def _is_a_branch(block: Node) -> bool:
    return any(parent.type in trees.CONDITIONALS for parent, _ in trees.ancestors(block))


def _guards_of(parent: Node, child: Node, top: Node) -> list[str]:
    if parent.type in _BRANCHES:
        return _conditions(parent, child)
    sign, operands = trees.operation(parent)
    if sign in ("&&", "and", "||", "or") and child == operands[1]:
        return [CONDITION]
    if parent.type == "try_statement" and child == field(parent, "body"):
        handlers = [each for each in parts(parent) if _CATCHES_ASSERTIONS.match(text(each))]
        return [CAUGHT for each in handlers if not _passes_on(each)]
    if parent.type == "with_statement" and child == field(parent, "body"):
        return [CAUGHT] if _SWALLOWS.search(text(parts(parent)[0])) else []
    if parent.type.startswith("for_") and _EMPTY.fullmatch(text(field(parent, "right", "value"))):
        return [NEVER]
    if parent.type in trees.CALLS:
        return _guards_of_call(parent, child)
    if parent.type in trees.FUNCTIONS and top not in (parent, parent.parent) and _is_never_called(parent, top):
        return [NEVER]
    return []


def _conditions(branch: Node, child: Node) -> list[str]:
    condition = field(branch, "condition") or parts(branch)[1]
    if child in (condition, field(branch, "initializer")):
        return []
    is_else = child.start_byte > (field(branch, "consequence", "body") or parts(branch)[0]).start_byte
    if trees.truth(condition) is is_else:
        return [NEVER]
    sides = [field(branch, "consequence"), field(branch, "alternative")]
    if _ENVIRONMENT.search(text(condition)) and all(side and _passes_on(side) for side in sides):
        return []
    return [CONDITION for word in ("and", *trees.words(condition)) if word in ("and", "&&")]


def _guards_of_call(call: Node, child: Node) -> list[str]:
    function = field(call, "function")
    name = text(field(function, "property", "name") or function)
    if child == function:
        handlers = trees.arguments(call) if name == "catch" else []
        return [CAUGHT for each in handlers if each.type in trees.FUNCTIONS and not _passes_on(each)]
    if name in ("setTimeout", "setImmediate", "nextTick") and not re.search(r"\b(done|resolve|end)\b", text(call)):
        return [LATE]
    return [CAUGHT] if name in ("catch_unwind", "throws", "expect") and "=>" in text(child)[:12] else []


def _is_never_called(function: Node, top: Node) -> bool:
    holder = function.parent
    if not holder or holder.type == "decorated_definition" or function.type == "method_definition":
        return False
    if holder.parent and holder.parent.type == "class_definition":
        return False
    name = field(function, "name") if function.type != "function_expression" else None
    if holder.type in ("variable_declarator", "let_declaration", "assignment"):
        name = field(holder, "name", "pattern", "left")
    if not name or name.type != "identifier":
        return holder.type == "expression_statement"
    return len(re.findall(rf"(?<![\w$]){re.escape(text(name))}(?![\w$])", text(top))) == 1
