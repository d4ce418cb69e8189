import os

import pytest

from core.base.sandbox.runner import Command


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("NVM_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"):
        monkeypatch.delenv(name, raising=False)
    for folder in (".nvm", ".asdf", ".local/share/mise"):
        (tmp_path / "user" / folder).mkdir(parents=True)
    return tmp_path / "user"


def install(folder, says):
    folder.mkdir(parents=True)
    (folder / "node").write_text(f"#!/bin/sh\necho {says}")
    (folder / "node").chmod(0o755)


@pytest.mark.parametrize(
    ("shelf", "file", "text"),
    [
        (".nvm/versions/node/v", ".nvmrc", "v2\n"),
        (".asdf/installs/nodejs/", ".tool-versions", "ruby 3\nnodejs 2.10.0 # ours\n"),
        (".local/share/mise/installs/node/", "mise.toml", '[tools]\nnode = {version = "2"}'),
    ],
)
async def test_a_command_gets_the_version_that_its_checkout_names(home, sandboxed, views, shelf, file, text):
    for version in ("2.9.0", "2.10.0", "22.0.0"):
        install(home / f"{shelf}{version}/bin", version)
    (views.cwd / file).write_text(text)
    os.mkfifo(views.cwd / ".node-version")
    assert (await sandboxed.run(Command("node", views))).output.strip() == "2.10.0"


async def test_the_users_own_choice_holds_although_their_home_is_hidden(home, sandboxed, views, monkeypatch):
    install(home / ".asdf/shims", "No version is set")
    install(home / ".asdf/installs/nodejs/2.0.0/bin", "2.0.0")
    (home / ".tool-versions").write_text("nodejs 2.0.0")
    monkeypatch.setenv("PATH", f"{home}/.asdf/shims:{os.defpath}")
    assert (await sandboxed.run(Command("node", views))).output.strip() == "2.0.0"


@pytest.mark.parametrize(("wish", "chosen"), [('channel = "stable"', "1.9"), ('channel = "1.8"', "1.8"), ("1.7", "")])
async def test_rustup_is_not_made_to_download_what_it_has(home, sandboxed, views, wish, chosen):
    (home / ".rustup/toolchains/1.8-linux").mkdir(parents=True)
    (home / ".rustup/settings.toml").write_text('default_toolchain = "1.9"')
    (views.cwd / "rust-toolchain").write_text(wish)
    assert (await sandboxed.run(Command("echo $RUSTUP_TOOLCHAIN", views))).output.strip() == chosen
