"""Speech to text, and text to speech. No sound is kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from litestar import Response, Router
from litestar.params import JSONBody

from core.base.speech.speakable import speakable
from core.base.speech.speaker import Speaker
from core.base.speech.transcriber import Transcriber, heard_nothing
from core.base.system.refusal import Refusal
from core.control.commands.spoken import spoken_hints
from core.team.workspace import attachment_files, voice_choices
from webview.access.visit import Visit
from webview.api.files import receive
from webview.api.shapes import Body, post


class Utterance(Body):
    text: str
    online: bool = False
    """Whether an Edge voice says it, which sends the text to Microsoft."""


@dataclass(frozen=True)
class Heard:
    text: str
    language: str


@post("/transcribe", request_max_body_size=attachment_files.LARGEST_SENT)
async def transcribe(request: Visit) -> Heard:
    """The body is a recording in any common format. Whisper reads it, on this machine."""
    await request.require("member")
    transcriber: Transcriber = request.app.state.transcriber
    with _passing(request) as path:
        await receive(request, path)
        hints = await spoken_hints.hints_for(request.person, request.workspace, request.settings.home)
        transcript = await transcriber.transcribe(path, hints)
    if not transcript.text:
        raise Refusal(heard_nothing())
    return Heard(transcript.text, transcript.language)


@post("/speak", media_type="audio/ogg", opt={"as_it_is": True})
async def speak(request: Visit, data: JSONBody[Utterance]) -> Response[bytes]:
    """Ogg Opus of what is worth hearing in some Markdown."""
    await request.require("member")
    speaker: Speaker = request.app.state.speaker
    if not (text := speakable(data.text)):
        raise Refusal("There are no words to say in that.")
    choice = await voice_choices.of(request.person.id)
    voice = replace(choice.voice, is_online=data.online, name=choice.online_name if data.online else choice.device_name)
    with _passing(request) as path:
        await speaker.speak(text, voice, path)
        return Response(path.read_bytes(), media_type="audio/ogg")


@contextmanager
def _passing(request: Visit) -> Iterator[Path]:
    with TemporaryDirectory(prefix="sound-", dir=request.settings.home) as folder:
        yield Path(folder) / "sound.ogg"


router = Router("/speech", route_handlers=[transcribe, speak], tags=["speech"])
