"""`nanobot proxy`, with the Bot API at the given address, for which it has no setting. Its own Python runs this."""

import sys

from telegram.ext import ApplicationBuilder

address, give_token = sys.argv[1], ApplicationBuilder.token
ApplicationBuilder.token = lambda builder, token: give_token(builder, token).base_url(f"{address}/bot")
sys.argv = ["nanobot", "gateway"]

from nanobot.cli.commands import app  # noqa: E402

app()
