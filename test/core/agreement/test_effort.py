"""The check of an effort by itself."""

import numpy as np
import pytest

from twin_node.core.agreement.effort import EffortCheck
from twin_node.model.config import JointConfig
from twin_node.model.joint import Joint


@pytest.mark.parametrize(("top", "wrapped"), [(14.0, False), (6553.0, True)])
def test_a_leap_to_a_usual_torque_is_no_wrap(top, wrapped):
    """A drive that is given its setpoints in steps kicks like this."""
    torque = np.tile([[0.2], [top]], (25, 1))
    outcomes = EffortCheck([Joint("a", JointConfig(), True)]).judge(
        torque, np.array([0, len(torque)]), torque < 0, np.array([8.0])
    )
    assert outcomes[0].failed[0] == wrapped
