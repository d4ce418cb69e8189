"""A database of the release in which the terminal was a person of its own, opened in place and from its backup."""

import hashlib

import pytest

from core.base.store import table_dumps
from core.base.store.database import connected, fetch, transaction
from core.base.store.schema_upgrade import migrate, migration_names
from core.control.actions import ask_effects
from core.control.actions.admin.restore_acts import restore
from core.control.reports import budget_reports, web_conversation
from core.team.limits import budget_cards
from core.team.messages import asks, people_inbox
from core.team.messages.cards import Card
from core.team.workspace import people, voice_choices, web_keys
from tests.core.control.actions.admin.test_backups import machine_at

RELEASED = [name for name in migration_names() if name < "m0019"]
STORED = """
    INSERT INTO workspace (name) VALUES ('shop');
    INSERT INTO person (name, operator, paired, zone, quiet_from, quiet_until, digest_at) VALUES
        ('the owner (at the terminal)', true, false, 'Asia/Tokyo', '22:00', '07:00', '08:15'),
        ('Ann before /link', true, true, '', '', '', '09:00'), ('Ann', true, true, 'Europe/Oslo', '', '', '09:00'),
        ('Carl', true, true, '', '', '', '09:00'), ('Eve, removed', false, false, '', '', '', '09:00');
    INSERT INTO identity (person, platform, account) VALUES
        (1, 'terminal', ''), (3, 'telegram', '7'), (3, 'discord', '7'), (4, 'telegram', '8'), (5, 'telegram', '9');
    INSERT INTO membership (person, workspace, role) SELECT id, 1, 'owner' FROM person WHERE operator;
    INSERT INTO thread (workspace, is_home, person) VALUES (1, true, NULL), (1, false, 1), (1, false, 3);
    INSERT INTO role (workspace, name, kind) VALUES (1, 'ceo', 'manager');
    INSERT INTO agent (workspace, name, role, thread) VALUES (1, 'ceo', 1, 2);
    INSERT INTO mail (recipient, thread, kind, body, sender, person, created) VALUES
        (1, 2, 'message', 'laptop', 'the owner', 1, '2026-01-01'), (1, 3, 'message', 'phone', 'Ann', 3, '2026-01-02');
    INSERT INTO event (thread, kind, text, person, created) VALUES (2, 'reply', 'answer', 1, '2026-01-03');
    INSERT INTO voice_choice (person, mode, on_device, language, language_fixed) VALUES
        (1, 'always', true, 'de', true), (3, 'off', false, 'en', false);
    INSERT INTO letter (workspace, sender, person) VALUES (1, 1, NULL), (1, 1, NULL), (1, 1, 1);
    INSERT INTO bookmark (workspace, person, letter) VALUES (1, 1, 2), (1, 3, 1);
    INSERT INTO schedule (workspace, thread, person, cron) VALUES (1, 2, 1, '0 9 * * *');
    INSERT INTO ask (workspace, thread, kind, state, decided_by) VALUES (1, 2, 'stuck', 'decided', 1);
    INSERT INTO pairing_code (digest, person) VALUES ('of Eve', 5), ('of Carl', 4);
    INSERT INTO budget (workspace, per, usd, tokens) VALUES (1, 'day', 20, 1610);
    INSERT INTO spell (budget, key, times, parked, created) VALUES (1, '2031-01-08', 2, true, '2031-01-08');"""
KEYS = {"of the terminal": 1, "of nobody": 2, "of Ann": 3, "of Carl": 4, "of Eve": 5}


async def store_as_released():
    await migrate(only=RELEASED)
    async with transaction() as connection:
        await connection.execute(STORED)
    card = Card(
        "Spent", (budget_cards.RAISE, budget_cards.LEAVE), "The work is parked. Raise allows 1,610 tokens more today."
    )
    await fetch(
        "INSERT INTO ask (workspace, thread, kind, subject, card_data) VALUES (1, 1, 'budget', '1', $1)", card.dump()
    )
    sql = "INSERT INTO web_key (person, kind, name, digest) VALUES ($1, $2, $3, $4)"
    for name, person in KEYS.items():
        for kind in ("token", "session"):
            await fetch(sql, person, kind, name, hashlib.sha256(f"{kind} {name}".encode()).hexdigest())


@pytest.fixture(params=["in place", "from a backup"])
async def upgraded(request, new_database, tmp_path):
    async with connected(address := await new_database("template0")):
        await store_as_released()
        await table_dumps.keep_database(tmp_path, tmp_path / "released.zip")
    async with connected(address if request.param == "in place" else await new_database("template0")):
        if request.param == "in place":
            await migrate()
        else:
            await restore(machine_at(tmp_path / "new"), tmp_path / "released.zip")
        yield


async def test_what_the_terminal_had_is_the_first_owners(upgraded):
    ann = await people.at_terminal()
    voice = await voice_choices.of(ann.id)

    assert (ann.name, ann.zone, ann.quiet_from, ann.quiet_until) == ("Ann", "Europe/Oslo", "22:00", "07:00")
    assert (ann.digest_at, voice.mode, voice.on_device, voice.language) == ("08:15", "always", True, "de")
    assert [each.text for each in await web_conversation.messages(ann, 1, 10)] == ["laptop", "phone", "answer"]
    assert [each.id for each in await people_inbox.unread(1, ann, 10)] == [3]
    assert [tuple(row) for row in await fetch("SELECT person, thread FROM schedule")] == [(ann.id, 3)]
    assert [each.name for each, _ in await people.members_of(1)] == ["Ann", "Carl"]


async def test_only_the_tokens_of_those_who_are_in_go_on_working(upgraded):
    await people.at_terminal()
    tokens = {name: await web_keys.find(f"token {name}", "token") for name in KEYS}

    assert {name: key.person for name, key in tokens.items() if key} == {
        "of the terminal": 3,
        "of Ann": 3,
        "of Carl": 4,
    }
    assert [name for name in KEYS if await web_keys.find(f"session {name}", "session")] == [], (
        "a cookie may have leaked"
    )
    assert [row[0] for row in await fetch("SELECT digest FROM pairing_code")] == ["of Carl"]


async def test_an_earlier_raise_stays_and_an_open_card_raises_what_it_names(upgraded, clock):
    clock.set("2031-01-08 12:00")
    (ask,) = await asks.open_in(1)
    await ask_effects.decide(await people.at_terminal(), ask, budget_cards.RAISE)
    assert [each.raised_to for each in await budget_reports.of(1)] == [{"usd": 40, "tokens": 3 * 1610}]
