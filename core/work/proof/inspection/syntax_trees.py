"""Syntax trees of four languages, and their words with the formatting taken out."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator

from tree_sitter import Node, Parser

from core.knowledge.outlines import languages
from core.knowledge.outlines.syntax import grammar_of

Words = tuple[str, ...]
"""A string is one word, which begins with a double quote and has no closing one."""

DEEPEST_TREE = 200
LANGUAGES = ("Python", "JavaScript", "TypeScript", "Go", "Rust")


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = kinds("""function_definition lambda function_declaration function_expression arrow_function func_literal
    generator_function generator_function_declaration method_definition method_declaration function_item
    closure_expression""")
CALLS = kinds("call call_expression")
COMMENTS = kinds("comment line_comment block_comment")
STRINGS = kinds("string template_string interpreted_string_literal raw_string_literal string_literal")
NUMBERS = kinds("integer float number int_literal float_literal integer_literal")
CONDITIONALS = kinds("if_statement if_expression elif_clause")
TYPES = kinds("type_annotation type_arguments type_parameters type")
_HOLES = kinds("interpolation template_substitution")
_WRAPPERS = kinds("parenthesized_expression as_expression satisfies_expression non_null_expression literal_element")
_SILENT = kinds(", ; ( ) const let var function => async mut line_continuation")
_CONSTANTS = kinds("True False None true false null undefined nil")


def parse(path: str, data: bytes) -> Node:
    """Raises ValueError for a tree that is too deep to be walked."""
    root = Parser(grammar_of(languages.of(path), path.endswith(".tsx"))).parse(data).root_node
    level = [root]
    for _ in range(DEEPEST_TREE):
        level = [child for node in level if node.descendant_count > 20 for child in node.named_children]
    if level:
        raise ValueError(f"{path} is nested too deeply.")
    return root


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, *names: str) -> Node | None:
    """The first of these that it has."""
    found = (node.child_by_field_name(name) for name in names if node)
    return next((child for child in found if child), None)


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def arguments(call: Node) -> list[Node]:
    given = field(call, "arguments")
    if given and given.type not in ("arguments", "argument_list"):
        return [given]
    return parts(given)


def callee(call: Node) -> str:
    """As "pytest.mark.skip"."""
    return "".join(text(field(call, "function", "macro")).split())


def bare(node: Node) -> Node:
    """Without the brackets and casts around it."""
    while (node.type in _WRAPPERS or (node.type == "expression_list" and len(parts(node)) == 1)) and parts(node):
        node = parts(node)[0]
    return node


def walk(node: Node, closed: frozenset[str] = frozenset()) -> Iterator[Node]:
    """Named nodes in the order of the text. Those below it of a `closed` kind are given, but not entered."""
    yield node
    waiting = node.named_children[::-1]
    while waiting:
        each = waiting.pop()
        yield each
        if each.type not in closed:
            waiting += each.named_children[::-1]


def ancestors(node: Node, top: Node | None = None) -> Iterator[tuple[Node, Node]]:
    """Each with its child that leads to `node`, up to and including `top`."""
    while node != top and node.parent:
        yield node.parent, node
        node = node.parent


def words(node: Node, replace: Callable[[Node], Words | None] = lambda _: None) -> Words:
    """The same however it is laid out, quoted, commented or typed. `replace` may give other words for any node."""
    found: list[str] = []
    waiting = [node]
    while waiting:
        each = waiting.pop()
        kind = each.type
        if kind in COMMENTS or kind in TYPES or (kind in _SILENT and not each.child_count):
            continue
        if (other := replace(each)) is not None:
            found += other
        elif kind in STRINGS or kind == "concatenated_string":
            found.append('"' + string_value(each))
            waiting += [parts(hole)[0] for hole in walk(each, _HOLES) if hole.type in _HOLES and parts(hole)][::-1]
        elif kind in NUMBERS:
            found.append(re.sub(r"^\.", "0.", text(each).lower().replace("_", "")))
        elif kind in _WRAPPERS:
            waiting += parts(each)[:1]
        elif each.child_count and kind != "regex":
            if kind in ("arguments", "argument_list"):
                found.append("(")
            waiting += each.children[::-1]
        else:
            found.append(text(each))
    return tuple(found)


def string_value(node: Node, hole: str = "{}") -> str:
    if node.type == "concatenated_string":
        return "".join(string_value(part, hole) for part in parts(node))
    written = text(node)
    holes = [child for child in node.named_children if child.type in _HOLES]
    if node.child_count and node.children[0].type == "string_start" and not holes:
        return _python_string(written)
    for each in holes:
        written = written.replace(text(each), hole, 1)
    inside = re.sub(r"""\\(["'`])""", r"\1", written.lstrip("rRfFbB#").rstrip("#")[1:-1])
    return re.sub(r"\s*\n\s*", "\n", inside)


def _python_string(written: str) -> str:
    if re.fullmatch(r"""["'][^"'\\\n]*["']""", written):
        return written[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(re.sub(r"^([rR]?)[fF]", r"\1", written))
    except (ValueError, SyntaxError):
        return written
    return re.sub(r"\n +", "\n ", value) if isinstance(value, str) else repr(value)


def is_literal(word: str) -> bool:
    return word[:1] in ('"', *"0123456789") or word in _CONSTANTS or (word.startswith("/") and len(word) > 2)


def operation(node: Node) -> tuple[str, list[Node]]:
    """An operator and what it works on. Empty for any other node, and for a chain such as `a < b < c`."""
    if node.type in ("comparison_operator", "boolean_operator", "binary_operator", "binary_expression"):
        signs = [child.type for child in node.children if not child.is_named]
        return (signs[0], parts(node)) if len(parts(node)) == 2 else ("", [])
    if node.type in ("not_operator", "unary_expression") and node.children[0].type in ("not", "!"):
        return "not", parts(node)
    return "", []


def truth(node: Node) -> bool | None:
    """Of a condition that is the same whatever happens; otherwise None."""
    sign, operands = operation(node := bare(node))
    values = [truth(operand) for operand in operands]
    if sign == "not":
        return None if values[0] is None else not values[0]
    if sign in ("and", "&&", "or", "||"):
        decisive = sign in ("or", "||")
        if decisive in values:
            return decisive
        return None if None in values else not decisive
    said = words(node)
    if len(said) == 1 and is_literal(said[0]):
        return said[0] not in ("False", "None", "false", "null", "undefined", "nil", "0", '"')
    return None
