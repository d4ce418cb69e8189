"""Finds what each test and helper of the base has become in the commit, under any name and in any file."""

from collections.abc import Callable, Hashable

from rapidfuzz.distance import Indel

from core.work.proof.inspection.suite_reader import Unit

ALIKE, NEARLY_THE_SAME = 0.6, 0.9
MOST_PAIRS = 250_000
"""Of tests that are gone with tests that are new. Past it, only the same words or the same name make a move."""


def pairs_of(olds: list[Unit], news: list[Unit]) -> dict[Unit, Unit]:
    """What each has become, by the surest sign first."""
    pairs: dict[Unit, Unit] = {}

    def rest() -> tuple[list[Unit], list[Unit]]:
        taken = set(pairs.values())
        return [old for old in olds if old not in pairs], [new for new in news if new not in taken]

    def pair_by(key: Callable[[Unit], Hashable]) -> None:
        gone, come = rest()
        waiting: dict[Hashable, list[Unit]] = {}
        for new in come:
            waiting.setdefault((new.definition.is_test, key(new)), []).append(new)
        for old in gone:
            if same := waiting.get((old.definition.is_test, key(old))):
                pairs[old] = same.pop(0)

    pair_by(lambda unit: (unit.place, unit.node.text))
    pair_by(lambda unit: (unit.place, unit.words))
    pair_by(lambda unit: (unit.name, unit.words))
    pair_by(lambda unit: unit.words)
    pair_by(lambda unit: unit.place)
    gone, come = rest()
    if len(gone) * len(come) <= MOST_PAIRS:
        scored = [(score, old, new) for old in gone for new in come if (score := _likeness(old, new))]
        taken = set()
        for _, old, new in sorted(scored, key=lambda each: -each[0]):
            if old not in pairs and new not in taken:
                pairs[old] = new
                taken.add(new)
    pair_by(lambda unit: unit.place.titles if unit.definition.is_test else unit)
    return pairs


def _likeness(old: Unit, new: Unit) -> float:
    """0 unless `new` can be `old` under another name or in another place. Like words alone are common in a suite."""
    if old.definition.is_test != new.definition.is_test:
        return 0
    words = Indel.normalized_similarity(old.words, new.words)
    name = Indel.normalized_similarity(old.name, new.name)
    is_heir = old.subjects <= new.vocabulary and words >= ALIKE
    return words + name if is_heir or (name == 1 and words >= ALIKE) or min(words, name) >= NEARLY_THE_SAME else 0
