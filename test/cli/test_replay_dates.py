"""`twin replay` of bags whose stamps are no dates."""

import pytest
from bagging import joint_state, write_bag
from plant import JOINTS, Robot, work


def booted(path, block, dated=True):
    """Stamped from 500 s after a boot."""
    stamps = block.t - block.t[0] + 500
    rows = zip(block.t, stamps, block.position, block.velocity, block.effort, strict=True)
    return write_bag(
        path,
        [
            (at if dated else t, "/joint_states", joint_state(t, JOINTS, *row))
            for at, t, *row in rows
        ],
    )


def seconds(robot):
    return robot.status()["joints"]["yaw"]["operating_hours"] * 3600


def test_each_days_bag_counts_and_counts_once(robot, tmp_path):
    before, last = seconds(robot), work(6, 6)
    first, second = booted(tmp_path / "first", work(5, 6)), booted(tmp_path / "second", last)
    for bags in ([first], [second], [second, first]):
        assert robot("replay", *bags).code == 0
    assert seconds(robot) - before == pytest.approx(12, abs=0.5)
    assert robot.status()["time"] == pytest.approx(last.t[-1], abs=0.1)


def test_a_bag_with_no_date_needs_start(robot, tmp_path):
    before, block = seconds(robot), work(5, 6)
    path = booted(tmp_path / "sim", block, dated=False)
    refused = robot("replay", path)
    assert (refused.code, "--start" in refused.err) == (2, True)
    for _ in range(2):
        assert robot("replay", path, "--start", block.t[0]).code == 0
    assert seconds(robot) - before == pytest.approx(6, abs=0.3)
    assert robot.status()["time"] == pytest.approx(block.t[-1], abs=0.1)


def test_a_state_that_was_dated_1970_goes_on(tmp_path):
    robot, block = Robot(tmp_path / "robot").configure(), work(5, 6)
    robot("replay", booted(tmp_path / "old", work(0, 6), dated=False), "--start", 500)
    assert robot.status()["time"] == pytest.approx(506, abs=0.1)
    assert robot("replay", booted(tmp_path / "new", block)).code == 0
    assert seconds(robot) == pytest.approx(12, abs=0.5)
    assert robot.status()["time"] == pytest.approx(block.t[-1], abs=0.1)
