"""What an owner decides of permissions: rules for commands and hosts, and each agent's mode."""

from core.base.sandbox import hosts
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.authority import as_boss
from core.control.actions.lifecycle import dispatch
from core.team.agents import permission_modes
from core.team.agents.agents import Agent
from core.team.limits import failure_retries
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.permissions import host_asks, rule_lines, rule_match, rules
from core.team.permissions.rights import as_person
from core.team.permissions.rule_lines import RuleLine
from core.team.workspace import people, sources
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.delivery import base_trials, base_waits
from core.work.issues.fields import valid_choice

MOST_RULES = 1000


async def add_rule(
    person: Person, workspace_id: int, subject: str, *, is_host: bool = False, denies: bool = False, source: str = ""
) -> ActResult[RuleLine]:
    """For the commands that start with those words, or for a host, perhaps in one source only."""
    if source and not is_host:
        raise Refusal("Only a host's rule can be for one source: a command's holds in the whole workspace.")
    kind: rules.Kind = "host" if is_host else "start"
    subject = hosts.valid_rule(subject) if is_host else rule_match.valid_rule(subject)
    async with as_person(person, workspace_id, "owner"):
        if len(await rules.of(workspace_id)) >= MOST_RULES:
            raise Refusal(f"A workspace takes {MOST_RULES:,} rules at most: forget some first.")
        source_id = sources.choose(await sources.of(workspace_id), source).id if source else None
        rule = await rules.add(workspace_id, subject, person, kind=kind, denies=denies, source=source_id)
        await _settle_cards(workspace_id)
        line = next(each for each in await rule_lines.of(workspace_id) if each.id == rule.id)
    return ActResult(line, f"Rule {line.id}: {line.in_words}.")


async def forget_rule(person: Person, workspace_id: int, rule_id: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "owner") as workspace:
        rule = next((each for each in await rules.of(workspace_id) if each.id == rule_id), None)
        if rule is None:
            raise Refusal(f"{workspace.name} has no rule {rule_id}. It may have been forgotten already.")
        await rule.remove()
        if rule.kind == "engine":  # whoever its no held up asks again
            await failure_retries.thaw_all(workspace_id)
    was = "denied" if rule.denies else "always allowed"
    return ActResult(None, f"No longer {was}: {one_line(rule.command, 200)}")


async def set_mode(person: Person, workspace_id: int, name: str, mode: str, settings: Settings) -> ActResult[Agent]:
    """It binds the agent and all beneath it. "default" is whatever holds above it."""
    mode = valid_choice(mode, (*permission_modes.MODES, "default"), "a mode").replace("default", "")
    async with as_boss(person, workspace_id, "owner") as boss:
        agent = boss.self_or_beneath(name)
        widest = permission_modes.narrowest(settings.permissions, await permission_modes.inherited(agent.superior))
        if mode and permission_modes.narrowest(mode, widest) != mode:
            setter = next((each.name for each in boss.chart.above(agent) if each.mode == widest), None)
            raise Refusal(
                f"A mode can only narrow down the tree, and {setter or 'POCKETCREW_PERMISSIONS'} has {widest}: "
                "widen that first."
            )
        await agent.change(mode=mode)
    return ActResult(agent, await mode_in_words(settings, agent))


async def mode_in_words(settings: Settings, agent: Agent) -> str:
    mode = await permission_modes.in_force(settings, agent)
    return f"{agent.name} is in {mode} mode: {permission_modes.MEANINGS[mode]}. Nobody beneath it can have more."


async def host_decided(ask: Ask, person: Person) -> None:
    is_for_source = ask.choice == host_asks.FOR_SOURCE.key or not ask.agent
    if is_for_source:
        await people.require(person, await Workspace.get(ask.workspace), "owner")
    await host_asks.decided(ask, person)
    if is_for_source:
        await _set_up_again(ask)


async def _set_up_again(ask: Ask) -> None:
    """Whatever waits for a host of that source is tried with the new rule."""
    source = await Source.get(host_asks.subject_of(ask)[0] or 0)
    waiting = await base_waits.waiting_on(source)
    for issue in waiting:
        await issue.change(broken_base="")
    if not (waiting or ask.agent):
        await base_trials.request(source, is_awaited=True)
    await dispatch.nudge_source(source)


async def _settle_cards(workspace_id: int) -> None:
    """Nobody is left waiting on a card that a rule now answers."""
    for ask in await asks.open_in(workspace_id):
        if ask.kind == "permission":
            subject = ask.subject
            is_settled = await rules.forbidding(workspace_id, subject) or await rules.cover(
                workspace_id, subject, sandboxed=ask.sandboxed
            )
        elif ask.kind == "host":
            source_id, subject = host_asks.subject_of(ask)
            is_settled = (await rules.allow_list(workspace_id, source_id, ask.agent)).settles(subject)
        else:
            continue
        if is_settled:
            await asks.withdraw([ask], "a rule now settles this.")
        if is_settled and not ask.agent:
            await _set_up_again(ask)
        elif is_settled:
            body = f"A new rule settles what you asked for. Unless you have its result already, try again:\n\n{subject}"
            await mail.send(await Agent.get(ask.agent), "decision", body, issue=ask.issue)
