"""Sources: the git repositories and plain folders that a workspace works on."""

from dataclasses import replace
from pathlib import Path

from piccolo.columns import Boolean, Text

from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.team.workspace import environments
from core.team.workspace.environments import Environment
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


class Source(Row):
    workspace = link(Workspace)
    name = Text()
    path = Text()
    branch = Text()
    """Where changes land; empty for a plain folder."""
    setup = Text()
    check = Text()
    setup_given = Boolean()
    check_given = Boolean()
    preview_given = Boolean()
    """Whether a person set the command, so that detection leaves it alone."""
    preview = Text()
    """The command that serves the app on $PORT."""
    approved = Text()
    """The `commands` that an owner has allowed to run with no sandbox."""
    removed = Boolean()
    remote = Text()
    """The name that the user's repository has for it; empty if there is none."""
    policy = Text(default="ask")
    """How a change is delivered: "ask", "proven", "auto" or "pull_request"."""
    environment_data = Text()
    cloned = Boolean()
    """Whether it was added by its address, so that the repository at `path` is ours and follows its remote."""
    extras_decided = Text()
    """The Claude Code hooks and MCP servers that an owner was last shown."""
    extras_allowed = Boolean()
    extras_tools = Text()
    """What those servers listed when they were first started."""
    policy_given = Boolean()
    protected = Text()
    """Patterns of paths that "proven" and "auto" ask for, beside the usual ones."""
    label = Text()
    label_by = link(Person, null=True)
    """Issues on its host that have the label are filed in this person's name."""
    reviews_by = link(Person, null=True)
    """The owner who has a scout's reviews posted with no card, if any."""

    rules = (
        "CREATE UNIQUE INDEX source_name ON source (workspace, lower(name)) WHERE NOT removed",
        "CREATE UNIQUE INDEX source_path ON source (workspace, path) WHERE NOT removed",
    )

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def target(self) -> str:
        """The branch that changes land on, which for a plain folder is only ours."""
        return self.branch or "main"

    @property
    def destination(self) -> str:
        """For people."""
        return self.branch or "the folder"

    @property
    def lands_on_remote(self) -> bool:
        """Whether the target is the remote's branch, and not the user's own of that name."""
        return self.policy == "pull_request"

    @property
    def merges_unasked(self) -> bool:
        """Whether a change may merge with no card."""
        return self.policy in ("proven", "auto")

    @property
    def environment(self) -> Environment:
        return environments.load(self.environment_data)

    @property
    def commands(self) -> str:
        named = [("set-up", self.setup), ("check", self.check), ("tear-down", self.environment.teardown)]
        named += [*self.environment.extra_checks.items(), ("preview", self.preview)]
        named += [(f"check for {pattern}", command) for pattern, command in self.environment.path_checks.items()]
        return "\n".join(f"# {name}\n{command}" for name, command in named if command)

    @property
    def is_stand_in(self) -> bool:
        return bool(self.id < 0)

    def stand_in(self, number: int) -> "Source":
        """For running a stranger's code. It is not stored, and has none of the copied files, variables and ports.

        By its id it shares no mirror, cache or kept set-up with the source, nor with one that has another `number`.
        """
        bare = replace(self.environment, files=(), variables={}, ports=(), teardown="")
        own = {"id": -(self.id * 10**9 + number), "environment_data": bare.dump()}
        return Source.of(self.to_dict() | own)

    def branch_for(self, issue_number: int) -> str:
        return f"{self.environment.branch_prefix}issue-{issue_number}"


async def of(workspace_id: int) -> list[Source]:
    return await Source.query("SELECT * FROM source WHERE workspace = $1 AND NOT removed ORDER BY id", workspace_id)


async def headed_by(source: Source) -> list[Source]:
    """It, and then the others of its workspace."""
    return [source, *(other for other in await of(source.workspace) if other.id != source.id)]


def choose(among: list[Source], name: str | None) -> Source:
    """The source of that name, or the only one."""
    matches = [each for each in among if not name or each.name.casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    if not among:
        raise Refusal("This workspace has no source: an owner can add one with `pocketcrew source add FOLDER`.")
    problem = f"There is no source called {name}" if name else "There is more than one source"
    raise Refusal(f"{problem}: name one of {', '.join(each.name for each in among)}.")
