"""What the names in a test file stand for, as far as its text tells."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.syntax_trees import field, parts, text

LOOPS = trees.kinds("for_statement for_in_statement for_in_clause range_clause for_expression")
_ASSIGNMENTS = trees.kinds("""assignment assignment_expression variable_declarator short_var_declaration var_spec
    const_spec assignment_statement let_declaration const_item static_item named_expression""")
_NAMES = trees.kinds("identifier shorthand_property_identifier_pattern")
_MEMBERS = trees.kinds(
    "attribute member_expression selector_expression subscript subscript_expression index_expression"
)


@dataclass(frozen=True)
class Binding:
    at: int
    value: Node | None
    varies: bool = False
    """Whether it is a parameter, or the variable of a loop."""


class Bindings:
    """Of one file."""

    def __init__(self) -> None:
        self._scopes: dict[int, dict[str, list[Binding]]] = {}

    def of(self, name: Node) -> Binding | None:
        """The last one before it, in the nearest function that has one."""
        if name.type != "identifier" or name in (field(name.parent, "attribute"), _keyword(name.parent)):
            return None
        for scope, _ in trees.ancestors(name):
            if scope.type in trees.FUNCTIONS or not scope.parent:
                found = self.within(scope).get(text(name), [])
                if earlier := [each for each in found if each.at <= name.start_byte]:
                    return earlier[-1]
        return None

    def value_of(self, node: Node) -> Node:
        """Follows names to what they were given, which always lies earlier in the file."""
        while (binding := self.of(node := trees.bare(node))) and binding.value:
            node = binding.value
        return node

    def within(self, scope: Node) -> dict[str, list[Binding]]:
        if scope.id not in self._scopes:
            found = self._scopes[scope.id] = {}
            for name, binding in _bindings(scope):
                found.setdefault(name, []).append(binding)
        return self._scopes[scope.id]


def _keyword(node: Node | None) -> Node | None:
    return field(node, "name") if node and node.type == "keyword_argument" else None


def _bindings(scope: Node) -> Iterator[tuple[str, Binding]]:
    for name in _names(field(scope, "parameters", "parameter")):
        yield name, Binding(scope.start_byte, None, varies=True)
    for node in trees.walk(scope, trees.FUNCTIONS):
        if node.type in _ASSIGNMENTS:
            target, value = field(node, "left", "name", "pattern"), field(node, "right", "value")
            names = _names(target)
            is_plain = target and trees.bare(target).type == "identifier"
            yield from ((name, Binding(node.end_byte, value if is_plain else None)) for name in names)
        elif node.type in LOOPS:
            start = node.parent.start_byte if node.parent and node.type == "for_in_clause" else node.start_byte
            yield from ((name, Binding(start, None, varies=True)) for name in _names(field(node, "left", "pattern")))
        elif node.type == "as_pattern_target":
            yield from ((name, Binding(node.start_byte, None)) for name in _names(node))
        elif node.type in trees.FUNCTIONS and node != scope and field(node, "name"):
            yield text(field(node, "name")), Binding(scope.start_byte, None)


def _names(target: Node | None) -> list[str]:
    if not target or target.type in _MEMBERS or target.type in trees.TYPES:
        return []
    return [text(target)] if target.type in _NAMES else [name for part in parts(target) for name in _names(part)]
