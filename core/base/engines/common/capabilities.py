"""How engines differ. Code asks these flags, and never compares an engine's name.

They are not on the `Engine` itself, since they are needed without loading it, and on machines that cannot run it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Capabilities:
    """The defaults are those of an ACP agent of which nothing more is known."""

    runs_a_program: bool = True
    """Whether it is an outside program, which has to be installed, and has a login and a server of its own."""
    keeps_own_transcript: bool = True
    """Whether the program stores the conversation, with its login. After a kill, that may lack its last moments."""
    resumes_cheaply: bool = False
    """Whether its turn parks as soon as a call needs a person. If not, it first waits `ask_wait_seconds`."""
    has_own_tools: bool = False
    """Whether it brings file and shell tools, in place of ours."""
    passes_gate: bool = False
    """Whether it calls `CurrentTurn.pass_gate` before each request. If not, the turn does that for it: before it
    starts, after each `Step` with usage, and every few seconds. So the last request's usage belongs in the `Answer`."""
    least_window: int = 65_536
    """The smallest context window that it can work in, in tokens."""
    assumed_window: int = 128_000
    """For a model whose server does not say."""


BY_ENGINE = {
    "builtin": Capabilities(
        runs_a_program=False, keeps_own_transcript=False, resumes_cheaply=True, passes_gate=True, least_window=16_384
    ),
    "claude": Capabilities(has_own_tools=True, passes_gate=True, assumed_window=200_000),
    "codex": Capabilities(passes_gate=True, assumed_window=256_000),
    "opencode": Capabilities(passes_gate=True),
}
# Another ACP agent may use tools of its own, and so ask its model again without passing the gate.
_OTHER = Capabilities()


def capabilities_of(engine: str) -> Capabilities:
    return BY_ENGINE.get(engine, _OTHER)
