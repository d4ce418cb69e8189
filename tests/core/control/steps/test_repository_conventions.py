"""The right base, and a repository's own ways."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.control.actions.delivery import repo_hook_approval
from core.team.workspace.sources import Source
from core.work.repositories import commits, mirrors, source_inspection
from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail, in_order, run, submit
from tests.paths import FAKES
from tests.repositories import UserRepository

NOTES_SERVER = FAKES / "notes_server.py"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n"


def runs(script):
    return lambda request: run(request, script)


async def merge(crew, ask):
    await crew.answer(ask, "merge")
    await crew.issue(status="done")


@pytest.mark.heavy
async def test_commits_are_in_style_pass_the_hooks_are_signed_and_need_not_be_squashed(crew, tmp_path):
    theirs, key = crew.repository, tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text(f"ann@example.com {key.with_suffix('.pub').read_text()}")
    for name in "abc":
        theirs.commit({name: name}, f"fix(core): mend {name}")
    hooks = {
        ".git/hooks/pre-commit": "#!/bin/sh\n! git diff --cached | grep '^+TODO'",
        ".git/hooks/commit-msg": "#!/bin/sh\ngrep -qE '^(feat|fix)' $1",
    }
    theirs.write(hooks | {".env": "SECRET"})
    for name in hooks:
        (theirs.path / name).chmod(0o755)
    signing = {"gpg.format": "ssh", "user.signingkey": key, "gpg.ssh.allowedSignersFile": tmp_path / "signers"}
    for name, value in signing.items():
        theirs.git("config", name, str(value))
    theirs.git("config", "commit.gpgsign", "true")
    await source_acts.configure_source(crew.owner, crew.source, squash=False, branch_prefix="ann/", files=[".env"])
    crew.cast.builder = for_each_mail(
        [runs("git branch --show-current; echo TODO > x; git add -f x .env; git commit -qm 'Add x'"), submit()],
        [
            runs("echo done > x; git commit -qam 'fix: finish x'"),
            Call("submit_work", {"summary": "x", "subject": "wip: x"}),
        ],
        [submit()],
    )
    await crew.start()
    ask = await crew.to_card("alpha")
    mails = "\n".join(crew.requests("builder")[-1].texts("user"))
    assert "fix(core): mend c" in mails and "pre-commit hook exited with code 1:\n+TODO" in mails
    assert "The hook refuses 'wip: x'" in mails
    assert "ann/issue-1" in crew.results("builder")[0]
    theirs.commit({"d": "d"}, "fix: meanwhile")
    await merge(crew, ask)
    made = theirs.git("log", "--format=%s %G? %an", "main^..main").splitlines()
    assert sorted(made) == [f"{each} G Ann Example" for each in ("feat: add alpha", "feat: add x", "fix: finish x")]
    assert theirs.git("log", "--full-history", "main", "--", ".env") == ""


@pytest.mark.heavy
async def test_a_key_that_cannot_sign_is_for_a_person_to_mend(crew, tmp_path):
    for name, value in {"gpg.format": "ssh", "user.signingkey": tmp_path / "lost", "commit.gpgsign": "true"}.items():
        crew.repository.git("config", name, str(value))
    await crew.start()
    await crew.say("please add alpha")
    assert "could not be signed" in (await crew.ask("stuck")).card.text


@pytest.mark.parametrize(
    ("recent", "title", "subject"),
    [
        (["feat: a", "fix(x): b", "docs: c"], "Fix the cart.", "fix: the cart"),
        (["feat: a", "fix(x): b", "docs: c"], "perf(db): Index it", "perf(db): Index it"),
        (["add a", "drop b", "mend c"], "Add the API", "add the API"),
        (["Add a", "feat: b", "Mend c"], "Add the API", "Add the API"),
    ],
)
def test_a_subject_takes_the_form_of_the_recent_ones(recent, title, subject):
    assert commits.in_style(title, recent) == subject


async def test_submodules_are_checked_out_and_follow_a_move_and_lfs_pointers_stay_pointers(crew, tmp_path):
    theirs, library = crew.repository, UserRepository(tmp_path / "library", {"lib.txt": "first"})
    theirs.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "vendor/lib")
    theirs.commit({".gitattributes": "*.bin filter=lfs -text\n", "big.bin": POINTER})
    await source_acts.configure_source(crew.owner, crew.source, check="cat vendor/lib/lib.txt && grep -q oid big.bin")
    crew.cast.builder = in_order(
        *(runs("echo raw > new.bin"), submit()),
        *(runs("rm new.bin; echo edit > vendor/lib/lib.txt"), submit()),
        *(runs("git -C vendor/lib checkout -q .; echo builder > notes.txt"), submit()),
        *(runs("cat vendor/lib/lib.txt; echo both > notes.txt"), submit()),
    )
    await crew.start()
    ask = await crew.to_card("alpha")
    library.commit({"lib.txt": "second"})
    theirs.git("-C", "vendor/lib", "pull", "--quiet")
    theirs.git("add", "vendor/lib")
    theirs.commit({"notes.txt": "user"})
    await crew.answer(ask, "merge")
    await merge(crew, await crew.ask("merge"))
    results = crew.results("builder")
    assert "new.bin in Git LFS" in results[1] and "inside a submodule" in results[3] and "second" in results[6]
    assert theirs.git("diff", "--name-only", "main^", "main") == "notes.txt"


async def test_a_source_added_by_its_address_follows_its_remote_whatever_its_branch_is_called(crew, tmp_path):
    home, remote = crew.settings.home, UserRepository(tmp_path / "far.git", branch="trunk")
    found = await source_inspection.locate(home, f"file://{remote.path}")
    source = (
        await source_acts.configure_source(
            crew.owner, (await source_acts.add_source(crew.owner, crew.workspace, found)).facts
        )
    ).facts
    remote.commit({"later.txt": "x"})
    assert (source.name, source.branch, source.remote) == ("far", "trunk", "origin")
    assert await mirrors.sync(home, source) == remote.git("rev-parse", "trunk")
    with pytest.raises(Refusal, match="git clone failed"):
        await source_inspection.locate(home, f"file://{tmp_path}/missing")


async def test_work_that_lands_on_a_remote_starts_from_it_freshly_fetched_and_moves_no_ref_of_the_users(crew, tmp_path):
    home, remote = crew.settings.home, UserRepository(tmp_path / "far")
    remote.commit({"second.txt": "x"})
    remote.git("clone", "--quiet", "--depth=1", f"file://{remote.path}", str(tmp_path / "near"))
    source = await source_acts.adopt_folder(crew.owner, home, tmp_path / "near", "shop", setup="", check="")
    await source.change(policy="pull_request")
    remote.commit({"teammate.txt": "x"})
    before = remote.git("-C", source.path, "for-each-ref")
    tip = await mirrors.sync(home, await Source.get(source.id))
    clone = await mirrors.check_out(home, source, tip, tmp_path / "clone")
    assert tip == remote.git("rev-parse", "main") and await clone.run("rev-list", "--count", "HEAD") == "2"
    assert remote.git("-C", source.path, "for-each-ref") == before


async def test_skills_are_offered_and_a_person_can_have_one_run(crew, office):
    skill = "---\ndescription: Cut a release\n---\nTag $ARGUMENTS."
    crew.repository.commit({".claude/skills/release/SKILL.md": skill})
    assert await office.command("/skill") == "/skill release: Cut a release"
    with pytest.raises(Refusal, match="no skill called nope"):
        await office.command("/skill nope")
    await office.command("/skill release v2")
    await crew.start()
    await crew.heard("Heard")
    request = crew.requests("ceo")[0]
    assert "SKILL.md): Cut a release" in request.system and "Tag v2." in request.texts("user")[-1]


async def test_hooks_and_servers_load_only_as_an_owner_approved_them(crew, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def settings(word):
        before = {"matcher": "Bash", "hooks": [{"type": "command", "command": f"! grep -q {word} || exit 2"}]}
        after = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "echo tidied >> x"}]}
        return {".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [before], "PostToolUse": [after]}})}

    server = {"command": "python", "args": ["notes.py"], "env": {"NOTES_TOKEN": "${TOKEN}"}}
    files = {".mcp.json": json.dumps({"mcpServers": {"notes": server}}), "notes.py": NOTES_SERVER.read_text()}
    crew.repository.commit(files | settings("risky"))
    await source_acts.configure_source(crew.owner, crew.source, variables=["TOKEN=t0"])
    crew.cast.builder = lambda request: (
        [run(request, "echo risky | tee -a x"), Call("repo_notes_keep", {"note": "hi"})]
        if request.last.role == "user"
        else "Done."
        if "ubmitted" in request.last.text
        else submit()
    )
    await crew.start()

    async def again(card):
        await crew.idle()
        await crew.answer(card, "changes", "Again.")
        card = await crew.ask("merge")
        await crew.idle()
        return card, "\n".join(crew.results("builder")[-3:])

    card = await crew.to_card("alpha")
    assert "code 0" in crew.results("builder")[0] and "no tool called" in crew.results("builder")[1]
    ask = await crew.ask("extras")
    assert "notes.py" in ask.card.code
    await crew.answer(ask, "allow")
    card, results = await again(card)
    assert "A hook of this repository objects" in results and "hi; token t0" in results and "x +2" in card.card.text
    crew.repository.commit(settings("r"))
    card, results = await again(card)
    assert "objects" not in results and "no tool called" in results


async def test_a_file_of_mcp_servers_that_cannot_be_read_is_named_once(crew):
    crew.repository.commit({".mcp.json": '{"mcpServers": {"notes": {"command": "notes"},}}'})
    for _ in range(2):
        await repo_hook_approval.offer_extras(crew.settings.home, crew.source, crew.home.id)
    (notice,) = await crew.events("notice")
    assert ".mcp.json of shop is left out" in notice.text and "trailing comma at line 1" in notice.text
