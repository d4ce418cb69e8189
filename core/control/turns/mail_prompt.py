"""Mail as a model reads it."""

from core.base.engines.common import images
from core.base.engines.common.images import Unshowable
from core.base.engines.common.protocol import Image, Prompt
from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.team.messages.mail import Mail


def as_text(each: Mail) -> str:
    sender = (
        f"{each.sender}, an agent" if each.from_agent else f"{each.sender}, a person" if each.sender else "pocketcrew"
    )
    return "\n".join(
        [f"[From {sender}]", *_particulars(each), each.body, *(f"[Attached: {path}]" for path in _attachments(each))]
    )


def _particulars(each: Mail) -> list[str]:
    """For mail that somebody chose a kind for, or that can be replied to."""
    if not (each.from_agent or (each.sender and each.kind not in ("message", "decision"))):
        return []
    thread = f", in the thread of mail {each.opener}" if each.opener else ""
    awaited = "; they wait for your answer" if each.awaited else ""
    return [f"[Mail {each.id}: {each.kind.replace('_', ' ')}{thread}{awaited}]"]


async def as_prompt(unread: list[Mail], views: Views) -> Prompt:
    shown: list[Image] = []
    notes = []
    for path in (path for each in unread for path in _attachments(each)):
        try:
            if images.is_image(target := views.resolve(path)):
                if len(shown) == images.MOST_AT_ONCE:
                    raise Unshowable("too many came at once, so read the file if you need it")
                shown.append(await images.load(target))
        except Refusal as refusal:
            notes.append(f"[{path} is not shown: {refusal}]")
    return Prompt("\n\n".join([*map(as_text, unread), *notes]), shown)


def _attachments(each: Mail) -> list[str]:
    return [path for path in each.attachments.split("\n") if path]
