"""Finds a model's files, given a folder or a name on the Hugging Face hub. It blocks, so it belongs in a worker."""

import contextlib
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from core.base.system.refusal import Refusal

Progress = Callable[[int, int], None]
"""Gets the bytes that have come, and the bytes in all."""

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def model_folder(
    name: str, setting: str, needed: Sequence[str], optional: Sequence[str] = (), progress: Progress | None = None
) -> Path:
    """A folder with a file for each pattern in `needed`. The hub is asked only when its cache lacks one.

    `setting` is the variable that a refusal tells its reader to change.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not _HUB_NAME.fullmatch(name):
            raise Refusal(f"{setting} is {name}, which is neither a folder nor a hub name such as owner/model.")
        folder = _cached(name, needed) or _download(name, setting, needed, optional, progress)
    if missing := _missing(folder, needed):
        raise Refusal(f"The model {name} has no {missing}: set {setting} to one that has.")
    return folder


def _missing(folder: Path, needed: Sequence[str]) -> str:
    return " and no ".join(pattern for pattern in needed if not any(folder.glob(pattern)))


def _cached(name: str, needed: Sequence[str]) -> Path | None:
    from huggingface_hub import snapshot_download

    with contextlib.suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, allow_patterns=list(needed), local_files_only=True))
        return None if _missing(folder, needed) else folder
    return None


def _download(
    name: str, setting: str, needed: Sequence[str], optional: Sequence[str], progress: Progress | None
) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError

    try:
        return Path(snapshot_download(name, allow_patterns=[*needed, *optional], tqdm_class=_bar(progress)))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        if isinstance(error, RepositoryNotFoundError):  # which a gated model raises too
            raise Refusal(
                f"The hub has no model {name} that is open to you: check {setting}, or set HF_TOKEN."
            ) from error
        raise Refusal(
            f"The model {name} could not be downloaded ({_cause(error)}). "
            f"Try again later, or set {setting} to a folder that holds it."
        ) from error


def _cause(error: BaseException) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the hub answered {response.status_code}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    return _cause(error.__cause__) if error.__cause__ else "the hub cannot be reached"


def _bar(progress: Progress | None) -> Any:
    """The hub's client tells of progress only through a progress bar's class."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._counts_files_bytes = str(options.get("desc")).startswith("Reconstructing")
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            if progress and self._counts_files_bytes and self.total:
                progress(int(self.n), int(self.total))

    return Bar
