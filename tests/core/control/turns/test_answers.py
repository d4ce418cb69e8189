"""Where answers, drafts and files go."""

import threading

import pytest

from core.team.agents import agents
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.turns.leases import Turn
from core.team.workspace import attachment_files
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import changing
from core.work.issues import record
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run
from tests.waiting import eventually


async def address(crew, agent, text, kind="message", attachments=()):
    """From the owner, in a new thread."""
    async with changing(crew.workspace):
        thread = await Thread.add(workspace=crew.workspace)
        from_owner = {"sender": crew.owner, "person": crew.owner.id, "thread": thread.id}
        await mail.send(agent, kind, text, attachments=attachments, **from_owner)
    return thread.id


@pytest.mark.parametrize("role", ["builder", "reviewer"])
async def test_an_agent_that_a_person_addresses_answers_in_their_thread(crew, role):
    await crew.start()
    await crew.to_card("alpha")
    await crew.idle()
    setattr(crew.cast, role, in_order("Because it is short."))
    thread = await address(crew, await crew.agent(f"{role}-1"), "why?")
    reply = await crew.heard("Because")
    assert (reply.thread, reply.author) == (thread, f"{role}-1") and reply.turn
    assert [each.id for each in await crew.events("reply") if each.author != "ceo"] == [reply.id]


async def test_the_answer_is_still_owed_after_waiting_for_a_permission(crew):
    await crew.start(permissions="ask")
    await crew.to_card("alpha")
    await crew.idle()
    crew.cast.builder = in_order(lambda request: run(request, "true"), "It passes.")
    thread = await address(crew, await crew.agent("builder-1"), "does it pass?")
    await crew.answer(await crew.ask("permission"), "allow")
    assert (await crew.heard("It passes.")).thread == thread


async def test_a_side_question_is_answered_only_to_the_person(crew):
    await crew.start()
    await crew.to_card("alpha")
    issue, role = await crew.issue(), next(each for each in await agents.roster(crew.workspace) if each.kind == "scout")
    scout = await agents.add_agent(role, await crew.agent("ceo"), label=1, issue=issue.id, thread=crew.home.id)
    thread = await address(crew, scout, "how is it going?", "task")
    assert (await crew.heard("42")).thread == thread
    assert (await crew.agent(scout.name)).retired and not await Mail.exists().where(Mail.from_agent == scout.id)
    assert "42" not in [word for note in await record.notes_on(issue) for word in note.text.rstrip(".").split()]
    assert "send_mail" not in crew.requests("scout")[0].tools and "side question" in crew.requests("scout")[0].system


async def test_a_fast_answer_has_no_draft(crew):
    await crew.start()
    for ping in ("ping-1", "ping-2"):  # the first may have waited for the engine to load
        await crew.say(ping)
        reply = await crew.heard(ping)
    assert not (await Turn.get(reply.turn)).drafted


async def test_each_draft_replaces_the_last_and_a_restart_takes_it_back(crew, hold):
    more = threading.Event()
    crew.cast.ceo = in_order(["One", more, " two", hold])
    await crew.start()
    await crew.say("count")
    first = await crew.heard("One", kinds=["draft"])
    more.set()
    second = await crew.heard("One two", kinds=["draft"])
    assert (second.created - first.created).total_seconds() >= 1.4 and len(await crew.events("draft")) == 1
    await crew.restart()
    await crew.heard("Done.")
    assert [(each.text, each.turn) for each in await crew.events("draft")] == [("", first.turn)]


async def test_a_broken_image_is_a_note_and_not_a_failure(crew):
    (broken := attachment_files.new_path(crew.settings.home, crew.workspace, "a.png")).write_bytes(b"\x89PNG broken")
    await crew.start()
    await address(crew, await crew.agent("ceo"), "ping-1", attachments=[broken])
    await crew.heard("ping-1")
    assert f"{broken} is not shown: it is broken" in crew.requests("ceo")[0].last.text


async def test_only_a_regular_file_within_the_limit_is_sent(crew):
    (huge := attachment_files.new_path(crew.settings.home, crew.workspace, "huge.bin")).touch()
    with huge.open("wb") as file:
        file.truncate(50 * 10**6 + 1)
    (empty := huge.with_name("empty")).touch()
    crew.cast.ceo = in_order([Call("send_file", {"path": str(path)}) for path in (huge, empty, huge.parent)])
    await crew.start()
    await crew.say("send")
    results = await eventually(lambda: crew.model.requests and crew.results("ceo"))
    assert all(cause in result for cause, result in zip(("50 MB", "is empty", "no regular"), results, strict=True))
    assert await crew.events("file") == [] and list(huge.parent.parent.iterdir()) == [huge.parent]


async def test_an_agent_knows_the_date(crew, clock):
    clock.set("2040-03-07T12:00")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("Heard ping-1")
    assert "Today is Wed 07 Mar 2040." in crew.requests("ceo")[0].system


async def test_the_date_is_that_of_the_person_who_is_answered(crew, clock):
    clock.set("2040-03-07T05:00+00:00")
    await crew.owner.change(zone="Pacific/Pago_Pago")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("Heard ping-1")
    assert "Today is Tue 06 Mar 2040 in Pacific/Pago_Pago." in crew.requests("ceo")[0].system
