import re
from pathlib import Path

from markdown_it import MarkdownIt

from core.work.issues.issue_steps import STEPS, is_allowed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """Each file that it names, with the anchor there."""
    for token in (child for block in tokens(page) for child in block.children or ()):
        address = token.attrGet("href") or token.attrGet("src")
        if address and "://" not in address:
            name, _, anchor = address.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    headings = [parsed[index + 1].content for index, each in enumerate(parsed) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    found = [(page.name, file, anchor) for page in PAGES for file, anchor in links(page)]
    assert [each for each in found if not each[1].is_file() or (each[2] and each[2] not in anchors(each[1]))] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}


ARCHITECTURE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
FILES = [file for top in ("bot", "core", "webview", "tests") for file in (ROOT / top).rglob("*.py")]


def test_the_architecture_names_only_files_that_exist():
    named = set(re.findall(r"`([a-z][\w/]*\.py)`", ARCHITECTURE))
    assert len(named) > 50
    assert {name for name in named if not any(file.match(name) for file in FILES)} == set()


def test_its_map_has_every_folder():
    folders = {file.parent.name for file in FILES if not file.is_relative_to(ROOT / "tests")}
    assert folders - set(re.findall(r"(\w+)/", ARCHITECTURE.split("```")[1])) == set()


def test_its_table_has_the_moves_of_an_issue():
    rows = {row[0]: set(re.findall(r"`(\w+)`", row[1])) for row in re.findall(r"(?m)^\| `(\w+)` \|(.*)", ARCHITECTURE)}
    from_anywhere = {"taken", "tidying", ""}
    allowed = {
        step: {to for to in STEPS if to != step and is_allowed(step, to, had_a_card=True)} for step in STEPS if step
    }
    assert {step: to - from_anywhere for step, to in rows.items()} == {
        step: to - from_anywhere for step, to in allowed.items()
    }
