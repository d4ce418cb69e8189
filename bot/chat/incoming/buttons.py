"""What a press of a button does."""

from bot.chat.incoming import word_prompts
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import messages, outbox
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.render.platform import Pressed
from core.control.actions import ask_effects
from core.control.actions.delivery import preview_acts
from core.control.commands import web_commands
from core.control.commands.command_call import Reply
from core.team.messages.asks import Ask
from core.team.messages.cards import Option
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


async def press(target: ReplyTarget, person: Person, pressed: Pressed) -> str:
    """Returns what that person alone is shown."""
    if pressed.data == word_prompts.NEVER_MIND.data:
        return await word_prompts.press(target, person, pressed)
    button = await messages.read_button(pressed.data)
    if button is None:
        return "This card is out of date. /attention shows those that wait."
    ask, option = button
    await people.require(person, await Workspace.get(ask.workspace), "viewer")
    copy = await _copy_pressed(target, ask, pressed)
    if option.chosen and ask.state != "open":
        await outbox.edit(copy, messages.card_parts(target.platform, ask)[-1])
        return f"Already settled. {ask.outcome}"
    return await choose(target, person, ask, option)


async def choose(target: ReplyTarget, person: Person, ask: Ask, option: Option) -> str:
    """Returns what was decided, if anything was."""
    if option == preview_acts.PREVIEW:
        link = await web_commands.preview(target.settings, person, ask, signs_in=target.is_private)
        await target.answer(link, ask.workspace)
    elif not option.chosen:
        name, diff = await ask_effects.diff_of(person, ask, target.settings.home)
        await target.answer(Reply(diff, diff_name=name), ask.workspace)
    elif option.needs_words:
        await ask_effects.require_entitled(person, ask)
        await word_prompts.put(target, person, ask, option)
    else:
        await word_prompts.stop_waiting(target, person)
        await ask_effects.decide(person, ask, option)
        return option.chosen
    return ""


async def _copy_pressed(target: ReplyTarget, ask: Ask, pressed: Pressed) -> Outgoing:
    """A kill between a send and its record leaves a copy that we have no row for."""
    where = {"platform": target.platform.name, "chat": pressed.chat, "message_id": pressed.message}
    known = await outbox.shown_as(target.platform.name, pressed.chat, pressed.message)
    return known or await Outgoing.add(**where, ask=ask.id)
