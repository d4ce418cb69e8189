"""Markdown that people and models wrote. Raw HTML stays text, no picture is fetched, and few addresses are links."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from core.knowledge.wiki import titles
from core.knowledge.wiki.markup import Link
from webview.render.syntax_colours import highlighted

_WIKILINK = re.compile(r"\[\[([^\[\]\n]{1,1000})\]\]")
_ISSUE = re.compile(r"(?<![\w&/#])#([0-9]{1,9})\b")
_BARE = re.compile(r"""https?://[^\s<>]*[^\s<>.,;:!?)"']""")
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)


@dataclass(frozen=True)
class _Context:
    base: str
    known: Collection[str] | None


def render(text: str, base: str, known: Collection[str] | None = None, *, breaks: bool = True) -> Markup:
    """`base` is the workspace's address, and `known` the keys of the pages that exist, if that is to be shown."""
    return Markup((_CHAT if breaks else _PAGES).render(text, {"context": _Context(base, known)}))


def page_address(base: str, title: str, heading: str = "") -> str:
    return (f"{base}/kb/page?title={quote(title, safe='/')}" if title else "") + (
        f"#{_anchor(heading)}" if heading else ""
    )


def _anchor(heading: str) -> str:
    return "h-" + re.sub(r"[\W_]+", "-", titles.key(heading)).strip("-")


def _read_wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("wikilink", "", 0).content = found[1]
    state.pos = found.end()
    return True


def _wikilink(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    link, context = Link.parse(tokens[at].content), env["context"]
    is_missing = link.target and context.known is not None and titles.key(link.target) not in context.known
    address = page_address(context.base, link.target, link.heading)
    label = link.label or link.target or link.heading
    classes = "wikilink missing" if is_missing else "wikilink"
    return f'<a class="{classes}" href="{escape(address)}">{escape(label)}</a>'


def _text(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    """Bare addresses and issues' numbers become links, unless they are in one."""
    text = tokens[at].content
    if env.get("in_link"):
        return str(escape(text))
    pieces, done = [], 0
    for found in re.finditer(f"{_BARE.pattern}|{_ISSUE.pattern}", text):
        address = f"{env['context'].base}/issues/{found[1]}" if found[1] else found[0]
        pieces += [escape(text[done : found.start()]), Markup('<a href="{}">{}</a>').format(address, found[0])]
        done = found.end()
    return "".join([*pieces, escape(text[done:])])


def _link(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    """One that leads nowhere we know, such as a path in a repository, keeps only its words."""
    if tokens[at].nesting < 0:
        return "</a>" if env.pop("in_link", False) else ""
    address = str(tokens[at].attrs["href"])
    env["in_link"] = bool(_LINKABLE.match(address))
    return str(Markup('<a href="{}" rel="noreferrer nofollow">').format(address)) if env["in_link"] else ""


def _image(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    address, words = str(tokens[at].attrs["src"]), f"[{tokens[at].content or 'picture'}]"
    is_link = _LINKABLE.match(address) and not env.get("in_link")
    return (
        f'<a href="{escape(address)}" rel="noreferrer nofollow">{escape(words)}</a>' if is_link else str(escape(words))
    )


def _heading(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    """A level down, since the page has a title of its own."""
    tag = f"h{min(int(tokens[at].tag[1]) + 1, 6)}"
    return f"</{tag}>\n" if tokens[at].nesting < 0 else f'<{tag} id="{escape(_anchor(tokens[at + 1].content))}">'


def _code(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    lines = highlighted(tokens[at].content.removesuffix("\n").split("\n"), tokens[at].info.strip().partition(" ")[0])
    return '<pre class="code"><code>' + "\n".join(lines) + "</code></pre>\n"


def _cell(_: RendererHTML, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    """The content security policy allows no inline style."""
    return f"<{tokens[at].tag}" + (' class="number"' if "right" in str(tokens[at].attrs.get("style")) else "") + ">"


def _dialect(*, breaks: bool) -> MarkdownIt:
    dialect = MarkdownIt("commonmark", {"html": False, "breaks": breaks}).enable(["table", "strikethrough"])
    dialect.inline.ruler.before("link", "wikilink", _read_wikilink)
    rules = {"wikilink": _wikilink, "text": _text, "image": _image, "fence": _code, "code_block": _code}
    rules |= {"link_open": _link, "link_close": _link, "heading_open": _heading, "heading_close": _heading}
    rules |= {"th_open": _cell, "td_open": _cell}
    for name, rule in rules.items():
        dialect.add_render_rule(name, lambda *given, rule=rule: str.__str__(rule(*given)))
    dialect.add_render_rule("table_open", lambda *_: '<div class="wide" tabindex="0"><table>')
    dialect.add_render_rule("table_close", lambda *_: "</table></div>")
    return dialect


_CHAT, _PAGES = _dialect(breaks=True), _dialect(breaks=False)
