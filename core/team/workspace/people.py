"""People, the identities by which platforms know them, and their role in each workspace."""

from typing import Literal, get_args

from piccolo.columns import Boolean, Text, Timestamptz

from core.base.store.database import fetch, fetch_value, transaction
from core.base.store.rows import Row, link, now
from core.base.system.refusal import Refusal
from core.team.workspace import person_merge
from core.team.workspace.workspaces import Workspace

Rank = Literal["viewer", "member", "approver", "owner"]
RANKS: tuple[Rank, ...] = get_args(Rank)
TERMINAL = "terminal"
UNPAIRED = "the owner (at the terminal)"
NOT_IN_THAT_WORKSPACE = "You are not in that workspace: ask its owner."
IN_NO_WORKSPACE = "You are in no workspace: ask an owner for an invitation."


class NotAllowed(Refusal):
    """The person lacks the role."""


class Person(Row):
    name = Text()
    operator = Boolean()
    """Whether they run this installation, and so own every workspace in it."""
    paired = Boolean()
    """Whether that is by a pairing code, and so not only for as long as the settings list them."""
    zone = Text()
    """Empty for this machine's."""
    quiet_from = Text()
    quiet_until = Text()
    digest_at = Text(default="09:00")
    """Like the quiet hours, a time of day in their zone, or empty for none."""
    digested = Timestamptz()


class Identity(Row):
    person = link(Person)
    platform = Text()
    account = Text()
    listed = Boolean()
    """Whether the settings admitted it, so that it goes when they no longer list it."""

    rules = ("CREATE UNIQUE INDEX identity_account ON identity (platform, account)",)


class Membership(Row):
    person = link(Person)
    workspace = link(Workspace)
    role = Text()

    rules = (
        "CREATE UNIQUE INDEX membership_once ON membership (person, workspace)",
        "ALTER TABLE membership ADD CONSTRAINT known_role CHECK (role IN ('viewer', 'member', 'approver', 'owner'))",
    )


BY_IDENTITY = """
    SELECT person.* FROM person JOIN identity ON identity.person = person.id WHERE platform = $1 AND account = $2"""
OPERATORS_OWN_ALL = """
    INSERT INTO membership (person, workspace, role)
    SELECT person.id, workspace.id, 'owner' FROM person, workspace WHERE operator AND NOT is_removed
    ON CONFLICT (person, workspace) DO UPDATE SET role = 'owner'"""
IS_IN_A_CHAT = f"EXISTS (SELECT FROM identity WHERE identity.person = person.id AND platform <> '{TERMINAL}')"
MEMBERS = f"""
    SELECT person.*, role FROM person JOIN membership ON membership.person = person.id
    WHERE workspace = $1 AND {IS_IN_A_CHAT} ORDER BY person.id"""
OPERATORS = f"SELECT * FROM person WHERE operator AND {IS_IN_A_CHAT} ORDER BY id"
SEAT = """
    INSERT INTO membership (person, workspace, role) VALUES ($1, $2, $3)
    ON CONFLICT (person, workspace) DO UPDATE SET role = $3"""
GIVE_TERMINAL = f"""
    INSERT INTO identity (person, platform, account) VALUES ($1, '{TERMINAL}', '')
    ON CONFLICT (platform, account) DO UPDATE SET person = $1"""
SWITCH_OFF_WEBHOOKS = """
    UPDATE schedule SET enabled = false, problem = $2 WHERE person = $1 AND enabled AND hook <> ''
    AND workspace NOT IN (SELECT workspace FROM membership WHERE person = $1)"""
LOCK_IDENTITIES = "LOCK TABLE identity IN SHARE ROW EXCLUSIVE MODE"
WORKSPACES_OF = """
    SELECT workspace.* FROM workspace JOIN membership ON membership.workspace = workspace.id
    WHERE person = $1 ORDER BY workspace.id"""


async def identify(platform: str, account: str) -> Person | None:
    return await Person.first(BY_IDENTITY, platform, account)


async def admit_operator(platform: str, account: str, name: str, *, listed: bool = False) -> Person:
    """The first account to be admitted is taken for that of whoever has been at the terminal."""
    async with transaction():
        await fetch(LOCK_IDENTITIES)
        if known := await returning(platform, account):
            return known
        person = await identify(TERMINAL, "")
        if person and not await is_in_a_chat(person):
            await person.change(name=name, digested=now())
        else:
            person = await Person.add(name=name, operator=True)
        await Identity.add(person=person.id, platform=platform, account=account, listed=listed)
        await seat_operators()
        return person


async def returning(platform: str, account: str) -> Person | None:
    """Whose account this is, as it is admitted. One who was out has only this one: another may be on a lost phone."""
    person = await identify(platform, account)
    if person and not await is_admitted(person):
        sql = "DELETE FROM identity WHERE person = $1 AND (platform, account) <> ($2, $3)"
        await fetch(sql, person.id, platform, account)
    return person


async def at_terminal() -> Person:
    """The operator as whom our commands act: the first, unless another was given the terminal.

    Until one has paired it is a person with no chat account, who is merged into the first operator to have one.
    """
    person = await identify(TERMINAL, "")
    if person and (await is_in_a_chat(person) or not await operators()):
        return person
    async with transaction():
        await fetch(LOCK_IDENTITIES)
        person, first = await identify(TERMINAL, ""), await Person.first(OPERATORS)
        if first is None:
            return await admit_operator(TERMINAL, "", UNPAIRED)
        if person is None:
            await give_terminal_to(first)
        elif not await is_in_a_chat(person):
            await person_merge.merge(person.id, first.id)
    return await at_terminal()


async def give_terminal_to(operator: Person) -> None:
    await fetch(GIVE_TERMINAL, operator.id)


async def operators() -> list[Person]:
    """Those who can be reached in a chat, the first first."""
    return await Person.query(OPERATORS)


async def admit_only_listed(platform: str, accounts: list[str]) -> None:
    """Make the operators whom the settings list on this platform exactly these."""
    async with transaction():
        sql = "DELETE FROM identity WHERE platform = $1 AND listed AND account <> ALL($2) RETURNING person"
        for (person_id,) in await fetch(sql, platform, accounts):
            person = await Person.get(person_id)
            stays = await is_listed(person) or (person.paired and await is_in_a_chat(person))
            if not stays:  # with them go the accounts that they linked
                await depose(person)
        for account in accounts:
            person = await admit_operator(platform, account, "the owner", listed=True)
            if not person.paired:
                await fetch("UPDATE identity SET listed = true WHERE (platform, account) = ($1, $2)", platform, account)
                await person.change(operator=True)
        await seat_operators()
        await at_terminal()


async def is_in_a_chat(person: Person) -> bool:
    return bool(await fetch_value(f"SELECT {IS_IN_A_CHAT} FROM person WHERE id = $1", person.id))


async def is_admitted(person: Person) -> bool:
    """In a transaction the answer lasts: a removal waits for its end."""
    roles = await fetch("SELECT FROM membership WHERE person = $1 FOR KEY SHARE", person.id)
    return bool(roles or await fetch_value("SELECT operator FROM person WHERE id = $1", person.id))


async def is_listed(person: Person) -> bool:
    return bool(await Identity.exists().where((Identity.person == person.id) & Identity.listed.eq(True)))


async def depose(person: Person) -> None:
    await person.change(operator=False, paired=False)
    await fetch("DELETE FROM membership WHERE person = $1", person.id)
    await fetch("DELETE FROM identity WHERE person = $1 AND platform = $2", person.id, TERMINAL)
    await _end_keys_and_codes(person)


async def _end_keys_and_codes(person: Person) -> None:
    """All of them, since a key is good in each workspace of its person, and would be again after an invitation."""
    await fetch("DELETE FROM web_key WHERE person = $1", person.id)
    await fetch("DELETE FROM pairing_code WHERE $1 IN (person, inviter)", person.id)
    await fetch(SWITCH_OFF_WEBHOOKS, person.id, f"{person.name} was removed, and may know its webhook's secret.")


async def seat_operators() -> None:
    await fetch(OPERATORS_OWN_ALL)


async def accounts_on(platform: str) -> list[Identity]:
    return await Identity.objects().where(Identity.platform == platform).order_by(Identity.id)


async def workspaces_of(person: Person) -> list[Workspace]:
    return await Workspace.query(WORKSPACES_OF, person.id)


async def members_of(workspace_id: int) -> list[tuple[Person, str]]:
    """Those who can be reached in a chat, each with their role."""
    rows = [dict(row) for row in await fetch(MEMBERS, workspace_id)]
    roles = [row.pop("role") for row in rows]
    return list(zip(map(Person.of, rows), roles, strict=True))


async def unseat_all(workspace_id: int) -> None:
    """Whoever is then in no workspace loses their sessions and tokens."""
    await fetch("DELETE FROM pairing_code WHERE workspace = $1", workspace_id)
    for (person_id,) in await fetch("DELETE FROM membership WHERE workspace = $1 RETURNING person", workspace_id):
        person = await Person.get(person_id)
        if not await is_admitted(person):
            await _end_keys_and_codes(person)


async def role_of(person: Person, workspace_id: int) -> str:
    """Empty for an outsider."""
    sql = "SELECT role FROM membership WHERE person = $1 AND workspace = $2"
    return str(await fetch_value(sql, person.id, workspace_id) or "")


async def seat(person: Person, workspace_id: int, role: str) -> None:
    """An empty role takes them out of the workspace, and ends their sessions and tokens."""
    if role:
        await fetch(SEAT, person.id, workspace_id, role)
        return
    await fetch("DELETE FROM membership WHERE person = $1 AND workspace = $2", person.id, workspace_id)
    await _end_keys_and_codes(person)


def reaches(role: str, least: Rank) -> bool:
    return role in RANKS[RANKS.index(least) :]


async def require(person: Person, workspace: Workspace, least: Rank) -> None:
    role = await role_of(person, workspace.id)
    if not role:
        raise NotAllowed(NOT_IN_THAT_WORKSPACE)
    if not reaches(role, least):
        raise NotAllowed(f"That takes the {least} role in {workspace.name}, and yours is {role}: ask its owner.")
