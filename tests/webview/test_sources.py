"""A source's diffs and settings."""

from core.control.reports import source_reports
from core.team.workspace import people
from core.team.workspace.sources import Source


async def test_commits_and_uncommitted_edits_are_shown_to_members_while_the_user_runs_git(web, crew, monkeypatch):
    theirs, page = crew.repository, f"{web.base}/sources/shop/diff"
    first = theirs.git("rev-parse", "HEAD")
    theirs.git("switch", "--quiet", "-c", "side")
    theirs.commit({"side.txt": "<i>merged-in</i>\n"})
    theirs.git("switch", "--quiet", "main")
    theirs.git("merge", "--no-ff", "-m", "Merge side", "side")
    theirs.write({"notes.txt": "edited-by-hand\n", ".env": "SECRET"})
    (theirs.path / "README.md").touch()
    (lock := theirs.path / ".git/index.lock").touch()
    index, client = (theirs.path / ".git/index").stat(), await web.program(await web.admit("Max", "member"))

    assert f"{page}?commit={first}" in (await client.get(f"{web.base}/sources")).text
    assert "README.md" in (await client.get(page, params={"commit": first})).text
    merged = (await client.get(page, params={"commit": theirs.git("rev-parse", "HEAD")})).text
    assert "&lt;i&gt;merged-in" in merged and "README.md" not in merged
    edits = (await client.get(page)).text
    assert "edited-by-hand" in edits and "SECRET" not in edits and "README.md" not in edits
    assert lock.exists() and (theirs.path / ".git/index").stat().st_ino == index.st_ino

    assert "not among the last" in (await client.get(page, params={"commit": "--output=x"})).text
    assert (await (await web.program(await web.admit("Vera", "viewer"))).get(page)).status_code == 403
    monkeypatch.setattr(source_reports, "MOST_CHANGED_LINES", 1)
    assert "read it with git" in (await client.get(page)).text


async def test_detected_extras_are_shown_and_are_among_the_commands_that_an_owner_allows(web, crew, tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "package.json").write_text('{"scripts": {"test": "jest", "typecheck": "tsc --noEmit"}}')
    client = await web.program(await people.at_terminal())
    await client.post(f"{web.api}/sources", json={"folder": str(folder)})

    await client.patch(f"{web.api}/sources/site", json={"junit": "out/report.xml"})

    listed = (await client.get(f"{web.api}/sources")).json()[-1]
    assert (listed["extra_checks"], listed["junit"]) == ({"types": "npm run typecheck"}, "out/report.xml")
    page = (await client.get(f"{web.base}/settings/sources")).text
    assert "Types: <code>npm run typecheck</code>" in page and 'value="out/report.xml"' in page
    [source] = await Source.query("SELECT * FROM source WHERE name = 'site'")
    assert source.commands == "# check\nnpm test\n# types\nnpm run typecheck"
