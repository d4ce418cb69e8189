"""Mail with other organisations. The page is fetched at every change, so only its sheet calls the hub."""

from litestar import Router, get

from core.control.actions.messages import hub_mail_acts
from core.control.reports import hub_reports as report
from core.team.agents import agents
from core.team.messages import hub_contacts
from webview.access.visit import Visit
from webview.api.hub_mail import MOST_MAILS
from webview.pages.frame import Page, page, part


@get()
async def mail_and_contacts(request: Visit) -> Page:
    if (hub := await hub_contacts.hub_of(request.workspace.id)) is None:
        return await page(request, "hub/join.html")
    return await page(
        request,
        "hub/mail.html",
        hub=hub,
        contacts={each.id: each for each in await hub_contacts.contacts(hub)},
        letters=(await hub_contacts.latest(hub, MOST_MAILS))[::-1],
        file_names=hub_mail_acts.file_names,
        states=report.IN_WORDS,
        agents=[each for each in await agents.active(hub.workspace) if each.permanent or each.id in hub.writers],
    )


@get("/others")
async def others(request: Visit) -> Page:
    return await part(
        request, "hub/others.html", **await report.status(await hub_contacts.require_hub(request.workspace.id))
    )


router = Router("/hub", route_handlers=[mail_and_contacts, others])
