"""The ways from chat into the web view: /web, and a card's Preview."""

from core.base.system import web_address
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.admin import web_key_acts
from core.control.actions.delivery import preview_acts
from core.control.commands.command_call import Call, Reply
from core.team.messages.asks import Ask
from core.team.workspace.people import Person

NOT_PUBLISHED = (
    "The web view has no address that a phone can reach, so this link opens only on the machine that runs me. "
    "To change that, run `pocketcrew web publish` there if it has Tailscale, or put a reverse proxy in front "
    "and set POCKETCREW_WEB_URL."
)


async def web(call: Call) -> Reply:
    if call.rest.lower() in ("off", "out", "logout", "sign out", "sign-out"):
        return Reply((await web_key_acts.sign_out_everywhere(call.person)).sentence)
    if call.rest:
        raise Refusal("Send /web alone for a link, or /web off to sign out everywhere.")
    root = web_address.best(call.settings)
    made = await web_key_acts.new_link(call.person, root)
    link = f"{made.facts}&w={call.workspace.id}"
    text = f"{link}\n\n{made.sentence}"
    if is_loopback(root):
        return Reply(f"{text}\n\n{NOT_PUBLISHED}", is_secret=True)
    app = f"{root}/sign-in?w={call.workspace.id}" if root.startswith("https:") else ""
    return Reply(text, is_secret=True, links=[(0, len(link), link)], app=app)


async def preview(settings: Settings, person: Person, ask: Ask, *, signs_in: bool) -> Reply:
    """A link that others can read signs nobody in."""
    issue, _ = await preview_acts.allowed(person, ask.workspace, ask.id)
    root = web_address.best(settings)
    if signs_in:
        link = f"{(await web_key_acts.new_link(person, root)).facts}&w={ask.workspace}&preview={ask.id}"
    else:
        link = f"{root}/w/{ask.workspace}/previews/{ask.id}"
    what = f"It starts a preview of #{issue.number}" + ("." if signs_in else ", once you have signed in with /web.")
    text = "\n\n".join([link, what, *([NOT_PUBLISHED] if is_loopback(root) else [])])
    return Reply(text, is_secret=signs_in, links=[] if is_loopback(root) else [(0, len(link), link)])
