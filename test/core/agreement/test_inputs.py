"""Drivers that mislead from the first day. `lift` wears by 30%: found, or called unknown."""

import re
from dataclasses import replace

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose
from plant import URDF, Robot, feed, open_alerts, work
from scipy.signal import lfilter

from twin_node.common.signals import JointBlock
from twin_node.core.twin import TwinCore
from twin_node.state.status import status

NEW, WORN = work(0, 20, celsius=30), work(1, 20, [0, 0.3, 0], celsius=30, program=1)


def each(signal, change):
    return lambda block: replace(block, **{signal: change(getattr(block, signal))})


def filtered(values):
    return lfilter([0.05], [1, -0.95], values, axis=0)


def every(count, values):
    return (np.arange(len(values)) % count == 0)[:, None]


def without_gravity(block):
    model = pinocchio.buildModelFromXML(URDF)
    data = model.createData()
    weight = [pinocchio.computeGeneralizedGravity(model, data, q).copy() for q in block.position]
    return replace(block, effort=block.effort - weight)


def in_degrees(block):
    return replace(block, position=np.degrees(block.position), velocity=np.degrees(block.velocity))


def with_a_second_arm(block, share=1):
    other = replace(work(9, 20, program=7), t=block.t + 0.004)[::share]
    both = JointBlock.join([block, other])
    return both[np.argsort(both.t)]


def as_uint16(block):
    return replace(block, effort=np.round(block.effort * 10) % 65536 / 10)


def tried(folder, driver, joint=None, **keys):
    twin = TwinCore(Robot(folder).configure(joint, **keys).config)
    twin.begin_baseline()
    feed(twin, driver(NEW)).close_baseline()
    feed(twin, driver(WORN))
    return twin, list(status(twin.condition())["joints"].values())


def shifts(joints):
    return [joint["friction_shift"]["value"] for joint in joints]


REPAIRED = {
    "velocity zero": (each("velocity", np.zeros_like), "velocity_mismatch", "it is zero"),
    "velocity filtered": (each("velocity", filtered), "velocity_mismatch", "0.19 s late"),
    "velocity tenfold": (each("velocity", lambda v: 10 * v), "velocity_mismatch", "10 times"),
    "velocity a fifth short": (each("velocity", lambda v: 0.8 * v), "velocity_mismatch", "0.8 "),
    "velocity reversed": (each("velocity", np.negative), "velocity_mismatch", "-1 times"),
    "velocity unsigned": (each("velocity", abs), "velocity_mismatch", "derived from position"),
    "no gravity": (without_gravity, "gravity_compensated", "added back"),
    "whole seconds": (each("t", np.floor), "coarse_stamps", "evenly spaced"),
    "tenths of a second": (each("t", lambda t: t.round(1)), "coarse_stamps", "evenly spaced"),
}


@pytest.mark.parametrize("case", REPAIRED)
def test_what_can_be_derived_is_repaired_and_named(tmp_path, case):
    driver, kind, words = REPAIRED[case]
    twin, joints = tried(tmp_path, driver)
    assert_allclose(shifts(joints), [0, 0.3, 0], atol=0.05)
    assert joints[1]["operating_hours"] * 3600 == pytest.approx(39, abs=3)
    (alert,) = open_alerts(twin, "data")
    assert (alert.kind, words in alert.message) == (kind, True)
    assert twin.correction().effort.limit.any() == (kind != "velocity_mismatch")


WITHHELD = {
    "degrees": (in_degrees, "position_range", "in degrees"),
    "counts": (each("position", lambda q: 2048 + 652 * q), "position_range", "or counts"),
    "two arms": (with_a_second_arm, "two_sources", "one joint name"),
    "a slower second arm": (lambda b: with_a_second_arm(b, 10), "two_sources", "one joint name"),
    "unsigned": (as_uint16, "effort_wrapped", "effort_wraps_at"),
    "mostly zero": (each("effort", lambda e: e * every(10, e)), "effort_dropouts", "exactly zero"),
    "a fortieth": (each("effort", lambda e: e / 40), "effort_scale", "torque_per_effort: 40"),
    "raw counts": (each("effort", lambda e: e * 200), "effort_scale", "torque_per_effort: 0.005"),
    "reversed": (each("effort", np.negative), "effort_sign", "sign of `torque_per_effort`"),
    "filtered": (each("effort", filtered), "effort_delay", "by 0.2 s"),
}


@pytest.mark.parametrize("case", WITHHELD)
def test_what_cannot_is_withheld_with_its_cause_and_cure(tmp_path, case):
    driver, kind, words = WITHHELD[case]
    twin, joints = tried(tmp_path, driver)
    assert shifts(joints)[1] is None
    assert joints[1]["friction_shift"]["reason"] == joints[1]["correction"]["withheld"]
    alerts = {alert.kind: alert for alert in open_alerts(twin)}
    assert (alerts[kind].level, words in alerts[kind].message) == ("warning", True)
    assert not {"stale", "effort_lost", "friction"} & alerts.keys()
    assert not twin.correction().effort.limit[1]
    if kind in ("position_range", "two_sources"):
        assert joints[1]["usage"]["travel"] == 0


def test_a_ceiling_mount_is_not_taken_for_a_wrong_sign(tmp_path):
    twin = feed(TwinCore(Robot(tmp_path).configure().config), work(0, 15, gravity=[0, 0, 9.81]))
    (alert,) = open_alerts(twin)
    assert "lift, bend (gravity acts the other way)" in alert.message


def test_masses_that_are_far_too_large_add_no_gravity(tmp_path):
    robot = Robot(tmp_path).configure()
    heavy = re.sub(r'mass value="(\d)"', lambda m: f'mass value="{5 * int(m[1])}"', URDF)
    (tmp_path / "three.urdf").write_text(heavy.replace('"120"', '"1000"'))
    twin = feed(TwinCore(robot.config), NEW)
    assert [alert.kind for alert in open_alerts(twin)] == ["effort_scale"]


CURED = {
    "unsigned": (as_uint16, {"effort_wraps_at": 6553.6}),
    "a fortieth": (WITHHELD["a fortieth"][0], {"torque_per_effort": 40}),
    "reversed": (WITHHELD["reversed"][0], {"torque_per_effort": -1}),
    "no gravity": (without_gravity, {"gravity_compensated": True}),
}


@pytest.mark.parametrize("case", CURED)
def test_the_setting_that_is_named_cures_it(tmp_path, case):
    twin, joints = tried(tmp_path, *CURED[case])
    assert_allclose(shifts(joints), [0, 0.3, 0], atol=0.05)
    assert not open_alerts(twin, "data")


def coarse_servo(block):
    steps = {"position": 2 * np.pi / 4096, "velocity": 0.024, "effort": 0.5}
    return replace(
        block, **{k: np.round(vars(block)[k] / step) * step for k, step in steps.items()}
    )


HARMLESS = {
    "a coarse servo": coarse_servo,
    "stamps that jitter": each(
        "t", lambda t: t + np.random.default_rng(0).uniform(0, 9e-3, len(t))
    ),
    "angles from 0 to 2π": each("position", lambda q: q % (2 * np.pi)),
    "one effort in ten zero": each("effort", lambda e: e * ~every(10, e)),
    "one effort in ten NaN": each("effort", lambda e: np.where(every(10, e), np.nan, e)),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_a_rough_but_honest_driver_is_believed(tmp_path, case):
    twin, joints = tried(tmp_path, HARMLESS[case])
    assert_allclose(shifts(joints), [0, 0.3, 0], atol=0.05)
    assert not [alert for alert in twin.condition().alerts if alert.category == "data"]
    assert twin.correction().effort.limit[1]


@pytest.mark.parametrize("case", ["degrees", "two arms", "unsigned", "mostly zero"])
def test_these_need_no_urdf_to_be_seen(tmp_path, case):
    driver, kind, _ = WITHHELD[case]
    twin, joints = tried(tmp_path, driver, urdf=None, tool_links=[])
    assert kind in {alert.kind for alert in open_alerts(twin)}
    assert shifts(joints)[0] is None
