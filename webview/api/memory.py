"""What the team remembers."""

from dataclasses import dataclass
from typing import Annotated, Literal

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody, QueryParameter

from core.control.actions.knowledge import memory_acts
from core.knowledge.memory.entries import KINDS
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post

MOST = 500


class Words(Body):
    text: str


class NewMemory(Words):
    kind: Literal["decision", "learning", "phase", "objectives", "journal"]
    on_clash: memory_acts.OnClash = "replace"
    """If there is a phase or are objectives already: answer 409, add to them, or move them to the journal."""


@dataclass(frozen=True)
class Remembered:
    id: int
    kind: str
    text: str
    origin: str


@get("/memory")
async def list_memory(request: Visit, offset: Annotated[int, QueryParameter(ge=0, le=10**9)] = 0) -> list[Remembered]:
    """The latest, oldest first, and without the `offset` newest."""
    found = await memory_acts.read(request.person, request.workspace, KINDS, MOST, offset)
    return [Remembered(each.id, each.kind, each.text, each.origin) for each in found]


@post("/memory")
async def remember(request: Visit, data: JSONBody[NewMemory]) -> Done:
    return Done.of(await memory_acts.add(*request.within, data.kind, data.text, data.on_clash))


@put("/memory/{number:int}")
async def correct(request: Visit, number: FromPath[int], data: JSONBody[Words]) -> Done:
    return Done.of(await memory_acts.correct(*request.within, number, data.text))


@delete("/memory/{number:int}")
async def forget(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await memory_acts.forget(*request.within, [number]))


router = Router("/", route_handlers=[list_memory, remember, correct, forget], tags=["knowledge"])
