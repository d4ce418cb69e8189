"""Small mistakes that can be put into changed lines, and leave the syntax valid."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from core.base.system.text_length import one_line
from core.knowledge.outlines import languages
from core.work.proof.inspection import rust_suites
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.changed_files import ChangedFile, bytes_of
from core.work.proof.inspection.findings import Fault
from core.work.proof.inspection.syntax_trees import field, parts, text

MOST_FAULTS = 12
_COMPARISON, _CONDITION, _LOGIC, _STATEMENT, _ARITHMETIC, _CONSTANT, _RESULT, _BOUNDARY = range(8)
"""The most telling first. A boundary is last since moving it often changes nothing."""

_SIGNS = {
    **{old: (new, _COMPARISON) for pair in ("== !=", "=== !==") for old, new in (pair.split(), pair.split()[::-1])},
    "is": ("is not", _COMPARISON),
    "is not": ("is", _COMPARISON),
    "in": ("not in", _COMPARISON),
    "not in": ("in", _COMPARISON),
    "<": (">=", _COMPARISON),
    ">": ("<=", _COMPARISON),
    "<=": (">", _COMPARISON),
    ">=": ("<", _COMPARISON),
    "and": ("or", _LOGIC),
    "or": ("and", _LOGIC),
    "&&": ("||", _LOGIC),
    "||": ("&&", _LOGIC),
    "+": ("-", _ARITHMETIC),
    "-": ("+", _ARITHMETIC),
    "*": ("+", _ARITHMETIC),
}
_BOOLEANS = {"True": "False", "False": "True", "true": "false", "false": "true"}
_UNRUN = trees.TYPES | trees.kinds("""decorator attribute_item type_alias_declaration interface_declaration array_type
    ambient_declaration import_statement import_from_statement import_declaration use_declaration assert_statement
    macro_invocation macro_definition literal_type type_alias_statement""")
_ASIDE = re.compile(r"(?i)(self\.|this\.)?_?(log(ger|ging)?|console|warnings|debug)\b|(t|typing)\.(cast|TypeVar)")
_ENVIRONMENT = re.compile(r"TYPE_CHECKING|__name__|sys\.version_info")


def candidates(file: ChangedFile, root: Node) -> list[tuple[int, Fault]]:
    """Each with its rank."""
    lines, language = file.added_lines(), languages.of(file.path)
    spared = rust_suites.spans_of_tests(root) if language == "Rust" else []
    data, found = bytes_of(file.after), []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        rows = range(node.start_point.row + 1, node.end_point.row + 2)
        if lines.keys().isdisjoint(rows) or _is_aside(node) or any(a <= node.start_byte < b for a, b in spared):
            continue
        waiting += parts(node)
        for rank, target, replacement, what in _faults_of(node, language):
            line = target.start_point.row + 1
            if line in lines and _is_utf8(data[target.start_byte : target.end_byte]):
                found.append((rank, Fault(file.path, line, target.start_byte, target.end_byte, replacement, what)))
    return found


def chosen(ranked: list[tuple[int, Fault]]) -> list[Fault]:
    """No line gets a second one before each has had its first."""
    seen: Counter[tuple[str, int]] = Counter()
    rounds = []
    for rank, fault in sorted(ranked, key=lambda each: (each[0], each[1].path, each[1].start)):
        rounds.append((seen[fault.path, fault.line], rank, fault))
        seen[fault.path, fault.line] += 1
    return [fault for _, _, fault in sorted(rounds, key=lambda each: each[:2])[:MOST_FAULTS]]


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _is_aside(node: Node) -> bool:
    if node.type in trees.CALLS:
        return bool(_ASIDE.match(text(node)[:40]))
    if node.type == "decorated_definition":
        return "overload" in text(parts(node)[0])
    return node.type in _UNRUN or bool(_ENVIRONMENT.search(text(field(node, "condition"))))


def _faults_of(node: Node, language: str) -> Iterator[tuple[int, Node, str, str]]:
    is_python = language == "Python"
    sign, operands = trees.operation(node)
    if sign in _SIGNS and (is_python or sign != "in") and not _is_pointless(sign, operands, language):
        token = next(child for child in node.children if not child.is_named)
        other, rank = _SIGNS[sign]
        yield rank, token, other, f"`{other}` for `{sign}`"
        if sign in ("<", ">", "<=", ">="):
            other = sign[0] if "=" in sign else f"{sign}="
            yield _BOUNDARY, token, other, f"`{other}` for `{sign}`"
    elif (condition := _condition_of(node)) and _SIGNS.get(trees.operation(condition)[0], ("", -1))[1] != _COMPARISON:
        negated = f"not ({text(condition)})" if is_python else f"!({text(condition)})"
        yield _CONDITION, condition, negated, "the condition is negated"
    elif text(node) in _BOOLEANS and not node.named_child_count and node.type != "string_content":
        if node.type in ("true", "false", "boolean_literal"):
            yield _CONSTANT, node, _BOOLEANS[text(node)], f"`{_BOOLEANS[text(node)]}` for `{text(node)}`"
    elif node.type in trees.NUMBERS and re.fullmatch(r"0|[1-9]\d{0,8}", text(node)):
        if not (node.parent and node.parent.type == "field_expression"):
            yield _CONSTANT, node, str(int(text(node)) + 1), f"`{int(text(node)) + 1}` for `{text(node)}`"
    elif _can_be_dropped(node, language):
        yield _STATEMENT, node, "pass" if is_python else "{}", f"`{one_line(text(node), 40)}` is left out"
    elif node.type == "return_statement" and language != "Go" and parts(node):
        nothing = "None" if is_python else "undefined"
        if text(parts(node)[0]) not in (nothing, "null", *_BOOLEANS):
            yield _RESULT, parts(node)[0], nothing, f"`{nothing}` is returned"


def _condition_of(node: Node) -> Node | None:
    if node.type == "conditional_expression":
        return parts(node)[1]
    condition = field(node, "condition") if node.type in (*trees.CONDITIONALS, "ternary_expression") else None
    if not condition or condition.type.startswith("let_"):
        return None
    return parts(condition)[0] if condition.type == "parenthesized_expression" else condition


def _is_pointless(sign: str, operands: list[Node], language: str) -> bool:
    """Whether the other sign would give the same, or could only fail to compile."""
    if sign not in ("+", "-", "*"):
        return False
    said = [text(operand) for operand in operands]
    has_number = any(operand.type in trees.NUMBERS for operand in operands)
    is_text = any(operand.type in trees.STRINGS for operand in operands)
    return (
        "0" in said or said == ["2", "2"] or is_text or (sign != "-" and language in ("Go", "Rust") and not has_number)
    )


def _can_be_dropped(node: Node, language: str) -> bool:
    """Not where that leaves a name unknown or, in Go, unused."""
    if language == "Go":
        return node.type in ("inc_statement", "dec_statement")
    if node.type in ("raise_statement", "throw_statement", "continue_statement"):
        return True
    inner = parts(node)[0] if node.type == "expression_statement" and parts(node) else None
    if not inner or _is_aside(inner) or text(node).startswith("super("):
        return False
    if inner.type == "assignment":
        return (field(inner, "left") or inner).type in ("attribute", "subscript") and bool(field(inner, "right"))
    return bool(re.match(r"call|await|(augmented_|compound_)?assignment", inner.type))
