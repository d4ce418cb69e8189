"""What the first release stored opens whole."""

from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Runner
from core.base.store import schema_upgrade
from core.base.store.database import connected, fetch, transaction
from core.base.store.schema_upgrade import migrate
from core.base.system.settings import Settings
from core.control.actions.admin import workspace_acts
from core.control.actions.admin.restore_acts import restore
from core.control.actions.agents import agent_hire
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.issues import issue_reminders
from core.control.reports import budget_reports, schedule_reports
from core.control.turns import next_mail
from core.knowledge import primer
from core.knowledge.index import documents
from core.knowledge.memory import entries
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.turns import conversations, engine_history
from core.team.workspace import people
from core.team.workspace.web_keys import WebKey
from core.team.workspace.workspaces import changing
from core.work.issues import duplicates, issues, record, screenshots

FIRST_RELEASE = """
    INSERT INTO workspace (name) VALUES ('shop');
    INSERT INTO thread (workspace, is_home) VALUES (1, true);
    INSERT INTO source (workspace, name, path, branch) VALUES (1, 'shop', '/shop', 'main');
    INSERT INTO role (workspace, name, kind)
        VALUES (1, 'ceo', 'manager'), (1, 'builder', 'builder'), (1, 'reviewer', 'reviewer'), (1, 'scout', 'scout');
    INSERT INTO agent (workspace, name, role, superior, issue, thread) VALUES (1, 'ceo', 1, NULL, NULL, 1),
        (1, 'builder-1', 2, 1, 1, 1), (1, 'reviewer-1', 3, 1, 1, 1), (1, 'scout-2', 4, 1, 2, 1);
    INSERT INTO issue (workspace, number, title, source, thread, manager, builder, reviewer, status, step, "commit")
        VALUES (1, 1, 'Add alpha', 1, 1, 1, 2, 3, 'in_review', 'reviewing', 'abc'),
            (1, 2, 'Why slow?', 1, 1, 1, NULL, NULL, 'in_progress', 'researching', '');
    INSERT INTO memory_entry (agent, engine, entry)
        VALUES (1, 'claude', 'old'), (1, 'builtin', 'kept'), (2, 'builtin 1', 'too');
    INSERT INTO note (issue, author, text) VALUES (1, 'builder-1', 'Submitted abc.');
    INSERT INTO mail (recipient, thread, kind, body, wakes) VALUES (3, 1, 'review', 'Review commit abc', true);"""


async def test_work_under_way_goes_on_and_the_roster_is_filled_up(new_database, monkeypatch):
    async with connected(await new_database("template0")):
        with monkeypatch.context() as first_release:
            first_release.setattr(schema_upgrade, "migration_names", lambda: ["m0001_first"])
            await migrate()
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
        await migrate()

        owner = await people.at_terminal()
        fresh = (await workspace_acts.create_workspace(owner, "fresh")).facts
        old, new = await agents.roster(1), await agents.roster(fresh.id)
        assert [(role.name, role.kind) for role in old] == [(role.name, role.kind) for role in new]
        assert await budget_reports.in_brief(1) == await budget_reports.in_brief(fresh.id)
        assert (await conversations.current(1, 0)).engine == (await conversations.current(2, 1)).engine == "builtin"
        assert (await engine_history.recall(1, "builtin"), await engine_history.recall(1, "claude")) == (["kept"], [])
        building, research = await issues.open_in(1)
        assert (
            building.has_builder and research.is_worked_on_by(4) and "Submitted abc." in await record.as_text(building)
        )
        waiting = await next_mail.first_mail(await Agent.get(3))
        assert (waiting.kind, waiting.issue) == ("review_request", 1)
        async with changing(1):
            await issue_reminders.mind_issues(1)
        assert [issue.step for issue in await issues.open_in(1)] == ["reviewing", "researching"]
        assert (await duplicates.repeated(1, 1, "add Alpha", "")).number == 1
        assert (await agent_hire.hire(owner, 1, Hire("Tech Lead"))).facts.credits == 100


async def test_a_follow_up_that_was_in_hand_holds_its_issue(new_database):
    async with connected(await new_database("template0")):
        await migrate(only=["m0001_first"])
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
            await connection.execute("INSERT INTO mail (recipient, thread, kind, wakes) VALUES (2, 1, 'message', true)")
        await migrate()
        assert [bool(issue.follow_up) for issue in await issues.open_in(1)] == [True, False]


async def test_an_issue_opens_at_whatever_step_and_status_it_was_stored_also_from_a_backup(new_database, tmp_path):
    steps = ["", "researching", "preparing", "building", "checking", "reviewing", "approval", "merging", "taken"]
    steps += ["receiving", "publishing", "published", "tidying"]
    statuses = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
    every_pair = """
        INSERT INTO issue (workspace, number, thread, manager, step, status)
        SELECT 1, 2 + row_number() OVER (), 1, 1, step, status
        FROM unnest($1::text[]) AS step, unnest($2::text[]) AS status"""
    states = "SELECT number, step, status FROM issue ORDER BY number"
    async with connected(await new_database("template0")):
        await migrate(only=["m0001_first"])
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
        await migrate(only=[name for name in schema_upgrade.migration_names() if name < "m0019"])
        await fetch(every_pair, steps, statuses)
        stored = await fetch(states)
        assert len(stored) == 2 + len(steps) * len(statuses)

        await migrate(tmp_path)
        assert await fetch(states) == stored
        (backup,) = tmp_path.glob("backups/*.zip")
        await restore(Machine(Settings(home=tmp_path), Runner(tmp_path, problem="None is needed.")), backup, force=True)
        assert await fetch(states) == stored
        assert await fetch("SELECT FROM pg_constraint WHERE conname = 'known_step'")


async def test_why_a_change_was_sent_back_stays_readable_and_leaves_the_prompts(new_database):
    async with connected(await new_database("template0")):
        await migrate(only=["m0001_first"])
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
        await migrate(only=[name for name in schema_upgrade.migration_names() if name < "m0019"])
        texts = ["A change was sent back with: undo all that", "Run make first."]
        await fetch("INSERT INTO memory (workspace, kind, text) SELECT 1, 'learning', unnest($1::text[])", texts)
        await fetch("INSERT INTO primer (agent, issue, text) VALUES (2, 1, $1)", texts[0])
        await fetch(
            "INSERT INTO indexed_document (workspace, kind, path) SELECT 1, 'page', 'Learning ' || id FROM memory"
        )
        await migrate()

        assert [each.text for each in await entries.latest(1)] == texts
        builder = await Agent.get(2)
        assert await primer.kept(builder, 1) is None
        remembered = await primer.make(builder, 1, "undo all", 1, with_history=True)
        assert "Run make first." in remembered and "undo all that" not in remembered
        assert list(await documents.versions(1, None)) == ["Learning 2"]


async def test_a_schedule_that_had_a_name_finds_who_was_meant(new_database):
    released = """
        UPDATE agent SET name = 'boss' WHERE id = 1;
        INSERT INTO person (id, name) VALUES (900, 'Ann');
        INSERT INTO agent (id, workspace, name, role, superior, thread, permanent, retired)
        SELECT hired.id, 1, hired.name, role.id, 1, 1, true, retired FROM role JOIN (VALUES
            (11, 'lea', 'Tech Lead', false), (12, 'backend', 'Backend', true), (13, 'max', 'Tech Lead', false)
        ) AS hired (id, name, role, retired) ON role.name = hired.role;
        INSERT INTO schedule (workspace, thread, person, cron, kind, who)
        SELECT 1, 1, 900, '0 9 * * *', 'heartbeat', unnest('{ceo,lea,backend,Backend,scout,moritz,gone}'::text[]);
        INSERT INTO schedule (workspace, thread, person, hook, key, secret, kind, who)
        SELECT 1, 1, 900, 'post', who, 's', 'routine', who FROM unnest('{ceo,nobody,gone}'::text[]) AS who;
        INSERT INTO mail (id, recipient, thread, kind) VALUES (900, 13, 1, 'heartbeat');
        INSERT INTO firing (schedule, kind, mail) VALUES (6, 'heartbeat', 900);"""
    async with connected(await new_database("template0")):
        await migrate(only=["m0001_first"])
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
        await migrate(only=[name for name in schema_upgrade.migration_names() if name < "m0019"])
        async with transaction() as connection:
            await connection.execute(released)
        await migrate()

        found = await schedule_reports.schedules_of(1)
        beats = ["boss", "lea", "backend", "Backend", "scout", "max", "nobody"]
        assert [each.who for each in found] == [*beats, "boss", "nobody", "nobody"]
        assert [(each.number, each.problem[:17]) for each in found if not each.enabled] == [(7, "gone is no longer")]
        assert found[7].path == "/hooks/ceo"


async def test_an_undo_an_unused_token_and_who_wrote_what_are_found_in_what_was_stored(new_database):
    released = """
        INSERT INTO person (id, name) VALUES (900, 'Ann');
        INSERT INTO membership (person, workspace, role) VALUES (900, 1, 'owner');
        INSERT INTO identity (person, platform, account) VALUES (900, 'telegram', '1');
        UPDATE issue SET status = 'done', step = '', landed = 'abc', "commit" = 'abc', closed = now();
        INSERT INTO handwork (issue, person, undoes) VALUES (2, 900, 1);
        INSERT INTO web_key (person, kind, digest, used)
        VALUES (900, 'token', 'a', now() + interval '1 ms'), (900, 'token', 'b', now() + interval '1 hour');
        INSERT INTO note (issue, author, kind, text)
        VALUES (1, 'builder-1', 'attachment', '/its.png'), (1, 'Ann', 'attachment', '/hers.png');
        INSERT INTO outgoing (workspace, author) VALUES (1, 'builder-1'), (1, 'pocketcrew');
        INSERT INTO page (workspace, title, body, links) VALUES (1, 'Home', '[[C# Notes]] [[A#b]]', '{c,a}');"""
    async with connected(await new_database("template0")):
        await migrate(only=["m0001_first"])
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
        await migrate(only=[name for name in schema_upgrade.migration_names() if name < "m0019"])
        async with transaction() as connection:
            await connection.execute(released)
        await migrate()

        undone, undo = await issues.numbered(1, 1), await issues.numbered(1, 2)
        assert (issues.progress(undone), issues.progress(undo)) == ("undone by #2", "merged as abc")
        assert [bool(key.last_used) for key in await WebKey.query("SELECT * FROM web_key ORDER BY id")] == [False, True]
        assert [each.name for each in await screenshots.of(undone)] == ["its.png"]
        assert [row[0] for row in await fetch("SELECT agent FROM outgoing ORDER BY id")] == [2, None]
        assert (await fetch("SELECT links FROM page"))[0][0] == ["c", "a", "c# notes"]
