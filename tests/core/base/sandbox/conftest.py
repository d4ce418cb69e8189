import pytest

from core.base.sandbox.runner import Runner
from core.base.sandbox.views import Views


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def views(state):
    for name in ("clone", "other"):
        (state / name).mkdir(parents=True)
    return Views(state / "clone", state / "home", readable=(state / "other",), writable=(state / "clone",))


@pytest.fixture(params=["sandboxed", "bare"])
async def runner(request, state):
    runner = await Runner.start(state, use_sandbox=request.param == "sandboxed")
    if runner.problem:
        pytest.skip(runner.problem)
    return runner


@pytest.fixture
async def sandboxed(state):
    runner = await Runner.start(state)
    if runner.problem:
        pytest.skip(runner.problem)
    return runner
