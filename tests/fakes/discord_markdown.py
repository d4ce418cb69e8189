"""What a reader sees of a message, by rules modelled on simple-markdown's, on which Discord's apps are built."""

import re

_RULES = [
    (name, re.compile(pattern, re.ASCII))
    for name, pattern in [
        ("pre", r"```(?:(?P<detail>[A-Za-z0-9_+#.-]+?)\n)?\n*(?P<text>[^\n][\s\S]*?)\n*```"),
        ("quote", r"(?m:^) *>>> (?P<inner>[\s\S]*)"),
        ("quoted lines", r"(?m:^)(?P<inner> *> [^\n]*(?:\n *> [^\n]*)*)"),
        ("heading", r"(?m:^) *(?:#{1,3}|-#) +(?P<inner>[^\n]+)"),
        ("list", r"(?m:^) *(?:[*-]|\d+\.) +(?P<inner>[^\n]+)"),
        ("", r"\\(?P<text>[^0-9A-Za-z\s])"),
        ("mention", r"<(?:@[!&]?|#)\d+>|<t:-?\d+(?::\w)?>|</[\w -]+:\d+>|@everyone|@here"),
        ("emoji", r"<a?:\w+:\d+>|:(?:smile|x|100|\+1):"),
        ("address", r"<(?P<text>[^: >]+:/[^ >]+)>"),
        ("address", r"""(?P<text>(?:https?|steam)://[^\s<]+[^<.,:;"')\]\s])"""),
        ("link", r"\[(?P<inner>(?:\[[^\]]*\]|[^\[\]])*)\]\(\s*<?(?P<detail>https?://[^\s)>]+)>?\s*\)"),
        ("bold", r"\*\*(?P<inner>(?:\\[\s\S]|[^\\])+?)\*\*(?!\*)"),
        ("underline", r"__(?P<inner>(?:\\[\s\S]|[^\\])+?)__(?!_)"),
        ("italic", r"\b_(?P<inner>(?:__|\\[\s\S]|[^\\_])+?)_\b"),
        ("italic", r"\*(?=\S)(?P<inner>(?:\*\*|\\[\s\S]|\s+(?:\\[\s\S]|[^\s*\\]|\*\*)|[^\s*\\])+?)\*(?!\*)"),
        ("strike", r"~~(?P<inner>[\s\S]+?)~~(?!_)"),
        ("spoiler", r"\|\|(?P<inner>[\s\S]+?)\|\|"),
        ("code", r"(`+)(?P<text>[\s\S]*?[^`])\1(?!`)"),
        ("", r"(?P<text>[\s\S])"),
    ]
]
_CODE_PADDING = re.compile(r"\A (?= *`)|(` *) \Z")


def as_read(content):
    """The text, and each style in it as (name, text, a link's address or a block's language)."""
    styles = []
    return _read(content, styles, in_quote=False).replace("\u200b", ""), styles


def _read(source, styles, in_quote):
    rules = [rule for rule in _RULES if not (in_quote and rule[0].startswith("quote"))]
    pieces, position = [], 0
    while position < len(source):
        name, match = next((name, match) for name, rule in rules if (match := rule.match(source, position)))
        pieces.append(_shown(name, match.groupdict(), styles, in_quote))
        position = match.end()
    return "".join(pieces)


def _shown(name, parts, styles, in_quote):
    if name == "quoted lines":
        name, parts = "quote", {"inner": re.sub(r"(?m)^ *> ?", "", parts["inner"])}
    if "inner" in parts:
        text = _read(parts["inner"], styles, in_quote or name == "quote")
    else:
        text = parts.get("text", f"⟨{name}⟩")
    if name == "code":
        text = _CODE_PADDING.sub(lambda match: match[1] or "", text)
    if name:
        styles.append((name, text.replace("\u200b", ""), parts.get("detail") or ""))
    return text
