"""`service`: `up` or `worker` in the background, under systemd or launchd."""

from bot.cli.service.commands import service

__all__ = ["service"]
