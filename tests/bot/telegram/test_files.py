import logging
import struct
from dataclasses import replace

import pytest

from bot.chat.render.platform import Attachment, Button, File, Message, Rejected, TryLater
from bot.chat.render.rich_text import plain, styled
from tests.bot.telegram.test_adapter import chain


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)


@pytest.fixture
def file(tmp_path):
    def file(name, content):
        (tmp_path / "content").write_bytes(content)
        return File(name, tmp_path / "content")

    return file


@pytest.fixture
def received(server, heard):
    def received(content):
        server.say(7, "", files=[("log.txt", content)])
        return heard().attachments[0]

    return received


@pytest.fixture
def target(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox" / "file"


async def test_an_album_has_one_caption_and_each_photo_at_its_largest(server, adapter, target):
    photos = [(f"{size}.png", png(size, size)) for size in (100, 200, 300)]
    server.say(7, "look", files=photos, mention=True)
    parts = [adapter.read(update) for update in server.unconfirmed()]
    assert [(part.text, part.mentions_us) for part in parts] == [("look", True), ("", False), ("", False)]
    assert parts[0].album == parts[1].album == parts[2].album != ""
    for part, (_, content) in zip(parts, photos, strict=True):
        await adapter.download(part.attachments[0], target)
        assert (part.attachments[0].kind, target.read_bytes()) == ("photo", content)


async def test_a_quoted_document_can_be_fetched(server, adapter, heard, target):
    server.say(7, "this", reply_to=server.say(7, "", files=[("é.log", b"x" * 300_000)]))
    (document,) = heard().quote.attachments
    await adapter.download(document, target)
    assert (document.kind, document.name, document.size) == ("document", "é.log", target.stat().st_size)


async def test_what_is_too_big_gone_or_no_file_is_rejected(server, adapter, received, target):
    big = received(bytes(adapter.download_limit + 1))
    for attachment, reason in (
        (big, "20 MB"),
        (replace(big, size=0), "20 MB"),
        (Attachment("photo", ref="gone"), "invalid file_id"),
        (Attachment("poll"), "not a file"),
    ):
        with pytest.raises(Rejected, match=reason):
            await adapter.download(attachment, target)
    assert server.calls.count("getFile") == 2 and not target.exists()


async def test_a_failed_download_leaves_no_file_and_no_token(server, adapter, received, target, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "httpx")
    server.fail_next("download", 502, f"No route to /file/bot{server.token}/")
    with pytest.raises(TryLater) as caught:
        await adapter.download(received(b"log"), target)
    assert "/file/bot" in caplog.text and list(target.parent.iterdir()) == []
    assert server.token.partition(":")[2] not in f"{chain(caught.value)} {[vars(r) for r in caplog.records]}"


async def test_a_download_that_hangs_has_a_deadline(server, adapter, received, target, monkeypatch):
    monkeypatch.setattr("bot.telegram.downloads._SECONDS", 0.05)
    server.hang_next("download")
    with pytest.raises(TryLater, match="did not arrive"):
        await adapter.download(received(b"log"), target)
    assert list(target.parent.iterdir()) == []


async def test_a_server_in_local_mode_gives_files_from_disk_within_the_limit(
    server, adapter, received, target, tmp_path
):
    server.files.folder = tmp_path / "server"
    with pytest.raises(Rejected, match="20 MB"):
        await adapter.download(replace(received(bytes(adapter.download_limit + 1)), size=0), target)
    await adapter.download(received(b"log"), target)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"log"]


async def test_a_server_cannot_name_a_file_outside_its_folder(server, adapter, received, target, tmp_path):
    (tmp_path / server.token).mkdir()
    (tmp_path / "private").write_text("ours")
    server.files.locate = lambda *_: {"file_path": f"{tmp_path}/{server.token}/../private"}
    with pytest.raises(Rejected, match="not here"):
        await adapter.download(received(b"log"), target)


@pytest.mark.parametrize(
    ("name", "content", "is_photo"),
    [
        ("shot.PNG", png(800, 600), True),
        ("tall.png", png(800, 9500), False),
        ("broken.jpg", b"no image", False),
        ("é.diff", "+é\r\n".encode(), False),
    ],
)
async def test_an_image_goes_as_a_photo_if_it_can(server, adapter, file, name, content, is_photo):
    topic = server.new_topic(server.new_group(topics=True))
    await adapter.send(topic, Message(styled("Look", "bold"), (Button("Yes", "y"),), file=file(name, content)))
    (sent,) = server.messages(topic)
    assert (sent.is_photo, sent.file_name, sent.file) == (is_photo, name, content)
    assert (sent.text, sent.entities[0]["type"], sent.buttons, server.refused) == ("Look", "bold", ["Yes"], [])


async def test_a_caption_and_its_buttons_are_edited_with_or_without_the_file(server, adapter, file):
    card = Message(plain("Run?"), (Button("Allow", "y"),), file=file("command.txt", b"ls"))
    number = await adapter.send("7", card)
    for change in (replace(card, body=plain("Still?")), Message(plain("Allowed")), Message(plain("Allowed"))):
        await adapter.edit("7", number, change)
        (sent,) = server.messages(7)
        assert (sent.text, len(sent.buttons), sent.file) == (change.body.text, len(change.buttons), b"ls")


async def test_an_empty_or_missing_file_is_rejected(server, adapter, file, tmp_path):
    for unfit in (file("empty.txt", b""), File("gone.txt", tmp_path / "gone")):
        with pytest.raises(Rejected, match=unfit.name):
            await adapter.send("7", Message(plain(""), file=unfit))
    assert server.calls == ["getMe"]
