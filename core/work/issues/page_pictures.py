"""Before-and-after pictures of the pages that a builder named, and what a merge card says of them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from core.base.jobs import queue
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import counted, one_line
from core.base.system.text_lists import some_of
from core.team.messages import asks
from core.team.workspace import events
from core.work.issues.issues import Issue

PICTURES_JOB = "pictures"
MOST_PAGES = 4
LONGEST_PAGE, LONGEST_NAME, LONGEST_ERROR, LONGEST_PROBLEM = 500, 60, 160, 240
MOST_ERRORS_SHOWN = 3
TO_FOLLOW = "📷 Before-and-after pictures are being taken, and will follow."
_SOURCE_FILE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|astro|s?css|py|rb|erb|mdx?)$")


@dataclass(frozen=True)
class Screenshot:
    path: Path
    caption: str


@dataclass(frozen=True)
class PagePicture:
    page: str
    path: str = ""
    """Of the one picture that has both sides; empty if the page could not be opened."""
    is_same: bool = False
    status: int = 200
    errors: tuple[str, ...] = ()
    """Those in the console that the base does not have."""
    has_base: bool = True
    problem: str = ""

    @property
    def name(self) -> str:
        return "the home page" if self.page == "/" else one_line(self.page, LONGEST_NAME)


@dataclass(frozen=True)
class Pictures:
    commit: str = ""
    pages: tuple[PagePicture, ...] = ()
    refused: tuple[str, ...] = ()
    """The hosts that the pages needed in vain."""
    problem: str = ""
    """Why there are none. A command's output may follow, after a colon and on lines of its own."""

    def dump(self) -> str:
        return well_formed(_SHAPE.dump_json(self).decode())


_SHAPE = TypeAdapter(Pictures)


def valid_pages(given: list[str]) -> list[str]:
    """As paths. A builder may give the whole address that it had open."""
    pages = list(dict.fromkeys(_path_of(each.strip()) for each in given if each.strip()))
    if len(pages) > MOST_PAGES:
        raise Refusal(f"Nothing was submitted: name at most {MOST_PAGES} `pages`, those that show the change best.")
    return pages


def _path_of(page: str) -> str:
    path = re.sub(r"^(https?://)?(localhost|127\.0\.0\.1)(:[\w${}]+)?(?=[/?#]|$)", "", page)
    is_elsewhere = "://" in path.partition("?")[0]
    if is_elsewhere or len(path) > LONGEST_PAGE or not path.isprintable() or _SOURCE_FILE.search(path):
        raise Refusal(f"Nothing was submitted: `pages` takes paths in the app, such as /cart, and not {page[:80]!r}.")
    return f"/{path.removeprefix('/')}"


def of(issue: Issue) -> Pictures:
    """Empty unless they are of the commit that it has now."""
    stored = _SHAPE.validate_json(issue.pictures) if issue.pictures else Pictures()
    return stored if stored.commit == issue.commit else Pictures()


def are_due(issue: Issue) -> bool:
    return bool(issue.pages and issue.commit) and not of(issue).commit


async def take_if_due(issue: Issue) -> None:
    if are_due(issue):
        await queue.enqueue(PICTURES_JOB, issue.id)


async def name(issue_id: int, pages: list[str]) -> None:
    """With none, those that were named before stay."""
    issue = await Issue.get(issue_id)
    if pages and pages != issue.pages:
        await _change(issue, pages=pages, pictures="")
        await take_if_due(issue)


async def keep(issue: Issue, pictures: Pictures) -> None:
    """If a card is out already, they follow it."""
    if await _change(issue, pictures=pictures.dump()):
        await send(issue, captioned(issue))


async def _change(issue: Issue, **values: object) -> bool:
    """Whether it has an open card, which then says how the pictures stand now."""
    earlier = card_lines(issue)
    await issue.change(**values)
    waiting = await asks.open_about(issue.workspace, issue.id, "merge")
    for ask in waiting:
        lines = ask.card.text.split("\n")
        place = next((index for index, line in enumerate(lines) if line in earlier), len(lines))
        rest = [line for line in lines[place:] if line not in earlier]
        text = "\n".join([*lines[:place], *card_lines(issue), *rest])
        await asks.redraw(ask, replace(ask.card, text=text), asks_anew=False)
    return bool(waiting)


async def send(issue: Issue, shown: list[Screenshot]) -> None:
    for each in shown:
        await events.emit(issue.thread, "file", each.caption, path=str(each.path), issue=issue.id)


def captioned(issue: Issue) -> list[Screenshot]:
    shown = []
    for each in (each for each in of(issue).pages if each.path):
        caption = f"#{issue.number}, {each.name}: {'the same ' if each.is_same else ''}before and after"
        if each.errors:
            caption += f"\n⚠️ {counted(len(each.errors), _kind_of_error(each))}"
        shown.append(Screenshot(Path(each.path), caption))
    return shown


def card_lines(issue: Issue) -> list[str]:
    """A page's own words come last in their line, so that they cannot pose as ours."""
    if are_due(issue):
        return [TO_FOLLOW]
    pictures = of(issue)
    if pictures.problem:
        cause = pictures.problem.partition(":\n")[0]
        return [f"📷 No pictures. {one_line(cause, LONGEST_PROBLEM)}"]
    taken = [each.name + (" (looks the same)" if each.is_same else "") for each in pictures.pages if each.path]
    lines = [f"📷 Before and after: {', '.join(taken)}"] if taken else []
    if pictures.refused:
        lines.append(f"📷 Shown without {some_of(pictures.refused, 3)}, which previews may not reach")
    for each in pictures.pages:
        if each.problem:
            lines.append(f"⚠️ Could not open {each.name}: {one_line(each.problem, LONGEST_ERROR)}")
        elif each.status >= 400:
            lines.append(f"⚠️ HTTP {each.status} on {each.name}")
    errors = [(each, error) for each in pictures.pages for error in each.errors]
    for each, error in errors[:MOST_ERRORS_SHOWN]:
        lines.append(f"⚠️ {_kind_of_error(each).capitalize()} on {each.name}: {one_line(error, LONGEST_ERROR)}")
    if len(errors) > MOST_ERRORS_SHOWN:
        lines.append(f"⚠️ And {len(errors) - MOST_ERRORS_SHOWN} more, in the issue's record")
    return lines


def _kind_of_error(picture: PagePicture) -> str:
    return "new console error" if picture.has_base else "console error"
