"""Two installations and a standalone hub, each with its own state folder and database."""

import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail
from tests.product import PROGRAM, Product
from tests.repositories import UserRepository
from tests.waiting import wait_until

pytestmark = pytest.mark.heavy


def test_two_installations_exchange_a_file_while_one_is_down_for_a_time(model, tmp_path):
    with ExitStack() as stack:
        relay, ann, bob = (Product(tmp_path / name) for name in ("relay", "ann", "bob"))
        for each in (relay, ann, bob):
            each.folder.mkdir()
            each.use_model(model)
            stack.callback(each.close)
        command = [PROGRAM, "hub", "serve", "--port", "0"]
        relay.process = stack.enter_context(subprocess.Popen(command, env=relay.environment(), stdout=subprocess.PIPE))
        stack.callback(relay.stop)
        for each in (ann, bob):
            each.launch(UserRepository(each.folder / each.folder.name).path)
        url = re.search(r"http://\S+", relay.process.stdout.readline().decode())[0]
        for each in (ann, bob):
            each.printed("Ready")
            each.ok("hub", "join", url)
        bob.ok("hub", "allow", "ann")
        bob.ok("hub", "writer", "ceo")
        bob.kill()

        (sent := tmp_path / "report.bin").write_bytes(os.urandom(300_000))
        ann.ok("hub", "send", "bob", "Here is the report.", "--attach", sent)
        wait_until(lambda: ann.json("hub", "mail")[0]["state"] == "received", "the hub to have it")

        def answer(request):
            path = re.search(r"\[Attached: (.+)\]", request.last.text)[1]
            return Call("send_mail", {"to": "hub:ann", "body": "Back to you.", "attach": [path]})

        bobs_ceo = for_each_mail([answer])
        model.script.ceo = lambda request: bobs_ceo(request) if '"bob"' in request.system else "Noted."
        bob.up()
        ann.printed("Back to you.")
        out, back = ann.json("hub", "mail")
        assert out["state"] in ("delivered", "read") and back["from"].startswith("bob.")
        assert Path(back["attachments"][0]).read_bytes() == sent.read_bytes()
        assert relay.stop() == 0
