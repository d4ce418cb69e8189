"""`tailscale` is a stand-in here, with the commands and the JSON of the real one's source."""

import json
import os
import sys

import pytest

from bot.cli.common import tailscale
from core.base.system.refusal import Refusal
from core.base.system.settings import load_settings

TAILSCALE = """
import json, pathlib, sys
state = json.loads((path := pathlib.Path(__file__).with_name("state.json")).read_text())
own = {"DNSName": "desk.tail12.ts.net.", "TailscaleIPs": ["100.64.0.7", "fd7a:115c:a1e0::7"]}
match sys.argv[1:]:
    case ["status", "--json"]:
        print(json.dumps({"BackendState": state["backend"], "Self": own}))
    case ["serve", "status", "--json"]:
        print(json.dumps(state["serve"]))
    case ["serve", "--bg", option, target] if option.startswith("--https="):
        if state["denied"]:
            sys.exit("Access denied: serve config denied")
        port = option.partition("=")[2]
        state["serve"].setdefault("TCP", {})[port] = {"HTTPS": True}
        state["serve"].setdefault("Web", {})[f"desk.tail12.ts.net:{port}"] = {"Handlers": {"/": {"Proxy": target}}}
        path.write_text(json.dumps(state))
    case ["serve", "--bg", option, target] if option.startswith("--tcp=") and target.startswith("tcp://"):
        state["serve"].setdefault("TCP", {})[option.partition("=")[2]] = {"TCPForward": target.removeprefix("tcp://")}
        path.write_text(json.dumps(state))
    case _:
        sys.exit("unknown command")
"""


@pytest.fixture
def fake_tailscale(tmp_path, monkeypatch):
    monkeypatch.setenv("POCKETCREW_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "tailscale").write_text(f"#!{sys.executable}{TAILSCALE}")
    (tmp_path / "tailscale").chmod(0o755)

    def arrange(**state):
        (tmp_path / "state.json").write_text(json.dumps({"backend": "Running", "serve": {}, "denied": False} | state))

    return arrange


@pytest.mark.parametrize(("serving", "port"), [({}, ""), ({"TCP": {"443": {"HTTPS": True}}}, ":8443")])
def test_it_takes_a_free_port_and_keeps_that_one_the_next_time(fake_tailscale, serving, port):
    fake_tailscale(serve=serving)
    for _ in range(2):
        tailscale.publish(load_settings())
        assert load_settings().web_url == f"https://desk.tail12.ts.net{port}"
        assert (load_settings().preview_url, load_settings().preview_port) == ("http://100.64.0.7:7458", 7458)


def test_previews_take_no_port_on_which_something_else_is_served(fake_tailscale, capsys):
    fake_tailscale(serve={"TCP": {"7458": {"TCPForward": "127.0.0.1:22"}}})
    tailscale.publish(load_settings())
    assert load_settings().preview_url == "" and "could not be published" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("state", "words"), [({"backend": "NeedsLogin"}, "tailscale up"), ({"denied": True}, "did not")]
)
def test_no_address_is_kept_unless_it_is_served(fake_tailscale, state, words):
    fake_tailscale(**state)
    with pytest.raises(Refusal, match=words):
        tailscale.publish(load_settings())
    assert load_settings().web_url == ""


def test_setup_offers_it_where_tailscale_is(fake_tailscale, monkeypatch, capsys):
    fake_tailscale()
    monkeypatch.setattr("click.confirm", lambda question, default: "Tailscale is here" in question)
    tailscale.offer(load_settings())
    assert "https://desk.tail12.ts.net" in capsys.readouterr().out
