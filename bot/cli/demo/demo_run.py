"""Runs the demo, and tells what happens as it does."""

import asyncio
import sys
import tempfile
from pathlib import Path

import click

from bot.cli.common.screen import show, show_event
from bot.cli.process.own_engines import own_engines
from bot.cli.prove import show_proof
from core.base.sandbox.machine import Machine, start_machine
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import be_present
from core.base.store.store_session import open_store
from core.base.system.git import Repository
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions import ask_effects
from core.control.actions.admin import source_acts
from core.control.actions.messages import person_messages
from core.control.turns.main_loop import run_crew
from core.team.messages.asks import Ask
from core.team.workspace import events, people, threads
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues.issues import Issue
from core.work.issues.record import Note
from core.work.proof import standalone

INTRODUCTION = """This is a demo. The model is scripted, so it needs no key and costs nothing, and the repository is
a throwaway. All the rest is real: Postgres, the clone, the checks, the card and the merge.
"""


@click.command()
def demo() -> None:
    """Watch a request become a merged commit. It is scripted, and needs no key."""
    show(INTRODUCTION)
    with tempfile.TemporaryDirectory(prefix="pocketcrew-demo-", ignore_cleanup_errors=True) as folder:
        settings = Settings.model_construct(home=Path(folder).resolve() / "state", model="scripted")
        settings.home.mkdir(mode=0o700)
        start_logging(settings)
        cluster = Cluster(settings.home)
        try:
            asyncio.run(_perform(settings, cluster, Repository(settings.home.with_name("export-tool"))))
        finally:
            cluster.leave()
    show("\nFor the real thing: `pocketcrew setup`, then `pocketcrew up FOLDER`.")


async def _perform(settings: Settings, cluster: Cluster, repository: Repository) -> None:
    from bot.cli.demo import script
    from core.base.engines.builtin.engine import BuiltinEngine

    await repository.begin(script.FILES, "Export rows as CSV")
    machine = await start_machine(settings)
    if not machine.runner.sandboxed:
        show("There is no sandbox here, so the demo's own test runs without one.\n")
        machine = Machine(settings.model_copy(update={"permissions": "trust"}), machine.runner)
    async with open_store(settings, cluster), be_present() as presence, own_engines(machine) as engines:
        engines.makers["builtin"] = lambda: BuiltinEngine(script.ScriptedModel())
        person = await people.admit_operator(people.TERMINAL, "", "you")
        source = await source_acts.adopt_folder(
            person, settings.home, repository.path, None, setup="", check=script.CHECK
        )
        show(f"you: {script.REQUEST}", bold=True)
        await person_messages.say(person, await Thread.get(await threads.home(source.workspace)), script.REQUEST)
        crew = asyncio.create_task(run_crew(machine, engines, presence))
        try:
            await _follow(person, settings.home)
        finally:
            crew.cancel()
            await asyncio.wait([crew])
    show(f"\nThe repository's main branch now:\n{await repository.run('log', '--format=  %h %s')}")
    show("\nThe same proof, for any commit in any checkout, with no team and no model:\n$ pocketcrew prove")
    request = standalone.Request(repository.path, setup="", check=script.CHECK)
    show_proof(await standalone.prove(machine.settings, request))


async def _follow(person: Person, home: Path) -> None:
    """Show the issue's record and the chat, until the merge has been told."""
    last_note = 0
    while True:
        await asyncio.sleep(0.1)
        new_events = await events.claim(50)
        for note in await Note.objects().where(Note.id > last_note).order_by(Note.id):
            first, *_, last = [*note.text.splitlines()[:1], *note.text.splitlines()]
            click.secho(f"   {note.author}: {first}{f' {last}' if last != first else ''}", dim=True)
            last_note = note.id
        for event in new_events:
            await show_event(event, with_command=False)
            if event.kind == "ask":
                await _answer(person, await Ask.get(event.ask), home)
            elif event.kind == "trouble":
                raise Refusal("The demo cannot go on. `pocketcrew doctor` may say why.")
            elif event.kind == "progress" and await Issue.exists().where(Issue.status == "done"):
                return


async def _answer(person: Person, ask: Ask, home: Path) -> None:
    if ask.kind != "merge":
        raise Refusal("The demo cannot go on: its checks need a working `python3` on PATH.")
    if sys.stdin.isatty():
        while (
            click.prompt("Tap a button", type=click.Choice(["merge", "diff"], case_sensitive=False), default="merge")
            == "diff"
        ):
            show(await ask_effects.diff_of(person, ask, home))
    else:
        show("(There is no terminal to ask, so the demo taps Merge.)")
    await ask_effects.decide(person, ask, ask.card.options[0])
