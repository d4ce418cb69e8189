"""A source's diffs."""

from core.control.reports import source_reports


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
