"""`mail`."""

from pathlib import Path
from typing import get_args

import click

from bot.cli.common import attach_option
from bot.cli.common.session import Session, with_session
from core.control.actions.messages import mail_acts, person_messages
from core.control.actions.messages.mail_acts import Post
from core.control.reports import mail_reports
from core.team.agents import agents
from core.team.messages import mail as post_office
from core.team.messages.mail import Mail, Typed


@click.group()
def mail() -> None:
    """Mail to agents, between them, and to you."""


@mail.command("send")
@click.argument("to")
@click.argument("body", nargs=-1, required=True)
@click.option(
    "--kind",
    type=click.Choice(get_args(Typed), case_sensitive=False),
    metavar="KIND",
    default="message",
    help=f"{', '.join(get_args(Typed))}.",
)
@click.option("--notice", is_flag=True, help="Wake nobody: it is read at their next turn.")
@click.option("--reply-to", metavar="ID", type=int, help="The mail in whose thread it belongs.")
@click.option("--issue", metavar="N", type=lambda text: int(text.lstrip("#")), help="What it is about.")
@attach_option.ATTACH
@with_session
async def send_mail(
    session: Session,
    to: str,
    body: tuple[str, ...],
    kind: Typed,
    notice: bool,
    reply_to: int | None,
    issue: int | None,
    attach: tuple[Path, ...],
) -> None:
    """Write to an agent, a role (`role:NAME`), everyone (`team`) or a manager and all beneath it (`team:NAME`)."""
    post = Post(to, " ".join(body), kind, notice, False, reply_to, issue, await attach_option.keep(session, attach))
    sent = await person_messages.post(session.person, await session.thread(), post)
    session.say(sent.sentence, {"to": sent.facts})


@mail.command("list")
@click.argument("agent")
@click.option("--limit", metavar="N", type=click.IntRange(1, 10_000), default=20, help="How many of the latest.")
@with_session
async def list_mail(session: Session, agent: str, limit: int) -> None:
    """Show what an agent has got and sent, also one that has retired."""
    found = agents.pick(await agents.every((await session.workspace()).id), agent)
    await _show(session, await post_office.latest_of(found, limit))


@mail.command("thread")
@click.argument("mail_id", metavar="ID", type=int)
@with_session
async def show_thread(session: Session, mail_id: int) -> None:
    """Show the thread that a mail is in."""
    await _show(
        session, await post_office.exchange(await post_office.numbered((await session.workspace()).id, mail_id))
    )


@mail.command("inbox")
@click.option("--all", "read_too", is_flag=True, help="The latest, read or not.")
@with_session
async def show_inbox(session: Session, read_too: bool) -> None:
    """Read what agents have written to you, 20 at a time."""
    found = await mail_acts.read_inbox(session.person, (await session.workspace()).id, read_too=read_too)
    text = "\n\n".join(await mail_reports.letters_as_text(found))
    if_empty = mail_reports.NO_MAIL if read_too else mail_reports.NO_UNREAD_MAIL
    session.say(text or if_empty, await mail_reports.letter_rows(found))


async def _show(session: Session, mails: list[Mail]) -> None:
    session.say(await mail_reports.as_text(mails) or mail_reports.NO_MAIL, await mail_reports.rows(mails))
