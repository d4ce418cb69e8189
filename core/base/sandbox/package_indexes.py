"""The user's proxy and package-index settings as variables, since commands do not see the user's own files."""

import configparser
import contextlib
import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

_VARIABLES = re.compile(
    r"(https?|all|ftp)_proxy"
    r"|pip_(index_url|extra_index_url|find_links|no_index|trusted_host|proxy|default_timeout|timeout|retries)"
    r"|uv_(index|default_index|index_url|extra_index_url|find_links|index_strategy|insecure_host|http_timeout)"
    r"|uv_python_install_mirror|npm_config_(registry|proxy|https_proxy|strict_ssl|@.*:registry)"
    r"|yarn_(registry|npm_registry_server)|corepack_(npm_registry|integrity_keys)"
    r"|go(proxy|private|noproxy|sumdb|nosumdb)|rustup_(dist_server|update_root)",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(
    r"://[^/\s]*@|^[^/\s@][^/\s@:]*+:[^/\s@]+@|\$\{|(token|password|_auth|key|secret)\s*=", re.I | re.M
)


def index_variables() -> dict[str, str]:
    found = _pip_settings() | _npm_settings() | _uv_settings() | dict(os.environ)
    return {name: value for name, value in found.items() if _VARIABLES.fullmatch(name) and not has_credentials(value)}


def mirror_settings(more: Mapping[str, str] = {}) -> str:
    """All that may name a mirror: the user's settings, those among `more`, and the machine's own files."""
    named = index_variables() | {name: value for name, value in more.items() if _VARIABLES.fullmatch(name)}
    own = [value for name, value in named.items() if not name.lower().endswith("_proxy")]
    lines = [line for path in _machines_files() for line in _read(path).splitlines()]
    return "\n".join([*own, *(line for line in lines if not re.match(r"\s*([#;]|[\w-]*proxy\b)", line))])


def is_unverified(host: str) -> bool:
    """Whether the user's own settings say not to check this mirror's certificate."""
    settings = {name.lower(): value for name, value in index_variables().items()}
    if settings.get("npm_config_strict_ssl") == "false":
        lenient = [urlsplit(value).netloc for name, value in settings.items() if name.endswith("registry")]
    else:
        lenient = []
    lenient += f"{settings.get('pip_trusted_host', '')} {settings.get('uv_insecure_host', '')}".split()
    return host in lenient or host.partition(":")[0] in lenient


def _machines_files() -> list[Path]:
    files = [Path("/etc", name) for name in ("pip.conf", "xdg/pip/pip.conf", "uv/uv.toml", "npmrc")]
    if node := shutil.which("node"):
        files.append(Path(node).resolve().parent.parent / "etc/npmrc")
    return files


def has_credentials(text: str) -> bool:
    return bool(_CREDENTIALS.search(text))


def _pip_settings() -> dict[str, str]:
    home = Path.home()
    files = [home / ".pip/pip.conf", home / "Library/Application Support/pip/pip.conf", _config() / "pip/pip.conf"]
    parser = configparser.RawConfigParser()
    with contextlib.suppress(configparser.Error, UnicodeError):
        parser.read([*files, os.environ.get("PIP_CONFIG_FILE", "")])
    pairs = [pair for section in ("global", "install") if section in parser for pair in parser.items(section)]
    return {f"PIP_{name.upper().replace('-', '_')}": " ".join(value.split()) for name, value in pairs}


def _npm_settings() -> dict[str, str]:
    pairs = re.findall(r"^\s*([\w@:-]+)\s*=\s*(\S+)", _read(Path.home() / ".npmrc"), re.MULTILINE)
    given = {name.lower() for name in os.environ}
    named = {f"npm_config_{name if ':' in name else name.replace('-', '_')}": value for name, value in pairs}
    return {name: value.strip("\"'") for name, value in named.items() if name not in given}


def _uv_settings() -> dict[str, str]:
    try:
        config = tomllib.loads(_read(_config() / "uv/uv.toml"))
        indexes = [index for index in config.get("index", []) if not index.get("explicit")]
        default = next((index["url"] for index in indexes if index.get("default")), config.get("index-url", ""))
        others = [index["url"] for index in indexes if not index.get("default")] + config.get("extra-index-url", [])
        found = {"UV_DEFAULT_INDEX": str(default), "UV_INDEX": " ".join(others)}
    except (tomllib.TOMLDecodeError, AttributeError, KeyError, TypeError):
        return {}
    return {name: value for name, value in found.items() if value}


def _config() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
