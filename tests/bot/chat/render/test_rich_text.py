import pytest

from bot.chat.render.rich_text import RichText, Span, defuse, is_linkable, join, plain, show_invisible, styled


def pieces(rich):
    return [(span.style, rich.text[span.start : span.end]) for span in rich.spans]


def test_joined_pieces_keep_their_styles():
    rich = join([styled("😀 a", "bold"), plain("b"), styled("", "code"), styled("c", "pre", "py")], ", ")
    assert rich == RichText("😀 a, b, , c", (Span("bold", 0, 3), Span("pre", 10, 11, "py")))


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("tap /pause now", "/pause"),
        ("(/stop@crew_bot)", "/stop@crew_bot"),
        ("ask @everyone.", "@everyone"),
        ("run ./configure", "/configure"),
        ("/\u202epause", "/\u202epause"),
        ("@a\u030ann", "@a\u030ann"),
    ],
)
def test_commands_and_mentions_become_code(text, trigger):
    rich = defuse(plain(text))
    assert (rich.text, pieces(rich)) == (text, [("code", trigger)])
    assert defuse(rich) == rich


@pytest.mark.parametrize("text", ["src/a.py", "/usr/bin", "ann@example.com", "and/or", "</b>", "1 / 2", "http://a.b/c"])
def test_what_telegram_would_not_link_is_left_alone(text):
    assert defuse(plain(text)) == plain(text)


def test_an_address_with_a_name_in_it_still_opens():
    assert defuse(plain("See https://example.com/@ann.")).spans == (Span("link", 4, 28, "https://example.com/@ann"),)


def test_a_link_that_will_be_dropped_shields_nothing():
    assert ("code", "/stop") in pieces(defuse(RichText("/stop", (Span("link", 0, 5, "nowhere"),))))


@pytest.mark.parametrize("address", ["tg://user?id=1", "http://localhost/", "a.py", "https://a.org:99999", "https://"])
def test_an_address_that_cannot_be_linked_is_shown(address):
    assert not is_linkable(address)
    assert styled("here", "link", address) == plain(f"here ({address})")


def test_invisible_characters_are_spelled_out():
    assert show_invisible("rm\u202e\u200b\r\x1b\xa0\U000e0041") == "rm⟨U+202E⟩⟨U+200B⟩⟨U+000D⟩⟨U+001B⟩⟨U+00A0⟩⟨U+E0041⟩"
    assert show_invisible("echo 'é 字 😀'\n\tls") == "echo 'é 字 😀'\n\tls"
