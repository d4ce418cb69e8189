"""The guard of every route but the way in. Where a request comes from grants nothing, nor does any cookie."""

from typing import Any

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException

from core.team.workspace import people, web_keys
from core.team.workspace.people import NotAllowed, Person
from core.team.workspace.web_keys import WebKey
from webview.access.sign_in_limit import Tries
from webview.access.signatures import PARAMETER, Signatures

Connection = ASGIConnection[Any, Any, Any, Any]
SESSION_HEADER = "X-Pocketcrew-Session"
"""Our scripts add it. A cookie would also go to every other server on this host, whatever its port."""
STRANGER = "You are not signed in. Send /web in chat or run `pocketcrew web link`; a program gives a bearer token."


async def admit(connection: Connection, _: object) -> None:
    key = await key_of(connection)
    if key is None:
        raise NotAuthorizedException(STRANGER, headers={"WWW-Authenticate": "Bearer"})
    if key.kind == "session" and connection.scope.get("method") not in ("GET", "HEAD"):
        require_own_page(connection)
    state = connection.state
    state.key, state.person = key, await Person.get(key.person)
    state.workspaces = await people.workspaces_of(state.person)
    if (wanted := connection.path_params.get("workspace")) is not None:
        workspace = next((each for each in state.workspaces if each.id == wanted), None)
        if workspace is None:
            raise NotAllowed(people.NOT_IN_THAT_WORKSPACE)
        state.workspace, state.role = workspace, await people.role_of(state.person, wanted)


async def key_of(connection: Connection) -> WebKey | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await _token(connection, token)
    if secret := connection.headers.get(SESSION_HEADER):
        return await web_keys.find(secret, "session")
    if connection.scope.get("method") == "GET" and PARAMETER in connection.query_params:
        signatures: Signatures = connection.app.state.signatures
        return await signatures.key_behind(connection.query_params[PARAMETER], connection.scope["path"])
    return None


async def _token(connection: Connection, secret: str) -> WebKey | None:
    tries: Tries = connection.app.state.tries
    tries.require_some_left(connection)
    key = await web_keys.find(secret, "token")
    if key is None:
        tries.note_failure(connection)
    return key


def require_own_page(connection: Connection) -> None:
    """A browser says which site has made it send a request."""
    site, origin = connection.headers.get("sec-fetch-site"), connection.headers.get("origin")
    ours = (connection.headers.get("host"), connection.app.state.site.machine.settings.web_url.partition("://")[2])
    if site not in (None, "same-origin", "none") or (origin and (origin.partition("://")[2] or origin) not in ours):
        raise NotAllowed("That request came from another site, so nothing was done.")


def require_session(key: WebKey) -> None:
    if key.kind != "session":
        raise NotAllowed("A token cannot make further keys or codes, or they would outlive it: use the web view.")
