"""The way in. Fetching a link spends nothing, since chats and mail filters do that: only its script does."""

import re
from dataclasses import dataclass

from litestar import Response, Router, get, post
from litestar.exceptions import NotAuthorizedException
from litestar.params import URLEncodedBody

from core.base.store.rows import now
from core.base.system.settings import revealed
from core.team.workspace import people, web_keys
from core.team.workspace.people import Person
from webview.access import device_names, guard, mini_app
from webview.access.sign_in_limit import Tries
from webview.access.visit import Visit
from webview.render.templates import html

SPENT = f"That link has been used, or is more than {web_keys.LINK_MINUTES} minutes old."
UNKNOWN = "Telegram did not vouch for anyone who is admitted here. Close this, and open it again from /web."
NUMBER = re.compile(r"[0-9]{1,18}")


@dataclass(frozen=True)
class Proof:
    code: str = ""
    """Or the whole link, pasted."""
    telegram: str = ""
    w: str = ""
    preview: str = ""
    page: str = ""


@dataclass(frozen=True)
class Entry:
    address: str
    session: str = ""
    """Empty if the one that the browser has goes on."""


@get()
async def door() -> Response[str]:
    return await html("sign_in.html")


@post(status_code=200, request_max_body_size=16_000)
async def enter(request: Visit, data: URLEncodedBody[Proof]) -> Entry:
    guard.require_own_page(request)
    tries: Tries = request.app.state.tries
    tries.require_some_left(request)
    person, present = await _proved(request, data), await guard.key_of(request)
    if present and (person is None or person.id == present.person):  # an old link, tapped again
        return Entry(_destination(data))
    if person is None:
        tries.note_failure(request)
        raise NotAuthorizedException(UNKNOWN if data.telegram else SPENT)
    device = device_names.of(request.headers.get("user-agent", ""))
    if data.telegram:
        device += ", in Telegram"
    name = device_names.unlike(device, [key.name for key in await web_keys.of(person)])
    return Entry(_destination(data), await web_keys.issue(person, "session", name))


def _destination(proof: Proof) -> str:
    if not NUMBER.fullmatch(proof.w):
        return "/"
    if proof.page == "chat":
        return f"/w/{proof.w}/chat"
    return f"/w/{proof.w}/previews/{proof.preview}" if NUMBER.fullmatch(proof.preview) else f"/?w={proof.w}"


async def _proved(request: Visit, proof: Proof) -> Person | None:
    if not proof.telegram:
        return await web_keys.spend_link(proof.code.rpartition("code=")[2].partition("&")[0])
    account = mini_app.account_in(proof.telegram, revealed(request.settings.telegram_token), now())
    return await people.identify("telegram", account) if account else None


router = Router("/sign-in", route_handlers=[door, enter])
