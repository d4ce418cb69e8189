"""Mail and letters, for reading back."""

from collections.abc import Sequence

from core.team.agents.agents import Agent
from core.team.messages.mail import Mail
from core.team.messages.people_inbox import Letter

NO_MAIL = "There is no mail."
NO_UNREAD_MAIL = "There is no unread mail."


async def rows(mails: Sequence[Mail]) -> list[dict[str, object]]:
    names = {agent_id: (await Agent.get(agent_id)).name for agent_id in {each.recipient for each in mails}}
    return [
        {
            "id": each.id,
            "thread": each.opener or each.id,
            "from": each.sender or "pocketcrew",
            "to": names[each.recipient],
        }
        | {"kind": each.kind, "read": each.handled, "body": each.body, "attachments": each.attachments.splitlines()}
        for each in mails
    ]


async def as_text(mails: Sequence[Mail]) -> str:
    return "\n\n".join(
        f"[Mail {each.id}, {row['from']} to {row['to']}: {each.kind}]\n{each.body}{_attached(each.attachments)}"
        for each, row in zip(mails, await rows(mails), strict=True)
    )


async def letter_rows(letters: Sequence[Letter]) -> list[dict[str, object]]:
    return [
        {"from": (await Agent.get(each.sender)).name, "time": each.created.isoformat(), "kind": each.kind}
        | {"urgent": each.urgent, "body": each.body, "attachments": each.attachments.splitlines()}
        for each in letters
    ]


async def letters_as_text(letters: Sequence[Letter]) -> list[str]:
    lines = []
    for each in letters:
        sender, urgency = await Agent.get(each.sender), " (urgent)" if each.urgent else ""
        lines.append(f"{sender.name}{urgency}: {each.body}{_attached(each.attachments)}")
    return lines


def _attached(paths: str) -> str:
    return "".join(f"\n[Attached: {path}]" for path in paths.splitlines())
