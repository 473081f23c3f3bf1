"""A step on all joints is told from wear also while one estimate lags behind."""

import numpy as np
import pytest
from table_files import robot

from twin_node.core.health.friction import FrictionWatch
from twin_node.core.health.symmetry import Symmetry


@pytest.mark.parametrize(("last_sd", "common"), [(0.1, True), (0.03, False)])
def test_only_a_joint_that_has_surely_stayed_behind_speaks_for_wear(last_sd, common):
    watch = FrictionWatch(robot(list("abcdef")), Symmetry("abcdef", legs=()))
    shift, sd = np.array([0.3] * 5 + [0.03]), np.array([0.03] * 5 + [last_sd])
    for _ in range(20):
        watch.update(shift, sd, np.ones(6))
    assert (watch.suspect, watch.warning.set.sum()) == (common, 0 if common else 5)
