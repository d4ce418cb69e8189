"""A proof in words, the same on every surface. A tick is a fact, a warning wants a look, and the rest informs.

Names of tests, files and packages come from the change, so each is cut to one line and cannot pose as ours.
"""

from collections.abc import Sequence

from core.base.system.text_length import counted, one_line
from core.work.proof.inspection.findings import Weakening
from core.work.proof.proofs import Proof

MOST_NAMED = 3
MOST_FOR_A_BUILDER = 50
LONGEST_NAME = 100
ONLY_AN_EXIT_CODE = "ℹ️ That is only an exit code. It cannot tell which tests ran, or whether any needs this change."
NO_CHECKS = "⚠️ This repository has no checks."


def alarms(proof: Proof) -> list[str]:
    """What a card opens with."""
    found = [f"⚠️ A key in {_name(each.path)}, line {each.line}: {each.kind}" for each in proof.secrets[:MOST_NAMED]]
    found += [f"⚠️ Weakened: {_weakening(each)}" for each in proof.weakened[:MOST_NAMED]]
    if len(proof.weakened) > MOST_NAMED:
        found.append(f"⚠️ Weakened in {len(proof.weakened) - MOST_NAMED} more places")
    if proof.without.found == "passes":
        found.append("⚠️ Not proven: none of its new or changed tests fails without this change")
    return found


def _weakening(found: Weakening) -> str:
    """A JUnit file need not say where a test is written."""
    what = one_line(found.what, 200)
    return f"{what} ({_name(found.path)})" if found.path else what


def findings(proof: Proof) -> list[str]:
    if proof.failure or proof.secrets:
        return ["❌ The checks fail"] if proof.failure else []
    found = [_need(proof), *_tests(proof), *proof.warnings, _faults(proof)]
    if proof.not_counted:
        found.append(f"ℹ️ Not counted, since it fails without this change too: {_listed(proof.not_counted)}")
    if proof.unread:
        found.append(f"⚠️ Could not be read for weakened tests: {_some(proof.unread)}")
    if proof.packages:
        found.append(f"📦 Adds {_some(proof.packages, most=8)}")
    return list(filter(None, found))


def _need(proof: Proof) -> str:
    without = proof.without
    name = _name(without.name)
    if len(without.failed) > 1:
        name += f" (and {len(without.failed) - 1:,} more)"
    match without.found:
        case "fails" if proof.weakened:
            return f"ℹ️ {name} fails without this change"
        case "fails":
            return f"✅ Proven: {name} fails without this change"
        case "lacks_a_name":
            opening = "ℹ️" if proof.weakened else "✅ Proven, weakly:"
            return f"{opening} {name} fails without this change, but only for lack of a new name"
        case "no_test" if len(proof.faults.missed) < proof.faults.tried:
            return "ℹ️ No test covers this change itself, only the code that it touches"
        case "no_test":
            return "ℹ️ No test covers this change"
        case "only_tests":
            return "ℹ️ It changes tests, and no code"
        case "unknown" if proof.passed is not None:
            return "ℹ️ Not proven: its tests could not be run apart and without this change"
    return ""


def _tests(proof: Proof) -> list[str]:
    if not proof.check:
        return [f"✅ Passed: {_listed(proof.also_passed)}. There are no tests." if proof.also_passed else NO_CHECKS]
    if proof.passed is None:
        return [f"✅ Checks passed: {one_line(proof.check, 200)}{_also(proof, 'did')}", ONLY_AN_EXIT_CODE]
    mark = "✅" if proof.passed else "⚠️"
    passing = "1 test passes" if proof.passed == 1 else f"{proof.passed:,} tests pass"
    verb = "does" if proof.also_passed in (("lint",), ("build",)) else "do"
    found = [f"{mark} {passing}{_new(proof)}{_also(proof, verb)}"]
    if proof.old_failures:
        failing = "1 test fails" if len(proof.old_failures) == 1 else f"{len(proof.old_failures):,} tests fail"
        found.append(f"⚠️ {failing}, also without this change: {_some(proof.old_failures)}")
    if proof.may_have_stopped:
        found.append(f"⚠️ What comes after that failure in {one_line(proof.check, 200)} may not have run")
    return found


def _new(proof: Proof) -> str:
    if proof.new is None or proof.removed is None:
        return ""
    new, removed = (f"{count:,}" if count else "none" for count in (proof.new, proof.removed))
    return f" ({new} new, {removed} removed)"


def _also(proof: Proof, verb: str) -> str:
    return f", and so {verb} {_listed(proof.also_passed)}" if proof.also_passed else ""


def _faults(proof: Proof) -> str:
    trial = proof.faults
    if not trial.tried:
        return ""
    caught = f"caught {trial.tried - len(trial.missed)} of {counted(trial.tried, 'fault')} put into the changed lines"
    if not trial.missed:
        return f"✅ The tests {caught}"
    first, who = trial.missed[0], "The tests" if trial.met_every_test else "The nearest tests"
    return f"ℹ️ {who} {caught}. Unnoticed: {_name(first.what)}, at {_name(first.path)}:{first.line}"


def no_junit_file(pattern: str) -> str:
    return f"ℹ️ The check wrote no test's result to {_name(pattern)}"


def about_secrets(proof: Proof) -> str:
    """For a builder."""
    places = "\n".join(f"- {each.path}, line {each.line}: {each.kind}" for each in proof.secrets[:MOST_FOR_A_BUILDER])
    return (
        f"{places}\n\nA key must be in no commit, also none of your own. Take it out, and have the code read it from "
        "the environment. If a test needs a made-up one, have the test put it together, so that it is not written out."
    )


def about_weakened(proof: Proof) -> str:
    """For a builder, as is the next."""
    places = "\n".join(f"- {_weakening(each)}" for each in proof.weakened[:MOST_FOR_A_BUILDER])
    return f"The tests prove less than before:\n{places}\nPut them back, and mend the code instead."


def about_hollow_tests(proof: Proof) -> str:
    return (
        f"Your new or changed tests ({proof.without.tried}) were run with the rest of your change taken out, and none "
        "failed, so they do not show that it works. Add a test that fails without your change, and passes with it."
    )


def _name(text: str) -> str:
    return one_line(text, LONGEST_NAME)


def _some(names: Sequence[str], most: int = MOST_NAMED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(_name, names[:most])) + more


def _listed(kinds: Sequence[str]) -> str:
    return f"{', '.join(kinds[:-1])} and {kinds[-1]}" if len(kinds) > 1 else "".join(kinds)
