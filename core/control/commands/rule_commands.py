"""/allowed, /allow, /deny and /mode: what agents may do."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.admin import rule_acts
from core.control.commands import command_arguments
from core.control.commands.command_call import Call
from core.control.reports import rule_reports
from core.team.agents import agents, permission_modes
from core.team.permissions import rule_lines

MOST_LISTED = 60
HOW = "Send /allow or /deny with the start of a command, as in /deny git push, or with host and its name."


async def allowed(call: Call) -> str:
    """`/allowed`, and `/allowed forget N`."""
    if call.rest:
        if not (match := re.fullmatch(r"(?:forget|revoke)\s+([0-9]{1,18})", call.rest, re.IGNORECASE)):
            raise Refusal("To take one back, send /allowed forget and its number.")
        return (await rule_acts.forget_rule(call.person, call.workspace.id, int(match[1]))).sentence
    lines = [f"{rule.id}. {rule.in_words}" for rule in await rule_lines.of(call.workspace.id)]
    then = "/allowed forget and its number takes one back." if lines else f"{rule_lines.NO_RULES} {HOW}"
    return "\n".join([*lines, then, "Package registries and GitHub are open for downloads unless you deny them."])


async def allow(call: Call) -> str:
    return await _add(call, denies=False)


async def deny(call: Call) -> str:
    return await _add(call, denies=True)


async def mode(call: Call) -> str:
    """`/mode`, `/mode AGENT` and `/mode AGENT MODE`. With none at hand, it is the CEO's, and so everyone's."""
    *names, last = call.rest.split() or [""]
    is_change = last.lower() in (*permission_modes.MODES, "default") or len(names) == 1
    name = (" ".join(names) if is_change else call.rest) or await command_arguments.agent_at_hand(call)
    if is_change:
        return (await rule_acts.set_mode(call.person, call.workspace.id, name, last, call.settings)).sentence
    if name:
        return await rule_acts.mode_in_words(call.settings, await agents.named(call.workspace.id, name))
    lines = await rule_reports.mode_lines(call.workspace.id, call.settings)
    listed = [f"{each.agent}: {each.mode}" for each in lines[:MOST_LISTED]]
    return "\n".join([*listed, "To change one, send /mode, the agent, and ask, sandbox, trust or default."])


async def _add(call: Call, *, denies: bool) -> str:
    if not call.rest:
        raise Refusal(HOW)
    host = re.fullmatch(r"(?:host\s+|(?=https?://))(\S+)(?:\s+for\s+(.+))?", call.rest, re.IGNORECASE)
    subject, source = (host[1], host[2] or "") if host else (call.rest, "")
    added = await rule_acts.add_rule(
        call.person, call.workspace.id, subject, is_host=bool(host), denies=denies, source=source
    )
    is_like_a_host = not host and re.fullmatch(r"[\w*.-]+\.[a-z]{2,}", subject)
    hint = f" If you meant a host, send /{added.facts.answer} host {subject}." if is_like_a_host else ""
    return f"{added.sentence} /allowed forget {added.facts.id} takes it back.{hint}"
