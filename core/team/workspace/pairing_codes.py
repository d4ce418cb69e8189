"""One-time codes that admit a chat account: as an operator, into one workspace, or as a known person's second one."""

import hashlib
import secrets
from datetime import timedelta

from piccolo.columns import Text

from core.base.store.database import fetch, transaction
from core.base.store.rows import Row, link, now
from core.base.system.refusal import Refusal
from core.team.workspace import people, person_merge
from core.team.workspace.people import RANKS, Identity, Person
from core.team.workspace.workspaces import Workspace

LIFETIME = timedelta(hours=24)


class PairingCode(Row):
    digest = Text()
    platform = Text()
    """Set on an operator's code."""
    workspace = link(Workspace, null=True)
    role = Text()
    inviter = link(Person, null=True)
    person = link(Person, null=True)


async def new_code(**grants: int | str) -> str:
    """Give `platform`; or `workspace`, `role` and `inviter`; or `person`."""
    code = secrets.token_hex(12)
    await PairingCode.add(digest=_digest(code), **grants)
    return code


async def redeem(code: str, platform: str, account: str, name: str) -> Person:
    async with transaction():
        sql = "DELETE FROM pairing_code WHERE digest = $1 AND created > $2 RETURNING *"
        found = await PairingCode.first(sql, _digest(code), now() - LIFETIME)
        if found is None or not await _still_stands(found):
            raise Refusal("That code has been used or has expired. Ask for a new one.")
        if found.person:
            return await _link(await Person.get(found.person), platform, account)
        if found.workspace:
            return await _join(found, platform, account, name)
        # A link from an earlier start may still be on a screen.
        await fetch("DELETE FROM pairing_code WHERE platform = $1", found.platform)
        person = await people.admit_operator(platform, account, name)
        await person.change(operator=True, paired=True)
        await people.seat_operators()
        await people.at_terminal()
        return person


async def _still_stands(code: PairingCode) -> bool:
    """Or an owner who is demoted could come back on an invitation of their own."""
    return not code.inviter or await people.role_of(await Person.get(code.inviter), code.workspace) == "owner"


async def invitations_to(workspace_id: int) -> list[PairingCode]:
    """Those that can still be used."""
    sql = "SELECT * FROM pairing_code WHERE workspace = $1 AND created > $2 ORDER BY id"
    return [each for each in await PairingCode.query(sql, workspace_id, now() - LIFETIME) if await _still_stands(each)]


async def is_unused(code: str) -> bool:
    return bool(await PairingCode.exists().where(PairingCode.digest == _digest(code)))


async def _join(invitation: PairingCode, platform: str, account: str, name: str) -> Person:
    person = await people.returning(platform, account)
    if person is None:
        person = await Person.add(name=name)
        await Identity.add(person=person.id, platform=platform, account=account)
    present = await people.role_of(person, invitation.workspace)
    if not present or RANKS.index(invitation.role) > RANKS.index(present):  # an invitation never lowers a role
        await people.seat(person, invitation.workspace, invitation.role)
    return person


async def _link(person: Person, platform: str, account: str) -> Person:
    known = await people.identify(platform, account)
    if known is None:
        await Identity.add(person=person.id, platform=platform, account=account)
    elif person.operator or known.id == person.id or not await people.workspaces_of(known):
        await fetch(
            "UPDATE identity SET person = $1 WHERE (platform, account) = ($2, $3)", person.id, platform, account
        )
        if not await people.is_in_a_chat(known):
            await person_merge.merge(known.id, person.id)
    else:  # joining the two would hand one of them the other's rights, or take them away
        raise Refusal("This account has roles of its own, so it cannot be linked. An owner can remove those first.")
    return person


def _digest(code: str) -> str:
    return hashlib.sha256(code.strip().lower().encode(errors="replace")).hexdigest()
