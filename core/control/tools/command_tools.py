"""The tool of a scout that a person has sent to mend a source's set-up and check."""

from core.base.engines.common.protocol import Park
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import clip
from core.control.actions.admin import command_proposals
from core.control.tools.tool import ToolUse
from core.team.permissions import rights
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.work.proof import checks
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan
from core.work.repositories import folders, mirrors

LONGEST_COMMAND = 1_000
LONGEST_OUTPUT = 4_000
NOT_YET_PROPOSED = "Nothing is proposed until you call this again with `propose`."
CHECKS_NOTHING = "Nothing was proposed: that check passes in an empty folder too, so it says nothing about the code."


async def try_commands(use: ToolUse, setup: str, check: str, propose: str | None = None) -> str:
    """Run a set-up and then a check, from the root of a new clone of the target branch, which is thrown away. Only the
    set-up can download. .venv/bin and node_modules/.bin are on the PATH. To propose them to the owner if they pass,
    say in `propose`, in one sentence, what was wrong."""
    context, setup, check = use.context, setup.strip(), check.strip()
    assert context.source_to_mend
    script = f"{setup}\n{check}".strip()
    if not check or max(len(setup), len(check)) > LONGEST_COMMAND or "\0" in script or script != well_formed(script):
        raise Refusal(
            f"Give a check. A person reads both, so each is plain text of {LONGEST_COMMAND:,} characters at most."
        )
    async with context.lease.writing():
        verdict = await rights.for_command(context.machine, context.lease, script, ("scout",))
        if verdict and verdict.answer == "deny":
            return await use.keep(f"They were not run. {verdict.reason}")
        if verdict:
            await use.begin()
    if verdict is None:
        raise Park
    tried = await Source.get(context.source_to_mend.id)
    tried.setup, tried.check = setup, check  # never stored
    tip, result = await _attempt(use, tried)
    is_hollow = propose and not (result.failed or result.run.passed) and await _passes_with_no_code(use, tried)
    async with context.lease.writing():
        if result.failed:
            return await use.keep(f"Nothing was proposed, since {result.report}")
        if is_hollow:
            return await use.keep(CHECKS_NOTHING)
        if not propose:
            said = clip(result.run.outcome.output, LONGEST_OUTPUT)
            return await use.keep(f"Both passed. {NOT_YET_PROPOSED} The check said:\n{said}")
        await command_proposals.propose(tried, context.lease.agent.thread, tip, result, propose)
        use.last_words = "I found commands that pass. They are on a card, for an owner."
        return await use.keep("Both passed, and an owner has a card. End your turn.")


async def _passes_with_no_code(use: ToolUse, tried: Source) -> bool:
    """As `true` does, or `make test || true`."""
    elsewhere = await Source.get(tried.id)
    elsewhere.setup, elsewhere.check = "", f'cd "$(mktemp -d)" || exit\n{tried.check}'  # never stored
    _, result = await _attempt(use, elsewhere)
    return not result.failed


async def _attempt(use: ToolUse, tried: Source) -> tuple[str, checks.Result]:
    """Afresh, so that nothing which an agent's set-up makes is kept for other checkouts."""
    machine = use.context.machine
    folder = folders.trial(machine.settings.home, tried, f"agent-{use.context.lease.agent.id}")
    tip = await mirrors.sync(machine.settings.home, tried)
    context = CheckContext(machine, await sources.headed_by(tried), folder)
    try:
        return tip, await checks.attempt(context, tip, tip, Plan(tried.check, on_base=True, afresh=True))
    finally:
        await folders.remove(folder)
