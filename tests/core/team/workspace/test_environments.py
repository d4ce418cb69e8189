import pytest

from core.base.system.refusal import Refusal
from core.team.workspace.environments import Environment


@pytest.mark.parametrize(
    "given",
    [
        {"ports": ["80"]},
        {"ports": ["postgres"]},
        {"variables": ["no value"]},
        {"variables": ["CREW_PORT=1"]},
        {"path_checks": ["make docs"]},
        {"files": [str(number) for number in range(101)]},
        {"junit": "../out.xml"},
        {"junit": "/tmp/out.xml"},
        {"junit": "out/**.xml"},
        {"branch_prefix": "a..b/"},
        {"branch_prefix": "-x; rm"},
    ],
)
def test_a_setting_that_cannot_work_is_refused(given):
    with pytest.raises(Refusal):
        Environment().changed(given)
