"""`source delivery`."""

import click

from bot.cli.common.session import Session, with_session
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import POLICIES, Delivery
from core.team.workspace import sources
from core.work.delivery import protected_paths


@click.command("delivery")
@click.argument("name", required=False)
@click.option("--policy", metavar="POLICY", help="ask, auto or pull_request.")
@click.option("--protected", metavar="PATHS", help="What `auto` asks for beside the usual, such as migrations,*.lock.")
@click.option("--label", metavar="LABEL", help='Issues on GitHub that get it are taken on; "" for none.')
@with_session
async def delivery(session: Session, name: str | None, **given: str | None) -> None:
    """Show or set how a source's changes are delivered."""
    source = sources.choose(await sources.of((await session.workspace()).id), name)
    source = await merge_policy.set_delivery(session.person, session.settings, source, Delivery(**given))
    paths = [*protected_paths.patterns_in(source.protected), *protected_paths.USUAL]
    lines = [f"{source.name}: {POLICIES[source.policy]}."]
    lines += [f"Protected: {', '.join(paths)}"] if source.policy == "auto" or bool(source.protected) else []
    lines += [f"It takes on issues with the label {source.label}."] if source.label else []
    session.say("\n".join(lines), {"policy": source.policy, "protected": paths, "label": source.label})
