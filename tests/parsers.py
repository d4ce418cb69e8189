"""The parsers that we wrote, each with text that it reads, and a seeded way to spoil that text."""

import os
import re
import tempfile
from datetime import UTC
from pathlib import Path
from unittest import mock

from bot.chat.render import markdown, message_split
from bot.discord import discord_markdown
from core.base.code_hosts import addresses
from core.base.edits import applier, blocks
from core.base.engines.common import limit_resets
from core.base.jobs import cron
from core.base.sandbox import hosts, package_indexes, web_pages
from core.base.search import snippets, words
from core.base.speech import speakable
from core.base.system import patch_files, settings
from core.control.actions.admin import worker_acts
from core.control.commands import budget_commands, command_registry
from core.control.commands.spoken import spoken_parser
from core.knowledge.index import outline
from core.knowledge.outlines import file_outline, prose
from core.knowledge.wiki import front_matter, markup, titles
from core.team.agents import credits
from core.team.limits import amounts
from core.team.permissions import rule_match
from core.team.workspace import quiet_hours
from core.work.delivery import protected_paths, review_text
from core.work.issues import issue_sameness
from core.work.issues.exchange import imported_rows, sheets
from core.work.repositories import remotes
from webview.render import markdown as web_markdown

SPOILERS = [
    *"\0\r\n\t \"'`\\/[](){}<>|*_#@$%&=+-:;,.!?~^019",
    *("\ufeff", "\u202e", "\u00a0", "İ", "²", "٣", "１", "👩‍🔧", "\r\n", "```", "---\n", "[[", "]]", "../", "://"),
    *("9" * 5000, "1e999", "nan", "-0", "0000", "99:99", "null", "[" * 3000, "> " * 500),
]
NOTE = "---\ntags: [a, b]\naliases: x\n---\n# Title\n\n**Bold** [[Other|it]] `code` #tag [a](b.md) <b>x</b>\n"
NOTE += "> quote\n\n- one\n  1. two\n\n|a|b|\n|-|-|\n|1|2|\n\n```py\nx = 1\n```\nhttps://example.com/a_b ~~no~~\n"
BLOCK = "a.py\n```\n<<<<<<< SEARCH\ndef f():\n    x = 1\n=======\ndef f():\n    x = 2\n>>>>>>> REPLACE\n```\n"
DIFF = 'diff --git a/a b/"b\\303"\nindex 1..2 100644\n--- a/a\n+++ b/b\n@@ -1,2 +1,2 @@ f\n a\n-b\n+c\n\\ No newline\n'
CSV = (
    'Key,Title,Status,Created,Parent,Labels,Comment\n1,"A, b",Done,25/Mar/24 10:00 AM,,a;b,[{}]\n2,C,,2024-03-26,1,,\n'
)
JSON = '{"issues": [{"key": "A-1", "fields": {"summary": "A", "status": {"name": "Done"}, "comment": {"comments": '
JSON += '[{"body": "x", "kind": "a"}]}, "created": "2024-03-25T10:00:00+0100"}}]}\n{"title": "B", "labels": ["a"]}'
SOURCES = {
    "pyproject.toml": '[project]\nname = "a"\ndependencies = ["b>=1"]\n[project.scripts]\na = "a:main"\n',
    "package.json": '{"name": "a", "scripts": {"test": "x"}, "dependencies": {"b": "1"}, "bin": "a.js"}',
    "Cargo.toml": '[package]\nname = "a"\n[dependencies]\nb = {version = "1"}\n',
    "go.mod": "module a/b\n\nrequire (\n\tc/d v1.0.0 // indirect\n)\n",
    "pom.xml": "<project><artifactId>a</artifactId><dependencies><dependency/></dependencies></project>",
    "a.py": '"""Does a thing."""\nfrom . import b\nclass A(B):\n    def f(self, x: int = 1): ...\n',
    "a.ts": "/** Does a thing. */\nimport b from './b'\nexport class A { f(x: number) {} }\nconst c = require('c')\n",
    "requirements.txt": "a==1 # why\n-r other.txt\n",
}


def files_of_patch(patch, piece=2**18):
    reader = patch_files.Reader()
    for start in range(0, len(patch), piece):
        reader.add(patch[start : start + piece])
    return reader.end().files


def _in_file(name, read):
    def parse(text):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_text(text, newline="")
            return read(path)

    return parse


def _config(path):
    with mock.patch.dict(os.environ, POCKETCREW_HOME=str(path.parent)):
        return settings.load_settings()


def _issues(path):
    return imported_rows.of(sheets.read(path).rows, UTC, None)


def _for_chat(text):
    rich = markdown.from_markdown(text)
    return message_split.split(rich, 4096, 100), [
        discord_markdown.render(part) for part in discord_markdown.split(rich)
    ]


def _wiki(text):
    return markup.targets(text), markup.tags(text), markup.headings(text), markup.as_words(text)


PARSERS = {
    "config.toml": (
        _in_file("config.toml", _config),
        'model = "m"\nport = 1\ntelegram_owners = [1]\nweb_url = "http://a"\n',
    ),
    "issues.csv": (_in_file("issues.csv", _issues), CSV),
    "issues.json": (_in_file("issues.json", _issues), JSON),
    **{name: (lambda text, name=name: file_outline.outline(name, text), sample) for name, sample in SOURCES.items()},
    "blocks": (blocks.parse, BLOCK),
    "applier": (lambda text: applier.apply(text, lambda name: (name, b"def f():\n    x = 1\n")), BLOCK),
    "Markdown for chat": (_for_chat, NOTE),
    "Markdown for the web": (lambda text: web_markdown.render(text, "/w"), NOTE),
    "Markdown for speech": (speakable.speakable, NOTE),
    "wiki": (_wiki, NOTE),
    "wiki links": (lambda text: markup.with_wikilinks(text, "a.md", {"b.md": "B"}.get), NOTE),
    "front matter": (front_matter.properties, NOTE),
    "passages": (outline.passages, NOTE),
    "document": (prose.of_document, NOTE),
    "comment": (prose.of_opening_comment, "#!/bin/sh\n/** Does a thing. @param x\n */\n// Copyright 2020\n"),
    "title": (titles.valid, "A page/of [[notes]] #1"),
    "words": (lambda text: (words.count(text), words.asked(text)), "Where is parseHTTPDate in a_b.py? 日本語"),
    "snippet": (lambda text: snippets.best_line(text, "title code"), NOTE),
    "issue's gist": (issue_sameness.gist, "[Bug] fix: the login page crashes (again) #12"),
    "diff": (files_of_patch, DIFF),
    "web page": (lambda text: web_pages.as_text(text, "http://a/"), "<h1>A</h1><a href='/b'>b</a><script>x</script>"),
    "cron": (lambda text: cron.in_words(cron.valid(text)), "*/5 9-17 1,L jan mon#2"),
    "cron and a task": (cron.split, "0 9 * * 1-5 tidy up"),
    "usage limit": (
        limit_resets.reset_time,
        "Limit reached, resets Dec 3 at 3:00pm (Europe/Oslo), try again in 1h 2m |1767000000",
    ),
    "budget": (budget_commands.understood, "$5.50 and 2m tokens a week for #12"),
    "amount": (lambda text: amounts.read("usd", text), "$1,000.5k"),
    "credits": (credits.amount_of, "12.5"),
    "time": (quiet_hours.read_time, "8:30 pm"),
    "zone": (quiet_hours.read_zone, "Europe/Oslo"),
    "typed command": (command_registry.command_in, "/mail ceo do it"),
    "spoken command": (
        lambda text: spoken_parser.recognise(text, spoken_parser.Names(["ceo"])),
        "Okay, tell the CEO to merge 12.",
    ),
    "command line": (lambda text: rule_match.holds(text, "git push"), "A=1 sh -c 'git push' | x && $(y) > z"),
    "command's cover": (lambda text: rule_match.is_covered(text, ["git"]), "git a | git 'b' && git \"c\""),
    "command rule": (rule_match.valid_rule, "git push"),
    "host rule": (hosts.valid_rule, "https://*.example.com:443/a"),
    "pasted address": (addresses.item_in, "see https://gitlab.com:8443/a/b/c/-/merge_requests/12#c"),
    "findings of a review": (
        lambda text: review_text.line_comments(text, f"--- a/a.py\n+++ b/a.py\n@@ -1 +1,2 @@\n a\n+b\n{text}"),
        "- `a.py:2`: Wrong.\n```\nb\n```\n\n1. In a.py, line 1 too",
    ),
    "remote": (remotes.without_login, "https://ann:secret@example.com/a.git"),
    "index credentials": (package_indexes.has_credentials, "index-url = https://a:b@example.com/simple\n_authToken=x"),
    "protected paths": (protected_paths.patterns_in, "docs/**, *.lock"),
    "invitation": (worker_acts.read, worker_acts.Invitation(1, "postgresql://a", "", {"model": "m"}).code),
}


def pieces_of(sample):
    return re.findall(r"\w+|\W", sample)


def spoiled(sample, chance):
    pieces = pieces_of(sample)
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        start = chance.randrange(len(pieces) + 1)
        end = start + chance.choice([0, 1, 1, 2, 10])
        pieces[start:end] = chance.choice(
            [[], [chance.choice(SPOILERS)], pieces[start:end] * 3, [chance.choice(pieces or [""])]]
        )
    return "".join(pieces)
