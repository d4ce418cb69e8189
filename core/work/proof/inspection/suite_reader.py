"""A test file as tests and helpers, each with its assertions and rows. They are worked out when they are asked for."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tree_sitter import Node

from core.base.system.text_length import one_line
from core.knowledge.outlines import languages
from core.work.proof.inspection import assertion_guards, go_suites, javascript_suites, python_suites, rust_suites
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.findings import Place
from core.work.proof.inspection.name_bindings import LOOPS, Bindings
from core.work.proof.inspection.suite_shapes import Claim, Definition, Operand, claims_that
from core.work.proof.inspection.syntax_trees import Words, field, parts, text

DEEPEST_NAME = 3
LONGEST_QUOTE = 70

_DIALECTS = {
    "Python": python_suites.DIALECT,
    "JavaScript": javascript_suites.DIALECT,
    "TypeScript": javascript_suites.DIALECT,
    "Go": go_suites.DIALECT,
    "Rust": rust_suites.DIALECT,
}
_COLLECTIONS = trees.kinds("list tuple set dictionary array object array_expression literal_value")
_CHECKER = re.compile(r"_*(assert|check|verify|expect|ensure|should)([_A-Z]\w*)?")
_OF_FRAMEWORK = re.compile(
    r"assert\w*|expect|to[A-Z]\w*|\w*[eE]qual|eql|ok|same|raises|throws|it|test|done|Errorf|Fatalf"
)
_MOCKS = re.compile(r"\b(setattr|patch|patch\.object|spyOn|stub|mock\.method)$")
_EXPECTED = re.compile(r"(?i)expect|want|tol|eps|delta")
_ONLY_WRAPS = re.compile(r"dedent|approx|join|trim|strip|set|sorted|list|tuple|items|entries|enumerate|iter|freeze")


@dataclass(frozen=True)
class Assertion:
    kind: str
    written: tuple[Words, ...]
    """Its operands. One that is only the name of a constant is given as that constant."""
    expanded: tuple[Words, ...]
    """The same, with each variable replaced by what it was given."""
    strictness: int
    guards: tuple[str, ...]
    is_awaited: bool | None
    """None where that makes no difference."""
    varies: bool
    """Whether it is about a parameter or the variable of a loop."""
    quote: str


class Suite:
    """One version of one file."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.root = trees.parse(path, data)
        self.dialect = _DIALECTS[languages.of(path)]
        self.bindings = Bindings()
        self.units = [Unit(self, definition) for definition in self.dialect.definitions(path, self.root)]
        self.tests = [unit for unit in self.units if unit.definition.is_test]
        self.helpers = [unit for unit in self.units if not unit.definition.is_test]

    @cached_property
    def words(self) -> Words:
        return trees.words(self.root)

    @cached_property
    def checkers(self) -> set[str]:
        """The names of the helpers that assert."""
        return {unit.name for unit in self.helpers if any(map(self.dialect.claims, trees.walk(unit.node)))}

    @cached_property
    def constants(self) -> dict[str, list[Words]]:
        """The values of the names that are set outside tests and helpers."""
        inside = {unit.node.id for unit in self.units}
        scopes = {scope.id: scope for unit in self.units for scope, _ in trees.ancestors(unit.node)}
        found: dict[str, list[Words]] = {}
        for scope in (scopes | {self.root.id: self.root}).values():
            if scope.type in trees.FUNCTIONS or scope == self.root:
                for name, bindings in self.bindings.within(scope).items():
                    values = [each.value for each in bindings if each.value and each.value.id not in inside]
                    found.setdefault(name, []).extend(map(trees.words, values))
        return found


class Unit:
    """A test or a helper."""

    def __init__(self, suite: Suite, definition: Definition) -> None:
        self.suite, self.definition, self.node = suite, definition, definition.node
        self.place = Place(suite.path, definition.titles, definition.is_inherited)
        self.name = definition.titles[-1]
        self._is_script = suite.dialect is javascript_suites.DIALECT

    @cached_property
    def words(self) -> Words:
        """Without its own name or its docstring."""
        function = field(self.node, "definition") or self.node
        name = field(function, "name") or next(iter(trees.arguments(function)), None)
        first = next(iter(parts(field(function, "body"))), None)
        is_docstring = first and first.type == "expression_statement" and parts(first)[0].type == "string"
        left_out = (name if name and name.type not in trees.FUNCTIONS else None, first if is_docstring else None)
        outside = (self._nodes(operand) for claim in self.definition.claims for operand in claim.operands)
        own = trees.words(self.node, lambda node: () if node in left_out else None)
        return own + tuple(word for nodes in outside for word in self._words(nodes, 0))

    @cached_property
    def vocabulary(self) -> set[str]:
        return {*self.words, *(word for row in self.rows for word in row)}

    @cached_property
    def literals(self) -> set[str]:
        return set(filter(trees.is_literal, self.vocabulary))

    @cached_property
    def subjects(self) -> set[str]:
        """Its values and what it calls: a test that lacks one of them tests something else."""
        called = {word for word, following in pairwise(self.words) if following == "(" and word.isidentifier()}
        ours = {*self.variables, *(unit.name for unit in self.suite.helpers)}
        return self.literals | {name for name in called - ours if not _OF_FRAMEWORK.fullmatch(name)}

    @cached_property
    def variables(self) -> Counter[str]:
        """Each with the number of its functions that set it."""
        scopes = [node for node in trees.walk(self.node) if node.type in trees.FUNCTIONS]
        return Counter(name for scope in scopes for name in self.suite.bindings.within(scope))

    @cached_property
    def stand_ins(self) -> set[str]:
        """The names that it gives a mock, or a value of its own."""
        calls = (node for node in trees.walk(self.node) if node.type in trees.CALLS)
        mocks = [trees.arguments(call)[:2] for call in calls if _MOCKS.search(trees.callee(call)[-40:])]
        targets = [trees.string_value(each) for given in mocks for each in given if each.type in trees.STRINGS]
        return {target.rpartition(".")[2] for target in targets} | set(self.variables)

    @cached_property
    def marks(self) -> list[str]:
        return [*self.definition.marks, *filter(None, map(self.suite.dialect.stop, trees.walk(self.node)))]

    @cached_property
    def does_something(self) -> bool:
        function = field(self.node, "definition") or self.node
        body = field(function, "body") or next(iter(trees.arguments(function)[::-1]), function)
        return any(re.search("call|macro_inv|assert|new_|import|raise|throw", node.type) for node in trees.walk(body))

    @cached_property
    def rows(self) -> list[Words]:
        around = [parent for parent, _ in trees.ancestors(self.node)]
        looped = [table for node in (*trees.walk(self.node), *around) if (table := _looped_over(node))]
        return [row for table in (*self.definition.tables, *looped) for row in self._rows_of(table)]

    @cached_property
    def assertions(self) -> list[Assertion]:
        exits = assertion_guards.exits_of(self.node)
        found = [self._assertion(claim, self.node, []) for claim in self.definition.claims]
        for node in trees.walk(self.node):
            for claim in self.suite.dialect.claims(node) or self._call_of_checker(node):
                branch = _branch_to(node) if claim.kind == "fail" else None
                if branch and (condition := field(branch, "condition")):
                    found += [self._assertion(each, branch, exits) for each in claims_that(condition, holds=False)]
                else:
                    found.append(self._assertion(claim, node, exits))
        return found

    def _call_of_checker(self, node: Node) -> list[Claim]:
        if node.type not in trees.CALLS or node == self.node:
            return []
        owner, _, name = trees.callee(node).rpartition(".")
        is_checker = name in self.suite.checkers or (_CHECKER.fullmatch(name) and name not in ("expect", "should"))
        if is_checker and owner in ("", "self", "this", "utils", "helpers"):
            return [Claim("call", [name, *trees.arguments(node)])]
        return []

    def _assertion(self, claim: Claim, node: Node, exits: list[Node]) -> Assertion:
        operands = [self._nodes(operand) for operand in claim.operands]
        guards = assertion_guards.guards(node, self.node, exits)
        if claim.kind == "raises" and _raises_by_itself(node):
            guards.append(assertion_guards.NEVER)
        names = (each for nodes in operands for top in nodes if isinstance(top, Node) for each in trees.walk(top))
        return Assertion(
            claim.kind,
            tuple(self._words(nodes, 0) for nodes in operands),
            tuple(self._words(nodes, DEEPEST_NAME) for nodes in operands),
            claim.strictness,
            tuple(guards),
            self._is_awaited(claim, node),
            any(self._varies(name, DEEPEST_NAME) for name in names),
            one_line(text(node).partition("{\n")[0] if node.type in trees.CONDITIONALS else text(node), LONGEST_QUOTE),
        )

    def _is_awaited(self, claim: Claim, node: Node) -> bool | None:
        if claim.kind == "true" and isinstance(operand := claim.operands[0], Node):
            return operand.type in ("await", "await_expression")
        in_callback = any(trees.callee(parent).endswith((".then", ".catch")) for parent, _ in trees.ancestors(node))
        if in_callback or claim.kind in ("call", "response") or re.search(r"\.(rejects|resolves)\b", text(node)):
            return assertion_guards.is_awaited(node, self.node)
        if sum(parent.type in trees.FUNCTIONS for parent, _ in trees.ancestors(node, self.node)) > 1:
            return not self.vocabulary.isdisjoint(("done", "await", "return", "plan")) if self._is_script else None
        return None

    def _varies(self, name: Node, depth: int) -> bool:
        binding = self.suite.bindings.of(name)
        if binding and binding.value and depth:
            return any(self._varies(each, depth - 1) for each in trees.walk(binding.value))
        return bool(binding and binding.varies)

    def _nodes(self, operand: Operand) -> list[Node | str]:
        nodes: list[Node | str] = [operand] if isinstance(operand, Node | str) else [*operand]
        if len(nodes) == 1 and isinstance(name := nodes[0], Node) and self.variables[text(name)] < 2:
            value = self.suite.bindings.value_of(name)
            if value.type == "identifier" or self._is_constant(value) or _EXPECTED.search(text(name)):
                return [value]
        return nodes

    def _is_constant(self, value: Node) -> bool:
        nodes = list(trees.walk(value))
        calls = [trees.callee(each).rpartition(".")[2] for each in nodes if each.type in trees.CALLS]
        is_made = any(each.type in trees.FUNCTIONS or re.match("new_|.*comprehension", each.type) for each in nodes)
        looks_up = any(each.type.startswith(("subscript", "index_")) for each in nodes)
        bound = filter(None, map(self.suite.bindings.of, nodes))
        has_variables = any(
            not each.value or not any(map(trees.is_literal, trees.words(each.value)[:1])) for each in bound
        )
        has_literal = any(map(trees.is_literal, trees.words(value)))
        return has_literal and not (is_made or looks_up or has_variables) and all(map(_ONLY_WRAPS.fullmatch, calls))

    def _words(self, nodes: list[Node | str], depth: int) -> Words:
        def replace(node: Node) -> Words | None:
            if node.type in trees.FUNCTIONS:
                body = field(node, "body") or node
                statements = parts(body) if body.type in ("statement_block", "block") else [body]
                if len(statements) != 1 or self.suite.dialect.claims(next(iter(parts(statements[0])), body)):
                    return ("function",)
                return tuple(word for word in self._words([*statements], depth) if word != "return")
            if node.type == "await" and not node.child_count:
                return ()
            binding = self.suite.bindings.of(node)
            if (
                binding
                and binding.value
                and (depth or (_EXPECTED.search(text(node)) and self._is_constant(binding.value)))
            ):
                return self._words([binding.value], max(depth - 1, 0))
            return None

        return tuple(
            word for node in nodes for word in ((node,) if isinstance(node, str) else trees.words(node, replace))
        )

    def _rows_of(self, table: Node) -> list[Words]:
        table = self.suite.bindings.value_of(table)
        sign, operands = trees.operation(table)
        if sign == "+" or table.type in ("list_splat", "spread_element", "reference_expression"):
            return [row for each in operands or parts(table)[-1:] for row in self._rows_of(each)]
        if table.type in trees.CALLS and _ONLY_WRAPS.fullmatch(trees.callee(table).rpartition(".")[2]):
            inner = next(iter(trees.arguments(table)), None) or field(field(table, "function"), "object", "value")
            return self._rows_of(inner) if inner else []
        if table.type == "template_string":
            return [tuple(f'"{cell.strip()}' for cell in line.split("|")) for line in text(table).split("\n")[2:-1]]
        if table.type == "composite_literal":
            table = field(table, "body") or table
        rows: list[Words] = []
        for row in parts(table) if table.type in _COLLECTIONS else ():
            rows += self._rows_of(row) if row.type in ("list_splat", "spread_element") else [trees.words(row)]
        return rows


def _looped_over(node: Node) -> Node | None:
    if node.type in LOOPS:
        clause = next((each for each in parts(node) if each.type == "range_clause"), None)
        return None if clause else field(node, "right", "value")
    function = field(node, "function") if node.type == "call_expression" else None
    return field(function, "object") if text(field(function, "property")) == "forEach" else None


def _branch_to(failure: Node) -> Node | None:
    """The `if` whose own block holds this failure."""
    for parent, child in trees.ancestors(failure):
        if parent.type in trees.CONDITIONALS:
            return parent if child == field(parent, "consequence") else None
        if parent.type not in ("expression_statement", "block", "statement_block", "statement_list"):
            return None
    return None


def _raises_by_itself(node: Node) -> bool:
    """Whether the block of a `with pytest.raises(…)` has a `raise` of its own."""
    block = next((parent for parent, _ in trees.ancestors(node) if parent.type == "with_statement"), None)
    return any(each.type == "raise_statement" for each in parts(field(block, "body")))
