"""`LiveTwin` with its real processes."""

import json
import os
import signal
import subprocess
import sys
import time
from urllib.request import urlopen

import numpy as np
import pytest
from children import estimators, eventually
from closed_loop import DT, Comparison, with_offsets
from plant import DAY, EPOCH

import twin_node
from twin_node.state.database import OwnedError, owned

MISTAKES = {
    "unknown signal `torque`": (0, {"torque": [1, 2, 3]}),
    r"shape \(2,\), not \(3,\)": (0, {"position": [1, 2]}),
    "`effort` is not an array of numbers": (0, {"effort": {"yaw": 1}}),
    "int too large": (0, {"position": [10**400] * 3}),
    "not a foot": (0, {"contact": {"tool": 1}}),
    "`t` must be a time in seconds": (time.time_ns(), {}),
}


def hours(status):
    return status["joints"]["yaw"]["operating_hours"]


def test_a_loop_outlives_its_estimator_and_no_sample_that_waited_is_lost(worn, caplog):
    """`yaw` takes the torque, and the others the offset. The data is of the past, and unpaced."""

    def correct(t, sensed, goal, speed):
        signals = dict(zip(("position", "velocity", "effort"), sensed, strict=True))
        out = twin.step(t, **signals, reference_position=list(goal), reference_velocity=speed)
        assert len(out.latent) == 3
        return out.torque * [1, 0, 0], goal + out.offset * [0, 1, 1]

    arms, before = Comparison(correct), with_offsets(worn).status()
    with twin_node.LiveTwin(worn.folder / "robot.yaml", worn.state, page=True, port=0) as twin:
        (estimator,) = estimators(os.getpid())
        os.kill(estimator, signal.SIGSTOP)  # So that it takes none of these with it.
        for cause, (t, signals) in MISTAKES.items():
            with pytest.raises(twin_node.TwinError, match=cause):
                twin.step(t, **signals)
        arms.run_until(lambda: (arms.apart > 0.002).all())
        assert arms.cycles * DT < 3

        os.kill(estimator, signal.SIGKILL)
        eventually(lambda: "the estimator ended with code -9; restarting it" in caplog.messages)
        with owned(worn.state):  # So that it cannot come back yet.
            arms.run_until(lambda: time.sleep(DT) or arms.uncorrected_for > 0.2)
            assert twin.stale
            assert arms.settled().max() < 1e-6
            assert abs(np.diff(arms.offsets, axis=0)).max() <= 0.2 * DT + 1e-6
            with urlopen(twin.address + "status.json") as page:
                assert json.load(page)["robot"] == "three"
        assert any("corrections fade out" in message for message in caplog.messages)

    after, fed = worn.status(), arms.cycles * DT - 2
    assert after["time"] == pytest.approx(EPOCH + 6 * DAY + fed, abs=2 * DT, rel=0)
    assert 3600 * (hours(after) - hours(before)) == pytest.approx(fed, abs=0.2)
    assert not estimators(os.getpid())
    with pytest.raises(twin_node.TwinError, match="has been closed"):
        twin.step(0)


def test_what_keeps_it_from_starting_is_raised_in_the_caller(robot):
    with pytest.raises(twin_node.TwinError, match="absent"):
        twin_node.LiveTwin(robot.folder / "absent.yaml", robot.state)
    with owned(robot.state), pytest.raises(OwnedError, match="is using this state"):
        twin_node.LiveTwin(robot.folder / "robot.yaml", robot.state)
    assert not estimators(os.getpid())


SCRIPT = """
import sys, twin_node
twin = twin_node.LiveTwin("robot.yaml", "simulated", simulated=True)
for episode in range(2):
    for i in range(500):
        twin.step(i / 100, position=[i / 500] * 3, velocity=[0.2] * 3)
print(flush=True)
sys.stdin.read()
"""


def test_a_plain_script_that_is_killed_leaves_its_data_and_no_process(robot):
    (robot.folder / "script.py").write_text(SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "script.py"], cwd=robot.folder, **pipes) as script:
        script.stdout.readline()
        assert len(estimators(script.pid)) == 1
        script.kill()
        assert script.communicate(timeout=90)[0] == b""  # The estimator holds the pipe too.
    status = twin_node.read_status(robot.folder / "robot.yaml", robot.folder / "simulated")
    assert 3600 * hours(status) == pytest.approx(10, abs=0.2)
