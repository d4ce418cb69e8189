"""Generated Markdown, dense in markup, with numbered words that must all arrive."""

import re

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

MARKUP = [
    *("*", "**", "_", "__", "~~", "`", "``", "\\", "[", "]", "(", ")", "![", "<", ">", "|", "&", '"', "/", "@"),
    *(" ", " ", "\t", "\n", "\n", "\n\n", "\r\n", "\n    ", "\n> ", "> ", "\n- ", "- ", "\n  - ", "\n7. ", "\n# "),
    *("\n```", "\n```\n", "\n---\n", "\n|-|-|\n", "\n| a | b |\n|-|-|\n| ", "]: ", "](", "](https://example.com/"),
    *(
        "](https://example.com/a)",
        "](tg://user?id=1)",
        "<http://localhost/",
        " /pause ",
        " @everyone ",
        "https://a.org/",
    ),
    *("😀", "é", "字", "\u200b", "\u202e", "\0", "\ud83d", "\x1b", "\xa0"),
]


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def _number_the_words(pieces):
    return "".join(f"w{index}x" if piece is None else piece for index, piece in enumerate(pieces))


markdown = st.lists(st.sampled_from([None] * 20 + MARKUP), min_size=8, max_size=70).map(_number_the_words)


def words(text):
    return set(re.findall(r"w\d+x", text))
