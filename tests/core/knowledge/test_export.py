from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.system.refusal import Refusal
from core.control.actions.knowledge import index_acts, knowledge_export, memory_acts, wiki_acts
from core.knowledge import skills
from core.knowledge.export import bundle, file_names
from core.knowledge.wiki import markup
from tests.repositories import UserRepository

PIECES = st.sampled_from(["/", "..", ".", "\\", " ", "a", "A", ".md", "CON", ":", "\0", "\n", "語" * 90])


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=25).map("".join), max_size=5))
def test_no_title_leaves_the_vault_or_shares_a_file(titles):
    paths = file_names.allot((number, title, "note") for number, title in enumerate(titles)).values()

    assert len({path.casefold() for path in paths}) == len(titles)
    for path in paths:
        top, *names = path.split("/")
        assert top == "wiki" and names and PurePosixPath(path).parts == (top, *names)
        assert all(name[0] != "." and len(name.encode()) < 250 and not set(name) & set("\\:\0") for name in names)


async def test_a_vault_follows_the_workspace_and_never_overwrites_what_is_not_ours(library, tmp_path):
    vault, workspace = tmp_path / "vault", library.workspace
    (tmp_path / "outside").mkdir()
    (vault / "wiki").mkdir(parents=True)
    (vault / "wiki/linked").symlink_to(tmp_path / "outside")
    (vault / "learnings.md").write_text("My own.")
    await library.index()
    for title in ("../../up", "linked/page", "Edited", "Gone"):
        await library.save(title, "---\naliases: Was\n---\n[[Why?]] [[shop layout]]")
    await library.save("Why?", "[[was#Top]]")

    done = await knowledge_export.keep_vault(library.owner, workspace, library.home, vault)

    assert sorted(done.left_alone) == ["learnings.md", "wiki/linked/page.md"]
    written = files_in(vault)
    assert all(f"{link.target}.md" in written for text in written.values() for link in markup.links(text))
    (vault / "wiki/Edited.md").write_text("Edited in Obsidian.")
    await library.save("Edited", "New.")
    await wiki_acts.delete(library.owner, workspace.id, "Gone")
    for kind, text in (("decision", "Use cents."), ("phase", "Beta"), ("journal", "Launched.")):
        await memory_acts.add(library.owner, workspace.id, kind, text)
    await index_acts.follow_notes(library.home, workspace.id)

    now = files_in(vault)
    assert (now["learnings.md"], now["wiki/Edited.md"]) == ("My own.", "Edited in Obsidian.")
    assert "Use cents." in now["decisions.md"] and "Beta" in now["CONTEXT.md"] and "wiki/Gone.md" not in now
    assert ["Launched." in text for path, text in now.items() if path.startswith("sessions/")] == [True]
    assert list((tmp_path / "outside").iterdir()) == [] and not (tmp_path / "up.md").exists()
    imported = await knowledge_export.import_notes(library.owner, workspace, vault, replace=False)
    assert (imported.written, imported.skipped) == (2, {})


async def test_a_bundle_stays_within_its_limits_and_says_what_it_left_out(library, tmp_path, monkeypatch):
    await library.index()
    await library.save("Long", "word " * 999 + "[[shop|last]]")
    folder = tmp_path / "bundle"
    monkeypatch.setattr(bundle, "MOST_CHARACTERS", 1000)

    _, left_out = await knowledge_export.write_bundle(library.owner, library.workspace, library.home, folder)

    whole = "".join(text for _, text in sorted(files_in(folder).items()))
    assert left_out == 0 and "word " * 999 + "last" in whole and "# shop/README.md" in whole
    assert max(map(len, files_in(folder).values())) <= 1000
    monkeypatch.setattr(bundle, "MOST_FILES", 3)
    _, left_out = await knowledge_export.write_bundle(library.owner, library.workspace, library.home, folder)
    assert len(files_in(folder)) == 3 and left_out > 0


async def test_notes_are_imported_with_their_links_and_each_skip_has_its_reason(library, tmp_path):
    notes = UserRepository(tmp_path / "notes", {".obsidian/x.md": "x", "picture.png": "x"})
    notes.write(
        {
            "Home.md": "\ufeff---\r\ntags:\r\n  - start\r\n---\r\n[[Tax]] and [rates](money/Tax%20rates.MD)\r\n",
            "money/Tax rates.MD": b"---\naliases: [Tax]\n---\nCaf\xe9",
            "wide.md": "In UTF-16.".encode("utf-16"),
            "damaged.md": "Caf\ufffd",
            "binary.md": bytes(range(256)),
            "empty.md": "",
            "Plan.md": "Theirs.",
        }
    )
    await library.save("Plan", "Ours.")

    done = await knowledge_export.import_notes(library.owner, library.workspace, notes.path, replace=False)

    assert (done.written, done.damaged) == (4, ["damaged.md"])
    assert {path: why[:16] for path, why in done.skipped.items()} == {
        "Plan.md": "The page Plan ha",
        "empty.md": "It is empty.",
        "binary.md": "It is not a text",
    }
    assert (await library.read("wide")).text == "In UTF-16." and "Café" in (await library.read("Tax")).text
    home = await library.find("Home")
    assert (home.tags, home.links) == (["start"], ["tax", "money/tax rates"])
    assert (await library.read("Plan")).text == "Ours."
    again = await knowledge_export.import_notes(library.owner, library.workspace, notes.path, replace=True)
    assert (again.written, again.unchanged, (await library.read("Plan")).text) == (1, 4, "Theirs.")


async def test_a_skill_becomes_a_slash_command_that_runs_nothing_by_itself(library, tmp_path):
    proposed = skills.proposal("Add Migration", 'For "schema": changes', "1. !`date`\n```!\nls\n```\n2. Read @notes")
    await skills.adopt(library.workspace.id, proposed, library.owner)
    export = (library.owner, library.workspace, library.home, "add-migration", tmp_path)

    file = await knowledge_export.export_skill(*export)

    assert file.name == "add-migration.md"
    assert file.read_text() == (
        '---\ndescription: "For \\"schema\\": changes"\n---\n\n'
        "1. ! `date`\n``` !\nls\n```\n2. Read @ notes\n\n$ARGUMENTS\n"
    )
    file.write_text("Mine now.")
    with pytest.raises(Refusal, match="left alone"):
        await knowledge_export.export_skill(*export)


async def test_links_in_a_vault_follow_pages_that_move_or_come_later(library, tmp_path):
    vault, workspace = tmp_path / "vault", library.workspace
    await library.save("Refunds", "---\naliases: Money back\n---\nHow.")
    await library.save("Guide", "[[Money back]] [[Why?]]")
    await knowledge_export.keep_vault(library.owner, workspace, library.home, vault)

    await wiki_acts.rename(library.owner, workspace.id, "Refunds", "Returns")
    await library.save("Why?", "Because.")
    await index_acts.follow_notes(library.home, workspace.id)

    assert files_in(vault)["wiki/Guide.md"] == "[[wiki/Returns|Money back]] [[wiki/Why？|Why?]]\n"


async def test_a_source_takes_a_slash_command_but_no_copy_of_its_own_wiki(library):
    who, inside = (library.owner, library.workspace, library.home), library.crew.repository.path / "docs"
    await skills.adopt(library.workspace.id, skills.proposal("tidy", "For mess.", "Tidy up."), library.owner)

    with pytest.raises(Refusal, match="would read the export back"):
        await knowledge_export.keep_vault(*who, inside)
    await knowledge_export.export_skill(*who, "tidy", inside)

    assert list(files_in(inside)) == ["tidy.md"]
