"""Times the commands, pages, chat commands and tools on a small workspace and on a large one, and lists the slowest.

python -m tests.benchmarks.everything [KIND...]
"""

import asyncio
import re
import resource
import shlex
import shutil
import sysconfig
import time
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import click

from bot.cli import main as terminal
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.settings import with_values
from core.control.actions.knowledge import index_acts, wiki_acts
from core.control.commands import command_registry
from core.team.messages import mail
from core.team.workspace.workspaces import changing
from tests import reference
from tests.acting import Office
from tests.benchmarks import bench
from tests.benchmarks.side_by_side.crowd import PAST
from tests.crew import Crew
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast
from tests.product import Product
from tests.repositories import UserRepository
from tests.webview.fixtures import Web
from tests.webview.test_access import route_table

KINDS = ("commands", "pages", "chat", "tools")
TRIES = 3
COMMANDS = """--help; status; attention; ask list; web link; web token list; pause; resume; cost; issue list;
    issue list --json; issue list --status open; issue show 1; issue create Timed; issue edit 2 --priority high;
    issue note 2 Timed; issue similar refund; issue export {out}.csv; issue import {out}.csv; team show; agent list;
    agent show ceo; agent conversations ceo; agent hire scout; agent pause ceo; agent resume ceo; role list;
    role show builder; seat list; mail inbox; mail list ceo; mail thread 1; mail send ceo Timed; people list;
    workspace list; source list; source show; source delivery; forge stats; budget show; budget set --tokens 900m;
    schedule list; schedule preview @daily; watch list; goal list; goal add Timed; kb list; kb list --all;
    kb show Refunds; kb backlinks Refunds; kb history Refunds; kb graph; kb tags; kb index --words-only;
    kb search refund; kb export {out}; memory list; memory add decision Timed; memory wrap-up; skill list; rule list;
    rule allow ls; mcp list; worker list; backup {out}.zip"""
"""Those that need no person, no other machine and no model."""
FOLLOWED_BY = {
    "issue": "1",
    "diff": "1",
    "new": "Timed in chat",
    "set": "2 low",
    "comment": "2 Timed",
    "kb": "refund",
    "page": "Refunds",
    "mail": "ceo Timed",
    "btw": "What is new?",
}
MORE_CHAT = ("/issues --all", "/issues refund", "/team --all", "/cost agent 365", "/cost issue 365", "/inbox --all")
MORE_PAGES = ("/issues?view=list", "/issues?q=refund", "/issues?view=epics", "/kb?q=refund", "/team/ceo?tab=profile")
MORE_PAGES += ("/sources/shop/diff", "/settings/roster", "/settings/permissions", "/settings/machines")
READING = [
    ("read_issues", {}),
    ("read_issues", {"like": "refund"}),
    ("search_knowledge", {"query": "refund"}),
    ("read_page", {"title": "Refunds"}),
    ("read_file", {"path": "README.md"}),
    ("search_files", {"pattern": "refund"}),
    ("search_files", {"glob": "*.md"}),
    *((name, {}) for name in ("git_status", "git_diff", "git_log")),
]
TOOLS = {
    "ceo": [
        *READING,
        ("read_team", {}),
        ("read_thread", {"mail": 1}),
        ("create_issue", {"title": "Timed by a tool", "description": "A refund fails."}),
        ("update_issue", {"issue": 2, "priority": "medium"}),
        ("note_issue", {"issue": 2, "comment": "Timed"}),
        ("export_issues", {}),
        ("write_page", {"title": "Timed", "text": "See [[Refunds]]."}),
        ("record_decision", {"decision": "Timed"}),
        ("update_state", {"phase": "Timed"}),
        ("send_mail", {"to": "builder-1", "body": "Timed"}),
        ("send_file", {"path": "README.md"}),
        ("hire_agent", {"role": "scout"}),
        ("set_goal", {"title": "Timed by a tool"}),
    ],
    "builder-1": [
        *READING[4:],
        ("write_file", {"path": "timed.txt", "content": "a"}),
        ("edit_file", {"path": "timed.txt", "old": "a", "new": "aa", "replace_all": True}),
        ("run_command", {"command": "true"}),
    ],
}


@click.command(help=__doc__)
@click.argument("kinds", nargs=-1, type=click.Choice(KINDS))
@click.option("--slowest", default=12, help="How many of each kind to list.")
@click.option("--only", default="", help="Time only what matches this regular expression.")
def main(kinds, slowest, only):
    small, large = (asyncio.run(time_all(kinds or KINDS, only, is_large=each)) for each in (False, True))
    for kind, times in large.items():
        print(f"\n{kind}: {len(times)} timed, in ms of CPU on the small workspace and on the large one")
        for name in sorted(times, key=times.get, reverse=True)[:slowest]:
            print(f"{small[kind].get(name, 0) * 1000:7,.0f} {times[name] * 1000:7,.0f}  {name}")
    if "commands" in large and not only:
        rows = reference.terminal_rows(terminal.cli, terminal.MODULES)
        names = [re.match(r"\| `([a-z -]+?)(?: [A-Z\[{]|`)", row)[1] for row in rows]
        print("\nNot timed:", ", ".join(name for name in names if not re.search(rf"[;\s]{name}\b", COMMANDS)))


async def time_all(kinds, only, *, is_large):
    """The best of a few tries of each."""
    times = {}
    async with workspace(is_large) as crew:
        for kind in kinds:
            times[kind] = {}
            async for name, call in globals()[kind](crew):
                if re.search(only, name):
                    tries = range(1 if kind == "commands" else TRIES)
                    times[kind][name] = min([await cpu_seconds_of(call, crew) for _ in tries])
    return times


async def cpu_seconds_of(call, crew):
    """Ours, Postgres's and those of the programs that ran. The machine's other work hardly changes them."""
    postgres = Product(crew.settings.home.parent).postgres()
    backends = [Path(f"/proc/{each.pid}/schedstat") for each in postgres.children()]

    def so_far():
        used = {"ours": time.process_time(), "programs": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])}
        for each in backends:
            with suppress(OSError):
                used[each] = int(each.read_text().split()[0]) / 1e9
        return used

    before = so_far()
    await call()
    return sum(seconds - before[name] for name, seconds in so_far().items())


@asynccontextmanager
async def workspace(is_large):
    """With one change on its card. The team does not run meanwhile."""
    with ModelServer(Cast()) as model:
        async with bench.new_state() as settings:
            values = {"model": "scripted", "model_url": model.url, "embedding_model": "none"}
            crew = Crew(with_values(settings, values), model, repository(settings.home.with_name("shop"), is_large))
            await crew.arrange()
            await index_acts.follow_sources(settings.home, crew.workspace)
            await crew.start()
            await crew.to_card("alpha")
            await crew.idle()
            await crew.stop()
            await Office(crew).command("/new Refunds are late")
            for statement in (*PAST, "VACUUM ANALYZE") if is_large else ():
                await fetch(statement)
            await wiki_acts.save(crew.owner, crew.workspace, "Refunds", "A refund returns what was paid.")
            await index_acts.follow_notes(settings.home, crew.workspace)
            yield crew


def repository(folder, is_large):
    """The large one has Python's own library, with its tests."""
    made = UserRepository(folder)
    if is_large:
        skipped = shutil.ignore_patterns("site-packages", "__pycache__", "config-*", "*.so")
        shutil.copytree(Path(sysconfig.get_path("stdlib")), folder / "lib", ignore=skipped)
        made.git("add", ".")
        made.git("commit", "--quiet", "-m", "The library")
    return made


async def commands(crew):
    """Postgres is running already."""
    product = Product(crew.settings.home.parent)
    product.use_model(crew.model)
    product.settings["EMBEDDING_MODEL"] = "none"

    async def run(words):
        done = await asyncio.to_thread(product.run, *words)
        if done.returncode:
            print(f"`{shlex.join(words)}` failed: {done.stderr.strip()}")

    for line in map(str.strip, COMMANDS.split(";")):
        yield line, partial(run, shlex.split(line.format(out=product.folder / "out")))


async def pages(crew):
    await (web := Web(crew)).start()
    try:
        client = await web.program()
        paths = [path for method, path in route_table(web) if method == "GET" and "{workspace:int}" in path]
        for path in (*paths, *(f"/w/{{workspace:int}}{each}" for each in MORE_PAGES)):
            address = re.sub(r"{\w+:int}", "1", path).replace("{name:str}", "ceo")
            if "{" not in address and not address.endswith("/changes"):  # which stays open
                query = "q=refund" if address.endswith("search") else "title=Refunds"
                asked = address if "?" in address else f"{address}?{query}"
                yield address, partial(client.get, asked)
    finally:
        await web.close()


async def chat(crew):
    async def run(text):
        try:
            await Office(crew).command(text)
        except Refusal as refusal:
            refused.setdefault(text, str(refusal))

    refused = {}
    names = [name for topic in command_registry.TOPICS.values() for name in topic if name != "stop"]
    for text in (*(f"/{name} {FOLLOWED_BY.get(name, '')}".strip() for name in names), *MORE_CHAT):
        yield text, partial(run, text)
    print("Refused, mostly for want of an argument:", ", ".join(refused))


async def tools(crew):
    office = Office(crew)
    office.machine = crew.machine
    for name, calls in TOOLS.items():
        async with changing(crew.workspace):
            await mail.send(await crew.agent(name), "message", "Go on.", sender=crew.owner, person=crew.owner.id)
        async with office.turn(name) as turn:
            for tool, arguments in calls:
                yield f"{name}: {tool} {arguments}", partial(turn, tool, **arguments)


if __name__ == "__main__":
    main()
