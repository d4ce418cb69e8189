import os

import pytest

from core.base.engines.common.engine_process import Launch
from core.base.engines.common.protocol import Park
from core.base.engines.supervised import json_rpc
from core.base.sandbox.process_tree import new_process_tree


async def test_a_program_whose_turn_parks_gets_to_store_its_conversation(tmp_path):
    launch = Launch(["sh", "-c", "cat; touch stored"], {"PATH": os.environ["PATH"]}, tmp_path)
    with pytest.raises(Park):
        async with new_process_tree(tmp_path) as tree, json_rpc.started(tree, launch, lambda *_: None, None):
            raise Park
    assert (tmp_path / "stored").exists()
