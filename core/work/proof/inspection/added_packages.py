"""The packages that a change's manifests have gained."""

import configparser
import re

from core.knowledge.outlines import manifests
from core.work.proof.inspection import file_roles
from core.work.proof.inspection.changed_files import ChangedFile


def added(files: list[ChangedFile]) -> list[str]:
    """Not one that only has another version, or has moved to another group or manifest."""
    had: set[str] = set()
    has: dict[str, str] = {}
    for file in files:
        try:
            before, after = _packages(file.path, file.before), _packages(file.path, file.after)
        except (ValueError, SyntaxError, TypeError, AttributeError, LookupError, configparser.Error):
            continue  # the check will say what is wrong with it
        had |= before.keys()
        has |= after
    return [name for key, name in has.items() if key not in had]


def _packages(path: str, text: str | None) -> dict[str, str]:
    """Their names, by a spelling that is the same wherever they are."""
    names = [re.split(r"[\s\[<>=!~;(]|(?<=.)@", wish.strip())[0] for wish in _wishes(path, text)] if text else []
    return {re.sub(r"[-_.]+", "-", name.lower()): name for name in names if name and name != "python"}


def _wishes(path: str, text: str) -> list[str]:
    name = file_roles.name_of(path)
    if name == "setup.py":
        lists = re.findall(r"(?s)(?:install_requires|tests_require)\s*=\s*\[(.*?)\]\s*[,)\n]", text)
        return [wish for each in lists for wish in re.findall(r"""["']([A-Za-z][^"']*)["']""", each)]
    if name == "setup.cfg":
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text)
        return parser.get("options", "install_requires", fallback="").splitlines()
    if file_roles.is_requirements(path) or name.startswith("requirements"):
        text = re.sub(r"(?m)(?<=\w) +(?=[<>=!~])|(?<=[<>=]) +", "", text)
        path = "requirements.txt"
    manifest = manifests.read(path, text)
    return [wish for group in manifest.dependencies.values() for wish in group] if manifest else []
