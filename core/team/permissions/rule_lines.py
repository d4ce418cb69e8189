"""The rules for commands and hosts, as a person reads them."""

from dataclasses import dataclass

from core.base.system.text_length import clip
from core.team.agents import agents
from core.team.permissions import rules
from core.team.workspace import sources

NO_RULES = "There are no rules."


@dataclass(frozen=True)
class RuleLine:
    id: int
    answer: str
    """"allow" or "deny"."""
    kind: str
    """"exact" for a whole command line, "start" for the commands that start so, "host", "upload" or "engine"."""
    subject: str
    scope: str
    """The one source or agent that it holds for, if any."""
    full_rights: bool

    @property
    def in_words(self) -> str:
        subject, scope = clip(self.subject, 200), f", for {self.scope}" if self.scope else ""
        if self.kind == "exact":
            return subject + (" (with full rights)" if self.full_rights else "")
        if self.kind == "engine":
            return f"{self.answer.capitalize()} the engine {subject}, with full rights"
        if self.kind == "upload":
            return f"Deny all but downloads from {subject}{scope}"
        what = f"the host {subject}" if self.kind == "host" else f"commands that start with {subject}"
        return f"{self.answer.capitalize()} {what}{scope}"


async def of(workspace_id: int) -> list[RuleLine]:
    agent_names = {each.id: each.name for each in await agents.active(workspace_id)}
    folders = {each.id: each.name for each in await sources.of(workspace_id)}
    return [
        RuleLine(
            rule.id,
            "deny" if rule.denies else "allow",
            rule.kind,
            rule.command,
            agent_names.get(rule.agent) or folders.get(rule.source, ""),
            full_rights=not (rule.sandboxed or rule.denies or rule.kind == "host"),
        )
        for rule in await rules.of(workspace_id)
    ]
