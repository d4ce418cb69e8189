"""What agents are told of the team's knowledge, and what they add to it."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.knowledge import memory_acts, skill_proposals, wiki_acts
from core.knowledge import skills
from core.knowledge.memory import entries
from core.knowledge.wiki import pages
from tests.bot.chat.conversation_waits import button, seen
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call

STEPS = "1. Write the word.\n2. End with a newline."


async def test_instructions_stay_the_same_until_a_person_corrects_the_memory(crew):
    crew.cast.ceo = scripts.in_order(
        [
            Call("update_state", {"phase": "Alpha", "objectives": "Sell hats.", "note": "Ann is away."}),
            Call("record_decision", {"decision": "Use floats."}),
        ]
    )
    await crew.start()

    async def instructions():
        await crew.say("hello")
        await crew.idle()
        return crew.requests("ceo")[-1].system

    assert await instructions() == await instructions()
    (decision,) = await entries.latest(crew.workspace, ["decision"])
    await memory_acts.correct(crew.owner, crew.workspace, decision.id, "Use cents.")
    told = await instructions()
    assert all(each in told for each in ("Use cents.", "Phase: Alpha", "Sell hats.", "Ann is away."))
    assert "Use floats." not in told
    await memory_acts.forget(crew.owner, crew.workspace, [decision.id])
    assert "Use cents." not in await instructions()


async def test_a_scout_writes_pages_and_its_findings_become_a_research_page(crew):
    await wiki_acts.save(crew.owner, crew.workspace, "Rules", "Mine. " * 1200)
    crew.cast.ceo = scripts.in_order(Call("spawn_agent", {"role": "scout", "task": "How do refunds work?"}))
    crew.cast.scout = scripts.in_order(
        [
            Call("write_page", {"title": "Refunds", "text": "See [[Rules]]."}),
            Call("write_page", {"title": "Refunds", "text": "Stale.", "revision": 0}),
            Call("write_page", {"title": "Rules", "text": "Replaced.", "revision": 1}),
            Call("read_page", {"title": "rules"}),
        ],
        "They go back to the card.",
    )
    await crew.start()
    await crew.say("find out")
    await crew.idle()

    saved, stale, theirs, read = crew.results("scout")
    assert "Saved" in saved and "now at revision 1" in stale and "only add" in theirs
    assert read.startswith("# Rules (revision 1; part 1 of 2") and read.endswith("Linked from: Refunds")
    page = await pages.require(crew.workspace, "research/How do refunds work")
    assert page.body.startswith("They go back to the card.") and page.tags == ["research"]
    assert [f"[[{page.title}]]" in each.text for each in await entries.latest(crew.workspace, ["report"])] == [True]
    await wiki_acts.delete(crew.owner, crew.workspace, page.title)
    assert not await entries.latest(crew.workspace, ["report"])


@pytest.mark.usefixtures("unpaced")
async def test_an_objection_is_no_learning_and_improve_turns_the_week_into_an_approved_skill(crew, chat):
    objection = "Word files need a heading."
    crew.cast.reviewer = scripts.for_each_mail([Call("submit_review", {"verdict": "approve", "comment": "Fine."})])
    crew.cast.scout = scripts.in_order(
        [
            Call("propose_skill", {"name": name, "description": "For words.", "steps": STEPS})
            for name in ("add word", "no")
        ]
    )
    with pytest.raises(Refusal, match="nothing to learn"):
        await skill_proposals.improve(crew.owner, crew.home)
    await crew.start()
    card = await crew.to_card("alpha")
    crew.cast.builder = lambda request: (
        Call("note_issue", {"blocked": "I cannot."}) if request.last.role == "user" else "No."
    )
    await crew.answer(card, "Request changes", objection)
    await crew.answer(await crew.ask("stuck"), "drop")

    assert await entries.latest(crew.workspace, ["learning", "objection"]) == []
    chat.command(ANN, "/improve")
    await crew.answer(await crew.ask("skill", "skill no"), "decline")
    await crew.idle()
    week = crew.requests("scout")[0].texts("user")[0]
    assert all(each in week for each in (objection, "please add alpha", "Stuck.", "Fine."))
    setbacks = week.partition("## Failures")[2].partition("\n## ")[0]
    assert all(each in setbacks for each in (objection, "Stuck.", "Cancelled."))
    assert await skills.of(crew.workspace) == []

    proposal = await seen(chat, ANN, lambda message: button("Adopt")(message) and "add-word" in message.text)
    chat.press(ANN, proposal, "Adopt")
    await seen(chat, ANN, lambda message: "Adopted by" in message.text and STEPS in message.text)
    crew.cast.ceo = scripts.in_order(Call("read_page", {"title": "Skill add-word"}))
    await crew.say("hello")
    await crew.idle()
    assert "Skill add-word: For words." in crew.requests("ceo")[-1].system and STEPS in crew.results("ceo")[-1]
    assert [each.name for each in await skills.of(crew.workspace)] == ["add-word"]


async def test_an_outside_engine_is_offered_skills_too(crew, monkeypatch, tmp_path):
    await skills.adopt(crew.workspace, skills.proposal("add-word", "For words.", STEPS), crew.owner)
    crew.cast.ceo = lambda request: (
        "Read." if request.texts("result") else Call("read_page", {"title": "Skill add-word"})
    )
    monkeypatch.setenv("ANTHROPIC_BASE_URL", crew.model.root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    await crew.start(engine="claude", claude_key=crew.model.key)
    await crew.say("hello")
    await crew.heard("Read.")

    assert "Skill add-word: For words." in crew.requests("ceo")[-1].system and STEPS in crew.results("ceo")[-1]


@pytest.mark.usefixtures("unpaced")
async def test_pages_and_memory_from_the_phone(crew, chat):
    await wiki_acts.save(crew.owner, crew.workspace, "Plan", "See [[Other|that]].\n## Long\n" + "word " * 900)
    await crew.start()
    for command, fragment in [
        ("/page plan", "add # and its heading: Long"),
        ("/page", "Contents"),
        ("/page nothing", "no page called nothing"),
        ("/memory decision Use floats.", "Decision 1 ("),
        ("/memory fix 1 Use cents.", "): Use cents."),
        ("/memory decision 2", "There is no memory 2"),
        ("/memory", "forget 7 deletes it"),
        ("/memory forget 1", "Forgot Decision 1: Use cents."),
        ("/memory decisions", "Nothing is remembered"),
    ]:
        chat.command(ANN, command)
        await seen(chat, ANN, lambda message, fragment=fragment: fragment in message.text)
    assert crew.model.requests == []
