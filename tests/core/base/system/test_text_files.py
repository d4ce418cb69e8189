"""Bytes into text, and back."""

import codecs
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.base.system import text_files
from core.base.system.refusal import Refusal
from core.base.system.text_files import NotText, decode

MISLEADING = ("%PDF-1.4", "GIF89a", "\x1b$B$3\x1b(B", "\x1b[31m", "\x01\x02", "# coding: koi8-r\n", "+/v8-", "Ã©")


@given(st.lists(st.sampled_from(MISLEADING) | st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))))
def test_valid_utf8_is_never_misread(pieces):
    text = "".join(pieces)
    assert decode(text.encode()).text == decode(text.encode("utf-8-sig")).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("title=Café crème\n", "cp1252"),
        ("title=Café crème\r\nsize=1\r\n", "cp1252"),
        ("x = 1\n" * 10_000 + "# Привет, мир\n", "cp1251"),
        ("Café crème", "cp1252"),
        ("# © 2020 Acme\n", "cp1252"),
        ("It’s 5 €\n", "cp1252"),
        ("name=Größe\n", "cp1252"),
        ("title=Zażółć gęślą jaźń\n", "cp1250"),
        ("# Привет, мир\n", "cp1251"),
        ("// 設定ファイルを読み込む\n", "cp932"),
        ("// 读取配置文件\n", "gb18030"),
        ("# coding: iso-8859-15\nsign = '€'\n", "iso8859-15"),
        ("title\nCafé\n", "utf-16"),
        ("title\nCafé\n", "utf-16-le"),
        ("\ufefftitle\nCafé\n", "utf-16-be"),
        ("title\nCafé\n", "utf-32"),
        ("設定", "utf-16"),
        ("x = 1\n" * 100_000 + "title=Café crème\n", "cp1252"),
    ],
    ids=lambda value: value[:24],
)
def test_a_short_file_is_read_and_written_in_its_own_encoding(text, encoding):
    file = decode(text.encode(encoding))
    assert file.text == text.removeprefix("\ufeff")
    assert file.bytes_for(file.text * 2) == (text + file.text).encode(encoding)


def test_a_character_that_the_encoding_lacks_is_refused_by_name():
    file = decode("title=Café crème\n".encode("cp1252"))
    assert file.bytes_for("“5 €”") == "“5 €”".encode("cp1252")
    with pytest.raises(Refusal, match=r"in Windows-1252, which has no '✓' \(U\+2713\)"):
        file.bytes_for("done ✓")


def test_an_ascii_file_is_utf8_unless_it_declares_otherwise():
    assert decode(b"a = 1\n").bytes_for("é") == "é".encode()
    for declaration in (b"# coding: latin-1\n", b'<?xml version="1.0" encoding="ISO-8859-1"?>\n'):
        assert decode(declaration).bytes_for("é") == b"\xe9"


def test_a_line_that_stays_keeps_its_spelling_of_a_character():
    data = "// 担当は".encode("cp932") + b"\xfb\xfc" + "橋さんです。設定を読み込む。\n".encode("cp932")
    file = decode(data)
    assert "髙橋" in file.text and file.bytes_for(file.text + "終\n") == data + "終\n".encode("cp932")


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), codecs.BOM_UTF16_LE + b"\0"])
def test_a_binary_file_is_no_text(data):
    with pytest.raises(NotText):
        decode(data)


def test_a_patch_shows_each_file_in_its_own_encoding():
    western, russian = "diff --git a/a b/a\n-title=Café crème\n", "diff --git a/b b/b\n+# Привет, мир\n"
    converted = "+title=Café crème\n"
    patch = western.encode("cp1252") + converted.encode() + russian.encode("cp1251")
    assert text_files.readable_patch(os.fsdecode(patch)) == western + converted + russian
