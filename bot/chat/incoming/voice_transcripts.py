"""Shows what was heard, so that a mishearing is seen and can be corrected."""

import dataclasses

from bot.chat.incoming.attachments import Fetched
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import outbox
from bot.chat.render.platform import Message, Said
from bot.chat.render.rich_text import defuse, plain
from core.control.commands import voice_commands
from core.team.workspace import voice_choices
from core.team.workspace.people import Person

HOW_TO_CORRECT = "If I mishear you, reply to the transcript."


async def show(target: ReplyTarget, said: Said, fetched: Fetched, workspace_id: int | None = None) -> None:
    for heard in fetched.heard:
        if heard.text:
            whose = "" if target.is_private or not heard.is_own else f"{said.sender.name}: "
            body = defuse(plain(f"🎙 {whose}{heard.text}"))
            await target.send(
                [Message(part, silent=True) for part in target.platform.split(body)],
                transcribes=outbox.origin_of(target.platform.name, said) or "-",
                workspace=workspace_id,
            )


async def note_manner(person: Person, said: Said, fetched: Fetched) -> None:
    """Whether they spoke or typed, and in which language. Other people's recordings say nothing of them."""
    if own := fetched.own_speech(said):
        await voice_choices.note_spoken(person.id, own.language if own.is_note else "")
    else:
        await voice_choices.note_typed(person.id)


async def offer_speech(target: ReplyTarget, person: Person, workspace_id: int) -> None:
    """Once, after a person's first note in private."""
    if target.is_private and not (choice := await voice_choices.of(person.id)).offered:
        await choice.change(offered=True)
        await target.answer(
            dataclasses.replace(voice_commands.OFFER, text=f"{HOW_TO_CORRECT}\n\n{voice_commands.OFFER.text}"),
            workspace_id,
        )
