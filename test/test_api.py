"""The public Python API."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from plant import work

import twin_node


def test_the_example(capsys):
    runpy.run_path(Path(__file__).parents[1] / "examples" / "python_api.py")
    said = capsys.readouterr().out
    assert re.match(r"table: Regrease and inspect table's gear. Friction is 2[3-7]%", said)
    assert "through their life" in said


def test_vibration_goes_in_beside_the_motion(robot):
    robot.configure(vibration={"accel": {"joint": "lift", "topic": "shake", "rate_hz": 1000}})
    block = work(5, 2)
    with twin_node.Twin(robot.folder / "robot.yaml", str(robot.state)) as twin:
        twin.feed_vibration("accel", block.t[0], np.random.default_rng(0).normal(size=2000))
        twin.feed(block.t, position=block.position)
    assert robot.status()["sensors"]["accel"]["samples"] == 2000


def test_the_ambient_temperature_reaches_the_core(robot):
    block, seen = work(5, 2), []
    with twin_node.Twin(robot.folder / "robot.yaml", robot.state) as twin:
        twin._core.on_motion = seen.append
        twin.feed(block.t, position=block.position, ambient_temperature=np.full(len(block), 12))
    assert {celsius for motion in seen for celsius in motion.ambient_temperature} == {12}


def test_a_stray_stamp_does_not_silence_a_sensor(robot):
    robot.configure(vibration={"accel": {"joint": "lift", "topic": "shake", "rate_hz": 1000}})
    for stamps in ([0, 1, 1e6, 2], [0, 1, 2, 3, 4]):
        with twin_node.Twin(robot.folder / "robot.yaml", robot.state) as twin:
            for t in stamps:
                twin.feed_vibration("accel", 2e9 + t, np.random.default_rng(0).normal(size=1000))
    assert robot.status()["sensors"]["accel"]["samples"] == 6000


def test_an_empty_baseline_does_not_replace_the_old(robot):
    before, twin = robot.status(), twin_node.Twin(robot.folder / "robot.yaml", robot.state)
    with pytest.raises(twin_node.TwinError, match="not enough motion"), twin, twin.baseline():
        pass
    assert robot.status() == before


@pytest.mark.parametrize(
    ("signals", "named"),
    [
        ({"torque": [[1, 2, 3]]}, "unknown signal `torque`"),
        ({"effort": [1, 2, 3]}, "shape"),
        ({"effort": [[1], [2, 3]]}, "numbers"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(robot, signals, named):
    def go_wrong():
        with twin_node.Twin(robot.folder / "robot.yaml", robot.state) as twin:
            twin.feed(block.t, position=block.position)
            twin.feed([block.t[-1] + 1], **signals)

    before, block = robot.status(), work(5, 2)
    with pytest.raises(twin_node.TwinError, match=named):
        go_wrong()
    assert twin_node.read_status(robot.folder / "robot.yaml", robot.state) == before
