"""What the reader of each language makes of a test file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from core.work.proof.inspection import syntax_trees as trees

SKIPPED, MAY_SKIP, EXPECTED_TO_FAIL = "is skipped", "is skipped under a new condition", "is expected to fail"
NOT_COLLECTED, SHADOWED = "is no longer collected", "is hidden by another of the same name"
NEVER_ENTERED, SWALLOWED = "is never entered", "has its failure caught"
COERCING, BY_VALUE, STRICT = range(3)

Operand = Node | str | Sequence[Node]


@dataclass(frozen=True)
class Claim:
    """What an assertion says, in the same terms for every framework: "equal", "true", "in", "raises"…"""

    kind: str
    operands: Sequence[Operand]
    strictness: int = BY_VALUE


@dataclass(frozen=True)
class Definition:
    """A test, or a helper, fixture or hook."""

    titles: tuple[str, ...]
    node: Node
    is_test: bool
    marks: Sequence[str] = ()
    """What keeps it from counting, as the end of a sentence about it."""
    tables: Sequence[Node] = ()
    """The collections whose rows it is run for, other than those of loops."""
    claims: Sequence[Claim] = ()
    """Those made outside its body."""
    is_automatic: bool = False
    """Whether it runs for the tests beside it without being named."""
    is_inherited: bool = False
    """Of a test: whether other classes may run it. Of a helper: whether tests that its class inherits may use it."""


@dataclass(frozen=True)
class Dialect:
    definitions: Callable[[str, Node], Iterator[Definition]]
    claims: Callable[[Node], list[Claim]]
    """Of a node that is an assertion. One of the kind "fail" stands for the condition that leads to it."""
    stop: Callable[[Node], str]
    """The mark for a node that ends a test as skipped; otherwise empty."""
    tricks: Callable[[str, Node], list[str]] = field(default=lambda path, root: [])
    """What a file does to tests other than its own, as whole phrases."""


_OPPOSITES = {"equal": "not equal", "in": "not in", "true": "not true"}
_SIGNS = {"==": "equal", "===": "equal", "is": "equal", "in": "in"}
_NEGATIVE_SIGNS = {"!=": "equal", "!==": "equal", "is not": "equal", "not in": "in"}


def claims_that(condition: Node, holds: bool = True) -> list[Claim]:
    """`a and b` is two claims, so that splitting it changes nothing."""
    sign, operands = trees.operation(condition := trees.bare(condition))
    if sign == "not":
        return claims_that(operands[0], not holds)
    if sign in (("and", "&&") if holds else ("or", "||")):
        return [claim for operand in operands for claim in claims_that(operand, holds)]
    if kind := _SIGNS.get(sign) or _NEGATIVE_SIGNS.get(sign):
        strictness = STRICT if sign in ("===", "!==", "is", "is not") else BY_VALUE
        return [Claim(kind if holds == (sign in _SIGNS) else _OPPOSITES[kind], operands, strictness)]
    if sign in ("<", "<=", ">", ">="):
        is_strict, is_less = ("=" not in sign) == holds, ("<" in sign) == holds
        return [Claim("<" if is_strict else "<=", operands if is_less else operands[::-1])]
    return [Claim("true" if holds else "not true", [condition])]


def mark_for(skip: Node) -> str:
    """For a call that skips."""
    is_conditional = any(parent.type in (*trees.CONDITIONALS, "except_clause") for parent, _ in trees.ancestors(skip))
    return MAY_SKIP if is_conditional else SKIPPED
