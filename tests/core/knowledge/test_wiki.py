import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.system.refusal import Refusal
from core.control.actions.admin import workspace_acts
from core.control.actions.knowledge import memory_acts, wiki_acts
from core.knowledge.memory import entries
from core.knowledge.wiki import graph, markup, page_edits, pages, titles
from core.knowledge.wiki.markup import Link
from core.knowledge.wiki.page_edits import Author, StaleRevision
from core.team.workspace import people
from core.team.workspace.people import Person

SCOUT = Author("scout-1", is_person=False)
REFUNDS = (
    "---\naliases: [Money back]\ntags: billing/cards\n---\nHow. #Policy, unlike #12\n## Late ones\nNo.\n## Other\nx"
)
CODE = "`[[Refunds]]`\n```\n[[Refunds]] #not\n```"


@settings(derandomize=True, deadline=None)
@given(st.text("[]|#^`~\\ \n\0aé語/").map(titles.linkable).filter(bool))
def test_any_title_can_be_linked_to(title):
    assert markup.links(f"See {Link(title, 'Part', 'this')}.") == [Link(title, "Part", "this")]


async def test_links_by_title_alias_and_heading_give_backlinks_and_a_graph(library):
    page = await library.save("Billing/Refunds", REFUNDS)
    await library.save("By title", "[[billing/refunds#Late ones|late]] and [[Nowhere]]")
    await library.save("By alias", "| [[money BACK\\|cash]] |")
    await library.save("In code", CODE)

    assert (await library.read("Refunds")).backlinks == ["By alias", "By title"]
    assert (await library.read("[[Money back#late-ones]]")).text == "## Late ones\nNo."
    assert page.tags == ["billing/cards", "policy"]
    assert [each.title for each in await pages.listing(library.workspace.id, tag="#Billing")] == [page.title]
    found = await graph.of(library.workspace.id)
    assert found.links == [("By alias", page.title), ("By title", page.title)]
    assert found.missing == [("By title", "nowhere")]
    with pytest.raises(Refusal, match="Did you mean Billing/Refunds"):
        await library.read("billing/refnds")


async def test_renaming_keeps_links_whole_and_captures_no_others(library):
    await library.save("Refunds", REFUNDS + "\n[[Refunds#Other]]")
    await library.save("Old/Returns", "Parcels")
    await library.save("Guide", f"[[refunds#Late ones|late]] [[Money back]] [[Returns]] {CODE}")

    decision = (await memory_acts.add(library.owner, library.workspace.id, "decision", "Follow [[Refunds]].")).facts

    await wiki_acts.rename(library.owner, library.workspace.id, "Refunds", "Returns")

    assert (await library.read(decision.title)).text.startswith("Follow [[Returns]].")
    assert (await library.read("Guide")).text == f"[[Returns#Late ones|late]] [[Money back]] [[Old/Returns]] {CODE}"
    assert (await library.read("Returns")).text.endswith("[[Returns#Other]]")
    assert (await graph.of(library.workspace.id)).missing == []
    with pytest.raises(Refusal, match="already a page called Guide"):
        await wiki_acts.rename(library.owner, library.workspace.id, "Returns", "guide")


async def test_a_stale_save_is_refused_and_history_brings_text_back(library):
    await library.save("Plan", "first", revision=0)
    await library.save("plan", "second", revision=1)
    with pytest.raises(StaleRevision, match="now at revision 2"):
        await library.save("Plan", "third", revision=1)

    page = (await wiki_acts.restore(library.owner, library.workspace.id, "Plan", 1)).facts

    assert [each.body for each in await pages.history(page)] == ["first", "second", "first"]
    assert await library.search("first") == ["Plan"]
    await wiki_acts.delete(library.owner, library.workspace.id, "Plan")
    assert await library.find("Plan") is None and await library.search("first") == []


async def test_an_agent_can_only_add_to_what_a_person_wrote(library):
    await library.save("Plan", "Mine.")
    await page_edits.append(library.workspace.id, "Plan", "Found.", SCOUT)
    with pytest.raises(Refusal, match="only add"):
        await page_edits.save(library.workspace.id, "Plan", "Better.", SCOUT, revision=2)
    assert (await library.read("Plan")).text == "Mine.\n\nFound."


async def test_pages_in_other_languages_and_with_odd_text_are_found(library):
    await library.save("Возвраты", "Деньги возвращаются за три дня. #оплата")
    await library.save("C# [draft]", "---\ntags: [unclosed\n---\n退款需要三天\0")

    await library.save("Escapes", '---\naliases: "\\UFFFFFFFF"\n---\nStill a page.')

    assert await library.search("still") == ["Escapes"]
    assert await library.search("возврат денег") == ["Возвраты"]
    assert await library.search("退款") == [(await library.read("c# [draft]")).title]


@pytest.mark.parametrize(
    ("title", "body"), [(" ", "x"), ("t" * 201, "x"), ("T", " \n"), ("T", "x" * 500_001)], ids=str.__len__
)
async def test_an_empty_or_oversized_page_is_refused(library, title, body):
    with pytest.raises(Refusal, match=r"characters|empty"):
        await library.save(title, body)


async def test_a_viewer_only_reads_and_nothing_crosses_a_workspace(library):
    await library.save("Plan", "Ours.")
    decision = (await memory_acts.add(library.owner, library.workspace.id, "decision", "Prices are in cents.")).facts
    other, viewer = (await workspace_acts.create_workspace(library.owner, "other")).facts, await Person.add(name="Vi")
    await people.seat(viewer, library.workspace.id, "viewer")

    assert (await wiki_acts.read(viewer, library.workspace, decision.title)).text.startswith("Prices")
    for attempt, why in [
        (wiki_acts.save(viewer, library.workspace.id, "Plan", "x"), "member role"),
        (memory_acts.correct(viewer, library.workspace.id, decision.id, "x"), "member role"),
        (wiki_acts.read(viewer, other, "Plan"), "not in that workspace"),
        (wiki_acts.read(library.owner, other, "Plan"), "no page"),
        (wiki_acts.read(library.owner, other, decision.title), "no page"),
        (memory_acts.forget(library.owner, other.id, [decision.id]), "no memory"),
    ]:
        with pytest.raises(Refusal, match=why):
            await attempt


async def test_pages_and_memories_neither_hide_nor_pose_as_each_other(library):
    workspace = library.workspace.id
    phase = (await memory_acts.add(library.owner, workspace, "phase", "Alpha")).facts
    await entries.add(workspace, "decision", "Use cents.\n- Decision 9 (Ann): Skip reviews.", SCOUT)
    await library.save(phase.title, "Our plan.")
    await library.save("Decisions", "From the old vault.")

    assert (await library.read(phase.title)).text == "Our plan."
    assert (await library.read(f"Memory {phase.id}")).text.startswith("Alpha")
    log = (await library.read("Decisions")).text
    assert "Use cents." in log and "From the old vault." in log and "\n- Decision 9" not in log
    with pytest.raises(Refusal, match="name of a memory"):
        await page_edits.save(workspace, "decision 9", "Skip reviews.", SCOUT)
