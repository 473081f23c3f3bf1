"""Backlash on real hardware: found where a rig shows it, and not invented where there is none."""

import numpy as np
import pytest
from gear_rig import observe_arm
from table_files import EPOCH, robot

from twin_node.common.signals import JointBlock, Unknown
from twin_node.core.backlash import GearObserver
from twin_node.core.dynamics.motion import Differentiator
from twin_node.inputs.cleaning import Cleaner
from twin_node.inputs.recordings import open_recording
from twin_node.model.robot import describe_robot

COUNT = 2 * np.pi / 4096


def read(path, config, start=None):
    cleaner = Cleaner(config, [True] * len(config.joints))
    batches = open_recording(path, config, start).batches()
    blocks = [cleaner.clean(batch.joints) for batch in batches]
    return JointBlock.join([*blocks, cleaner.flush()])


@pytest.mark.parametrize(
    "columns",
    [
        {"position": "pos (5)", "reference_position": "target pos (5)"},
        {"position": "target pos (5)"},
    ],
)
def test_a_servo_pulled_to_and_fro_rests_seven_counts_apart(measured, columns):
    columns = {**columns, "output_position": "pos (5)"}
    table = {key: {"columns": name, "counts_per_turn": 4096} for key, name in columns.items()}
    config = robot(["servo"], table={"time": "timestamp", **table})
    block = read(measured / "logs" / "feetech_backlash.csv", config)
    gear, derive = GearObserver(describe_robot(config).joints), Differentiator(config).derive
    for start in range(0, len(block), 5):
        motion = derive(block[start : start + 5])
        nothing = np.full_like(motion.position, np.nan)
        gear.update(motion, nothing, nothing, (nothing[0], nothing[0]))

    assert gear.backlash(0).value == pytest.approx(7 * COUNT, abs=COUNT / 2)
    assert gear.backlash(0).sd < 2 * COUNT
    assert isinstance(gear.stiffness(0), Unknown)


def test_a_healthy_arm_is_given_no_backlash_and_no_stiffness(measured, monkeypatch):
    names = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]
    gains = 10.0, 10.7, 8.5, 9.0, 9.5, 10.1
    joints = {f"{n}_joint": {"torque_per_effort": g} for n, g in zip(names, gains, strict=True)}
    urdf = measured / "ur10e" / "ur10e.urdf"
    table = {"time": 1, "position": "2-7", "velocity": "8-13", "effort": "14-19"}
    config = robot(joints, urdf=str(urdf), table=table)
    paths = sorted((measured / "ur10e").glob("*harm.csv"))
    runs = [read(path, config, EPOCH + 3600 * hour) for hour, path in enumerate(paths)]
    answers = GearObserver.backlash, GearObserver.stiffness

    gear = observe_arm(config, runs[:1])
    assert all("too slow" in ask(gear, j).reason for ask in answers for j in range(6))

    # The other guards hold without that one.
    monkeypatch.setattr("twin_node.core.backlash.motor.SLOWEST", 1.0)
    gear = observe_arm(config, runs)
    assert all(isinstance(ask(gear, j), Unknown) for ask in answers for j in range(6))
    assert any("no knock" in gear.backlash(j).reason for j in range(6))
