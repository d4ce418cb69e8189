"""The commands that people type in chat, in one table for every platform."""

import dataclasses
import difflib
import re

from core.base.system.refusal import Refusal
from core.control.commands import (
    belonging,
    browsing,
    corresponding,
    docketing,
    equipping,
    limiting,
    ordering,
    organising,
    permitting,
    placing,
    recalling,
    searching,
    steering,
    undoing,
    voicing,
    working,
)
from core.control.commands.calling import Call, Command, Reply
from core.team.workspace import people
from core.team.workspace.people import Person

MOST_SUGGESTIONS = 25
INTRODUCTION = (
    "Tell me what you want, as you would tell a colleague: “add a --json flag to the export command”. "
    "The team builds it, runs the checks and reviews it, and you get a card on which to merge. "
    "Cards wait for as long as you like."
)
_COMMAND = re.compile(r"/([A-Za-z_]\w*)(?:\s+(.*))?", re.DOTALL)
_PHONE_DASH = re.compile(r"(?<!\S)[—–](?=[A-Za-z])")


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
    text = [
        f"{INTRODUCTION} Start with @ and its name to write to one agent.",
        _listed(first),
        f"For the rest, send /help and one of: {', '.join(others)}, or all.",
    ]
    return Reply("\n\n".join(text), is_ours=True, choices=[(each.capitalize(), f"/help {each}") for each in others])


def _listed(topic: str) -> str:
    return "\n".join([topic.capitalize(), *(f"/{name}: {each.purpose}" for name, each in TOPICS[topic].items())])


def _explained(name: str) -> str:
    command = COMMANDS[name]
    return f"/{name}: {command.purpose}" + f"\nAfter it: {command.argument}" * bool(command.argument)


async def _topics(person: Person, workspace_id: int) -> list[str]:
    return [*TOPICS, "all"]


_EVERY_DAY = {
    "status": Command(working.show_status, "What is going on"),
    "attention": Command(working.attention, "What needs you, with its cards"),
    "web": Command(browsing.web, "A link to the web view", "off, to sign out everywhere"),
    "issues": Command(working.list_issues, "The open issues", "--all for closed ones too, or words to find one by"),
    "issue": Command(working.show_issue, "One issue", "its number", working.issue_numbers),
    "diff": Command(working.show_diff, "An issue's change", "its number", working.issue_numbers),
    "btw": Command(working.ask_aside, "Ask a side question, disturbing nobody", "the question"),
    "pause": Command(
        steering.pause, "Hold all work, or one agent", "an agent, or --all for every workspace", steering.agent_names
    ),
    "resume": Command(steering.resume, "Go on after a pause", "an agent, or --all", steering.agent_names),
    "stop": Command(steering.stop, "Interrupt everyone, or one agent", "an agent, or all", steering.agent_names),
    "help": Command(_help, "What you can do here", "a topic, a command, or all", _topics),
}
_WORK = {
    "new": Command(working.new_issue, "File an issue for later", "its title"),
    "plan": Command(docketing.plan, "Ask for a plan before any building", "what you want, or an issue's number"),
    "assign": Command(docketing.assign, "Give an issue to someone", "its number, then an agent or a role"),
    "set": Command(
        docketing.set_field, "Set an issue's priority, status or blockers", "its number, then high, or after 3"
    ),
    "comment": Command(docketing.comment, "Add to an issue's record", "its number, then the comment"),
    "undo": Command(undoing.undo, "Revert a merged issue", "its number, then any reason"),
    "github": Command(docketing.github, "Take on a GitHub issue or pull request", "its address; review or fix"),
}
_KNOWLEDGE = {
    "kb": Command(searching.search, "Search the wiki, the docs and the code", "a question"),
    "page": Command(recalling.page, "Read a wiki page", "its title, or a file's path", recalling.page_titles),
    "memory": Command(recalling.memory, "What the team remembers", "decision, fix or forget, and what"),
    "skill": Command(recalling.skill, "Have a skill carried out", "its name, then any details", least="member"),
    "improve": Command(recalling.improve, "Have skills proposed from the last week"),
}
_TEAM = {
    "team": Command(steering.show_team, "Who is doing what", "--all for retired agents too"),
    "hire": Command(
        organising.hire,
        "Get a team proposed, or hire one agent",
        "a role; as NAME; under MANAGER",
        organising.role_names,
    ),
    "retire": Command(organising.retire, "Retire an agent with its team", "an agent", steering.agent_names),
    "roster": Command(organising.roster, "The roles and their experience"),
    "credits": Command(organising.show_credits, "How many more agents fit", "a manager, then its grant"),
    "machines": Command(
        placing.machines_of_the_team, "The machines that run agents", "an agent or a role, then a label"
    ),
    "mail": Command(organising.write, "Write to an agent, a role or a team", "whom, then the message"),
    "inbox": Command(organising.inbox, "Mail from agents to you", "--all for what you have read too"),
    "hub": Command(corresponding.hub, "Mail with other organisations", "mail; or send, allow or block, and whom"),
}
_SPENDING = {
    "cost": Command(limiting.cost, "Tokens and dollars spent", "agent, issue, model or day; days", limiting.groupings),
    "budget": Command(
        limiting.budget, "Show or set the limits", "$5 a day, 2m tokens a week for an agent, raise, or price"
    ),
}
_SCHEDULES = {
    "schedules": Command(ordering.show_schedules, "Heartbeats and routines", "a number, then off, on, run or remove"),
    "watch": Command(ordering.watch, "Hear when a file, log or process stirs", "log PATH for ERROR, or 2 remove"),
    "goals": Command(
        ordering.show_goals, "Goals, and their autopilot", "add TITLE; or a number, then link 4, on or met"
    ),
    "digest": Command(belonging.digest, "The last 24 hours", "a daily time such as 08:30, or off"),
}
_AGENTS = {
    "retry": Command(steering.retry, "Try an agent's failed turn again", "an agent", steering.agent_names),
    "reset": Command(steering.reset, "Give an agent a fresh conversation", "an agent", steering.agent_names),
    "compact": Command(
        steering.compact, "Shorten an agent's conversation to a summary", "an agent", steering.agent_names
    ),
    "model": Command(
        equipping.model,
        "Show or set an agent's account, model and effort",
        "an agent, then any of those",
        steering.agent_names,
    ),
}
_SAFETY = {
    "allowed": Command(permitting.allowed, "The rules for commands and hosts", "forget, and a number"),
    "allow": Command(permitting.allow, "Always allow a command or a host", "its first words, or host and its name"),
    "deny": Command(permitting.deny, "Always deny a command or a host", "its first words, or host and its name"),
    "mode": Command(
        permitting.mode, "Show or narrow how freely commands run", "an agent, then ask or sandbox", steering.agent_names
    ),
}
_CHAT = {
    "quiet": Command(belonging.quiet, "Your quiet hours and time zone", "22:00-08:00 Europe/Oslo, or off"),
    "voice": Command(voicing.voice, "Spoken replies", "off, spoken or always; online or device", voicing.suggestions),
    "workspace": Command(belonging.workspace, "Show or switch the workspace", "its name", belonging.workspace_names),
    "bind": Command(
        belonging.bind,
        "Make this group a team channel",
        "a workspace; all, milestones or needs; chatty",
        belonging.bindings,
        least="owner",
    ),
    "unbind": Command(belonging.unbind, "Make it an ordinary group again", least="owner"),
    "invite": Command(belonging.invite, "A one-time code for someone else", "their role", belonging.roles),
    "people": Command(belonging.show_people, "Who is here, and in which role", "a name, then a role or remove"),
    "link": Command(belonging.link, "Join your Telegram and Discord accounts"),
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
