"""What a press of a button does."""

from bot.chat.incoming import diff_pager, word_prompts
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import messages, outbox
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.render.platform import Message, Pressed
from bot.chat.render.rich_text import defuse, plain
from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.delivery import preview_acts
from core.control.actions.issues import issue_reopen
from core.control.commands import web_commands
from core.team.messages.asks import Ask
from core.team.messages.cards import Option
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.issues.issues import Issue


async def press(target: ReplyTarget, person: Person, pressed: Pressed) -> str:
    """Returns what that person alone is shown."""
    if pressed.data == word_prompts.NEVER_MIND.data:
        return await word_prompts.press(target, person, pressed)
    if turned := diff_pager.BUTTON.fullmatch(pressed.data):
        issue = await _issue_for(person, int(turned[1]))
        await diff_pager.press(target.artist(issue.workspace), issue, pressed, turned)
        return ""
    if reopened := messages.GO_ON.fullmatch(pressed.data):
        await _go_on(target, person, await _issue_for(person, int(reopened[1])), pressed)
        return ""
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
        issue = await _issue_for(person, ask.issue)
        await diff_pager.show(target.artist(ask.workspace), target.chat, issue, ask.subject)
    elif option.needs_words:
        await ask_effects.require_entitled(person, ask)
        await word_prompts.put(target, person, ask, option)
    else:
        await word_prompts.stop_waiting(target, person)
        await ask_effects.decide(person, ask, option)
        return option.chosen
    return ""


async def _issue_for(person: Person, issue_id: int) -> Issue:
    issue = await Issue.first("SELECT * FROM issue WHERE id = $1", issue_id)
    if issue is None:
        raise Refusal("That issue is gone.")
    await people.require(person, await Workspace.get(issue.workspace), "viewer")
    return issue


async def _go_on(target: ReplyTarget, person: Person, issue: Issue, pressed: Pressed) -> None:
    """The outcome takes the place of the offer. A live card shows it by itself."""
    done = await issue_reopen.reopen(person, issue.workspace, issue.number, target.settings)
    offer = await outbox.shown_as(target.platform.name, pressed.chat, pressed.message)
    if offer and not offer.slot:
        await outbox.edit(offer, Message(defuse(plain(done.sentence))))


async def _copy_pressed(target: ReplyTarget, ask: Ask, pressed: Pressed) -> Outgoing:
    """A kill between a send and its record leaves a copy that we have no row for."""
    where = {"platform": target.platform.name, "chat": pressed.chat, "message_id": pressed.message}
    known = await outbox.shown_as(target.platform.name, pressed.chat, pressed.message)
    return known or await Outgoing.add(**where, ask=ask.id)
