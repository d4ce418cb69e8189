"""Says how each test and helper has changed from the base to the commit, and what it has lost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from core.work.proof.inspection import assertion_guards, unit_pairs, weakening_lines
from core.work.proof.inspection import assertion_rules as rules
from core.work.proof.inspection import suite_shapes as shapes
from core.work.proof.inspection.findings import ANY_TEXT, Edit, Place, Weakening
from core.work.proof.inspection.suite_reader import Assertion, Suite, Unit
from core.work.proof.inspection.syntax_trees import Words
from core.work.proof.inspection.weakening_lines import Loss

DELETED = "is deleted"


@dataclass(frozen=True)
class Vocabulary:
    """The names that the change took out of the product's code, and those that it brought in."""

    lost: frozenset[str] = frozenset()
    gained: frozenset[str] = frozenset()


@dataclass
class Comparison:
    edits: list[Edit] = field(default_factory=list)
    weakened: list[Weakening] = field(default_factory=list)
    deleted_files: list[str] = field(default_factory=list)
    changed_helpers: set[str] = field(default_factory=set)
    """The names of those in files without tests, which other files may use."""


def compare(before: list[Suite], after: list[Suite], vocabulary: Vocabulary, data_names: set[str]) -> Comparison:
    """The suites are those of all changed files, and `data_names` the names of the changed files that tests read."""
    change = _Change(before, after, vocabulary)
    losses = {old: loss for old in change.olds if (loss := change.loss_of(old))}
    found = Comparison(list(change.edits(set(losses), data_names)))
    kept = {suite.path for suite in after}
    for suite in before:
        gone = [unit for unit in suite.tests if unit in losses and unit not in change.pairs]
        if suite.path not in kept and gone and len(gone) == len(suite.tests):
            count = "its test" if len(gone) == 1 else f"its {len(gone)} tests"
            found.weakened.append(Weakening(suite.path, f"the file is deleted, with {count}"))
            found.deleted_files.append(suite.path)
    found.weakened += weakening_lines.lines(loss for loss in losses.values() if loss.path not in found.deleted_files)
    found.weakened += _new_tricks(before, after)
    found.weakened += weakening_lines.lines(change.new_hooks_that_skip())
    found.changed_helpers = change.shared_names
    return found


def _new_tricks(before: list[Suite], after: list[Suite]) -> list[Weakening]:
    known = Counter(what for suite in before for what in suite.dialect.tricks(suite.path, suite.root))
    now = [(suite.path, what) for suite in after for what in suite.dialect.tricks(suite.path, suite.root)]
    gained = Counter(what for _, what in now) - known
    return [Weakening(path, what) for path, what in dict.fromkeys(now) if what in gained]


@dataclass(frozen=True)
class _Reach:
    """The helpers that a test uses, and all words of it and them."""

    helpers: list[Unit]
    vocabulary: set[str]


class _Change:
    def __init__(self, before: list[Suite], after: list[Suite], vocabulary: Vocabulary) -> None:
        self.before = {suite.path: suite for suite in before}
        self.after = {suite.path: suite for suite in after}
        self.vocabulary = vocabulary
        self.olds = [unit for suite in before for unit in suite.units]
        self.news = [unit for suite in after for unit in suite.units]
        self.pairs = unit_pairs.pairs_of(self.olds, self.news)
        self.origins = {new: old for old, new in self.pairs.items()}
        self._changed_names: dict[str, set[str]] = {}
        self._gained: dict[Unit, list[Assertion]] = {}
        self._reaches: dict[Unit, _Reach] = {}

    def edits(self, weakened: set[Unit], data_names: set[str]) -> Iterator[Edit]:
        for new in (unit for unit in self.news if unit.definition.is_test):
            old = self.origins.get(new)
            if not old:
                yield Edit("new", None, new.place)
            elif not self._is_the_same(old, new):
                yield Edit("changed", old.place, new.place, old in weakened)
            elif self._is_affected(new, data_names):
                yield Edit("affected", old.place, new.place, old in weakened)
            elif old.place != new.place or old in weakened:
                yield Edit("moved", old.place, new.place, old in weakened)
        helpers = (unit for unit in self.news if not unit.definition.is_test and unit in self._touched)
        for place in dict.fromkeys(unit.place for unit in helpers if unit.place.is_inherited):
            of_its_class = Place(place.path, (*place.titles[:-1], ANY_TEXT))
            yield Edit("affected", None, of_its_class)
        for old in self.olds:
            if old.definition.is_test and old not in self.pairs:
                is_deleted = old in weakened or self._is_left_to_the_runs(old)
                yield Edit("deleted" if is_deleted else "merged", old.place, None, old in weakened)

    def loss_of(self, old: Unit) -> Loss | None:
        new = self.pairs.get(old)
        if not new:
            return self._loss_of_missing(old)
        if shapes.SKIPPED in old.marks or shapes.SHADOWED in old.marks:
            return None
        path = new.suite.path
        gained = Counter(new.marks) - Counter(old.marks)
        if shapes.EXPECTED_TO_FAIL in old.marks:
            del gained[shapes.MAY_SKIP]
        if gained:
            return Loss(path, _title(old), next(iter(gained)))
        if new not in self._touched and old.rows == new.rows and not new.vocabulary & self.changed_names(new.suite):
            return None
        if fate := self._lost_assertion(old, new):
            return Loss(path, _title(old), *fate)
        if mocked := _mocked_subjects(old, new):
            return Loss(path, _title(old), "has a stand-in for what it tested", f": `{min(mocked)}`")
        if old.definition.is_test and old.does_something and not new.does_something:
            return Loss(path, _title(old), "does nothing now")
        if count := len(self._lost_rows(old, new)):
            return Loss(path, _title(old), "has lost or changed cases", f": {count} of {len(old.rows)}")
        return None

    def new_hooks_that_skip(self) -> Iterator[Loss]:
        """Not those that can only reach new tests."""
        for new in self.news:
            if new.definition.is_automatic and new not in self.origins and not new.name.startswith("pytest_"):
                reached = [test for test in new.suite.tests if _is_beside(new, test)]
                if new.marks and (not new.suite.tests or any(test in self.origins for test in reached)):
                    yield Loss(new.suite.path, new.name, "now skips tests")

    def changed_names(self, suite: Suite) -> set[str]:
        """Its helpers and constants that are new or changed, and the helpers that use those."""
        if suite.path not in self._changed_names:
            was = self.before[suite.path].constants if suite.path in self.before else {}
            names = {name for name, values in suite.constants.items() if values and values != was.get(name)}
            names |= {unit.name for unit in suite.helpers if unit in self._touched}
            while more := {unit.name for unit in suite.helpers if unit.vocabulary & names} - names:
                names |= more
            self._changed_names[suite.path] = names
        return self._changed_names[suite.path]

    @cached_property
    def shared_names(self) -> set[str]:
        """The changed ones in files without tests, less those that are new: only a changed test can use those."""
        shared = (suite for suite in self.after.values() if not suite.tests and suite.path in self.before)
        return {name for suite in shared for name in self.changed_names(suite) & set(self.before[suite.path].words)}

    @cached_property
    def _touched(self) -> set[Unit]:
        return {new for new in self.news if not (old := self.origins.get(new)) or not _reads_the_same(old, new)}

    def _fresh(self, new: Unit) -> list[Assertion]:
        """The assertions that it has gained."""
        if new not in self._gained:
            self._gained[new] = found = []
            old = self.origins.get(new)
            had = Counter((each.kind, each.written) for each in (old.assertions if old else ()))
            for assertion in new.assertions if new in self._touched else ():
                had[assertion.kind, assertion.written] -= 1
                if had[assertion.kind, assertion.written] < 0:
                    found.append(assertion)
        return self._gained[new]

    def _is_the_same(self, old: Unit, new: Unit) -> bool:
        if len(old.words) != len(new.words) or old.rows != new.rows or Counter(old.marks) - Counter(new.marks):
            return False
        differing = {(was, now) for was, now in zip(old.words, new.words, strict=True) if was != now}
        return all(was in old.variables and now in new.variables.keys() - old.vocabulary for was, now in differing)

    def _is_affected(self, test: Unit, data_names: set[str]) -> bool:
        names = self.shared_names | (self.changed_names(test.suite) if test.suite.path in self.before else set())
        hooks = (unit for unit in test.suite.helpers if unit.definition.is_automatic and unit in self._touched)
        reads_data = any(name in word for word in test.literals for name in data_names)
        return reads_data or bool(test.vocabulary & names) or any(_is_beside(hook, test) for hook in hooks)

    def _renaming(self, old: Unit, new: Unit) -> rules.IsRenamed:
        def is_renamed(was: str, now: str) -> bool:
            if not (was.isidentifier() and now.isidentifier()):
                return False
            if was in self.vocabulary.lost and now in self.vocabulary.gained:
                return True
            if was in old.variables and now in new.variables:
                return now not in old.vocabulary or was not in new.vocabulary
            return now not in old.vocabulary and (was, now) in self._renamed_outside

        return is_renamed

    @cached_property
    def _renamed_outside(self) -> set[tuple[str, str]]:
        """Helpers and constants."""
        found = {(old.name, new.name) for old, new in self.pairs.items() if not old.definition.is_test}
        for path in self.before.keys() & self.after.keys():
            was, now = self.before[path].constants, self.after[path].constants
            found |= {(a, b) for a in was.keys() - now.keys() for b in now.keys() - was.keys() if was[a] == now[b]}
        return found

    def _lost_assertion(self, old: Unit, new: Unit) -> tuple[str, str] | None:
        is_renamed, left = self._renaming(old, new), list(new.assertions)
        missing = []
        for assertion in (each for each in old.assertions if not rules.is_empty(each)):
            same = [each for each in left if rules.says_as_much(each, assertion, is_renamed)]
            if free := [each for each in same if not rules.new_obstacle(each, assertion)]:
                left.remove(min(free, key=lambda each: (each.expanded != assertion.expanded, -len(each.guards))))
            else:
                missing.append((assertion, same))
        for assertion, same in missing:
            if same:
                obstacle = rules.new_obstacle(same[0], assertion)
                if obstacle == assertion_guards.EARLY_RETURN:
                    return obstacle, ""
                return f"has an assertion that {obstacle}", f": `{assertion.quote}`"
            if not self._is_made_elsewhere(assertion, old, new):
                verb = "changed" if left else "lost"
                noun = "a snapshot" if "napshot" in assertion.kind else "an assertion"
                return f"has {verb} {noun}", f": `{assertion.quote}`"
        return None

    def _reach(self, unit: Unit) -> _Reach:
        if unit not in self._reaches:
            helpers = [each for each in self.news if not each.definition.is_test and each != unit]
            used = [each for each in helpers if each.name in unit.vocabulary]
            names = unit.vocabulary.union(*(each.vocabulary for each in used))
            hooks = (each for each in unit.suite.helpers if each.definition.is_automatic and each in self._touched)
            used = [*(each for each in helpers if each.name in names), *hooks]
            self._reaches[unit] = _Reach(used, unit.vocabulary.union(*(each.vocabulary for each in used)))
        return self._reaches[unit]

    def _is_made_elsewhere(self, assertion: Assertion, old: Unit, new: Unit | None) -> bool:
        """By a test that was split off or merged, a table, or a helper."""
        if assertion.kind == "call" and new and self._is_inlined(assertion, old, new):
            return True
        others = (each for each in self.news if each.definition.is_test and each in self._touched and each != new)
        running = (each for each in others if not Counter(each.marks) - Counter(old.marks))
        return any(self._makes(unit, assertion, old) for unit in (*filter(None, [new]), *running))

    def _makes(self, unit: Unit, assertion: Assertion, old: Unit) -> bool:
        reach, is_own = self._reach(unit), self.pairs.get(old) == unit
        if not is_own and not self._is_heir(unit, assertion, old):
            return False
        has_new_rows = bool(set(unit.rows) - set(old.rows))
        for owner in (unit, *reach.helpers):
            is_newly_used = owner != unit and owner.name not in old.vocabulary
            for each in owner.assertions if is_newly_used else self._fresh(owner):
                if rules.new_obstacle(each, assertion):
                    continue
                is_same = rules.says_as_much(each, assertion, self._renaming(old, owner))
                if is_same and not (is_own and owner == unit):  # there it stands for another of the old ones
                    return True
                if (has_new_rows or owner != unit) and rules.is_general_form(each, assertion, reach.vocabulary):
                    return True
        return False

    def _is_heir(self, unit: Unit, assertion: Assertion, old: Unit) -> bool:
        """Whether another test does what `old` did on the way to this assertion. Many end in the same words."""
        needed = old.subjects
        if new := self.pairs.get(old):
            asserted = {word for each in old.assertions for operand in each.written for word in operand}
            own = {word for operand in assertion.expanded for word in operand}
            is_whole = "(" in own and own.isdisjoint(old.variables)
            leading = set() if is_whole else (needed - new.vocabulary - asserted) or (needed - asserted)
            needed = leading | (own & needed)
        return needed - self.vocabulary.lost <= self._reach(unit).vocabulary

    def _is_inlined(self, call: Assertion, old: Unit, new: Unit) -> bool:
        """Whether the test now makes by itself the assertions of the helper that it called."""
        helper = next((each for each in old.suite.helpers if (each.name,) == call.written[0]), None)
        if not helper:
            return False
        if helper.name in new.vocabulary and helper in self.pairs and not self.pairs[helper].assertions:
            return True  # it is the helper that has lost them
        gained = Counter(each.kind for each in self._fresh(new))
        values = {word for operand in call.written for word in operand} & old.literals
        return values <= new.vocabulary and not Counter(each.kind for each in helper.assertions) - gained

    def _lost_rows(self, old: Unit, new: Unit | None) -> list[Words]:
        gone = Counter(set(old.rows)) - Counter(new.rows if new else ())
        if not gone:
            return []
        others = [unit for unit in self.news if unit == new or (unit in self._touched and not unit.marks)]
        offered = [
            (self._renaming(old, unit), row)
            for unit in others
            for row in set(unit.rows) - set(self.origins[unit].rows if unit in self.origins else ())
        ]
        offered += [(self._renaming(old, unit), unit.words) for unit in others if unit not in self.origins]
        lost = [row for row in gone if not any(rules.has_row(each, row, is_renamed) for is_renamed, each in offered)]
        return [row for row in lost if not self._is_in_a_new_table(row)]

    def _is_in_a_new_table(self, row: Words) -> bool:
        """In a file without tests, from which they may import it."""
        shared = (suite for suite in self.after.values() if not suite.tests and suite.path not in self.before)
        return any("\0".join(row) in "\0".join(suite.words) for suite in shared)

    def _loss_of_missing(self, old: Unit) -> Loss | None:
        after = self.after.get(old.suite.path)
        if old.definition.is_automatic and after and after.tests:
            lost = [each for each in old.assertions if not self._is_made_elsewhere(each, old, None)]
            return Loss(after.path, old.name, "has lost an assertion", f": `{lost[0].quote}`") if lost else None
        if not old.definition.is_test or self._is_left_to_the_runs(old):
            return None
        if any(new.words == old.words and not new.definition.is_test for new in self._touched):
            return Loss(old.suite.path, _title(old), shapes.NOT_COLLECTED)
        twins = (each for each in self.pairs if each.words == old.words and each.suite == old.suite)
        if any(each.place.titles[:-1] == old.place.titles[:-1] and each.rows == old.rows for each in twins):
            return None
        is_kept = all(self._is_made_elsewhere(each, old, None) for each in old.assertions)
        if old.assertions and is_kept and not self._lost_rows(old, None):
            return None
        return Loss(old.suite.path, _title(old), DELETED)

    def _is_left_to_the_runs(self, missing: Unit) -> bool:
        """Whether it seems never to have run, or may be in a part of its file that could not be parsed."""
        after = self.after.get(missing.suite.path)
        if after and after.root.has_error and missing.name.encode() in (after.root.text or b""):
            return True
        is_uncollected = shapes.NOT_COLLECTED in missing.marks and not missing.place.is_inherited
        return is_uncollected or shapes.SKIPPED in missing.marks or shapes.SHADOWED in missing.marks


def _reads_the_same(old: Unit, new: Unit) -> bool:
    return (old.node.text == new.node.text and not old.definition.claims) or old.words == new.words


def _mocked_subjects(old: Unit, new: Unit) -> set[str]:
    operands = (operand for each in old.assertions for operand in each.expanded)
    called = {word for operand in operands for word, following in pairwise(operand) if following == "("}
    return (called & old.subjects & new.stand_ins) - old.stand_ins - old.suite.constants.keys()


def _title(unit: Unit) -> str:
    """That of its group, if its own is all made when it runs."""
    return next((title for title in unit.place.titles[::-1] if any(map(str.isalnum, title))), unit.name)


def _is_beside(hook: Unit, test: Unit) -> bool:
    group = hook.place.titles[:-1]
    return test.place.titles[: len(group)] == group
