from core.base.store.database import fetch, fetch_value
from core.base.system.settings import with_values
from core.control.actions.admin import retention
from core.control.actions.agents import agent_model
from core.team.messages import asks, mail
from core.team.workspace.events import Event

KEPT_WHOLE = ("issue", "note", "ask", "turn", "model_call", "conversation")
WORDS = {
    "event": "text",
    "mail": "body",
    "deed": "arguments",
    "memory_entry": "entry",
    "turn": "answer",
}


async def tables_that_say(fragment):
    sql = "SELECT EXISTS (SELECT FROM {} WHERE strpos({}, $1) > 0)"
    return {table for table, column in WORDS.items() if await fetch_value(sql.format(table, column), fragment)}


async def counts(tables):
    return [await fetch_value(f"SELECT count(*) FROM {table}") for table in tables]


async def test_what_is_old_and_over_goes_and_what_is_still_needed_stays(crew, clock):
    await crew.start()
    await crew.answer(await crew.to_card("apples"), "merge")
    await crew.heard("Merged into")
    await crew.say("ping-1")  # and it reads of the merge
    await crew.idle()
    await agent_model.reset(crew.owner, crew.workspace, "ceo")
    await crew.say("ping-2")
    card = await crew.to_card("pears")
    await crew.idle()
    await crew.stop()
    await mail.send(await crew.agent("ceo"), "note", "unread-3")
    await fetch("UPDATE event SET claimed = true")
    await Event.add(thread=crew.home.id, kind="notice", text="unsent-4")
    settings = with_values(crew.settings, {"retention_days": "30", "telegram_token": "1:a"})
    before = await counts([*KEPT_WHOLE, *WORDS])
    assert len(await tables_that_say("apples")) >= 4 and len(await tables_that_say("ping-1")) == 4

    clock.advance(days=29)
    await retention.forget_old(settings)
    clock.advance(days=2)
    await retention.forget_old(crew.settings)
    assert await counts([*KEPT_WHOLE, *WORDS]) == before

    await retention.forget_old(settings)
    assert await tables_that_say("ping-1") == await tables_that_say("apples.txt") == set()
    assert await tables_that_say("ping-2") == {"mail", "memory_entry", "turn"}
    assert await tables_that_say("pears.txt") >= {"deed", "memory_entry"}
    assert (await tables_that_say("unread-3"), await tables_that_say("unsent-4")) == ({"mail"}, {"event"})
    assert await counts(KEPT_WHOLE) == before[: len(KEPT_WHOLE)]
    assert await Event.exists().where(Event.ask == card.id)

    await crew.start()
    await crew.answer((await asks.open_in(crew.workspace))[0], "merge")
    await crew.issue(2, status="done")
