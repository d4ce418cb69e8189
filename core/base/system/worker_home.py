"""Whether a state folder is a worker's: one that runs turns for a team whose main machine is another."""

from pathlib import Path

from core.base.system import atomic_files


def worker_of(home: Path) -> int | None:
    """The id of its row; None on the main machine."""
    try:
        return int((home / "worker").read_text())
    except FileNotFoundError:
        return None


def note_worker(home: Path, worker_id: int | None) -> None:
    if worker_id is None:
        (home / "worker").unlink(missing_ok=True)
        return
    atomic_files.write(home / "worker", str(worker_id))
