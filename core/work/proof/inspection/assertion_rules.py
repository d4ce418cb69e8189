"""When one assertion says at least as much as another, and one row of a table as another."""

import re
from collections import Counter
from collections.abc import Callable

from core.work.proof.inspection import assertion_guards
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.suite_reader import Assertion
from core.work.proof.inspection.suite_shapes import BY_VALUE
from core.work.proof.inspection.syntax_trees import Words

IsRenamed = Callable[[str, str], bool]
"""Whether an old name has become this new one."""

_NOTHING = [("None",), ("null",), ("undefined",), ("nil",)]
_FALSE = [*_NOTHING, ("False",), ("false",), ("0",), ('"',)]
_ANY_ERROR = [("Exception",), ("BaseException",), ("Error",)]
_OPEN_ENDED = ("raises", "warns", "rejects", "rejects toThrow", "toMatchInlineSnapshot", "property", "toHaveProperty")
"""Further operands only make these stricter."""
_LABEL = re.compile(r"id|name|desc|description|title|label")


def says_as_much(new: Assertion, old: Assertion, is_renamed: IsRenamed) -> bool:
    if new.kind == old.kind == "equal" and new.strictness < _needed_strictness(old):
        return False
    forms = ((new.expanded, old.expanded), (new.written, old.written))
    return any(_implies(new.kind, ours, old.kind, theirs, is_renamed) for ours, theirs in forms)


def new_obstacle(new: Assertion, old: Assertion) -> str:
    """What now keeps the same assertion from failing its test, if anything does."""
    if old.is_awaited and new.is_awaited is False:
        return assertion_guards.LATE
    return next(iter(Counter(new.guards) - Counter(old.guards)), "")


def is_empty(assertion: Assertion) -> bool:
    """Whether losing it loses nothing."""
    is_constant = assertion.kind == "true" and assertion.written in ((("True",),), (("true",),))
    return is_constant or assertion_guards.NEVER in assertion.guards


def is_general_form(new: Assertion, old: Assertion, vocabulary: set[str]) -> bool:
    """Whether `new` is `old` with parameters in place of its values, which are all still in `vocabulary`."""
    values = {word for operand in old.written for word in operand if trees.is_literal(word)}
    is_as_strict = old.kind != "equal" or new.strictness >= _needed_strictness(old)
    is_circular = len(new.written) == 2 and new.expanded[0] == new.expanded[1]
    has_a_way_out = any(word in ("or", "||") for operand in new.written for word in operand)
    is_alike = new.kind == old.kind and len(new.written) >= len(old.written) and is_as_strict
    return new.varies and is_alike and not is_circular and not has_a_way_out and values <= vocabulary


def has_row(new: Words, old: Words, is_renamed: IsRenamed) -> bool:
    """A row may gain columns and change its label, but not gain a mark that skips it."""
    if any(new.count(mark) > old.count(mark) for mark in ("skip", "skipif", "xfail")):
        return False
    rest = iter(new)
    return all(any(word == each or is_renamed(word, each) for each in rest) for word in _values_of(old))


def _values_of(row: Words) -> list[str]:
    if "marks" in row:
        row = row[: row.index("marks")]
    kept = []
    for at, word in enumerate(row):
        is_key = row[at + 1 : at + 2] in ((":",), ("=",)) and word.isidentifier()
        is_label = at > 1 and row[at - 1] in (":", "=") and _LABEL.fullmatch(row[at - 2])
        is_value = trees.is_literal(word) or (word.isidentifier() and word not in ("pytest", "param", "float"))
        if is_value and not is_key and not is_label:
            kept.append(word)
    return kept


def _needed_strictness(old: Assertion) -> int:
    """Two equal numbers or strings are also the same."""
    is_primitive = any(len(operand) == 1 and trees.is_literal(operand[0]) for operand in old.written)
    return min(old.strictness, BY_VALUE) if is_primitive else old.strictness


def _implies(kind: str, new: tuple[Words, ...], old_kind: str, old: tuple[Words, ...], is_renamed: IsRenamed) -> bool:
    def same(ours: tuple[Words, ...], theirs: tuple[Words, ...]) -> bool:
        return list(map(len, ours)) == list(map(len, theirs)) and all(
            was == now or is_renamed(was, now)
            for one, other in zip(theirs, ours, strict=True)
            for was, now in zip(one, other, strict=True)
        )

    if kind == old_kind:
        if kind in _OPEN_ENDED:
            kept = [at for at, operand in enumerate(old) if operand not in _ANY_ERROR]
            return len(new) >= len(old) and same(tuple(new[at] for at in kept), tuple(old[at] for at in kept))
        if kind in ("<", "<=") and len(new) == len(old) == 2 and _is_tighter(new, old):
            return True
        return same(new, old) or (kind in ("equal", "not equal") and same(new[::-1], old))
    if (kind, old_kind) == ("<", "<="):
        return same(new, old)
    if kind == "equal" and len(new) == 2:
        return any(_follows(value, old_kind, old, subject) for subject, value in (new, new[::-1]))
    is_called = old_kind == "toHaveBeenCalled" and kind.startswith(old_kind) and new[1:] != (("0",),)
    return is_called and same(new[:1], old)


def _follows(value: Words, kind: str, operands: tuple[Words, ...], subject: Words) -> bool:
    """Whether a vaguer claim follows from `subject` being equal to `value`."""
    if not any(map(trees.is_literal, value)) or subject not in operands:
        return False
    others = [operand for operand in operands if operand != subject]
    if kind in ("true", "not true"):
        return (value in _FALSE) == (kind == "not true")
    if kind == "not equal":
        return value not in _NOTHING and all(other in _NOTHING for other in others)
    is_text = len(value) == 1 and len(others) == 1 and len(others[0]) == 1 and others[0][0].startswith('"')
    return kind in ("in", "contains") and is_text and others[0][0][1:] in value[0]


def _is_tighter(new: tuple[Words, ...], old: tuple[Words, ...]) -> bool:
    try:
        if new[0] == old[0]:
            return float("".join(new[1])) <= float("".join(old[1]))
        return new[1] == old[1] and float("".join(new[0])) >= float("".join(old[0]))
    except ValueError:
        return False
