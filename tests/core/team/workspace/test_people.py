"""A person is one person on every surface, and one who is removed stays out."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.admin import people_acts, workspace_acts
from core.control.actions.messages import person_messages
from core.team.workspace import pairing_codes, people, threads, voice_choices, web_keys
from core.team.workspace.people import Person


async def paired(account="7", name="Ann", platform="telegram"):
    return await pairing_codes.redeem(await pairing_codes.new_code(platform=platform), platform, account, name)


async def listed(account="7"):
    await people.admit_only_listed("telegram", [account])
    return await people.identify("telegram", account)


async def invited(crew, inviter, workspace, role, account="9"):
    return await pairing_codes.redeem(
        (await people_acts.invite(inviter, workspace, role, crew.settings)).facts, "telegram", account, "Bob"
    )


async def status_of(*clients):
    return [(await client.get("/api/workspaces")).status_code for client in clients]


@pytest.mark.parametrize("way_in", [paired, listed])
async def test_the_terminal_and_the_first_owner_share_their_devices_and_settings(web, office, way_in):
    before_pairing, token = await web.signed_in(await people.at_terminal()), await web.program()
    ann = await way_in()
    laptop, phone = await web.signed_in(await people.at_terminal()), await web.signed_in(ann)
    clock = {"zone": "Oslo", "quiet_from": "22:00", "quiet_until": "07:00", "digest_at": ""}
    await laptop.put("/api/me/clock", json=clock)
    await laptop.put("/api/me/speech", json={"mode": "always", "on_device": True, "online_name": "", "language": ""})

    assert "From 22:00 to 07:00" in await office.command("/quiet", await Person.get(ann.id))
    assert await voice_choices.listening(ann.id)
    await office.command("/web off", ann)
    assert await status_of(before_pairing, laptop, phone, token) == [401, 401, 401, 200]

    phone = await web.signed_in(ann)
    await web_keys.sign_out_everywhere(await people.at_terminal())
    assert await status_of(phone) == [401]


@pytest.mark.parametrize("way_in", [paired, listed])
async def test_a_member_who_becomes_the_first_owner_keeps_both_conversations(web, crew, way_in):
    bob = await invited(crew, crew.owner, crew.workspace, "member")
    laptop, phone = await web.signed_in(), await web.signed_in(bob)
    for client, text in ((laptop, "from the laptop"), (phone, "from the phone")):
        await client.post(f"{web.api}/messages", json={"text": text})
    await way_in("9")

    assert (await people.at_terminal()).id == bob.id
    for client in (laptop, phone):
        said = [each["text"] for each in (await client.get(f"{web.api}/messages")).json()]
        assert said == ["from the laptop", "from the phone"]


async def test_with_several_owners_the_terminal_is_the_first_until_another_is_chosen_or_they_go(web, crew):
    ann, carl = await paired(), await paired("8", "Carl")
    bob = await invited(crew, ann, crew.workspace, "owner")
    assert (await people.at_terminal()).id == ann.id != carl.id
    anns_laptop = await web.signed_in(await people.at_terminal())

    with pytest.raises(Refusal, match="Ann, Carl"):
        await people_acts.give_terminal_to(bob.name)
    await people_acts.give_terminal_to("carl")
    carls_laptop = await web.signed_in(await people.at_terminal())
    await people_acts.set_role(ann, crew.workspace, "Carl", "remove")

    assert (await people.at_terminal()).id == ann.id
    assert await status_of(anns_laptop, carls_laptop) == [200, 401]


async def test_the_only_owner_is_removed_at_the_terminal_alone_and_can_pair_again(web, crew, office):
    ann = await paired()
    stolen = await web.signed_in(ann), await web.program(ann)
    with pytest.raises(Refusal, match="at its terminal"):
        await office.command("/people Ann remove", ann)

    await people_acts.set_role(await people.at_terminal(), crew.workspace, "Ann", "remove", at_terminal=True)
    laptop = await web.signed_in(meanwhile := await people.at_terminal())
    assert await people.role_of(meanwhile, crew.workspace) == "owner"
    assert await people.role_of(ann, crew.workspace) == ""

    assert (await paired()).id == (await people.at_terminal()).id == ann.id
    assert await status_of(*stolen, laptop) == [401, 401, 200]


async def test_linking_two_accounts_leaves_no_second_person_behind(web, crew, office):
    on_telegram, on_discord = await paired(), await paired("8", platform="discord")
    laptop = await web.signed_in(await people.at_terminal())
    own = await threads.own(on_telegram, crew.workspace)
    await pairing_codes.redeem(await pairing_codes.new_code(person=on_discord.id), "telegram", "7", "Ann")

    assert (await people.at_terminal()).id == on_discord.id
    assert (await threads.own(on_discord, crew.workspace)).id == own.id
    await office.command("/web off", on_discord)
    assert await status_of(laptop) == [401]


@pytest.mark.parametrize("stays_elsewhere", [False, True])
async def test_a_new_invitation_revives_nothing_of_one_who_was_removed(web, crew, stays_elsewhere):
    bob = await invited(crew, crew.owner, crew.workspace, "owner")
    if stays_elsewhere:
        await invited(crew, crew.owner, (await workspace_acts.create_workspace(crew.owner, "blog")).facts.id, "viewer")
    session, token, link = await web.signed_in(bob), await web.program(bob), await web.link(bob)
    codes = (
        await pairing_codes.new_code(person=bob.id),
        (await people_acts.invite(bob, crew.workspace, "owner", crew.settings)).facts,
    )
    await people_acts.set_role(crew.owner, crew.workspace, "Bob", "remove")
    await invited(crew, crew.owner, crew.workspace, "owner")

    assert await status_of(session, token, await web.signed_in(bob)) == [401, 401, 200]
    assert (await web.stranger().post("/sign-in", data={"code": link})).status_code == 401
    for code in codes:
        with pytest.raises(Refusal, match="used or has expired"):
            await pairing_codes.redeem(code, "discord", "666", "Eve")


async def test_one_who_is_out_gets_no_key_and_comes_back_with_only_the_invited_account(crew):
    bob = await invited(crew, crew.owner, crew.workspace, "member")
    await pairing_codes.redeem(await pairing_codes.new_code(person=bob.id), "discord", "on the lost phone", "Bob")
    await people_acts.set_role(crew.owner, crew.workspace, "Bob", "remove")
    with pytest.raises(Refusal, match="in no workspace"):
        await web_keys.issue(bob, "session")

    await invited(crew, crew.owner, crew.workspace, "member")
    assert await people.identify("discord", "on the lost phone") is None


async def test_a_change_of_role_signs_nobody_out(web, crew):
    session = await web.signed_in(await invited(crew, crew.owner, crew.workspace, "member"))
    await people_acts.set_role(crew.owner, crew.workspace, "Bob", "viewer")
    assert [each["role"] for each in (await session.get("/api/workspaces")).json()] == ["viewer"]


@pytest.mark.parametrize("has_paired_too", [False, True])
async def test_an_owner_who_is_taken_off_the_list_loses_their_keys_for_good(web, has_paired_too):
    ann = await listed()
    if has_paired_too:
        await paired()
    clients = await web.signed_in(ann), await web.program(ann)
    await people.admit_only_listed("telegram", [])
    await listed()
    assert await status_of(*clients) == [401, 401]


async def test_what_was_written_under_an_earlier_name_is_shown_as_ones_own(web, crew):
    await person_messages.say(crew.owner, await threads.own(crew.owner, crew.workspace), "Before pairing")
    page = (await (await web.signed_in(await paired())).get(f"{web.base}/chat")).text
    assert "Before pairing" in page and people.UNPAIRED not in page
