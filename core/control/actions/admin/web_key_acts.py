"""A person's ways into the web view: sign-in links, sessions and API tokens."""

from core.base.system import web_address
from core.control.actions.act_result import ActResult
from core.team.workspace import web_keys
from core.team.workspace.people import Person


async def new_link(person: Person, root: str) -> ActResult[str]:
    """The facts are an address under `root`, which the sentence leaves out."""
    address = web_address.sign_in(root, await web_keys.issue(person, "link"))
    return ActResult(address, f"It signs you in, once, within {web_keys.LINK_MINUTES} minutes.")


async def new_token(person: Person, name: str) -> ActResult[str]:
    """The facts are the token, which the sentence leaves out."""
    return ActResult(await web_keys.issue(person, "token", name), "Copy this token now: it cannot be shown again.")


async def revoke(person: Person, number: int) -> ActResult[None]:
    key = await web_keys.revoke(person, number)
    return ActResult(None, f"Revoked {key.name}.")


async def sign_out_everywhere(person: Person) -> ActResult[None]:
    await web_keys.sign_out_everywhere(person)
    return ActResult(
        None, f"You are signed out of the web view everywhere, as {person.name}. Your API tokens still work."
    )
