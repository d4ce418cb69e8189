"""The speaker's own process. `speaker.py` is the other side."""

import asyncio
import re
from pathlib import Path
from typing import Any

from core.base.speech import audio
from core.base.system.helper_process import Report, serve
from core.base.system.network import proxy_for, ssl_context
from core.base.system.refusal import Refusal


def answer(request: dict[str, Any], report: Report) -> float:
    """Makes a voice note of `source`, having first had the online service speak into that, if there is a text."""
    source = Path(request["source"])
    if online := request["online"]:
        asyncio.run(_fetch(source, **online))
    try:
        return audio.write_voice_note(source, Path(request["target"]))
    except Refusal:
        raise Refusal("The voice gave no sound that I can play.") from None


async def _fetch(to: Path, url: str, text: str, voice: str) -> None:
    import aiohttp
    from edge_tts import communicate, constants, exceptions

    # The library takes neither an address nor the certificates to trust as an argument.
    address = re.sub(r"^wss://[^/]+", lambda _: "ws" + url.removeprefix("http"), constants.WSS_URL)
    vars(communicate).update(WSS_URL=address, _SSL_CTX=ssl_context())
    try:
        # For a websocket, aiohttp would look only at wss_proxy.
        await communicate.Communicate(text, voice, proxy=proxy_for(url), receive_timeout=20).save(str(to))
    except exceptions.NoAudioReceived:
        raise Refusal(f"The online service gave no sound: it may have no voice called {voice}.") from None
    except aiohttp.ClientResponseError as error:
        raise Refusal(f"The online service answered {error.status}.") from None
    except (aiohttp.ClientError, exceptions.EdgeTTSException, TimeoutError):
        raise Refusal("The online service cannot be reached, or refuses us.") from None


if __name__ == "__main__":
    serve(answer)
