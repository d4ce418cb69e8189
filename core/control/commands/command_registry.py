"""The commands that people type in chat, in one table for every platform."""

import dataclasses
import difflib
import re

from core.base.system.refusal import Refusal
from core.control.commands import (
    agent_commands,
    budget_commands,
    channel_commands,
    code_host_commands,
    cost_commands,
    digest_commands,
    goal_commands,
    hub_commands,
    issue_commands,
    issue_edit_commands,
    mail_commands,
    memory_commands,
    model_commands,
    pause_commands,
    people_commands,
    quiet_hours_commands,
    rule_commands,
    schedule_commands,
    search_commands,
    session_commands,
    side_question_commands,
    skill_commands,
    status_commands,
    team_commands,
    undo_commands,
    voice_commands,
    watchdog_commands,
    web_commands,
    wiki_commands,
    worker_commands,
    workspace_commands,
)
from core.control.commands.command_call import Call, Command, Reply
from core.team.workspace import people
from core.team.workspace.people import Person

MOST_SUGGESTIONS = 25
HOW_TO_ASK = (
    "Tell me what you want, as you would tell a colleague: “add a --json flag to the export command”. "
    "The team builds it, runs the checks and reviews it"
)
FOR_AN_APPROVER = f"{HOW_TO_ASK}, and you get a card on which to merge. Cards wait for as long as you like."
FOR_A_MEMBER = f"{HOW_TO_ASK}, and somebody who may approve then merges it."
FOR_A_VIEWER = (
    "As a viewer you can follow the work, with /status, /issues and /web. Asking for work takes the member role."
)
_COMMAND = re.compile(r"/([A-Za-z_]\w*)(?:\s+(.*))?", re.DOTALL)
_PHONE_DASH = re.compile(r"(?<!\S)[—–](?=[A-Za-z])")


def introduction(role: str) -> str:
    return {"viewer": FOR_A_VIEWER, "member": FOR_A_MEMBER}.get(role, FOR_AN_APPROVER)


async def _help(call: Call) -> Reply:
    """The commands of every day, with the other topics behind buttons. Or one topic, one command, or `all`."""
    wanted = " ".join(call.rest.lower().split()).removeprefix("/")
    if wanted == "all":
        return Reply("\n\n".join(_listed(topic) for topic in TOPICS), is_ours=True)
    if wanted in TOPICS:
        return Reply("\n\n".join(map(_explained, TOPICS[wanted])), is_ours=True)
    if wanted in COMMANDS:
        return Reply(_explained(wanted), is_ours=True)
    first, *others = TOPICS
    role = await people.role_of(call.person, call.workspace.id)
    text = [
        introduction(role) + ("" if role == "viewer" else " Start with @ and its name to write to one agent."),
        _listed(first, role),
        f"For the rest, send /help and one of: {', '.join(others)}, or all.",
    ]
    return Reply("\n\n".join(text), is_ours=True, choices=[(each.capitalize(), f"/help {each}") for each in others])


def _listed(topic: str, role: str = "owner") -> str:
    offered = {name: each for name, each in TOPICS[topic].items() if people.reaches(role, each.offered_to)}
    return "\n".join([topic.capitalize(), *(f"/{name}: {each.purpose}" for name, each in offered.items())])


def _explained(name: str) -> str:
    command = COMMANDS[name]
    return f"/{name}: {command.purpose}" + (f"\nAfter it: {command.argument}" if command.argument else "")


async def _topics(person: Person, workspace_id: int) -> list[str]:
    return [*TOPICS, "all"]


_EVERY_DAY = {
    "status": Command(status_commands.show_status, "What is going on"),
    "attention": Command(status_commands.attention, "What needs you, with its cards"),
    "web": Command(web_commands.web, "A link to the web view", "off, to sign out everywhere"),
    "issues": Command(
        issue_commands.list_issues, "The open issues", "--all for closed ones too, or words to find one by"
    ),
    "issue": Command(issue_commands.show_issue, "One issue", "its number", issue_commands.issue_numbers),
    "diff": Command(issue_commands.show_diff, "An issue's change", "its number", issue_commands.issue_numbers),
    "btw": Command(
        side_question_commands.ask_aside, "Ask a side question, disturbing nobody", "the question", offered_to="member"
    ),
    "pause": Command(
        pause_commands.pause,
        "Hold all work, or one agent",
        "an agent, or --all for every workspace",
        agent_commands.agent_names,
        offered_to="approver",
    ),
    "resume": Command(
        pause_commands.resume,
        "Go on after a pause",
        "an agent, or --all",
        agent_commands.agent_names,
        offered_to="approver",
    ),
    "stop": Command(
        pause_commands.stop,
        "Interrupt everyone, or one agent",
        "an agent, or all",
        agent_commands.agent_names,
        offered_to="approver",
    ),
    "help": Command(_help, "What you can do here", "a topic, a command, or all", _topics),
}
_WORK = {
    "new": Command(issue_commands.new_issue, "File an issue for later", "its title"),
    "plan": Command(
        issue_edit_commands.plan, "Ask for a plan before any building", "what you want, or an issue's number"
    ),
    "assign": Command(issue_edit_commands.assign, "Give an issue to someone", "its number, then an agent or a role"),
    "set": Command(
        issue_edit_commands.set_field,
        "Set an issue's priority, status or blockers",
        "its number, then high, or after 3",
    ),
    "comment": Command(issue_edit_commands.comment, "Add to an issue's record", "its number, then the comment"),
    "reopen": Command(issue_edit_commands.reopen, "Go on with a cancelled or dropped issue", "its number"),
    "undo": Command(undo_commands.undo, "Revert a merged issue", "its number, then any reason"),
    "sessions": Command(
        session_commands.sessions, "Go on with a conversation from your desk", "its id or last, then what is left to do"
    ),
    "takeon": Command(code_host_commands.take_on, "Take on an issue or a pull request", "its address; review or fix"),
    "github": Command(code_host_commands.take_on, "The same as /takeon", "its address; review or fix"),
}
_KNOWLEDGE = {
    "kb": Command(search_commands.search, "Search the wiki, the docs and the code", "a question"),
    "page": Command(wiki_commands.page, "Read a wiki page", "its title, or a file's path", wiki_commands.page_titles),
    "memory": Command(memory_commands.memory, "What the team remembers", "decision, fix or forget, and what"),
    "skill": Command(skill_commands.skill, "Have a skill carried out", "its name, then any details", least="member"),
    "improve": Command(skill_commands.improve, "Have skills proposed from the last week"),
}
_TEAM = {
    "team": Command(team_commands.show_team, "Who is doing what", "--all for retired agents too"),
    "hire": Command(
        agent_commands.hire,
        "Get a team proposed, or hire one agent",
        "a role; as NAME; under MANAGER",
        agent_commands.role_names,
    ),
    "retire": Command(agent_commands.retire, "Retire an agent with its team", "an agent", agent_commands.agent_names),
    "roster": Command(team_commands.roster, "The roles and their experience"),
    "credits": Command(team_commands.show_credits, "How many more agents fit", "a manager, then its grant"),
    "machines": Command(
        worker_commands.machines_of_the_team, "The machines that run agents", "an agent or a role, then a label"
    ),
    "mail": Command(mail_commands.write, "Write to an agent, a role or a team", "whom, then the message"),
    "inbox": Command(mail_commands.inbox, "Mail from agents to you", "--all for what you have read too"),
    "hub": Command(hub_commands.hub, "Mail with other organisations", "mail; or send, allow or block, and whom"),
}
_SPENDING = {
    "cost": Command(
        cost_commands.cost, "Tokens and dollars spent", "agent, issue, model or day; days", cost_commands.groupings
    ),
    "budget": Command(
        budget_commands.budget, "Show or set the limits", "$5 a day, 2m tokens a week for an agent, raise, or price"
    ),
}
_SCHEDULES = {
    "schedules": Command(
        schedule_commands.show_schedules, "Heartbeats and routines", "a number, then off, on, run, remove, who or when"
    ),
    "watch": Command(
        watchdog_commands.watch, "Hear when a file, log or process stirs", "log PATH for ERROR, or 2 remove"
    ),
    "goals": Command(
        goal_commands.show_goals, "Goals, and their autopilot", "add TITLE; or a number, then link 4, on or met"
    ),
    "digest": Command(digest_commands.digest, "The last 24 hours", "a daily time such as 08:30, or off"),
}
_AGENTS = {
    "retry": Command(agent_commands.retry, "Try an agent's failed turn again", "an agent", agent_commands.agent_names),
    "reset": Command(
        agent_commands.reset, "Give an agent a fresh conversation", "an agent", agent_commands.agent_names
    ),
    "compact": Command(
        agent_commands.compact, "Shorten an agent's conversation to a summary", "an agent", agent_commands.agent_names
    ),
    "model": Command(
        model_commands.model,
        "Show or set an agent's account, model and effort",
        "an agent, then any of those",
        agent_commands.agent_names,
    ),
}
_SAFETY = {
    "allowed": Command(rule_commands.allowed, "The rules for commands and hosts", "forget, and a number"),
    "allow": Command(rule_commands.allow, "Always allow a command or a host", "its first words, or host and its name"),
    "deny": Command(rule_commands.deny, "Always deny a command or a host", "its first words, or host and its name"),
    "mode": Command(
        rule_commands.mode,
        "Show or narrow how freely commands run",
        "an agent, then ask or sandbox",
        agent_commands.agent_names,
    ),
}
_CHAT = {
    "quiet": Command(quiet_hours_commands.quiet, "Your quiet hours and time zone", "22:00-08:00 Europe/Oslo, or off"),
    "voice": Command(
        voice_commands.voice, "Spoken replies", "off, spoken or always; online or device", voice_commands.suggestions
    ),
    "workspace": Command(
        workspace_commands.workspace, "Show or switch the workspace", "its name", workspace_commands.workspace_names
    ),
    "bind": Command(
        channel_commands.bind,
        "Make this group a team channel",
        "a workspace; all, milestones or needs; chatty; in Slack, an emoji",
        channel_commands.bindings,
        least="owner",
    ),
    "unbind": Command(channel_commands.unbind, "Make it an ordinary group again", least="owner"),
    "invite": Command(
        people_commands.invite,
        "A one-time code for someone else",
        "their role; list, or withdraw and a number",
        people_commands.roles,
    ),
    "people": Command(people_commands.show_people, "Who is here, and in which role", "a name, then a role or remove"),
    "link": Command(people_commands.link, "Join your accounts on Telegram, Discord and Slack"),
}
TOPICS = {
    "every day": _EVERY_DAY,
    "work": _WORK,
    "knowledge": _KNOWLEDGE,
    "team": _TEAM,
    "spending": _SPENDING,
    "schedules": _SCHEDULES,
    "agents": _AGENTS,
    "safety": _SAFETY,
    "chat": _CHAT,
}
COMMANDS = {name: command for topic in TOPICS.values() for name, command in topic.items()}


def command_in(text: str) -> tuple[str, str] | None:
    """Its name, and what follows it."""
    match = _COMMAND.fullmatch(text.strip())
    return (match[1].lower(), match[2] or "") if match else None


async def run(name: str, call: Call) -> Reply:
    if name not in COMMANDS:
        near = difflib.get_close_matches(name, COMMANDS, n=1)
        raise Refusal(
            f"There is no /{name[:40]}. " + (f"Did you mean /{near[0]}?" if near else "/help lists the commands.")
        )
    await people.require(call.person, call.workspace, COMMANDS[name].least)
    reply = await COMMANDS[name].run(dataclasses.replace(call, rest=_PHONE_DASH.sub("--", call.rest.strip())))
    return Reply(reply) if isinstance(reply, str) else reply


async def suggest(person: Person, workspace_id: int, name: str, typed: str) -> list[str]:
    command = COMMANDS.get(name)
    if not command or not command.suggest or not await people.role_of(person, workspace_id):
        return []
    found = [each for each in await command.suggest(person, workspace_id) if typed.casefold() in each.casefold()]
    return found[:MOST_SUGGESTIONS]
