"""What is read of Claude Code's and Codex's own files."""

import json
import uuid

import pytest

from core.base.engines.user_sessions import session_list, slash_command
from core.base.system.refusal import Refusal
from tests.fakes.model import ModelServer
from tests.fakes.scripts import in_order
from tests.user_programs import UserPrograms


@pytest.fixture
def programs(tmp_path, monkeypatch):
    with ModelServer(in_order("First answer.", "Second answer.", "Third answer."), key="own") as model:
        programs = UserPrograms(tmp_path / "user", model)
        for name, folder in programs.places.items():
            monkeypatch.setenv(name, folder)
        yield programs


def listed():
    return list(session_list.newest_first(lambda folder: True))


def said(session):
    return [
        (each.kind, each.text, each.result)[: 3 if each.result else 2] for each in session_list.read(session).passages
    ]


def test_a_fork_of_codex_has_what_came_before_it_and_not_what_came_after(programs, repository):
    programs.codex(repository.path, "first words")
    (first,) = listed()
    programs.codex(repository.path, "fork", first.id, "in the fork")
    programs.codex(repository.path, "resume", first.id, "in the original")
    fork = next(each for each in listed() if each.id != first.id)
    assert (fork.first_words, fork.folder) == ("first words", repository.path)
    assert [each[1] for each in said(fork)] == ["first words", "First answer.", "in the fork", "Second answer."]


def test_of_claude_code_only_the_branch_that_goes_on_is_read_with_what_the_person_typed(programs):
    def entry(name, before, kind, content, **more):
        return {
            "uuid": name,
            "parentUuid": before,
            "type": kind,
            "cwd": "/shop",
            "message": {"content": content},
        } | more

    def call(name, tool):
        return [{"type": "tool_use", "id": name, "name": tool, "input": {"q": name}}]

    def result(name, text):
        return [{"type": "tool_result", "tool_use_id": name, "content": text}]

    opened = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    entries = [
        entry("0", None, "user", "<command-name>/model</command-name>\n<command-args>opus</command-args>"),
        entry("1", "0", "user", [opened, {"type": "text", "text": "fix it\0<system-reminder>x</system-reminder>"}]),
        entry("rewound", "1", "user", "delete everything"),
        entry("2", "1", "assistant", call("c1", "Grep")),
        entry("3", "2", "assistant", call("c2", "AskUserQuestion")),
        entry("beside", "2", "user", result("c1", "found")),
        entry("4", "3", "user", result("c2", "Teal")),
        entry("sub", "4", "user", "a subagent's task", isSidechain=True),
        {"uuid": "5", "parentUuid": None, "logicalParentUuid": "4", "type": "system"},
        entry("6", "5", "user", "So far: a fix.", isCompactSummary=True),
        {
            "uuid": "7",
            "parentUuid": "6",
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": "hurry"},
        },
        entry("8", "7", "assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Yes."}]),
    ]
    (folder := programs.folder / "claude/projects/shop").mkdir(parents=True)
    (folder / f"{uuid.uuid4()}.jsonl").write_text("\n".join(map(json.dumps, entries)) + '\n{"type": "user", "mess')
    (folder / f"{uuid.uuid4()}.jsonl").write_bytes(b'\xff[]\n{"cwd": 3, "type": "user"}\n')
    (session,) = listed()
    assert session.first_words.startswith("fix it") and "\0" not in said(session)[0][1]
    assert said(session)[1:] == [
        *[("call", 'Grep {"q": "c1"}', "found"), ("person", "Teal"), ("assistant", "So far: a fix.")],
        *[("person", "hurry"), ("assistant", "Yes.")],
    ]


def test_the_command_is_written_again_but_never_over_the_users_own(programs, tmp_path):
    written = slash_command.add(tmp_path / "pocketcrew", tmp_path / "state")
    assert slash_command.add(tmp_path / "pocketcrew", tmp_path / "moved") == written
    assert [str(tmp_path / "moved") in path.read_text() for path in written] == [True, True]
    written[0].write_text("mine")
    with pytest.raises(Refusal, match="is not pocketcrew's"):
        slash_command.add(tmp_path / "pocketcrew", tmp_path / "state")
    assert written[0].read_text() == "mine"
