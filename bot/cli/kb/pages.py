"""The `kb` commands that read and write pages."""

import dataclasses
import os
import tempfile
from pathlib import Path
from typing import BinaryIO

import click

from bot.cli.common.session import Session, hint_to_start_up, with_session
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.knowledge import index_acts, skill_proposals, wiki_acts
from core.knowledge import lookup
from core.knowledge.source_files import skip_rules
from core.knowledge.wiki import graph, pages, titles
from core.knowledge.wiki.pages import Page

TITLE = click.argument("title")


@click.command("list")
@click.option("--tag", default="", help="Only the pages with this tag.")
@click.option("--all", "everything", is_flag=True, help="The pages of files and folders too.")
@with_session
async def list_pages(session: Session, tag: str, everything: bool) -> None:
    """List the overviews and the pages that were written."""
    found = await pages.listing((await session.workspace()).id, tag=tag, everything=everything)
    rows = [dataclasses.asdict(each) | ({} if session.as_json else {"tags": " ".join(each.tags)}) for each in found]
    session.table(rows, "No page has that tag." if tag else "There are no pages: run `pocketcrew kb index`.")


@click.command()
@TITLE
@click.option("--revision", type=int, help="What was written on it then.")
@with_session
async def show(session: Session, title: str, revision: int | None) -> None:
    """Show a page, or with TITLE#HEADING one section. A file's path finds its page."""
    workspace = await session.workspace()
    if revision is not None:
        old = await wiki_acts.revision_of(session.person, workspace, title, revision)
        return session.say(old.body, {"title": old.title, "text": old.body, "revision": old.number})
    opened = await wiki_acts.read(session.person, workspace, title)
    own = {name: getattr(opened.page, name) for name in ("kind", "body", "revision", "tags")} if opened.page else {}
    return session.say(opened.text, {"title": opened.title, "text": opened.text, "backlinks": opened.backlinks} | own)


@click.command()
@TITLE
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--append", is_flag=True, help="Add to what is there.")
@click.option("--revision", type=int, help="Refuse unless the page is still at this revision.")
@with_session
async def write(session: Session, title: str, file: BinaryIO, append: bool, revision: int | None) -> None:
    """Write a page from FILE, or from standard input. A generated page keeps its generated part below your text."""
    text = skip_rules.decoded(file.read())
    if text is None:
        raise Refusal("That is not text: save it as Markdown or plain text.")
    if append and revision is not None:
        raise Refusal("--append adds to whatever is there, so it takes no --revision.")
    who = session.person, (await session.workspace()).id
    await _saved(
        session, await (wiki_acts.append(*who, title, text) if append else wiki_acts.save(*who, title, text, revision))
    )


@click.command()
@TITLE
@with_session
async def edit(session: Session, title: str) -> None:
    """Write a page in your editor."""
    workspace = await session.workspace()
    page = await pages.titled(workspace.id, titles.valid(title))
    if (text := click.edit(page.body if page else "", extension=".md")) is None:
        return session.say("Nothing was changed.")
    try:
        saved = await wiki_acts.save(session.person, workspace.id, title, text, page.revision if page else 0)
    except Refusal as refusal:
        handle, name = tempfile.mkstemp(".md")
        os.close(handle)
        Path(name).write_text(text, encoding="utf-8")
        raise Refusal(f"{refusal} Your text is kept in {name}.") from None
    return await _saved(session, saved)


@click.command()
@TITLE
@click.argument("new_title")
@with_session
async def rename(session: Session, title: str, new_title: str) -> None:
    """Rename a page, and change the links to it."""
    done = await wiki_acts.rename(session.person, (await session.workspace()).id, title, new_title)
    await follow(session)
    session.say(done.sentence)


@click.command()
@TITLE
@with_session
async def delete(session: Session, title: str) -> None:
    """Delete what was written on a page, with its history."""
    done = await wiki_acts.delete(session.person, (await session.workspace()).id, title)
    await follow(session)
    session.say(done.sentence)


@click.command()
@TITLE
@click.option("--restore", type=int, metavar="REVISION", help="Make that revision's text the newest.")
@with_session
async def history(session: Session, title: str, restore: int | None) -> None:
    """List a page's revisions."""
    workspace = await session.workspace()
    if restore is not None:
        return await _saved(session, await wiki_acts.restore(session.person, workspace.id, title, restore))
    rows = [
        {
            "revision": each.number,
            "time": each.created.isoformat(timespec="seconds"),
            "author": each.author,
            "title": each.title,
        }
        for each in await wiki_acts.history(session.person, workspace, title)
    ]
    return session.table(rows, "Nobody has written on that page.")


@click.command()
@TITLE
@with_session
async def backlinks(session: Session, title: str) -> None:
    """List the pages that link to a page. For a module, those are what imports it."""
    found = (await wiki_acts.read(session.person, await session.workspace(), title)).backlinks
    session.say("\n".join(found) or "No page links to it.", found)


@click.command()
@with_session
async def tags(session: Session) -> None:
    """List the tags."""
    counts = await pages.tag_counts((await session.workspace()).id)
    session.table([{"tag": tag, "pages": count} for tag, count in counts.items()], "No page has a tag.")


@click.command("graph")
@with_session
async def show_graph(session: Session) -> None:
    """List every link between pages, and those that lead nowhere."""
    workspace_id = (await session.workspace()).id
    found = await graph.of(workspace_id)
    no_pages = await lookup.known(workspace_id, {name for _, name in found.missing})  # such as a decision
    found = dataclasses.replace(found, missing=[each for each in found.missing if each[1] not in no_pages])
    lines = [f"{start} → {end}" for start, end in found.links]
    lines += [f"{start} → {name} (no such page)" for start, name in found.missing]
    session.say("\n".join(lines) or "There are no links.", dataclasses.asdict(found))


@click.command()
@click.argument("topic")
@with_session
async def study(session: Session, topic: str) -> None:
    """Have a scout read the sources and write deeper pages on a topic."""
    started = await skill_proposals.study(session.person, await session.thread(), topic)
    session.say(started.sentence + await hint_to_start_up())


async def follow(session: Session) -> None:
    """`up` may not be running to do it."""
    await index_acts.follow_notes(session.settings.home, (await session.workspace()).id)


async def _saved(session: Session, saved: ActResult[Page]) -> None:
    await follow(session)
    session.say(saved.sentence, {"title": saved.facts.title, "revision": saved.facts.revision})


COMMANDS = (list_pages, show, write, edit, rename, delete, history, backlinks, tags, show_graph, study)
