"""Who may write to whom, and what wakes whom."""

from pathlib import Path

import pytest

from core.control.turns.mail_prompt import as_text
from tests.bot.chat.conversation_waits import button, seen
from tests.crew import ANN


@pytest.fixture(autouse=True)
async def team(office):
    await office.hire_team()
    await office.hire("Tech Lead", "other")
    await office.hire("Backend", "far", "other")


async def send(office, sender, to, body="Hello", **more):
    return await office.use(sender, "send_mail", to=to, body=body, notice=more.pop("notice", True), **more)


async def test_an_agent_writes_to_its_superior_its_siblings_and_those_beneath_it(office):
    names = ("ceo", "tech-lead", "code-reviewer", "backend", "frontend", "other", "far", "person")
    reach = {
        sender: {to for to in names if "Sent" in await send(office, sender, to)}
        for sender in ("ceo", "tech-lead", "backend")
    }
    assert reach == {
        "ceo": set(names) - {"ceo"},
        "tech-lead": set(names) - {"tech-lead", "far"},
        "backend": {"tech-lead", "frontend"},
    }


async def test_mail_goes_to_a_role_or_a_whole_team_within_the_senders_lines(office):
    assert await send(office, "ceo", "role:Backend") == "Sent to backend, far."
    assert await send(office, "tech-lead", "role:backend") == "Sent to backend."
    assert await send(office, "tech-lead", "team") == "Sent to backend, frontend."
    assert await send(office, "backend", "team") == "Sent to tech-lead, frontend."
    assert await send(office, "ceo", "other's team") == "Sent to other, far."
    assert await office.command("/mail team:tech-lead standup") == "Sent to tech-lead, backend, frontend."


async def test_an_audience_opens_a_line_until_it_is_revoked_and_nobody_grants_what_it_lacks(office):
    assert "do not have yourself" in await office.use("tech-lead", "change_agent", name="backend", grant_audience="far")
    await office.use("ceo", "change_agent", name="backend", grant_audience="far")
    await office.use("tech-lead", "change_agent", name="backend", grant_audience="person")
    assert [
        "Sent" in await send(office, *pair) for pair in (("backend", "far"), ("far", "backend"), ("backend", "person"))
    ] == [True] * 3
    await office.use("other", "change_agent", name="far", revoke_audience="backend")
    assert "audience" in await send(office, "backend", "far")


async def test_a_notice_and_a_status_wait_for_the_next_turn(office):
    await send(office, "tech-lead", "backend", "For later")
    await send(office, "tech-lead", "backend", "Going well", kind="Status", notice=False)
    assert not await office.waiting("backend")
    await send(office, "tech-lead", "backend", "Now", kind="review request", notice=False)
    async with office.turn("backend") as backend:
        assert [(each.body, each.kind) for each in backend.read] == [
            ("For later", "message"),
            ("Going well", "status"),
            ("Now", "review_request"),
        ]


async def test_a_question_passes_up_the_chain_and_its_answer_comes_back_down(office, crew):
    assert "tech-lead has it" in await office.use("backend", "ask_human", question="Which port?", options=["80", "443"])
    assert not await office.cards("question")
    async with office.turn("tech-lead") as lead:
        assert "Which port?\n- 80\n- 443" in as_text(lead.read[0]) and "wait for your answer" in as_text(lead.read[0])
        await lead("ask_human", question="Which port should backend use?")
        lead.text = "I have asked."
    assert not await office.waiting("backend") and not await office.waiting("ceo")
    await crew.answer(*await office.cards("question"), "reply", "443")
    async with office.turn("tech-lead") as lead:
        lead.text = "Use 443."
    (answer,) = await office.waiting("backend")
    assert (answer.kind, answer.body) == ("answer", "Use 443.")
    thread = await office.use("backend", "read_thread", mail=answer.id)
    assert thread.index("Which port?") < thread.index("Use 443.")
    assert "no mail" in await office.use("far", "read_thread", mail=answer.id)
    assert not await office.waiting("tech-lead"), "an answer is not answered"


async def test_one_that_is_asked_from_outside_its_lines_can_answer_once(office):
    await send(office, "ceo", "far", "How far?", kind="question", notice=False)
    async with office.turn("far") as far:
        assert await far("send_mail", to="ceo", body="Very.") == "Sent to ceo."
        assert "audience" in await far("send_mail", to="ceo", body="And more.")
        far.text = "I have answered."
    assert [each.body for each in await office.waiting("ceo")] == ["Very."]


async def test_an_attachment_is_a_copy_that_the_recipient_can_read(office):
    assert "no regular file" in await send(office, "ceo", "backend", attach="missing.txt")
    await send(office, "ceo", "backend", attach=["README.md"])
    async with office.turn("backend") as backend:
        (path,) = backend.read[0].attachments.splitlines()
        assert Path(path).read_text() == office.crew.repository.read("README.md")
        assert await backend("read_file", path=path) == await backend("read_file", path="README.md")


async def test_people_have_an_inbox_and_urgent_mail_reaches_them_at_night(office, crew, chat, unpaced):
    await crew.start()
    chat.command(ANN, "/quiet 00:00-23:59")
    await seen(chat, ANN, "23:59")
    await send(office, "tech-lead", "person", "For the morning")
    await send(office, "tech-lead", "owner", "All is well", notice=False)
    await send(office, "far", "person", "The disk is full", urgent=True)
    assert "has not read your last urgent" in await send(office, "far", "person", "Still full", urgent=True)
    card = await seen(chat, ANN, button("Got it"))
    assert (
        "The disk is full" in card.text and not card.silent and (await seen(chat, ANN, "tech-lead: All is well")).silent
    )
    assert not any("For the morning" in each.text for each in chat.messages(ANN))
    assert "Urgent, from far" in (status := await office.command("/status")) and "3 unread" in status
    assert (
        await office.command("/inbox")
        == "tech-lead: For the morning\n\ntech-lead: All is well\n\nfar (urgent): The disk is full"
    )
    assert await office.command("/inbox") == "There is no unread mail."
    chat.say(ANN, "Delete the caches", reply_to=card)
    await seen(chat, ANN, "far: The answer is 42.")
    assert "Delete the caches" in crew.model.requests[0].last.text
