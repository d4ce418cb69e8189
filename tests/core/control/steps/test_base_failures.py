"""Whose failure it is, and how checks are chosen and run."""

from core.control.actions.admin import source_acts
from core.team.messages import asks
from tests.fakes.scripts import for_each_mail, run, submit
from tests.fakes.site import Site


async def configure(crew, **given):
    await source_acts.configure_source(crew.owner, crew.source, **given)


async def test_a_check_that_fails_on_the_base_too_is_one_ask_and_a_setting_that_mends_it_lets_all_go_on(crew):
    crew.repository.write({".env": "A=1"})
    await configure(crew, check="cat .env")
    await crew.start()
    await crew.say("please add alpha, please add beta")
    for number in (1, 2):
        await crew.issue(number, broken_base=crew.repository.git("rev-parse", "main"), bounces=0)
    (ask,) = await asks.open_in(crew.workspace)
    assert ask.card.title == "shop fails by itself" and ".env: No such file" in ask.card.code
    await configure(crew, files=[".env"])
    cards = [await crew.ask("merge", wish) for wish in ("alpha", "beta")]
    assert {each.id for each in await asks.open_in(crew.workspace)} == {card.id for card in cards}
    assert not any("No such file" in "".join(request.texts("user")) for request in crew.requests("builder"))


async def test_once_the_base_is_mended_the_change_moves_onto_it_and_the_merge_queue_blames_nobody_either(crew):
    crew.repository.commit({"old.txt": "BROKEN"})
    await crew.start()
    await crew.say("please add alpha")
    ask = await crew.ask("base")
    crew.repository.commit({"old.txt": "fine"})
    await crew.answer(ask, "retry")
    card = await crew.ask("merge")
    crew.repository.commit({"old.txt": "BROKEN again"})
    await crew.answer(card, "merge")
    await crew.ask("base")
    crew.repository.commit({"old.txt": "fine again"})
    assert (await crew.issue(status="done")).returned_by == []
    assert await asks.open_in(crew.workspace) == []


async def test_a_hanging_check_is_ended_and_a_person_may_have_the_builder_mend_the_base(crew):
    await configure(crew, check="test -e mended || { sleep 600 & sleep 600; }")
    crew.cast.builder = for_each_mail(
        *([lambda r, name=name: run(r, f"touch {name}"), submit()] for name in ("a", "mended"))
    )
    await crew.start(check_seconds=1)
    await crew.say("please add alpha")
    ask = await crew.ask("base")
    assert "ended after its limit of 1 s" in ask.card.code
    await crew.answer(ask, "mend")
    await crew.ask("merge", "mended")


async def test_checks_go_by_path_and_can_take_turns(crew):
    with Site({"/in": "", "/out": ""}) as site:
        alone = f"{site.command('/in')}; sleep 0.5; {site.command('/out')}; true"
        by_path = [f"alpha.*={alone}", f"beta.txt={alone} b", "docs/=false"]
        await configure(crew, check="false", path_checks=by_path, one_at_a_time=True, hosts=[site.host])
        await crew.start()
        await crew.say("please add alpha, please add beta")
        issues = [await crew.issue(number, step="approval") for number in (1, 2)]
    assert [issue.checked_with for issue in issues] == [alone, f"{alone} b"]
    assert [path for path, _ in site.visits] == ["/in", "/out"] * 2


async def test_a_set_up_that_the_newer_base_breaks_is_an_ask_and_the_work_survives_the_wait(crew):
    crew.repository.commit({"install.sh": "true"})
    await configure(crew, setup="sh install.sh")
    crew.cast.builder = for_each_mail(*([lambda r: run(r, "cat install.sh; echo b > notes.txt"), submit()],) * 2)
    await crew.start()
    card = await crew.to_card("alpha")
    crew.repository.commit({"install.sh": "false", "notes.txt": "user"})
    await crew.answer(card, "merge")
    ask = await crew.ask("base")
    crew.repository.commit({"install.sh": "echo mended"})
    await crew.answer(ask, "retry")
    assert "1 file," in (await crew.ask("merge")).card.text
