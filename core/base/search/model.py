"""What is known of the embedding model. It is kept in the state folder, so that a search never has to ask the hub."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from core.base.search import search_processes
from core.base.system import optional_packages
from core.base.system.helper_process import Worker
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

NONE = ("none", "off")
RETRY_SECONDS = 3600


@dataclass(frozen=True)
class Model:
    name: str
    folder: str = ""
    stamp: str = ""
    problem: str = ""
    """Why there is no folder."""
    tried: float = 0


def is_wanted(settings: Settings) -> bool:
    return settings.embedding_model.lower() not in NONE and not optional_packages.lack_for("Search by meaning")


def known(settings: Settings) -> Model:
    name = settings.embedding_model
    if name.lower() in NONE:
        return Model(name, problem=f"{search_processes.SETTING} is {name}.")
    if lack := optional_packages.lack_for("Search by meaning"):
        return Model(name, problem=lack)
    try:
        last = Model(**json.loads(_record(settings).read_bytes()))
    except (OSError, ValueError, TypeError):
        last = Model(name)
    if last.name == name and (last.problem or (last.folder and Path(last.folder).is_dir())):
        return last
    state = f"was changed to {name}, and has" if last.name != name and last.folder else "has"
    return Model(name, problem=f"The embedding model {state} yet to be loaded. {search_processes.WHO_EMBEDS}")


async def obtain(settings: Settings, by: Worker, *, insist: bool) -> Model:
    """Load it, after a download if need be. Unless one insists, a failure to find it stands for an hour."""
    last = known(settings)
    is_too_soon = 0 <= time.time() - last.tried < RETRY_SECONDS and not Path(last.name).expanduser().is_dir()
    if not is_wanted(settings) or (is_too_soon and not insist):
        return last
    try:
        folder, stamp = await by.ask({"do": "obtain", "name": last.name, "folder": last.folder})
        model = Model(last.name, folder, stamp)
    except Refusal as refusal:
        model = Model(last.name, problem=str(refusal), tried=time.time())
    if model != last:
        _record(settings).write_text(json.dumps(asdict(model)), encoding="utf-8")
    return model


def _record(settings: Settings) -> Path:
    return settings.home / "embedding-model.json"
