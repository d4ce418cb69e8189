import asyncio
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.render.markdown import from_markdown
from bot.chat.render.platform import Message
from bot.chat.render.rich_text import RichText, Span, plain, styled, utf16_length
from bot.discord.discord_markdown import render, split
from core.base.system.text import well_formed
from tests.bot.chat.render.markdown_samples import MARKUP, seeded
from tests.bot.discord.conftest import ANN
from tests.fakes.discord_markdown import as_read

PIECES = [*MARKUP, "||", "```", "\n-# ", "<@12>", "<@&3>", "<t:5:R>", ":smile:", ">>> ", "~", "a", "b c", "\n1. ", "+"]
STYLES = ["bold", "italic", "strike", "code", "pre", "quote"]


def visible(text):
    return re.sub(r"[\s\u200b]", "", well_formed(text))


def holds_in_order(seen, written):
    remaining = iter(seen)
    return all(character in remaining for character in written)


@pytest.mark.parametrize(
    "text",
    [
        "a*b*c __init__ ~~x~~ ||secret|| `tick` \\n C:\\dir\\",
        "# one\n-# small\n- item\n  * item\n1. first\n> quote\n>>> all",
        "[label](https://example.com/a_b) <@12> <@&3> <#4> <t:5:R> </ban:6> @everyone @here :smile: <:a:1>",
        "https://example.com/a_b_c?d=*e*~f and https://example.com/x<y",
    ],
)
def test_plain_text_shows_as_written(text):
    seen, styles = as_read(render(plain(text)))
    assert seen == text and {name for name, _, _ in styles} <= {"address"}


def test_styles_and_addresses_survive():
    markdown = "**bold** *it* ~~no~~ `a*b` [the docs](https://a.org/x_y) https://a.org/b_c_d\n\n> said"
    assert as_read(render(from_markdown(markdown)))[1] == [
        ("bold", "bold", ""),
        ("italic", "it", ""),
        ("strike", "no", ""),
        ("code", "a*b", ""),
        ("link", "the docs", "https://a.org/x_y"),
        ("address", "https://a.org/b_c_d", ""),
        ("quote", "said", ""),
    ]


@pytest.mark.parametrize("style", ["code", "pre"])
@pytest.mark.parametrize("code", ["`", "echo `date`", "``a``", "x ```py y ```` z", "a\\"])
def test_backticks_stay_inside_code(style, code):
    assert as_read(render(styled(code, style))) == (code, [(style, code, "")])


def test_struck_text_may_end_in_a_tilde():
    assert as_read(render(styled("cd ~", "strike"))) == ("cd ~", [("strike", "cd ~", "")])


def test_a_cut_code_block_is_whole_in_each_part():
    code = "\n".join(f"    total += line_{number}" for number in range(250))
    parts = [as_read(render(part)) for part in split(from_markdown(f"```python\n{code}\n```"))]
    assert all(styles == [("pre", text, "python")] for text, styles in parts)
    assert len(parts) == 3 and "\n".join(text for text, _ in parts) == code


def test_a_link_too_long_for_a_message_is_spelled_out():
    address = "https://a.org/" + "x" * 1980
    contents = [render(part) for part in split(from_markdown(f"see [this]({address}) **now**"))]
    assert max(map(utf16_length, contents)) <= 2000 and contents[-1].endswith("**now**")
    assert visible("".join(as_read(content)[0] for content in contents)) == f"seethis({address})now"


@seeded(300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.data())
def test_no_style_over_any_text_changes_a_character(text, data):
    edge = st.integers(0, len(text))
    spans = data.draw(st.lists(st.builds(Span, st.sampled_from(STYLES), edge, edge), max_size=6))
    assert visible(as_read(render(RichText(text, tuple(spans))))[0]) == visible(text)


async def test_any_markdown_is_accepted_and_loses_nothing(server, adapter):
    for seed in range(25):
        chance = random.Random(seed)
        rich = from_markdown("".join(chance.choices([*PIECES, *["word "] * 20], k=chance.choice([30, 300, 1500]))))
        chat = server.new_group()
        for index, part in enumerate(await asyncio.to_thread(adapter.split, rich)):
            await adapter.send(chat, Message(part), str(index))
        sent = server.messages(chat)
        seen = visible("".join(each.text for each in sent))
        has_links = any(span.style == "link" for span in rich.spans)  # their addresses may be spelled out
        assert holds_in_order(seen, visible(rich.text)) if has_links else seen == visible(rich.text), seed
        assert not any(each.may_ping or each.previews for each in sent)


async def test_a_caption_dense_in_styles_still_fits(server, adapter):
    spans = tuple(Span("bold", start, start + 1) for start in range(0, 900, 2))
    await adapter.send(ANN, Message(RichText("_" * 900, spans)), "caption")
    assert server.messages(ANN)[0].text == "_" * 900
