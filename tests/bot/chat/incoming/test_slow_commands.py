"""Commands and buttons that need git, the network or search hold no lock, and are handled once."""

import pytest

from core.base.store.database import fetch_value
from core.team.messages import hub_contacts
from core.work.issues import issues
from tests.bot.chat.conversation_waits import BOB, button, invited, seen, settled
from tests.core.knowledge.index.shop import FILES, stock
from tests.crew import ANN
from tests.fakes.github import ADDRESS
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


async def hanging_on_github(crew, github, chat):
    address = f"{ADDRESS}/issues/{github.add_issue('Fruit', 'please add apples')}"
    github.answering.clear()
    chat.command(ANN, f"/github {address}")
    await eventually(lambda: any("/issues/" in each for each in github.requests), "the call to GitHub")


async def answer_to(chat, command):
    await settled()
    known = {message.id for message in chat.messages(ANN)}
    chat.command(ANN, command)
    await seen(chat, ANN, lambda message: message.id not in known)
    await settled(chat)
    return "\n".join(message.text for message in chat.messages(ANN) if message.id not in known)


async def test_a_command_that_waits_for_github_holds_up_nobody_else(crew, github, chat):
    await crew.start()
    await invited(chat, "member")
    await hanging_on_github(crew, github, chat)
    chat.command(BOB, "/new Later")
    await seen(chat, BOB, "Filed #1")
    github.answering.set()
    await seen(chat, ANN, "Filed #2 Fruit")


async def test_a_kill_in_the_slow_part_leaves_the_command_to_be_handled_once(crew, github, chat):
    await crew.start()
    await hanging_on_github(crew, github, chat)
    await crew.stop()
    github.answering.set()
    await crew.start()
    await crew.ask("merge")
    await settled(chat)
    await crew.restart()
    await settled(chat)
    assert [issue.title for issue in await issues.latest_in(crew.workspace)] == ["Fruit"]
    answers = [each.text for each in chat.messages(ANN) if each.text.startswith(("Filed", "That is"))]
    assert len(answers) == 1


async def test_every_command_and_button_with_a_slow_part_works_in_chat(crew, office, chat):
    crew.repository.commit(FILES)
    await stock(crew)
    await crew.start()
    await crew.to_card("alpha")
    for command, fragment in [
        ("/diff 1", "+alpha"),
        ("/issues alpha", "#1 Add alpha"),
        ("/new Add alpha too", "Filed #2"),
        ("/kb refunds", "money.py"),
        ("/skill", "There are no skills"),
        ("/hire", "Tech Lead"),
        ("/model ceo list", "scripted"),
        ("/model ceo other", "does not list other"),
        ("/model ceo default", "runs on scripted"),
        ("/schedules add 0 9 1 1 * Say what is stuck", "Heartbeat 1"),
        ("/schedules 1 run", "runs now"),
        ("/watch event commit", "Watchdog 1"),
    ]:
        assert fragment in await answer_to(chat, command), command
    chat.press(ANN, await seen(chat, ANN, button("Diff")), "Diff")
    await eventually(lambda: sum("+alpha" in each.text for each in chat.messages(ANN)) == 2)
    await crew.idle()
    await office.use("ceo", "propose_schedule", cron="0 8 1 1 *", task="Look around")
    chat.press(ANN, await seen(chat, ANN, button("Set it")), "Set it")
    await seen(chat, ANN, "Heartbeat 2 (Look around) is set")


async def test_the_hubs_commands_work_in_chat(crew, at_hub, web, chat):
    await crew.start()
    await at_hub("acme.bob.123456")
    assert "Joined" in await answer_to(chat, f"/hub join {web.root}/hub")
    us = (await hub_contacts.hub_of(crew.workspace)).slug
    assert await fetch_value("SELECT count(*) FROM hub_org WHERE slug = $1 AND listed", us) == 1
    for command, fragment in [
        ("/hub", "acme.bob.123456: unknown"),
        ("/hub send acme Hello", "on its way to acme.bob.123456"),
        ("/hub leave", "Left"),
    ]:
        assert fragment in await answer_to(chat, command), command
    assert await fetch_value("SELECT count(*) FROM hub_org WHERE slug = $1 AND listed", us) == 0
