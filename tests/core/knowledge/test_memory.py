from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.control.actions.knowledge import memory_acts
from core.knowledge.memory import entries, learnings, recall
from core.knowledge.memory.entries import US
from core.knowledge.memory.recall import Section
from core.knowledge.wiki.page_edits import Author

LESSON = "Run make fixtures before the payment tests."


@pytest.mark.parametrize(
    ("other", "is_repeat"),
    [
        ("Always run `make fixtures` before running payment tests!", True),
        ("run make fixtures before the payment tests, they fail otherwise", True),
        ("Never run make fixtures before the payment tests.", False),
        ("Run make fixtures before the shipping tests.", False),
        ("Run make fixtures after the payment tests.", False),
        ("Run make fixtures 2 before the payment tests.", False),
    ],
)
def test_a_repeat_is_told_from_a_different_lesson(other, is_repeat):
    assert learnings.is_repeat(LESSON, other) == is_repeat


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.tuples(st.sampled_from("a語 "), st.integers(1, 900)), max_size=30), max_size=7))
def test_whatever_is_remembered_fits_the_allowance_and_each_section_gets_a_say(drawn):
    offered = [
        Section(f"S{n}", ["x" + letter * times for letter, times in lines], n + 2) for n, lines in enumerate(drawn)
    ]

    text = recall.fit(offered)

    assert len(text.encode()) <= recall.ALLOWANCE_TOKENS * recall.BYTES_A_TOKEN
    assert text.count("## S") == sum(bool(lines) for lines in drawn)


async def test_an_old_project_recalls_the_newest_and_what_bears_on_the_task(library):
    workspace = library.workspace.id
    await entries.add(workspace, "decision", "Refunds go to the original card.")
    await entries.add(workspace, "learning", "Refund tests need the fake bank.")
    for number in range(80):
        await entries.add(workspace, "decision", f"Banner {number} is blue. " * 4)
        await entries.add(workspace, "learning", f"Widget {number} is slow. " * 4)

    text = recall.fit(await recall.sections(workspace, "Allow partial refunds", None, with_history=True))

    assert all(each in text for each in ("original card", "fake bank", "Banner 79"))
    assert "Banner 1 " not in text


async def test_a_repeat_strengthens_a_learning_and_changed_files_make_it_stale(library):
    workspace, source, repository = library.workspace.id, library.crew.source, library.crew.repository

    async def learn(number, text, files):
        await learnings.note(workspace, number, number, text, US)
        await library.index()
        repository.commit(files)
        await learnings.write_back(number, source.id, repository.git("rev-parse", "HEAD"))

    async def known():
        await library.index()
        return [(each.issues, each.files, each.stale) for each in await entries.latest(workspace, ["learning"])]

    await learn(1, LESSON, {"pay.py": "1"})
    await learn(2, "Keep notes.txt sorted by date.", {"other.py": "1"})
    repository.commit({"notes.txt": "changed before any sync"})
    assert await known() == [([1], ["pay.py"], False), ([2], ["notes.txt"], True)]
    repository.commit({"pay.py": "2"})
    assert (await known())[0] == ([1], ["pay.py"], True)

    await learn(3, LESSON.upper(), {"pay.py": "3"})
    second = (await entries.latest(workspace, ["learning"]))[1]
    assert "possibly stale" in second.line
    await memory_acts.correct(library.owner, workspace, second.id, "Keep notes.txt sorted by name.")

    assert await known() == [([1, 3], ["pay.py"], False), ([2], ["notes.txt"], False)]
    assert second.title in await library.search("sorted by name")
    await memory_acts.forget(library.owner, workspace, [second.id])
    assert second.title not in await library.search("sorted by name")


async def test_a_stretch_of_work_is_wrapped_up_once_it_is_quiet_and_only_once(library):
    workspace = library.workspace.id
    for kind, text in (("journal", "#1 Add alpha: merged.\nDetail"), ("decision", "Use cents.")):
        last = await entries.add(workspace, kind, text)
    await memory_acts.wrap_up_if_quiet(workspace)
    assert await entries.latest(workspace, ["wrap-up"]) == []

    await last.change(created=last.created - timedelta(hours=1))
    await memory_acts.wrap_up_if_quiet(workspace)
    await memory_acts.wrap_up_if_quiet(workspace)

    wrap_ups = await entries.latest(workspace, ["wrap-up"])
    assert [each.text for each in wrap_ups] == ["Happened: #1 Add alpha: merged.\nDecided: Use cents."]


async def test_a_wrap_up_quotes_nothing_that_was_corrected_or_deleted(library):
    who = (library.owner, library.workspace.id)
    wrong, private = [
        (await memory_acts.add(*who, "decision", text)).facts for text in ("Use floats.", "The PIN is 4711.")
    ]
    made = (await memory_acts.wrap_up(*who)).facts

    await memory_acts.correct(*who, wrong.id, "Use cents.")
    await memory_acts.forget(*who, [private.id])

    assert (await entries.numbered(library.workspace.id, made.id)).text == "Decided: Use cents."
    await memory_acts.forget(*who, [wrong.id])
    assert await entries.latest(library.workspace.id) == []


async def test_objectives_that_a_person_wrote_outlive_an_agents_update(library):
    workspace, ceo = library.workspace.id, Author("ceo", is_person=False)
    await memory_acts.add(library.owner, workspace, "objectives", "Sell hats.")

    for text in ("Sell caps.", "Sell gloves."):
        await entries.add(workspace, "objectives", text, ceo)

    assert [(each.kind, each.text) for each in await entries.latest(workspace)] == [
        ("journal", "Objectives, until replaced by ceo: Sell hats."),
        ("objectives", "Sell gloves."),
    ]
