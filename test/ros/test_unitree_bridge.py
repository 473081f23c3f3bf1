"""The example bridge, from a stand-in for `LowState` to the twin's inputs, over real DDS."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from live import stack, until
from numpy.testing import assert_array_equal

from twin_node.model.config import parse_config
from twin_node.sim.quadruped import URDF

EXAMPLE = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).resolve().parents[2] / "examples" / "unitree_bridge.py"))
)
IMU = SimpleNamespace(
    quaternion=np.float32([1, 0, 0, 0]),
    gyroscope=np.float32([1, 2, 3]),
    accelerometer=np.float32([4, 5, 6]),
)


def low_state(slots, temperature, **fields):
    motors = [
        SimpleNamespace(q=i + 0.5, dq=-i, tau_est=2 * i, temperature=temperature(i), vol=48.0)
        for i in range(slots)
    ]
    return SimpleNamespace(tick=7, imu_state=IMU, motor_state=motors, **fields)


def heard(model, state, config):
    """The first sample that has all the signals."""
    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import Transport

    def whole():
        bridge.relay(state)
        rows = inputs.take().joints
        wanted = [rows.temperature, rows.bus_voltage[:, None]]
        wanted += [rows.imu, rows.contact[:, 2::3]] if config.imu else []
        return rows[np.isfinite(np.hstack(wanted)).all(axis=1)]

    with stack() as side:
        bridge = EXAMPLE.Bridge(side.node, EXAMPLE.MODELS[model], contact_above=25)
        inputs = Inputs(Transport(side.node), config)
        return until(whole)[0]


def test_a_quadrupeds_slots_reach_their_joints_and_feet(tmp_path):
    text = URDF.read_text()
    legs = {"lf": "FL", "rf": "FR", "lh": "RL", "rh": "RR"}
    parts = {"hip": "hip_joint", "thigh": "thigh_joint", "knee": "calf_joint", "foot": "foot"}
    for old, leg in legs.items():
        for part, new in parts.items():
            text = text.replace(f'"{old}_{part}"', f'"{leg}_{new}"')
    (tmp_path / "dog.urdf").write_text(text)
    joints = [f"{leg}_{part}" for leg in legs.values() for part in list(parts.values())[:3]]
    keys = {"urdf": tmp_path / "dog.urdf", "floating_base": True, "imu": {"link": "imu_link"}}
    config = parse_config({"robot": "dog", "joints": dict.fromkeys(joints), **keys})
    state = low_state(20, lambda i: 30 + i, foot_force=np.int16([90, 12, 25, 26]), power_v=28.5)

    row, slots = heard("go2", state, config), np.array([3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8])
    assert_array_equal([row.position, row.velocity, row.effort], [slots + 0.5, -slots, 2 * slots])
    assert_array_equal(row.temperature, 30 + slots)
    assert_array_equal(row.contact[2::3], [0, 1, 1, 0])
    assert_array_equal([*row.imu, row.bus_voltage], [1, 2, 3, 4, 5, 6, 28.5])


@pytest.mark.parametrize(("mode", "ankle"), [(0, 10.5), (1, np.nan)])
def test_a_humanoids_ankle_is_a_joint_only_in_its_serial_mode(mode, ankle):
    names = "left_knee_joint", "right_ankle_pitch_joint", "waist_yaw_joint", "right_elbow_joint"
    config = parse_config({"robot": "g1", "joints": dict.fromkeys(names)})
    row = heard("g1", low_state(35, lambda i: np.int16([30, 40 + i]), mode_pr=mode), config)
    assert_array_equal(row.position, [3.5, ankle, 12.5, 25.5])
    assert_array_equal([*row.temperature, row.bus_voltage], [43, 50, 52, 65, 48])


def test_stamps_follow_the_robots_counter_and_outlast_its_restart():
    clock, ms = EXAMPLE.TickClock(), 10**6
    ticks, arrivals = [500, 502, 504, 506, 0, 2], [1003, 1004, 1009, 1009, 9000, 9004]
    stamps = [clock.stamp(tick, now * ms) // ms for tick, now in zip(ticks, arrivals, strict=True)]
    assert stamps == [1003, 1004, 1006, 1008, 9000, 9002]
