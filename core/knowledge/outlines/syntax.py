"""The symbols of a file, from its syntax tree. A file that does not parse gives those that can be made out."""

import importlib
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from tree_sitter import Language, Node, Parser

from core.base.system.text_length import one_line
from core.knowledge.outlines import imports, languages, prose
from core.knowledge.outlines.imports import text_of
from core.knowledge.outlines.shapes import Outline, Symbol

MOST_SYMBOLS = 300
LONGEST_SIGNATURE = 160

_HOLDERS = """class_definition class_declaration abstract_class_declaration class interface_declaration internal_module
    impl_item trait_item mod_item enum_declaration record_declaration"""
_LEAVES = """function_definition function_declaration generator_function_declaration function_signature
    method_definition method_signature abstract_method_signature type_alias_declaration method_declaration type_spec
    type_alias const_spec var_spec function_item function_signature_item struct_item enum_item union_item type_item
    const_item static_item macro_definition constructor_declaration annotation_type_declaration type_alias_statement"""
_WRAPPERS = """decorated_definition export_statement expression_statement lexical_declaration variable_declaration
    ambient_declaration type_declaration const_declaration var_declaration var_spec_list enum_body_declarations
    if_statement else_clause try_statement block ERROR"""
HOLDERS, LEAVES, WRAPPERS = (frozenset(names.split()) for names in (_HOLDERS, _LEAVES, _WRAPPERS))
MOST_RUBBLE = 5000
_BINDINGS = ("variable_declarator", "assignment", "assignment_expression")
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "class")
_ANNOTATION = re.compile(r"^(?:@(?!interface)[\w.]+(?:\([^()]*\))?\s+|//.*\s+)+")
_MAIN = re.compile(r"(?:pub )?(?:async )?(?:fn|func) main\(|.*\bstatic void main ?\(")


def outline(path: str, text: str) -> Outline:
    language = languages.of(path)
    grammar = grammar_of(language, path.endswith(".tsx"))
    root = Parser(grammar).parse(text.encode()).root_node
    symbols = list(islice(_symbols(root, 0), MOST_SYMBOLS))
    tests = (node.child_by_field_name("condition") for node in root.children if node.type == "if_statement")
    return Outline(
        summary=_docstring(root) or _opening(root),
        symbols=symbols,
        imports=[] if _is_rubble(root) else imports.of(language, path, root, grammar),
        is_program=any(_MAIN.match(symbol.signature) for symbol in symbols)
        or any("__main__" in text_of(test) for test in tests),
        is_damaged=root.has_error,
    )


def _is_rubble(root: Node) -> bool:
    """A query takes time with the square of the number of pieces that made no sense."""
    return any(node.is_error and node.child_count > MOST_RUBBLE for node in (root, *root.children))


@cache
def grammar_of(language: str, is_tsx: bool) -> Language:
    grammar = importlib.import_module(f"tree_sitter_{language.lower()}")
    if language == "TypeScript":
        return Language(grammar.language_tsx() if is_tsx else grammar.language_typescript())
    return Language(grammar.language())


def _symbols(parent: Node, depth: int, statement: Node | None = None) -> Iterator[Symbol]:
    """`statement` is the outermost wrapper, above which its comment stands."""
    for node in parent.named_children:
        whole = statement if statement and parent.start_point.row == node.start_point.row else node
        if node.type in WRAPPERS:
            yield from _symbols(node, depth, whole)
        elif signature := _signature(node, depth):
            body = node.child_by_field_name("body")
            summary = prose.first_sentence(_docstring(body) or _comment_above(whole))
            yield Symbol(signature, node.start_point.row + 1, depth, summary)
            if body and node.type in HOLDERS and depth < 2:
                yield from _symbols(body, depth + 1)


def _signature(node: Node, depth: int) -> str:
    body = node.child_by_field_name("value" if node.type == "type_alias_declaration" else "body")
    if node.type in _BINDINGS:
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if value and value.type in _FUNCTIONS:
            body = value.child_by_field_name("body")
        else:
            name = text_of(node.child_by_field_name("name") or node.child_by_field_name("left"))
            is_exported = node.parent and node.parent.parent and node.parent.parent.type == "export_statement"
            return name if not depth and (is_exported or (name.isupper() and name[0] != "_")) else ""
    elif node.type in ("const_spec", "var_spec", "const_item", "static_item"):
        return text_of(node).partition("=")[0].strip()[:LONGEST_SIGNATURE]
    elif (node.type not in HOLDERS and node.type not in LEAVES) or (node.type == "mod_item" and not body):
        return ""
    end = min((each.start_byte for each in node.children if each.type == "comment" or each == body), default=0)
    end = end or (body.start_byte if body else 0)
    head = (node.text or b"")[: end - node.start_byte].decode(errors="replace") if end else text_of(node).split("{")[0]
    head = ("type " if node.type in ("type_spec", "type_alias") else "") + _ANNOTATION.sub("", head)
    return one_line(re.sub(r"(?<=[(<])\s+|,\s+(?=>)|,?\s+(?=\))", "", head[:2000]), LONGEST_SIGNATURE).rstrip(" :;=,")


def _docstring(body: Node | None) -> str:
    if body is None or body.type not in ("module", "block"):
        return ""
    first = next((node for node in body.named_children if node.type != "comment"), None)
    string = first.named_children[0] if first and first.type == "expression_statement" else None
    if string is None or string.type != "string" or string.named_child_count < 3:
        return ""
    return prose.of_docstring(text_of(string.named_children[1]))


def _comment_above(node: Node) -> str:
    lines: list[str] = []
    while (above := node.prev_named_sibling) and above.end_point.row >= node.start_point.row - 1:
        if "comment" in above.type and above.start_point.column <= node.start_point.column:
            lines.insert(0, text_of(above).rstrip())
        elif above.type != "attribute_item":
            break
        node = above
    return prose.of_comment("\n".join(lines))


def _opening(root: Node) -> str:
    """The first comment that says something, ahead of any code."""
    blocks: list[str] = []
    row = -2
    for node in root.named_children:
        if "comment" not in node.type:
            break
        text = text_of(node).rstrip()
        blocks.append(f"{blocks.pop()}\n{text}" if node.start_point.row == row + 1 else text)
        row = node.start_point.row + text.count("\n")
    return next(filter(None, (prose.of_comment(block) for block in blocks if not block.startswith("#!"))), "")
