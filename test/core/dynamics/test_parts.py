"""A part that is carried up, with the arm coming back empty, adds torque just as friction does."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from plant import Robot, feed, work

from twin_node.core.twin import TwinCore
from twin_node.state.status import status

RATE, LEG = 50, 2.5
POSES = np.array([[0, 0.5, 0.4], [0.9, -0.3, -0.2], [0.2, -0.6, -0.7], [-0.6, 0.1, 0.0]])


def picking(day, seconds, part, poses=POSES, **how):
    """From pose to pose, with a stop at each. The first two moves go up, and carry the part."""
    leg, into = np.divmod(np.arange(seconds * RATE) / RATE, LEG)
    leg, x = leg.astype(int) % len(poses), np.minimum(into / (LEG - 0.5), 1)[:, None]
    way, pace = (np.roll(poses, -1, axis=0) - poses)[leg], 1 / (LEG - 0.5)
    path = (
        poses[leg] + way * x**3 * (10 - 15 * x + 6 * x**2),
        way * 30 * (x * (1 - x)) ** 2 * pace,
        way * 60 * x * (1 - x) * (1 - 2 * x) * pace**2,
    )
    return unsensed(
        work(day, seconds, payload=part * (leg < 2)[:, None], rate=RATE, path=path, **how)
    )


def sweeping(day, seconds, **how):
    return unsensed(work(day, seconds, rate=RATE, cycle=20.0, **how))


def unsensed(block):
    return replace(block, temperature=np.nan * block.temperature)


def read(twin):
    """Each joint's friction shift and its sd."""
    shifts = [joint["friction_shift"] for joint in status(twin.condition())["joints"].values()]
    return np.array([[each.get(key) for each in shifts] for key in ("value", "sd")], float)


def warnings(twin):
    return [(a.kind, a.joint) for a in twin.condition().alerts if a.level != "info"]


def arm(folder, urdf):
    bare = {} if urdf else {"urdf": None, "tool_links": []}
    return TwinCore(Robot(folder).configure(**bare).config)


@pytest.mark.parametrize("urdf", [True, False], ids=["urdf", "none"])
@pytest.mark.parametrize(
    "days",
    [
        lambda: (sweeping(0, 100), picking(1, 90, 0.8)),
        lambda: (picking(0, 120, 0.8), sweeping(1, 90)),
        lambda: (picking(0, 120, -0.4), picking(1, 90, 0.8, POSES[:, ::-1])),
    ],
    ids=["in the new program", "in the baseline", "in both"],
)
def test_a_part_carried_one_way_is_not_wear(tmp_path, urdf, days):
    twin = feed(arm(tmp_path, urdf), *days())
    shift, sd = read(twin)
    assert not warnings(twin)
    assert not (abs(shift) > 2 * sd).any()
    if urdf:
        assert_allclose(shift, 0, atol=0.05)


@pytest.mark.parametrize("urdf", [True, False], ids=["urdf", "none"])
def test_wear_is_found_beside_a_part(tmp_path, urdf):
    twin = feed(arm(tmp_path, urdf), picking(0, 120, 0.8), picking(1, 45, 0.8, shift=[0, 0, 0.4]))
    assert warnings(twin) == [("friction", "bend")]
    if urdf:
        assert_allclose(read(twin)[0], [0, 0, 0.4], atol=0.05)


def test_a_part_that_is_carried_both_ways_is_payload(tmp_path):
    twin = feed(arm(tmp_path, urdf=True), sweeping(0, 100), sweeping(1, 15, payload=1.5, program=1))
    assert twin.condition().payload.value == pytest.approx(1.5, abs=0.05)
