"""Reading a change's diff in the chat."""

import pytest

from tests.bot.chat.conversation_waits import EVE, bound, button, on_slack_too, seen, settled
from tests.crew import ANN
from tests.fakes.scripts import in_order, run, submit, write

pytestmark = pytest.mark.usefixtures("unpaced")

ODD = r"""mv old.txt "$(printf 'new\n\351 `@everyone`.txt')"; rm thing; mkdir thing; echo inner > thing/x
printf 'a\0b' > logo.png; echo lock > a.lock; for n in 1 2 3 4 5 6; do echo '```' > "part $n*.py"; done"""


async def card_for(crew, server, command, chat=ANN):
    crew.cast.builder = in_order(lambda request: run(request, command), submit())
    server.say(ANN, "please add alpha")
    card = await seen(server, chat, button("Merge"))
    await crew.idle()
    return card


@on_slack_too
async def test_one_message_turns_from_the_source_to_the_tests_and_a_reply_to_it_reaches_the_builder(crew, either):
    await crew.start()
    card = await card_for(crew, either, "mkdir -p tests; echo words > tests/a.txt; seq 40 > zebra.py")
    either.press(ANN, card, "Diff")
    first = await seen(either, ANN, "Diff of #1 · file 1 of 2 · page 1 of 2\nzebra.py +40 −0, new\n")
    assert "+1\n+2\n" in first.text and first.buttons == ["More ›", "All files", "As a file"]
    either.press(ANN, first, "More ›")
    either.press(ANN, await seen(either, ANN, "+39\n+40"), "Next file ›")
    last = await seen(either, ANN, "tests/a.txt +1 −0, new\n")
    assert last.id == first.id and last.buttons == ["‹ Back", "All files", "As a file"]
    either.press(ANN, last, "‹ Back")
    either.press(ANN, await seen(either, ANN, "page 2 of 2"), "As a file")
    whole = await seen(either, ANN, lambda message: message.file_name == "issue-1.diff")
    assert b"+words\n" in whole.file and whole.file.endswith(b"+40\n")

    crew.cast.builder = in_order(lambda request: write(request, "zebra.py", "41\n"), submit())
    either.say(ANN, "One line will do", reply_to=last)
    await seen(either, ANN, "Since the last card")
    either.press(ANN, last, "‹ Back")
    assert "+40" in (await seen(either, ANN, "Diff of #1, an earlier version")).text


@on_slack_too
async def test_odd_names_binary_files_and_many_files_are_listed_and_shown(crew, either):
    crew.repository.commit({"old.txt": "the same\n", "thing": "outer\n"})
    await crew.start()
    await card_for(crew, either, ODD)
    either.command(ANN, "/diff 1")
    page = await seen(either, ANN, "file 1 of 11")
    shown = [page.text]
    for number in range(2, 12):
        either.press(ANN, page, "Next file ›")
        shown.append((page := await seen(either, ANN, f"file {number} of 11")).text)
    assert "a.lock" in shown[-1]
    assert any("logo.png new, binary\nIt has no lines to show." in text for text in shown)
    assert any("new⏎\ufffd `@everyone`.txt was old.txt" in text for text in shown)
    assert [("-outer" in text, "+inner" in text) for text in shown if "thing" in text] == [(True, False), (False, True)]
    either.press(ANN, page, "All files")
    either.press(ANN, await seen(either, ANN, "11. a.lock +1 −0"), "‹ Back")
    either.press(ANN, await seen(either, ANN, button("2. part 2*.py")), "2. part 2*.py")
    await seen(either, ANN, "file 2 of 11\npart 2*.py +1 −0, new")


async def test_a_stranger_in_a_channel_turns_no_page(crew, either):
    group = await bound(crew, either)
    either.press(ANN, await card_for(crew, either, "echo one > a.py; echo two > b.py", group), "Diff")
    page = await seen(either, group, "+one")
    either.press(EVE, page, "Next file ›")
    either.press(ANN, page, "As a file")
    await seen(either, group, lambda message: message.file_name)
    await settled()
    assert not any("+two" in message.text for message in either.messages(group))
