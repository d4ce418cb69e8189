"""Finds keys in the lines that a change adds. Nothing is sent anywhere to see whether one is live.

A finding sends the change back, so only what looks random counts: a placeholder has the right form too.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.base import BasePlugin, RegexBasedDetector
from detect_secrets.plugins.keyword import KeywordDetector

from core.knowledge.source_files.skip_rules import has_private_key
from core.work.proof.inspection import file_roles
from core.work.proof.inspection.changed_files import ChangedFile
from core.work.proof.inspection.findings import Secret

LONGEST_LINE = 2000
"""A longer one is searched in pieces."""
SHORTEST_KEY = 16
LEAST_BITS = 3.2
"""Of entropy, for each character."""

_TRUSTED = """AWS Access Key, Azure Storage Account access key, Discord Bot Token, GitHub Token, GitLab Token,
    Mailchimp Access Key, NPM tokens, OpenAI Token, PyPI Token, SendGrid API Key, Slack Token, Square OAuth Secret,
    Stripe Access Key, Telegram Bot Token"""
_DETECTORS: Mapping[str, type[BasePlugin]] = get_mapping_from_secret_type_to_class()
_PATTERNS = [
    (kind, pattern)
    for kind, detector in _DETECTORS.items()
    if kind in _TRUSTED and issubclass(detector, RegexBasedDetector)
    for pattern in detector().denylist
] + [  # forms that are newer than the library
    ("Anthropic API Key", re.compile(r"sk-ant-[a-z]+\d\d-[\w-]{40,}")),
    ("OpenAI Token", re.compile(r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{40,}")),
    ("GitHub Token", re.compile(r"github_pat_\w{60,}")),
    ("Google API Key", re.compile(r"AIza[\w-]{35}")),
    ("Hugging Face Token", re.compile(r"\bhf_[A-Za-z]{34}\b")),
    ("Slack Token", re.compile(r"\bxapp-\d-[A-Z0-9]+-\d+-[0-9a-f]{32,}")),
    ("NPM tokens", re.compile(r"\bnpm_[A-Za-z0-9]{36}\b")),
]
_KEYWORDS = KeywordDetector()
_ASSIGNED = re.compile(r"""(?i)(?:token|secret|api_?key|password|access_key)["']? *[:=] *["']?([\w+/=-]+)["',;]*\s*$""")
_IN_ADDRESS = re.compile(r"://[^\s:/@]+:([^\s:/@]+)@(?!localhost|127\.|[\w.-]*example)")
_PLACEHOLDER = re.compile(r"(?i)example|sample|dummy|fake|placeholder|changeme|redacted|your[-_]|xxxx|test[-_]|[${<]")
_HASH = re.compile(r"(?i)sha\d+[-:=]|\$(2[aby]|argon2|pbkdf2)")


def added(files: list[ChangedFile], file: ChangedFile) -> list[Secret]:
    """Those that `file` gains, and that none of the changed `files` had."""
    if not file.after or "\0" in file.after[:8000]:
        return []
    is_product = file_roles.of(file.path) in ("source", "settings") or file.path.startswith(".")
    found: dict[int, Secret] = {}
    for number, line in file.added_lines().items():
        for kind, value in _candidates(line, is_product):
            if _looks_random(value) and not any(value in (each.before or "") for each in files):
                found.setdefault(number, Secret(file.path, number, kind))
    return [*found.values(), *_private_keys(files, file)]


def _candidates(line: str, is_product: bool) -> Iterator[tuple[str, str]]:
    """Tests and docs are full of made-up passwords, so there only a provider's own form counts."""
    for start in range(0, len(line) if len(line) >= SHORTEST_KEY else 0, LONGEST_LINE // 2):
        piece = line[start : start + LONGEST_LINE]
        for kind, pattern in _PATTERNS:
            for match in pattern.finditer(piece):
                if not re.search(r"[A-Za-z0-9+/]{8}$", piece[: match.start()]):  # not in the midst of encoded data
                    yield kind, match[0]
    if is_product and SHORTEST_KEY < len(line) < LONGEST_LINE:
        yield from (("Password in an address", value) for value in _IN_ADDRESS.findall(line))
        for value in (*_KEYWORDS.analyze_string(line), *_ASSIGNED.findall(line)):
            if re.fullmatch(r"(?=.*\d.*\d)(?=.*[A-Za-z])[^\s:]+", value) and not _HASH.match(value):
                yield "Password or key", value


def _looks_random(value: str) -> bool:
    if len(value) < SHORTEST_KEY or _PLACEHOLDER.search(value):
        return False
    bits = -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())
    in_order = sum(0 <= ord(second) - ord(first) <= 1 for first, second in pairwise(value.lower()))
    is_words = all(re.fullmatch(r"[A-Za-z][a-z]*\d*|[A-Z]+\d*|\d+", word) for word in re.split(r"[-_./]+", value))
    return bits >= LEAST_BITS and in_order < len(value) / 2.5 and not (is_words and re.search(r"[-_./]", value))


def _private_keys(files: list[ChangedFile], file: ChangedFile) -> Iterator[Secret]:
    """Not one in a folder of fixtures, which is made for the tests."""
    text = file.after or ""
    if re.search(r"(^|/)(_*fixtures?_*|testdata)/", file.path) or not has_private_key(text):
        return
    for match in re.finditer(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?s:.){0,300}?([A-Za-z0-9+/]{40}(?s:.){0,120})", text):
        if not any(match[1].partition("-----")[0] in (each.before or "") for each in files):
            yield Secret(file.path, text.count("\n", 0, match.start()) + 1, "Private Key")
