import pytest

from bot.chat.render.platform import Rejected
from tests.bot.discord.conftest import ANN
from tests.fakes.discord_world import ROLE_ID


async def test_the_bots_role_counts_as_a_mention_and_others_become_names(server, inbox):
    channel = server.new_group()
    server.say(ANN, f"<@&{ROLE_ID}> ask <@8> and <@&123> in <{channel}> <:ship:55>", chat=channel)
    server.say(ANN, "<@&123> hello", chat=channel)
    ours, theirs = await inbox.heard(2)
    assert (ours.text, ours.mentions_us, theirs.mentions_us) == ("ask @Ann and @devs in #team :ship:", True, False)


async def test_webhooks_system_messages_and_previews_are_not_heard(server, inbox):
    channel = server.new_group()
    server.say(8, "deployed", chat=channel, webhook_id="9")
    server.say(ANN, "a thread's title", chat=channel, type=18)
    link = server.say(ANN, "https://a.org", chat=channel)
    server.update(link, embeds=[{"url": "https://a.org"}])
    server.edit(link, "https://b.org")
    server.update(link, embeds=[{"url": "https://b.org"}])
    server.say(ANN, "end\0\ud83d", chat=channel)
    assert await inbox.texts(3) == ["https://a.org", "https://b.org", "end\ufffd\ufffd"]


async def test_a_long_paste_is_a_file_that_outlives_its_link(server, adapter, inbox, tmp_path):
    server.say(ANN, "x" * 5000)
    (said,) = await inbox.heard()
    server.expire_links()
    await adapter.download(said.attachments[0], tmp_path / "paste")
    assert (said.attachments[0].name, (tmp_path / "paste").read_text()) == ("message.txt", "x" * 5000)


async def test_files_of_forwarded_and_quoted_messages_can_be_fetched(server, adapter, inbox, tmp_path):
    forward = server.say(ANN, "look", files=[("shot.png", b"png")], forwarded=True)
    server.say(ANN, "fix that", reply_to=forward)
    forwarded, reply = await inbox.heard(2)
    assert (reply.quote.text, reply.quote.is_ours, reply.quote.attachments) == ("look", False, forwarded.attachments)
    await adapter.download(forwarded.attachments[0], tmp_path / "shot")
    assert (forwarded.attachments[0].kind, (tmp_path / "shot").read_bytes()) == ("photo", b"png")


async def test_a_file_that_is_too_large_or_removed_is_rejected(server, adapter, inbox, tmp_path):
    message = server.say(ANN, "", files=[("dump", bytes(adapter.download_limit + 1))])
    (said,) = await inbox.heard()
    with pytest.raises(Rejected, match="25 MB"):
        await adapter.download(said.attachments[0], tmp_path / "dump")
    server.update(message, attachments=[])
    with pytest.raises(Rejected, match="no longer"):
        await adapter.download(said.attachments[0], tmp_path / "dump")
