"""A button that needs words, such as Request changes, asks for them in a prompt.

A reply to the prompt always counts. So does the person's next message, unless they have turned to something else.
"""

import re
from datetime import timedelta

from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import messages, outbox
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.render.platform import Button, Message, Pressed
from bot.chat.render.rich_text import plain
from core.base.store.rows import now
from core.control.actions import ask_effects
from core.team.messages.asks import Ask
from core.team.messages.cards import Option
from core.team.workspace.people import Person

LASTS = timedelta(minutes=10)
NEVER_MIND = Button("Never mind", "never-mind")
TAKEN_BACK = "Nothing was sent, and the card still waits."
_TAKES_BACK = re.compile(r"\W*(never ?mind|nvm|cancel|forget it|nothing)\W*", re.IGNORECASE)


async def put(target: ReplyTarget, person: Person, ask: Ask, option: Option) -> None:
    await stop_waiting(target, person)
    how = "Send it as your next message." if target.is_private else f"{person.name}, reply to this message."
    about = {"ask": ask.id, "issue": ask.issue, "workspace": ask.workspace, "awaits": person.id}
    chosen = f"{ask.token} {option.key}"
    await target.send([messages.prompt(ask, chosen, how, (NEVER_MIND,))], option=chosen, **about)


async def awaiting(target: ReplyTarget, person: Person) -> Outgoing | None:
    """The prompt that the person's next message answers. After an agent's message, that may be meant for the agent."""
    for prompt in (await outbox.prompts_for(target.platform.name, target.chat, person.id))[-1:]:
        has_moved_on = target.is_private and await outbox.has_agent_spoken_since(prompt)
        if now() - prompt.created <= LASTS and not has_moved_on:
            return prompt
    return None


async def stop_waiting(target: ReplyTarget, person: Person, *, is_answered: bool = False) -> None:
    """From now on only a reply answers their prompt, which says so."""
    for prompt in await outbox.prompts_for(target.platform.name, target.chat, person.id):
        await prompt.change(awaits=None)
        ask = await Ask.get(prompt.ask)
        if target.is_private and ask.state == "open" and not is_answered:
            await outbox.edit(prompt, messages.prompt(ask, prompt.option, "Reply to this message.", (NEVER_MIND,)))


def takes_back(words: str) -> bool:
    return bool(_TAKES_BACK.fullmatch(words))


async def press(target: ReplyTarget, person: Person, pressed: Pressed) -> str:
    """Of `NEVER_MIND`. Returns what that person alone is shown."""
    prompt = await outbox.shown_as(target.platform.name, pressed.chat, pressed.message)
    if prompt is None:  # a kill came between its send and its record
        await stop_waiting(target, person)
    elif prompt.ask:
        await ask_effects.require_entitled(person, await Ask.get(prompt.ask))
        if prompt.awaits not in (None, person.id):
            return "Somebody else was asked that."
        await _withdraw(prompt)
    return ""


async def take_back(target: ReplyTarget, ask: Ask) -> None:
    """In words."""
    for prompt in reversed(await outbox.prompts_of(ask.id)):
        if (prompt.platform, prompt.chat) == (target.platform.name, target.chat) and prompt.awaits is None:
            await _withdraw(prompt)
            return
    await target.tell(TAKEN_BACK)


async def _withdraw(prompt: Outgoing) -> None:
    await prompt.change(ask=None, option="", awaits=None)
    await outbox.edit(prompt, Message(plain(TAKEN_BACK)))
