"""Backlash on real hardware: found where a rig shows it, and not invented where there is none."""

from dataclasses import replace

import numpy as np
import pytest
from gear_rig import observe_arm
from table_files import EPOCH, robot

from twin_node.common.signals import Batch, JointBlock, Unknown
from twin_node.core.backlash import GearObserver
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.twin import TwinCore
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

    gear = observe_arm(config, runs[:1])
    assert all("too slow" in gear.stiffness(j).reason for j in range(6))

    # The other guards hold without that one.
    monkeypatch.setattr("twin_node.core.backlash.motor.SLOWEST", 1.0)
    gear = observe_arm(config, runs)
    assert all(isinstance(gear.stiffness(j), Unknown) for j in range(6))
    assert all(isinstance(gear.backlash(j), Unknown) for j in range(6))


def replayed(config, blocks):
    """Each joint's backlash, from the whole twin. The first half of the blocks is its baseline."""
    twin = TwinCore(config)
    twin.begin_baseline()
    for i, block in enumerate(blocks):
        twin.feed(Batch(replace(block, t=EPOCH + 60 * i + block.t)))
        if i == (len(blocks) - 1) // 2:
            twin.close_baseline()
    twin.flush()
    return [joint.estimates.backlash for joint in twin.condition().joints.values()]


def kr300(measured, added=0.0):
    """Axes 1 to 3, with backlash `added` as on a link that trails its motor."""
    for path in sorted((measured / "kr300").glob("*.npz")):
        run = {name: values.astype(float) for name, values in np.load(path).items()}
        position, effort = run["position"][:, :3], (run["motor_torque"] * run["gear_ratio"])[:, :3]
        link = position.copy()
        for i in range(1, len(link)):
            link[i] = link[i - 1].clip(position[i] - added / 2, position[i] + added / 2)
        output, t = run["output_position"] + link - position, np.arange(len(link)) / run["rate"]
        yield JointBlock.of(t, 3, position=position, effort=effort, output_position=output)


def test_a_lag_between_an_industrial_arms_encoders_is_not_backlash(measured):
    found = replayed(robot(["a1", "a2", "a3"]), list(kr300(measured)))
    assert all("no two flanks" in each.reason for each in found)


def test_backlash_added_to_that_arms_base_is_found(measured):
    base = replayed(robot(["a1", "a2", "a3"]), list(kr300(measured, 5e-3)))[0]
    assert base.value == pytest.approx(5e-3, abs=min(5e-4, 3 * base.sd))


def test_a_fast_pendulum_is_given_no_backlash(measured, tmp_path):
    urdf, text = tmp_path / "robot.urdf", (measured / "pendulum" / "pendulum.urdf").read_text()
    urdf.write_text(text.replace("</robot>", '<link name="world"/></robot>'))
    runs = map(np.load, sorted((measured / "pendulum").glob("*.npz")))
    signals = "position", "velocity", "effort"
    blocks = [
        JointBlock.of(run["time"].astype(float), 2, **{s: run[s].astype(float) for s in signals})
        for run in runs
    ]
    found = replayed(robot(["Joint1", "Joint2"], urdf=str(urdf)), blocks)
    assert all(isinstance(each, Unknown) for each in found)
