import asyncio
import os
import sys

from tests.fakes.hub import Hub
from tests.fakes.serving import served

FETCH = "from core.base.system.model_files import model_folder; model_folder('loopback/typo', 'SETTING', ['x'])"


async def test_a_name_that_the_hub_does_not_have_is_not_to_be_tried_again_later(tmp_path):
    """In a process of its own, since the hub's client reads its address once."""
    async with served(Hub(tmp_path).routes()) as url:
        env = os.environ | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        env |= {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "0"}
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", FETCH, env=env, stderr=asyncio.subprocess.PIPE
        )
        said = (await process.communicate())[1].decode()
    assert "has no model loopback/typo that is open to you: check SETTING" in said.splitlines()[-1]
