"""/kb: where the answer to a question is, with no model call."""

from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.knowledge import search_acts
from core.control.commands.command_call import Call, Reply
from core.knowledge.index import file_urls
from core.knowledge.index.index_search import Hit
from core.team.workspace import sources
from core.team.workspace.sources import Source

MOST_HITS = 5
LONGEST_SNIPPET = 140


async def search(call: Call) -> Reply:
    if not call.rest:
        raise Refusal("Write the question after /kb, as in: /kb how do refunds work")
    found = await search_acts.for_person(call.settings, call.person, call.workspace, call.rest, MOST_HITS)
    present = {source.id: source for source in await sources.of(call.workspace.id)}
    with_hits = [source for source in present.values() if any(hit.source == source.id for hit in found.hits)]
    remotes = await outside(_remotes_of, with_hits)
    text, links = "" if found.hits else f"{search_acts.NO_HITS}\n\n", []
    for hit in found.hits:
        source = present.get(hit.source or 0)
        label = _label(hit, source, among=len(present))
        if source and (address := file_urls.address(remotes.get(source.id, ""), source.branch, hit.path, hit.line)):
            links.append((len(text), len(text) + len(label), address))
        text += f"{label}\n{one_line(hit.snippet, LONGEST_SNIPPET)}".rstrip() + "\n\n"
    return Reply((text + found.note).rstrip(), links=links)


async def _remotes_of(present: list[Source]) -> dict[int, str]:
    return {source.id: await file_urls.remote_of(source) for source in present}


def _label(hit: Hit, source: Source | None, among: int) -> str:
    if source is None:
        return f"/page {hit.title}"
    return f"{hit.path}:{hit.line}" + (f" in {source.name}" if among > 1 else "")
