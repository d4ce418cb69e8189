"""Carrying out a heartbeat or a routine, once. All that it does is send mail or file an issue."""

from core.base.store.rows import now
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.automation import schedule_skip, schedule_takers
from core.control.actions.automation.schedule_takers import Taker
from core.control.actions.issues import issue_assign
from core.control.actions.knowledge import skill_proposals
from core.team.agents import agents
from core.team.agents.agents import Agent, Role
from core.team.automation import schedules
from core.team.automation.schedules import Firing, Schedule
from core.team.limits import holds
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.permissions.rights import as_person
from core.team.turns import leases
from core.team.workspace import events, sources
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues, templates
from core.work.issues.issues import Issue

LONGEST_TITLE = 80
BEAT = (
    "A heartbeat that {person} set. It is {time:%A %Y-%m-%d %H:%M} there, and they are not waiting. Your final text "
    "goes to them, so end with none if there is nothing worth telling.\n\n{text}"
)


async def run_now(person: Person, workspace_id: int, number: int, settings: Settings) -> ActResult[Schedule]:
    """Whether or not anything has changed."""
    heads = await outside(schedule_skip.marks, workspace_id)
    async with as_person(person, workspace_id, "approver") as workspace:
        schedule = await schedules.numbered(workspace_id, number)
        if schedule.hook:
            raise Refusal(f"{schedule.label} runs when its webhook is called.")
        if await is_under_way(schedule):
            raise Refusal(f"The last run of {schedule.label} has not ended yet.")
        fired = await fire(schedule, settings)
        if not fired:
            raise Refusal(skill_proposals.NOTHING_TO_LEARN)
        await schedule.change(seen=now(), heads=heads, skipped=0)
        hold = await _hold_on(workspace, fired)
    return ActResult(schedule, f"{schedule.label} is queued. {hold}" if hold else f"{schedule.label} runs now.")


async def fire(
    schedule: Schedule, settings: Settings | None, payload: object = None, delivery: str = ""
) -> Firing | None:
    """With the rights that its person has now. None if there was nothing to do."""
    async with as_boss(person := await Person.get(schedule.person), schedule.workspace, "approver", settings) as boss:
        mark = {"schedule": schedule.id, "kind": schedule.kind, "delivery": delivery}
        here = now().astimezone(await schedules.zone_of(schedule))
        if schedule.kind == "improve":
            if not (errand := await skill_proposals.errand(schedule.workspace)):
                return None
            scouts = (role for role in boss.chart.roles.values() if role.kind == "scout")
            return await Firing.add(mail=(await _send_scout(boss, schedule, next(scouts), errand)).id, **mark)
        taker = await schedule_takers.of(boss.chart, schedule)
        if schedule.kind == "routine":
            title, text = templates.fill(schedule.title, schedule.text, here.date(), payload)
            return await Firing.add(issue=(await _file(boss, schedule, taker, title, text)).id, **mark)
        agent = taker.agent
        role = boss.chart.role(agent) if agent else await Role.get(schedule.role)
        if role.kind == "builder":  # it builds only on an issue
            title = f"{one_line(schedule.text, LONGEST_TITLE)} ({here.date()})"
            return await Firing.add(issue=(await _file(boss, schedule, taker, title, schedule.text)).id, **mark)
        body = BEAT.format(person=person.name, time=here, text=schedule.text)
        sent = await (
            mail.send(agent, "heartbeat", body, thread=schedule.thread)
            if agent
            else _send_scout(boss, schedule, role, body)
        )
        return await Firing.add(mail=sent.id, **mark)


async def is_under_way(schedule: Schedule) -> bool:
    """Whether its last run's issue is still open, or its agent has not got to the end of that mail."""
    last = await schedules.last_firing(schedule)
    if last is None or last.issue:
        return last is not None and not (await Issue.get(last.issue)).is_closed
    sent = await Mail.get(last.mail)
    return bool(sent.wakes) and (not sent.handled or await _goes_on(sent))


async def switch_off(schedule: Schedule, why: Refusal) -> None:
    """Call this with the workspace locked."""
    await schedule.change(enabled=False, problem=str(why))
    await events.emit(schedule.thread, "notice", f"{schedule.label} is switched off. {why}")


async def _hold_on(workspace: Workspace, fired: Firing) -> str:
    agent_id = (await Issue.get(fired.issue)).assignee if fired.issue else (await Mail.get(fired.mail)).recipient
    if not agent_id:
        return ""
    agent = await Agent.get(agent_id)
    return holds.of_a_pause(workspace, agent) or await holds.of_a_limit(agent, fired.issue)


async def _goes_on(read: Mail) -> bool:
    """A turn that was cut short hands its work on to the next."""
    is_pending = await leases.running(read.recipient) or await mail.will_wake(read.recipient)
    return bool(read.turn and is_pending) and not await leases.has_finished_since(read.recipient, read.turn)


async def _send_scout(boss: Boss, schedule: Schedule, role: Role, body: str) -> Mail:
    scout = await agents.add_agent(
        role, boss.top, label=await agents.next_label(role), issue=None, thread=schedule.thread
    )
    return await mail.send(scout, "heartbeat", body)


async def _file(boss: Boss, schedule: Schedule, taker: Taker, title: str, text: str) -> Issue:
    """About the first repository. Each run has its own issue, however alike they are."""
    present = await sources.of(schedule.workspace)
    source = next(iter([each for each in present if each.branch] or present), None)
    issue = await issues.add(
        boss.top, schedule.thread, title, text, source, begun_by=None if schedule.hook else schedule.person
    )
    if taker.agent:
        await issue_assign.assign(boss, issue, taker.name)
    elif taker.role:
        await issue_assign.assign_to_role(boss, issue, taker.name)
    news = f"{'A webhook' if schedule.hook else 'A schedule'} filed {issue.label}"
    await events.emit(schedule.thread, "progress", news, issue=issue.id)
    return issue
