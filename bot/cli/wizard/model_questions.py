"""The questions that `setup` and `account add` share."""

import sys
from contextlib import suppress
from dataclasses import replace

import click

from bot.cli.common.screen import show
from core.base.engines import account_sign_in
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account, EngineFailure
from core.base.engines.providers import context_window, ollama, wsl
from core.base.engines.providers.model_server import list_models

MOST_MODELS_LISTED = 20
ROOMY_WINDOW = 32_768  # twice the built-in engine's least, and still within the memory of most graphics cards


def secret(question: str, default: str | None = None) -> str:
    answer: str = click.prompt(question, hide_input=sys.stdin.isatty(), default=default, show_default=False, err=True)
    return answer.strip()


def pick(labels: list[str]) -> int:
    for number, label in enumerate(labels, 1):
        show(f"  {number}. {label}")
    return int(click.prompt("Which one?", type=click.IntRange(1, len(labels)), default=1)) - 1


def show_terms(account: Account) -> None:
    if terms := account_sign_in.terms_of(account):
        click.echo(f"Its provider's terms apply: {terms}", err=True)
    if account.is_login and account.engine == "claude":
        click.echo(account_sign_in.CLAUDE_PLAN, err=True)
    if account.is_login:
        click.echo(account_sign_in.PERSONAL_PLAN, err=True)


async def choose_name(account: Account) -> str:
    try:
        models = await list_models(_reachable(account))
    except EngineFailure:
        models = []  # some servers list nothing; trying it tells whether it works
    listed = models if len(models) <= MOST_MODELS_LISTED else []
    while True:
        for number, model in enumerate(listed, 1):
            show(f"  {number}. {model}")
        question = "Which model?" if listed else "The model's name" + (", or a part of it" if models else "")
        answer: str = click.prompt(question, default="1" if listed else None).strip()
        if answer.isdecimal() and 0 < int(answer[:9]) <= len(listed):
            return listed[int(answer) - 1]
        listed = [model for model in models if answer.lower() in model.lower()][:MOST_MODELS_LISTED]
        if answer in models or not listed:
            return answer


async def with_a_larger_window(account: Account) -> str:
    """The model's name, or that of one derived from it, where Ollama would give it too small a window."""
    with suppress(EngineFailure):  # trying the account says what is wrong
        served = await context_window.examine(account := _reachable(account))
        if served.provider != "ollama" or not context_window.warning(account, served):
            return account.model
        wanted = max(ROOMY_WINDOW, capabilities_of(account.engine).least_window)
        wanted = min(wanted, await ollama.largest_window(account) or wanted)
        question = (
            f"Ollama gives {account.model} a window of {served.window:,} tokens, and cuts longer prompts silently. "
            f"Derive a model with {wanted:,}? It takes more memory, and no more disk."
        )
        if wanted > served.window and click.confirm(question, default=True):
            show(f"Made {(derived := await ollama.derive(account, wanted))}.")
            return derived
    return account.model


def _reachable(account: Account) -> Account:
    return replace(account, url=wsl.resolved(account.url))
