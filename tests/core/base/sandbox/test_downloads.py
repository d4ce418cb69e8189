"""A host that no person allowed is good for downloading, and not for publishing."""

import asyncio
import gzip
import json
import resource

import pytest

from core.base.sandbox import download_hosts
from core.base.sandbox.download_filter import Request, is_in_bounds, only_reads
from core.base.sandbox.hosts import AllowList
from core.base.sandbox.proxy import Proxy
from core.base.sandbox.runner import Command, Runner
from tests.fakes.registry import WHEEL, Registry

APP = json.dumps({"name": "app", "version": "1.0.0", "dependencies": {"shout": "1.0.0"}})
LOGIN = "echo //{host}/:_authToken=theirs > ~/.npmrc"
DOWNLOADS = {
    "pip": "python3 -m venv v && v/bin/pip install -q shout && v/bin/python -c 'import shout'",
    "uv": "uv venv -q && uv pip install -q shout && python -c 'import shout'",
    "npm": "npm install && npm audit && node -e 'require(\"shout\")'",
    "pnpm": "pnpm install && node -e 'require(\"shout\")'",
    "git": "for v in 0 2; do git -c protocol.version=$v clone -q {url}/git/shout/.git v$v || exit; done",
}
UPLOADS = {
    "npm": f"{LOGIN}; npm publish",
    "pnpm": f"{LOGIN}; pnpm publish --no-git-checks",
    "uv": "uv publish --publish-url {url}/legacy/ --token theirs *.whl",
    "git": "git init -q && git commit -q --allow-empty -m secret && git push {url}/git/shout/.git HEAD:refs/heads/x",
}


@pytest.fixture
def run(package_managers, sandboxed, views, registry):
    (views.cwd / "package.json").write_text(APP)
    (views.cwd / WHEEL.rpartition("/")[2]).write_bytes(registry.wheel)

    async def run(script, host=registry, **listed):
        hosts = AllowList(downloads=download_hosts.usual(), **listed)
        script = script.replace("{url}", host.url).replace("{host}", host.host)
        return await sandboxed.run(Command(script, views, hosts=hosts))

    return run


@pytest.mark.parametrize("tool", DOWNLOADS)
@pytest.mark.heavy
async def test_real_tools_download(run, registry, tool):
    outcome = await run(DOWNLOADS[tool])
    assert outcome.ok and outcome.refused == {}, outcome.output
    assert registry.downloads or tool == "git"
    assert any(method == "POST" for method, _ in registry.requests) == (tool in ("npm", "git"))


@pytest.mark.parametrize("tool", UPLOADS)
@pytest.mark.heavy
async def test_real_tools_publish_only_where_a_person_has_allowed_the_host(run, registry, tool, monkeypatch):
    outcome = await run(UPLOADS[tool])
    assert not outcome.ok and "403" in outcome.output, outcome.output
    assert outcome.refused == {registry.host: "upload"} and registry.uploads == []
    outcome = await run(UPLOADS[tool], allowed=(registry.host,))
    assert outcome.ok and registry.uploads, outcome.output


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.heavy
async def test_a_mirror_on_this_machine_is_for_downloads_too(run, tmp_path, monkeypatch, tls):
    with Registry(tmp_path / "local", "localhost", tls=tls) as local:
        local.become_the_users_mirror(monkeypatch)
        if tls:
            monkeypatch.setenv("PIP_CERT", str(local.authority))
        outcome = await run(f"npm install && echo installed; {UPLOADS['npm']}", local)
    assert "installed" in outcome.output and outcome.refused == {local.host: "upload"} and local.uploads == []


async def test_a_program_that_knows_no_proxy_downloads_too_and_is_refused_other_hosts(run, registry):
    get = "require('https').get(process.argv[1], r => { console.log(r.statusCode); r.resume() })"
    script = f'get() {{ NODE_USE_ENV_PROXY= node -e "{get}" $1; }}; get {{url}}/shout; get https://other.test/'
    outcome = await run(f"{script}; ssh -o BatchMode=yes git@code.test")
    assert outcome.output.startswith("200") and outcome.refused == {"other.test": "host", "code.test:22": "host"}


@pytest.mark.parametrize(
    "script",
    [
        "NODE_EXTRA_CA_CERTS= node -e \"require('https').get('{url}/shout', {ca: require('tls').rootCertificates})\"",
        "python3 -c \"import ssl, urllib.request as r; r.urlopen('{url}/shout', context=ssl.SSLContext(16))\"",
    ],
    ids=["hangs up", "sends an alert"],
)
async def test_a_tool_that_will_not_trust_our_authority_is_noticed(run, registry, script):
    outcome = await run(script)
    assert not outcome.ok and outcome.refused == {registry.host: "certificate"} and registry.requests == []


async def test_a_mirrors_own_certificate_is_checked_unless_the_user_said_not_to(run, registry, monkeypatch):
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS")
    outcome = await run("git ls-remote {url}/git/shout/.git")
    assert outcome.refused == {registry.host: "certificate"} and registry.requests == []
    monkeypatch.setenv("PIP_TRUSTED_HOST", registry.host)
    assert (await run("git ls-remote {url}/git/shout/.git")).ok


async def test_parallel_downloads_outlast_the_few_open_files_that_a_service_starts_with(state, views, local_registry):
    script = f"""python3 -c 'from http.client import HTTPConnection
kept = [HTTPConnection("{local_registry.host}", timeout=30) for _ in range(100)]
print(sum(each.request("GET", "/shout") or each.getresponse().status == 200 for each in kept))'"""
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, usual[1]))
    try:
        runner = await Runner.start(state)
        outcome = await runner.run(Command(script, views, hosts=AllowList(downloads=download_hosts.usual())))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)
    assert outcome.output == "100\n"


async def test_a_host_that_a_repository_names_must_be_public(run, tmp_path):
    with Registry(tmp_path / "inside", "inside.test") as inside:
        outcome = await run("git ls-remote {url}/git/shout/.git", inside, public_downloads=(inside.host,))
    assert outcome.refused == {inside.host: "host"} and inside.requests == []


async def test_no_upload_hides_in_or_behind_a_reading_request(tmp_path):
    upload = "PUT /x HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx"
    tricks = [
        f"GET /shout HTTP/1.1\r\nHost: a\r\n\r\n{upload}",
        f"GET /shout HTTP/1.1\r\nHost: a\r\nContent-Length: {len(upload)}\r\n\r\n{upload}",
        f"GET /shout HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\nContent-Length: 99\r\n\r\n0\r\n\r\n{upload}",
        "GET /shout HTTP/1.1\r\nHost: a\r\nX-HTTP-Method-Override: PUT\r\nConnection: close\r\n\r\n",
    ]
    with Registry(tmp_path / "plain") as plain:
        async with Proxy(AllowList(downloads=(plain.host,))).on_loopback() as port:
            for trick in tricks:
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
                writer.write(f"CONNECT {plain.host} HTTP/1.1\r\n\r\n".encode())
                await reader.readuntil(b"\r\n\r\n")
                writer.write(trick.encode())
                assert b"HTTP/1.1" in await reader.read()
                writer.close()
    assert plain.uploads == [] and ("GET", "/shout") in plain.requests


AUDIT, JSON = "/-/npm/v1/security/advisories/bulk", (b"content-type", b"application/json")


@pytest.mark.parametrize(
    ("method", "path", "headers", "body", "reads"),
    [
        ("POST", AUDIT, [JSON, (b"content-encoding", b"gzip")], gzip.compress(b"{}"), True),
        ("POST", "/a/b.git/info/lfs/objects/batch", [JSON], b'{"operation": "download"}', True),
        ("POST", "/a/b.git/info/lfs/objects/batch", [JSON], b'{"operation": "upload"}', False),
        ("POST", f"/gists?{AUDIT}", [JSON], b"{}", False),
        ("POST", f"/gists#{AUDIT}", [JSON], b"{}", False),
        ("POST", f"/gists;{AUDIT}", [JSON], b"{}", False),
        ("POST", AUDIT, [], b"a file", False),
        ("POST", "/raw/git-upload-pack", [], b"0009hush\n", False),
        ("POST", "/a/../git-upload-pack", [], b"0000", False),
        ("GET", "/a?%5Fmethod=PUT", [], b"", False),
        ("GET", "/" + "a" * 9000, [], b"", False),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_which_requests_only_read(method, path, headers, body, reads):
    assert only_reads(Request(method, path, "1.1", headers, body)) == reads


def test_of_a_host_that_strangers_share_only_known_folders_are_read():
    paths = ["/dart-archive/a", "/theirs/a", "/dart-archive/%2e%2e/theirs/a"]
    reached = [p for p in paths if is_in_bounds("storage.googleapis.com", Request("GET", p, "1.1", [], b""))]
    assert reached == paths[:1]
