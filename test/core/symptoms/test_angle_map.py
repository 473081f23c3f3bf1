"""One push is no ripple, though the map remembers it for several passes."""

from types import SimpleNamespace

import numpy as np
import pytest

from twin_node.core.symptoms.angle_map import AngleMap
from twin_node.core.symptoms.watch import SURE


class Pass(SimpleNamespace):
    """Once each way over 30 cells, as the bins and as what is unexplained in them."""

    def __init__(self, start, torque):
        cells = np.r_[np.arange(30), np.arange(30)[::-1]][:, None]
        none, t = 0.0 * cells, start + 0.05 * np.arange(60)
        direction = np.repeat([[1.0], [-1.0]], 30, axis=0)
        super().__init__(t=t, position=(cells + 0.5) * np.pi / 80, direction=direction, moved=none)
        self.torque, self.sd = torque(cells) + none, none + 0.01

    def __len__(self):
        return len(self.t)


def ripple(*torques):
    angles = AngleMap(np.array([0.02]))
    for k, torque in enumerate(torques):
        angles.update(each := Pass(10.0 * (k + 1), torque), each)
    return angles.symptoms(0, friction=3.0)["joint_ripple"]


def test_a_push_that_missed_one_cell_does_not_make_that_cell_a_ripple():
    found = ripple(*[np.zeros_like] * 6, lambda cell: 20.0 * (abs(cell - 15) < 9) * (cell != 15))
    assert found.value < SURE * found.sd


def test_a_ripple_on_every_pass_is_as_sure_as_its_cells():
    found = ripple(*[lambda cell: np.sin(np.pi * cell / 2)] * 7)
    assert (found.value, found.sd) == pytest.approx((1.0, 0.01), rel=0.01)
