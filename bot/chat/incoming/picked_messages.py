"""A message that somebody picks, with a shortcut or a reaction, becomes an issue."""

from dataclasses import replace

from bot.chat.incoming.attachments import NOTES, Fetched, fetch_all
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import places
from bot.chat.outgoing.places import Place
from bot.chat.render.platform import Picked, parent_of
from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_from_chat
from core.control.actions.issues.issue_from_chat import Line
from core.control.commands.issue_commands import IN_A_GROUP, how_to_start
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread

MOST_FILES = 10
ALONE = "I may not read that conversation, so the issue has that one message."
TOO_MANY_FILES = f"Only {MOST_FILES} of the thread's files were taken."


async def is_meant(platform: str, picked: Picked) -> bool:
    """Of reactions, only the one that an owner chose for that channel, and none that may be from before its binding."""
    if not picked.reaction:
        return True
    channel = await places.current(platform, parent_of(picked.chat))
    if not channel or channel.reaction != picked.reaction:
        return False
    return picked.not_before is None or picked.not_before >= channel.since


async def fetch(target: ReplyTarget, person: Person, picked: Picked) -> Fetched:
    """Slow, and so before the transaction. The picked message's files come first."""
    place = await _place(target.platform.name, picked)
    if not (place and people.reaches(await people.role_of(person, place.workspace), "member")):
        return Fetched()
    posts = sorted(picked.posts, key=lambda post: post.message != picked.message)
    files = [replace(each, kind="audio file") if each.kind in NOTES else each for p in posts for each in p.attachments]
    fetched = await fetch_all(target.platform, target.settings.home, place.workspace, files[:MOST_FILES])
    if len(files) > MOST_FILES:
        fetched.problems.append(TOO_MANY_FILES)
    return fetched


async def file(target: ReplyTarget, person: Person, picked: Picked, fetched: Fetched) -> str:
    """Returns what that person alone is shown. A team channel is told in the thread."""
    name = target.platform.name
    if not (place := await _place(name, picked)):
        raise Refusal("You are in no workspace, so there is nowhere to file that.")
    paths = {attachment.ref: path for attachment, path in fetched.files}
    lines = [
        Line(
            post.writer.name,
            await people.identify(name, post.writer.id) if post.writer.id and not post.forwarded else None,
            post.text,
            [paths[each.ref] for each in post.attachments if each.ref in paths],
            is_picked=post.message == picked.message,
        )
        for post in picked.posts
    ]
    remarks = [*([] if picked.is_whole else [ALONE]), *fetched.problems]
    filed = await issue_from_chat.file(person, await Thread.get(place.thread), target.settings, picked.link, lines)
    if not filed.facts.is_new:
        return filed.sentence
    start = how_to_start(filed.facts.issue, "In our direct chat, say" if place.is_private else IN_A_GROUP)
    news = "\n".join([filed.sentence, *remarks, start])
    if place.is_private:
        return news
    await replace(target, chat=place.chat).tell(news)
    return ""


async def _place(platform: str, picked: Picked) -> Place | None:
    """Outside a team channel, it is the person's own chat."""
    is_private = picked.chat == picked.sender.id
    in_channel = None if is_private else await places.in_group(platform, picked.chat)
    return in_channel or await places.current(platform, picked.sender.id)
