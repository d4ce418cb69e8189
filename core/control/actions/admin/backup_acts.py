"""A backup of the whole installation, taken while it runs."""

import json
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, get_args

from pydantic import SecretStr

from core.base.hub import uploads
from core.base.sandbox.machine import Machine
from core.base.store import backup_file, table_dumps
from core.base.store.backup_file import Manifest, Writer
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, saved_settings
from core.work.checkouts import clone_backups
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue
from core.work.repositories import folders
from core.work.repositories.source_inspection import CLONED

TRIES = 4
BUNDLE = "saved.bundle"
NEVER_CARRIED = ("home", "database_url")
_LOGIN_IN_ADDRESS = re.compile(r"(?<=://)[^/@\s]+@")
_CREDENTIAL_IN_CONFIG = re.compile(rb"(?:(?<=http://)|(?<=https://))[^/@\s]+@")


@dataclass(frozen=True)
class Secret:
    """A column that holds one, in the rows `where`. The rest is SQL too."""

    table: str
    column: str
    where: str
    instead: str
    to_do: str


def _values_of(table: str, column: str, key: str, to_do: str) -> Secret:
    """Those of a JSON object, whose names stay."""
    pairs = f"jsonb_each_text(nullif({column}, '')::jsonb -> '{key}')"
    emptied = f"jsonb_set({column}::jsonb, '{{{key}}}', (SELECT jsonb_object_agg(key, '') FROM {pairs}))::text"
    return Secret(table, column, f"EXISTS (SELECT FROM {pairs} WHERE value <> '')", emptied, to_do)


SECRETS = (
    _values_of("source", "environment_data", "variables", "'the variables of ' || name"),
    _values_of("tool_server", "address_data", "secrets", "'the variables or headers of the MCP server ' || name"),
    Secret("hub_link", "secret", "secret <> ''", "''", "'your address at the hub ' || url"),
    # Anyone could sign with an empty one.
    Secret("schedule", "secret", "hook = 'github'", "gen_random_uuid()::text", "'the webhook of routine ' || id"),
)


@dataclass(frozen=True)
class Made:
    manifest: Manifest
    problems: list[str]


async def back_up(machine: Machine, path: Path, *, secrets: bool = False) -> Made:
    """The tables are read first, so the files are at least as new, as they are after a crash."""
    home = machine.settings.home
    with backup_file.writing(path, home, secrets=secrets) as writer, tempfile.TemporaryDirectory(dir=home) as scratch:
        for attempt in count(1):
            issues = await _issues_with_folders(home)
            async with table_dumps.snapshot() as connection:
                problems = await _save_clones(machine, issues, Path(scratch), writer.manifest)
                if attempt == TRIES or not await _any_moved(issues):
                    await _add_tables(connection, writer)
                    break
        for issue_id in writer.manifest.checkouts:
            writer.add_file(Path(scratch, str(issue_id)), f"issues/{issue_id}/{BUNDLE}")
        writer.add_folder(home / "files", "files")
        writer.add_folder(home / uploads.FOLDER, uploads.FOLDER)
        writer.add_folder(home / "mirrors", "mirrors", _is_lasting)
        _add_cloned_sources(home, writer)
        _add_accounts(home, writer)
        _add_settings(home, writer.manifest)
        writer.manifest.whole = True
    return Made(writer.manifest, problems)


async def _issues_with_folders(home: Path) -> list[Issue]:
    """And those that are about to get one."""
    sql = "SELECT * FROM issue WHERE source IS NOT NULL AND (id::text = ANY($1) OR step = 'preparing') ORDER BY id"
    return await Issue.query(sql, [path.name for path in home.glob("issues/*")])


async def _save_clones(machine: Machine, issues: list[Issue], scratch: Path, manifest: Manifest) -> list[str]:
    problems, manifest.checkouts = [], {}
    for clone in [await Clone.of(machine, issue) for issue in issues if issue.base or issue.is_closed]:
        issue, home = clone.issue, machine.settings.home
        there = [who for who in ("builder", "reviewer") if folders.checkout(home, issue, clone.source, who).is_dir()]
        manifest.checkouts[issue.id] = there
        try:
            if "builder" in there:
                await clone_backups.save(clone, scratch / str(issue.id))
        except Refusal as refusal:
            problems.append(f"Of #{issue.number} it has only what was submitted: its clone cannot be read ({refusal}).")
    return problems


async def _any_moved(issues: list[Issue]) -> bool:
    """A clone that went onto another base since the snapshot would not fit its row."""
    now = [await Issue.get(issue.id) for issue in issues]
    return [(issue.base, issue.onto) for issue in issues] != [(issue.base, issue.onto) for issue in now]


async def _add_tables(connection: Any, writer: Writer) -> None:
    instead = {}
    for each in () if writer.manifest.secrets else SECRETS:
        instead[each.table, each.column] = f"CASE WHEN {each.where} THEN {each.instead} ELSE {each.column} END"
        rows = await connection.fetch(f"SELECT {each.to_do} FROM {each.table} WHERE {each.where} ORDER BY id")
        writer.manifest.left_out += [row[0] for row in rows]
    instead["errand_part", "content"] = "''::bytea"  # on its way to a worker, and it may be a .env
    await table_dumps.dump(connection, writer, instead)


def _is_lasting(path: Path) -> bool:
    """Of a git folder."""
    is_passing = path.name.endswith(".lock") or path.name == "FETCH_HEAD"
    return not (is_passing or (path.name.startswith("tmp_") and "refs" not in path.parts[-4:]))


def _is_history(path: Path) -> bool:
    return _is_lasting(path) and not (path.parent.name == ".git" and path.name in ("config", "hooks", "index", "logs"))


def _add_cloned_sources(home: Path, writer: Writer) -> None:
    """Their files are checked out again. The address that one was cloned from may hold a token."""
    for git in home.glob(f"{CLONED}/*/*/.git"):
        name, config = str(git.relative_to(home)), (git / "config").read_bytes()
        writer.add_folder(git, name, _is_history)
        if not writer.manifest.secrets and _CREDENTIAL_IN_CONFIG.search(config):
            config = _CREDENTIAL_IN_CONFIG.sub(b"", config)
            writer.manifest.left_out.append(f"the login in the address of {git.parent.name}")
        writer.add_bytes(f"{name}/config", config)


def _add_accounts(home: Path, writer: Writer) -> None:
    """Without secrets they keep their names and addresses, so that agents still find them."""
    if writer.manifest.secrets:
        writer.add_folder(home / "accounts", "accounts")
        return
    for path in sorted(home.glob("accounts/*/account.json")):
        with suppress(ValueError):  # one that pocketcrew cannot read either
            account, name = json.loads(path.read_bytes()), path.parent.name
            writer.add_bytes(f"accounts/{name}/account.json", json.dumps(account | {"key": ""}).encode())
            writer.add_folder(path.with_name("login"), f"accounts/{name}/login", lambda _: False)
            if account.get("key") or account.get("folder"):
                writer.manifest.left_out.append(f"the account {name}")


def _add_settings(home: Path, manifest: Manifest) -> None:
    for name, value in saved_settings(home).items():
        if name in NEVER_CARRIED:
            continue
        kind = Settings.model_fields[name].annotation
        if not manifest.secrets and (SecretStr in (kind, *get_args(kind)) or _LOGIN_IN_ADDRESS.search(value)):
            manifest.left_out.append(name)
        else:
            manifest.settings[name] = value
