"""The allow-listed environment of every command."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from core.base.sandbox import version_managers
from core.base.sandbox.package_indexes import index_variables
from core.base.sandbox.toolchains import search_path, toolchain_variables
from core.base.sandbox.views import Views
from core.base.system.telemetry import OPT_OUTS

CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "PIP_CERT", "NIX_SSL_CERT_FILE", "CARGO_HTTP_CAINFO", "npm_config_cafile"),
)
SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
_BUNDLE_VARIABLES = (
    *(name for name in CERTIFICATES if name not in ("SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")),
    *("CONDA_SSL_VERIFY", "DENO_CERT", "HEX_CACERTS_PATH"),
)
_KEPT = re.compile(
    r"LANG|LANGUAGE|LC_[A-Z]+|LOCALE_ARCHIVE|TZ|USER|LOGNAME|UV_NATIVE_TLS|UV_SYSTEM_CERTS|" + "|".join(CERTIFICATES)
)
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
_UNATTENDED = {
    "CI": "1",
    "TERM": "dumb",  # and no NO_COLOR, which a project's CI lacks: tests that expect colours would fail
    "EDITOR": "true",
    "VISUAL": "true",
    "PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_SEQUENCE_EDITOR": "true",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_NO_INPUT": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "UV_LINK_MODE": "copy",
    "DOTNET_EnableWriteXorExecute": "0",  # or .NET makes a sparse file that is past the limit on a file's size
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
}
_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "pocketcrew",
    "GIT_AUTHOR_EMAIL": "pocketcrew@localhost",
    "GIT_COMMITTER_NAME": "pocketcrew",
    "GIT_COMMITTER_EMAIL": "pocketcrew@localhost",
}


@dataclass(frozen=True)
class TrustFiles:
    """The certificate authorities that a command is to trust."""

    folder: Path

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle.pem"

    @property
    def for_node(self) -> Path:
        """Only those that Node does not have, since it reads the file at each start."""
        return self.folder / "node.pem"

    @property
    def for_java(self) -> Path:
        return self.folder / "java.p12"


def command_environment(views: Views, *, installs: bool, part: str = "") -> dict[str, str]:
    """With a `part` of the checkout, the programs that are installed there, or on the way to it, come first."""
    projects = [views.cwd / each for each in (Path(part), *Path(part).parents)]
    own = [folder / programs for folder in projects for programs in (".venv/bin", "node_modules/.bin")]
    libraries = [Path(entry) for entry in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
    paths = {
        "HOME": str(views.home),
        "PATH": _join([*own, *_outside(version_managers.with_chosen(search_path(), projects), views.hidden)]),
        "LD_LIBRARY_PATH": _join(_outside(libraries, views.hidden)),
    }
    if any((views.cwd / name).exists() for name in ("pnpm-lock.yaml", "pnpm-workspace.yaml")):
        # Home is another mount, which would make pnpm keep a store of its own in each clone.
        paths |= dict.fromkeys(("npm_config_store_dir", "pnpm_config_store_dir"), str(views.home / "pnpm-store"))
    paths["UV_PYTHON_CACHE_DIR"] = str(views.home / ".cache/uv-python")
    paths |= {"MAVEN_OPTS": _java_home(views.home), "MAVEN_USER_HOME": str(views.home / ".m2")}
    paths["GRADLE_USER_HOME"] = str(views.home / ".gradle")
    found = toolchain_variables() | version_managers.variables(views.cwd) | paths
    found |= {} if installs else _own_code_first(projects)
    return _locale_and_certificates() | _UNATTENDED | _GIT | {name: value for name, value in found.items() if value}


def proxy_environment(port: int, trust: TrustFiles | None, home: Path) -> dict[str, str]:
    """In place of the user's own proxy, which the proxy uses in turn. Loopback stays the sandbox's own."""
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}")
    proxies["no_proxy"] = "localhost,127.0.0.1,::1"
    java = " ".join(f"-D{kind}.proxyHost=127.0.0.1 -D{kind}.proxyPort={port}" for kind in ("http", "https"))
    trusting = {}
    if trust:
        trusting = dict.fromkeys(_BUNDLE_VARIABLES, str(trust.bundle)) | {"NODE_EXTRA_CA_CERTS": str(trust.for_node)}
        java += f" -Djavax.net.ssl.trustStore={trust.for_java} -Djavax.net.ssl.trustStoreType=PKCS12"
    return (
        {name: value for name, value in index_variables().items() if not name.lower().endswith("_proxy")}
        | proxies
        | trusting
        | {name.upper(): value for name, value in proxies.items()}
        | {"NODE_USE_ENV_PROXY": "1", "YARN_HTTPS_PROXY": proxies["https_proxy"], "GRADLE_OPTS": java}
        | {"MAVEN_OPTS": f"{java} {_java_home(home)} -Daether.connector.http.useSystemProperties=true"}
    )


def base_environment() -> dict[str, str]:
    """What any program of ours may know: the locale, the certificates, and that loopback needs no proxy."""
    return _locale_and_certificates() | loopback_unproxied()


def loopback_unproxied() -> dict[str, str]:
    """Only for a program that gets a proxy: the tests of one that reads these would be led astray."""
    listed = f"{os.environ.get('NO_PROXY', '')},{os.environ.get('no_proxy', '')}"
    hosts = [host.strip() for host in listed.split(",") if host.strip()]
    direct = "*" if "*" in hosts else ",".join(dict.fromkeys([*hosts, "localhost", "127.0.0.1", "::1"]))
    return {"NO_PROXY": direct, "no_proxy": direct}


def _locale_and_certificates() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)}
    return {"LANG": "C.UTF-8"} | kept | OPT_OUTS


def _java_home(home: Path) -> str:
    """Java takes its home from the system's list of users, and Maven's script splits its options at spaces."""
    return "" if " " in str(home) else f"-Duser.home={home}"


def _own_code_first(projects: list[Path]) -> dict[str, str]:
    """Python would otherwise test a copy of the package that is installed elsewhere. Installers do not get this."""
    entries = []
    for folder in projects:
        if folder != projects[-1] and not any((folder / name).exists() for name in _PYTHON_MANIFESTS):
            continue
        has_src_layout = (folder / "src").is_dir() and not (folder / "src/__init__.py").exists()
        entries += [folder / "src", folder] if has_src_layout else [folder]
    return {"PYTHONPATH": _join(entries)}


def _outside(entries: Iterable[Path], hidden: tuple[Path, ...]) -> list[Path]:
    def is_hidden(entry: Path) -> bool:
        return any(path.is_relative_to(folder) for path in (entry, Path(os.path.realpath(entry))) for folder in hidden)

    return [entry for entry in entries if entry.is_absolute() and not is_hidden(entry)]


def _join(entries: Iterable[Path]) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, entries)))
