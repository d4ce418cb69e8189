import os
import sys
import tempfile
from pathlib import Path

import pytest

from core.base.store import binaries
from core.base.store.binaries import installed_binaries, require_binaries
from core.base.system.refusal import Refusal


@pytest.fixture
def machine(monkeypatch):
    """A machine with no Postgres. It is not under tmp_path, where Postgres's account could not reach."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}/path")
        monkeypatch.setattr(binaries, "USUAL_PLACES", (f"{folder}/postgresql/*",))
        monkeypatch.setattr(binaries, "downloads_folder", lambda: folder / "downloads")
        yield folder


def program(path, script):
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            folder.chmod(0o755)
    path.write_text(f"#!/bin/sh\nPATH={os.defpath}\n{script}\n")
    path.chmod(0o755)


def install(folder, major, programs=("postgres", "initdb")):
    for name in programs:
        program(folder / name, f"echo '{name} (PostgreSQL) {major}.1 (Debian)'")
    return folder


def download_with(machine, monkeypatch, script):
    """`script` stands in for the installer, and gets the folder as $3 and the package as $4."""
    program(machine / "installer", script)
    monkeypatch.setattr(sys, "executable", str(machine / "installer"))


def made_by(home, major):
    (home / "postgres" / "data").mkdir(parents=True)
    (home / "postgres" / "data" / "PG_VERSION").write_text(f"{major}\n")


def test_clients_and_old_servers_do_not_count(machine, tmp_path):
    install(machine / "path", 17, ["psql", "initdb"])
    install(machine / "postgresql/14", 14)

    assert installed_binaries(tmp_path) is None
    assert not (machine / "downloads").exists()


def test_a_new_cluster_takes_the_newest_and_an_old_one_the_version_that_made_it(machine, tmp_path):
    older, newer = install(machine / "postgresql/15", 15), install(machine / "postgresql/18", 18)
    assert installed_binaries(tmp_path) == newer

    made_by(tmp_path, 15)
    assert installed_binaries(tmp_path) == older


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs Postgres as another account")
def test_root_passes_over_programs_that_only_it_can_reach(machine, tmp_path):
    install(machine / "path", 17).chmod(0o700)

    assert installed_binaries(tmp_path) is None


def test_a_broken_download_is_refused_and_the_next_replaces_it_once(machine, tmp_path, monkeypatch, capsys):
    whole = install(machine / "package/bin", 16).parent
    made_by(tmp_path, 16)
    download_with(machine, monkeypatch, f'cp -R {whole} "$3"; touch "$3/half"; echo "no route for $4" >&2; exit 1')
    with pytest.raises(Refusal, match=r"Postgres 16, which made your database, .*no route for postgresql 16"):
        require_binaries(tmp_path)
    assert installed_binaries(tmp_path) is None
    capsys.readouterr()

    download_with(machine, monkeypatch, f'cp -R {whole} "$3"')
    folder = require_binaries(tmp_path).folder

    assert not (folder.parent / "half").exists()
    assert require_binaries(tmp_path).folder == installed_binaries(tmp_path) == folder
    assert capsys.readouterr().err.count("\n") == 1
