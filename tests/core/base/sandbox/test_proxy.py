"""The sandbox's way out. Every host here is a server of the test's own, on loopback."""

import asyncio
import os
import socket
import sys
from contextlib import closing, suppress

import pytest

from core.base.sandbox import download_hosts, hosts
from core.base.sandbox.hosts import AllowList
from core.base.sandbox.proxy import Proxy
from core.base.sandbox.proxy_connections import Route
from core.base.sandbox.runner import Command
from core.base.sandbox.socket_bridge import Ports
from core.base.system.refusal import Refusal
from tests.fakes.site import Site
from tests.waiting import eventually


@pytest.fixture
def site():
    with Site() as site:
        yield site


async def through(allowed, request):
    async with Proxy(AllowList(tuple(allowed))).on_loopback() as port:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request.encode())
        answer = await reader.read()
        writer.close()
    return answer.decode()


@pytest.mark.parametrize("tunnel", [False, True])
async def test_a_command_reaches_the_hosts_on_its_list_and_no_other(sandboxed, views, site, tunnel):
    with Site() as other:
        script = f"{site.command(tunnel=tunnel)}; {other.command(tunnel=tunnel)}"
        outcome = await sandboxed.run(Command(script, views, hosts=AllowList((site.host,))))
    assert outcome.output.startswith("welcome") and outcome.refused == {other.host: "host"}
    assert (len(site.visits), other.visits) == (1, [])


async def test_there_is_no_way_round_the_gateway_and_loopback_is_the_commands_own(sandboxed, views, site):
    direct = f": <>/dev/tcp/{site.host.replace(':', '/')}"
    assert not (await sandboxed.run(Command(direct, views, hosts=AllowList((site.host,))))).ok


async def test_the_users_own_package_index_counts_as_a_registry(sandboxed, views, site, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{site.url}/simple")
    script = f"echo $PIP_INDEX_URL; {site.command()}"
    outcome = await sandboxed.run(Command(script, views, hosts=AllowList(downloads=download_hosts.usual())))
    assert outcome.output.split() == [f"{site.url}/simple", "welcome"]


async def test_a_request_cannot_name_one_host_and_be_served_as_another(site):
    await through([site.host], f"GET {site.url}/ HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: x\r\n\r\n")
    assert site.visits == [("/", {"Host": site.host, "Connection": "close"})]


async def test_an_allowed_name_that_leads_to_this_machine_is_refused(site, monkeypatch):
    resolve, port = socket.getaddrinfo, site.http.server_port
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, *rest, **more: resolve("127.0.0.1", *rest, **more))
    monkeypatch.setenv("no_proxy", "*")
    answer = await through([f"docs.test:{port}"], f"GET http://docs.test:{port}/ HTTP/1.1\r\n\r\n")
    assert "403" in answer and "leads to this machine" in answer and site.visits == []


async def test_the_users_proxy_is_used_with_a_login_that_commands_never_see(sandboxed, views, monkeypatch):
    with Site({"http://docs.test/a": "by proxy"}) as proxy:
        monkeypatch.setenv("http_proxy", f"http://me:hush@{proxy.host}")
        monkeypatch.setenv("no_proxy", "")
        assert "by proxy" in await through(["docs.test"], "GET http://docs.test/a HTTP/1.1\r\n\r\n")
        assert "hush" not in (await sandboxed.run(Command("env", views, hosts=AllowList()))).output
    assert proxy.visits[0][1]["Proxy-Authorization"] == "Basic bWU6aHVzaA=="


@pytest.mark.parametrize("line", ["nonsense", "GET / HTTP/1.1", "CONNECT a%b:443 HTTP/1.1", "CONNECT a:x HTTP/1.1"])
async def test_what_is_no_request_to_a_proxy_is_refused(line):
    assert "400 Bad Request" in await through([], f"{line}\r\n\r\n")


def test_a_rule_covers_its_host_alone_and_a_denial_wins():
    allowed = AllowList(("docs.test", "*.cdn.test", "box.test:8080"), ("bad.cdn.test", "box.test"))
    admitted = ["docs.test", "a.cdn.test", "a.b.cdn.test"]
    refused = ["docs.test:22", "x.docs.test", "docs.test.x", "cdn.test", "xcdn.test", "bad.cdn.test", "box.test:8080"]
    assert [host for host in admitted + refused if allowed.access_to(host) == "full"] == admitted


def test_a_host_has_one_spelling():
    typed = ["Docs.Test.", "https://docs.test:443/page", "*.Bücher.test", "[::1]:8080"]
    assert list(map(hosts.valid_rule, typed)) == ["docs.test", "docs.test", "*.xn--bcher-kva.test", "[::1]:8080"]
    for bad in ("", "*", "a b", "a.test:99999", "a." * 200):
        with pytest.raises(Refusal, match="is not a host"):
            hosts.valid_rule(bad)


async def test_only_the_opened_ports_of_the_machine_are_reached_directly(sandboxed, views, site):
    port = int(site.host.split(":")[1])
    with Site() as other:
        script = "; ".join(
            f"(: <>/dev/tcp/{each.host.replace(':', '/')}) 2>/dev/null; echo $?" for each in (site, other)
        )
        script += f"; exec 3<>/dev/tcp/localhost/{port}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
        outcome = await sandboxed.run(Command(script, views, hosts=AllowList(), ports=Ports(reached=(port,))))
    assert outcome.output.split()[:2] == ["0", "1"] and "welcome" in outcome.output


async def test_a_host_with_a_port_is_reached_by_a_program_that_knows_no_proxy(sandboxed, views, site, monkeypatch):
    port, dialled = int(site.host.split(":")[1]), []

    async def addresses(route):
        dialled.append(route.name)
        return ["127.0.0.1"]

    monkeypatch.setattr(Route, "addresses", addresses)
    script = f"exec 3<>/dev/tcp/db.test/{port}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
    outcome = await sandboxed.run(Command(script, views, hosts=AllowList((f"db.test:{port}",))))
    assert "welcome" in outcome.output and dialled == ["db.test"]


async def test_a_published_port_leads_into_the_sandbox(sandboxed, views):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = f"import socket; socket.create_server(('127.0.0.1', {port})).accept()[0].sendall(b'inside')"
    script = f'{os.path.realpath(sys.executable)} -c "{serve}"; sleep 600'
    running = asyncio.create_task(
        sandboxed.run(Command(script, views, hosts=AllowList(), ports=Ports(published=(port,))))
    )

    async def answer():
        with suppress(OSError):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            with closing(writer):
                return await reader.read()

    assert await eventually(answer) == b"inside"
    running.cancel()
    await asyncio.wait([running])
