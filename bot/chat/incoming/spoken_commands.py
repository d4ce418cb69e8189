"""What a person's own voice note does before it is taken as words for an agent: it may be a command or an answer."""

from bot.chat.incoming import buttons, word_prompts
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import messages, outbox
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.render.platform import Said
from core.control.commands.command_call import Call, Reply
from core.control.commands.spoken import spoken_dispatch, spoken_hints, spoken_parser
from core.control.commands.spoken.spoken_parser import VERDICTS, Spoken
from core.team.messages.asks import Ask

ALSO_ANSWERS = (Spoken("stop"), Spoken("pause"), Spoken("resume"))
"""In reply to a question, such a word is for whoever asked, and not for the whole team."""


async def act_on(target: ReplyTarget, call: Call, said: Said, text: str, quoted: Outgoing | None) -> bool:
    """False if it is left to be routed as typed words are."""
    command = spoken_parser.recognise(text, await spoken_hints.names_for(call.person, call.workspace))
    button = await messages.read_button(said.quote.button) if said.quote and said.quote.is_ours else None
    if button and button[0].state == "open":
        return await _on_card(target, call, said, text, button[0], command)
    if command is None:
        return False
    if command.name in VERDICTS and quoted and quoted.ask:
        return await _on_old_card(target, call, await Ask.get(quoted.ask), is_prompt=bool(quoted.option))
    is_handled = await _obey(target, call, said, command)
    is_for_its_writer = command.name in ("yes", "no", "option") and quoted and quoted.author
    return is_handled and not is_for_its_writer


async def _on_card(target: ReplyTarget, call: Call, said: Said, text: str, ask: Ask, command: Spoken | None) -> bool:
    if option := spoken_parser.option_for(ask.card, text, command):
        if outcome := await buttons.choose(target, call.person, ask, option):
            await _answer(target, call, Reply(f"{outcome}."))
        return True
    if command and command.name not in VERDICTS and not (ask.card.form and command in ALSO_ANSWERS):
        return await _obey(target, call, said, command)
    if ask.kind == "merge":  # its builder gets the words, which decide nothing
        is_unclear = spoken_parser.is_a_bare_yes(text) or spoken_parser.sounds_like_approve(text)
    else:
        is_unclear = not spoken_parser.takes_words(ask.card) and spoken_parser.is_no_objection(text)
    if is_unclear or (command and command.name == "option"):
        await _answer(target, call, spoken_dispatch.not_understood(ask))
        return True
    return False


async def _on_old_card(target: ReplyTarget, call: Call, ask: Ask, *, is_prompt: bool) -> bool:
    """A verdict on a card that has closed or moved on, or in reply to a request for words."""
    if ask.state != "open":
        await _answer(target, call, Reply(f"Already settled. {ask.outcome}"))
    elif is_prompt and ask.card.form:
        return False
    else:
        await _answer(target, call, spoken_dispatch.not_understood(ask))
    return True


async def _obey(target: ReplyTarget, call: Call, said: Said, command: Spoken) -> bool:
    if command.name not in VERDICTS:
        await word_prompts.stop_waiting(target, call.person)
    reply = await spoken_dispatch.obey(call, command, outbox.origin_of(target.platform.name, said))
    if reply is not None:
        await _answer(target, call, reply)
    return reply is not None


async def _answer(target: ReplyTarget, call: Call, reply: Reply) -> None:
    await target.answer_to(call.person, reply, call.workspace.id)
