"""A package host on loopback: an npm registry, a Python index and a git server, each of which takes uploads too.

The paths are those of npm's registry API, the simple repository API with PyPI's legacy upload, and git's smart HTTP,
which `git http-backend` itself serves.
"""

import base64
import hashlib
import io
import json
import os
import socket
import ssl
import subprocess
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.fakes.threaded import ServedInAThread
from tests.repositories import UserRepository

NAME = "packages.test"
TARBALL, WHEEL = "/shout/-/shout-1.0.0.tgz", "/files/shout-1.0.0-py3-none-any.whl"


class Registry(ServedInAThread):
    """Each holds one package, `shout`. `uploads` has whatever was not a reading request."""

    def __init__(self, folder, name="127.0.0.1", *, tls=False):
        self.requests, self.uploads, self.folder = [], [], folder
        self.tarball, self.wheel = _tarball(), _wheel()
        self.repository = UserRepository(folder / "shout", {"shout.txt": "loud\n"})
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.registry, self.http.handle_error = self, lambda *_: None
        self.port = self.http.server_port
        self.host = f"{name}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        if tls:
            self.authority = _certify(folder, name)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "host.pem", folder / "host.key")
            self.http.socket = context.wrap_socket(self.http.socket, server_side=True, do_handshake_on_connect=False)

    @property
    def downloads(self):
        return [path for _, path in self.requests if path in (TARBALL, WHEEL)]

    def become_the_users_mirror(self, monkeypatch):
        for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY"):
            monkeypatch.setenv(name, f"{self.url}/")
        for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.setenv(name, f"{self.url}/simple")

    def page(self, path):
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(self.tarball).digest()).decode()
        version = {"name": "shout", "version": "1.0.0", "dist": {"tarball": self.url + TARBALL, "integrity": integrity}}
        listing = {"name": "shout", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        link = f'<a href="{WHEEL}#sha256={hashlib.sha256(self.wheel).hexdigest()}">{Path(WHEEL).name}</a>'
        return {
            "/shout": ("application/json", json.dumps(listing).encode()),
            "/simple/shout/": ("text/html", link.encode()),
            TARBALL: ("application/octet-stream", self.tarball),
            WHEEL: ("application/octet-stream", self.wheel),
        }.get(path)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        registry, (path, _, query) = self.server.registry, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        registry.requests.append((self.command, path))
        method = self.headers.get("X-HTTP-Method-Override", self.command)
        is_audit = path.startswith("/-/npm/v1/security/")
        if method not in ("GET", "HEAD") and not (is_audit or path.endswith("/git-upload-pack")):
            registry.uploads.append((method, path))
        if path.startswith("/git/"):
            self._git(path.removeprefix("/git"), query, body)
        elif method in ("GET", "HEAD"):
            kind, content = registry.page(path) or ("", b"")
            lasting = {"Cache-Control": "max-age=31536000, immutable"} if path in (TARBALL, WHEEL) else {}
            self._answer(200 if kind else 404, {"Content-Type": kind or "text/plain", **lasting}, content)
        else:
            self._answer(200, {"Content-Type": "application/json"}, b"{}")

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

    def _git(self, path, query, body):
        env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(self.server.registry.folder), "REMOTE_USER": "any"}
        env |= {"GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
        env |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "CONTENT_LENGTH": str(len(body))}
        env |= {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in self.headers.items()}
        done = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._answer(int(headers.pop("Status", "200")[:3]), headers, content)

    def _answer(self, status, headers, content):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)


def _tarball():
    packed = io.BytesIO()
    files = {"package.json": '{"name": "shout", "version": "1.0.0"}', "index.js": "module.exports = s => s + '!'"}
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            (entry := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def _wheel():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("shout.py", "LOUD = True\n")
        archive.writestr("shout-1.0.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: shout\nVersion: 1.0.0\n")
        archive.writestr(
            "shout-1.0.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr("shout-1.0.0.dist-info/RECORD", "")
    return packed.getvalue()


def _certify(folder, name):
    """Returns the authority's file."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    alias = f"{'IP' if name[0].isdigit() else 'DNS'}:{name}"
    script = f"""{new} -subj /CN=authority -keyout authority.key -out authority.pem -addext keyUsage=keyCertSign &&
        {new} -subj /CN={name} -keyout host.key -out host.pem -CA authority.pem -CAkey authority.key \\
            -addext subjectAltName={alias} -addext basicConstraints=CA:FALSE"""
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    return folder / "authority.pem"


@pytest.fixture
def test_names(monkeypatch):
    """Every name under .test leads to loopback, and no other name that is not this machine's leads anywhere."""
    resolve = socket.getaddrinfo

    def resolved(name, *rest, **more):
        if str(name).endswith(".test"):
            return resolve("127.0.0.1", *rest, **more)
        if name not in (None, "localhost", "::1") and not str(name).startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(name, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", resolved)
    for name in ("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def registry(tmp_path, monkeypatch, test_names):
    """The user's own mirror, in HTTPS, under an authority that the user trusts."""
    with Registry(tmp_path / "registry", NAME, tls=True) as registry:
        registry.become_the_users_mirror(monkeypatch)
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(registry.authority))
        yield registry


@pytest.fixture
def package_managers(monkeypatch):
    """uv and pnpm, as deploy/test installs them."""
    tools = (Path(__file__).parents[2] / ".tools").resolve()
    folders = [tools, *sorted(tools.glob("pnpm-*/node_modules/.bin"))[-1:]]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))


@pytest.fixture
def local_registry(tmp_path, monkeypatch):
    """The user's own mirror on this machine, in plain HTTP."""
    with Registry(tmp_path / "registry") as registry:
        registry.become_the_users_mirror(monkeypatch)
        yield registry
