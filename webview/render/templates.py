"""The templates, which escape everything and fail on a missing variable."""

import asyncio
import hashlib
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import MediaType, Response

from core.base.system.text import well_formed
from core.base.system.text_length import clip, counted, one_line
from core.team.agents import credits
from core.team.workspace import attachment_files
from webview.render import diffs, figures, markdown, sentences, syntax_colours

STATIC = Path(__file__).parent.parent / "static"
_VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(STATIC.rglob("*.*")))).hexdigest()[:10]
ASSETS = f"/static/{_VERSION}"
"""It changes with them, so a browser may keep each for good."""

_templates = Environment(
    loader=PackageLoader("webview"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {
    "assets": ASSETS,
    "in_colour": diffs.in_colour,
    "page_address": markdown.page_address,
    "says": sentences.SAYS,
}
_templates.filters |= {
    "markdown": markdown.render,
    "ago": figures.ago,
    "short": figures.short,
    "counted": counted,
    "credits": credits.shown,
    "visible": syntax_colours.visible,
    "clip": clip,
    "with_code": sentences.with_code,
    "one_line": one_line,
    "picture_type": attachment_files.picture_type,
    "file_name": attachment_files.name_of,
    "words": lambda name: name.replace("_", " "),
}


def as_text(template: str, /, **values: object) -> str:
    return well_formed(_templates.get_template(template).render(values))


async def html(template: str, status: int = 200, /, **values: object) -> Response[str]:
    text = await asyncio.to_thread(as_text, template, **values)
    return Response(text, status_code=status, media_type=MediaType.HTML)
