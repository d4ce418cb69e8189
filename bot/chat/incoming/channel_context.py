"""Members' recent messages in a team channel, kept so that "fix that" means something."""

from piccolo.columns import Text

from bot.chat.render.platform import Said
from core.base.store.database import fetch
from core.base.store.rows import Row
from core.base.system.text_length import clip

MOST_MESSAGES = 10
LONGEST_MESSAGE = 1000
RECENT = "created > now() - interval '2 hours'"


class Overheard(Row):
    platform = Text()
    chat = Text()
    message = Text()
    line = Text()

    rules = ("CREATE INDEX overheard_in ON overheard (platform, chat, id)",)


async def note(platform: str, said: Said) -> None:
    line = f"{said.sender.name}{' forwarded' if said.forwarded else ''}: {clip(said.text, LONGEST_MESSAGE)}"
    if said.edited:
        sql = "UPDATE overheard SET line = $4 WHERE (platform, chat, message) = ($1, $2, $3)"
        await fetch(sql, platform, said.chat, said.message, line)
    elif said.text:
        await Overheard.add(platform=platform, chat=said.chat, message=said.message, line=line)
        await forget_old()


async def recent(platform: str, chat: str) -> list[str]:
    sql = f"SELECT line FROM overheard WHERE (platform, chat) = ($1, $2) AND {RECENT} ORDER BY id DESC LIMIT $3"
    return [row[0] for row in reversed(await fetch(sql, platform, chat, MOST_MESSAGES))]


async def forget_old() -> None:
    await fetch(f"DELETE FROM overheard WHERE NOT {RECENT}")
