"""Servos that report a PWM: on an arm in MuJoCo, and on a measured XL330."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import xl330
from plant import Robot, feed, open_alerts
from servo_arm import JOINTS, KT, RESISTANCE, SHEET, VISCOUS, Day, commissioned, configured

from twin_node.core.twin import TwinCore
from twin_node.state.schema import TwinState
from twin_node.state.status import status

WEAR = np.array([0.4, 0, 0.4, 0, 0, 0])


@pytest.fixture(scope="module")
def healthy():
    return Day(0).block()


@pytest.fixture(scope="module")
def arm(tmp_path_factory, healthy):
    return commissioned(tmp_path_factory.mktemp("arm"), healthy)


def joints(twin):
    return status(twin.condition())["joints"]


def test_gravity_gives_the_scale_and_without_it_corrections_are_withheld(arm):
    lift, roll = joints(arm)["lift"], joints(arm)["roll"]
    assert lift["friction_law"] == "load"
    assert lift["servo"]["torque_per_volt"]["value"] == pytest.approx(KT / RESISTANCE, rel=0.15)
    assert lift["servo"]["back_emf"]["value"] == pytest.approx(KT, rel=0.06)
    assert lift["correction"]["withheld"] is None
    assert roll["servo"]["torque_per_volt"]["value"] is None
    assert "up to a factor" in roll["correction"]["withheld"]


@pytest.mark.parametrize(
    "day", [Day(1, 30, shift=WEAR, battery=(7.4, 6.2)), Day(1, 30, case=55.0)], ids=["sag", "warm"]
)
def test_only_wear_reads_as_wear(arm, day):
    """On the pan, back-EMF takes four times the torque that friction does."""
    later = TwinCore(arm.config, TwinState(**deepcopy(arm.state())))
    feed(later, day.block())
    shifts = [own["friction_shift"]["value"] for own in joints(later).values()]
    assert shifts == pytest.approx(day.shift, abs=0.06)
    assert not open_alerts(later, "data")


def test_coasting_parts_back_emf_from_viscous_friction(tmp_path, arm):
    twin = commissioned(tmp_path, Day(0, 30, drops=True).block(), servo=SHEET)
    pan, powered = joints(twin)["pan"], joints(arm)["pan"]
    assert pan["servo"]["back_emf"]["sd"] < powered["servo"]["back_emf"]["sd"] / 3
    assert pan["baseline"]["viscous"] == pytest.approx(VISCOUS, rel=0.25)
    assert joints(twin)["roll"]["servo"]["torque_per_volt"]["value"] == pytest.approx(2.9 / 7.4)


def guided(block, rows):
    """As if a hand had moved the arm in these rows, with the torque off."""
    on = np.ones_like(block.pwm)
    on[rows] = 0
    return replace(block, pwm=block.pwm * on, enabled=on)


def test_motion_by_hand_is_not_taken_for_a_joint_without_friction(tmp_path, healthy, arm):
    twin = commissioned(tmp_path, guided(healthy, slice(1200, None)))
    for name in JOINTS[:4]:
        found, expected = (joints(each)[name]["baseline"]["friction"] for each in (twin, arm))
        assert found == pytest.approx(expected, rel=0.2)
    before = joints(twin)["lift"]["friction_shift"]["value"]
    feed(twin, guided(replace(healthy, t=healthy.t + 100)[:1000], slice(None)))
    assert joints(twin)["lift"]["friction_shift"]["value"] == pytest.approx(before)


def test_motion_by_hand_alone_makes_no_baseline(tmp_path, healthy):
    twin = commissioned(tmp_path, guided(healthy[:500], slice(None)))
    assert not any(own["baseline"] for own in joints(twin).values())


@pytest.mark.parametrize(
    ("signal", "factor", "kind"),
    [("bus_voltage", np.nan, "servo_voltage"), ("pwm", -1, "effort_sign")],
)
def test_a_faulty_signal_is_named(tmp_path, healthy, signal, factor, kind):
    block = replace(healthy, **{signal: factor * getattr(healthy, signal)})[:700]
    twin = feed(TwinCore(configured(tmp_path)), block)
    assert [alert.kind for alert in open_alerts(twin, "data")] == [kind]


def test_a_load_in_unsigned_counts_is_replayed_as_a_pwm(tmp_path, healthy):
    configured(tmp_path, pwm_per_effort=0.001, effort_wraps_at=65536, supply_voltage=7.7)
    header = ["time", *(f"{j}.{signal}" for signal in ("position", "effort") for j in JOINTS)]
    table = np.c_[healthy.t, healthy.position, np.round(1000 * healthy.pwm) % 65536][:1000]
    np.savetxt(tmp_path / "run.csv", table, "%.4f", ",", header=",".join(header), comments="")
    robot = Robot(tmp_path)
    assert robot("replay", tmp_path / "run.csv", "--baseline").code == 0
    assert robot.status()["joints"]["lift"]["servo"]["back_emf"]["value"] == pytest.approx(
        KT, rel=0.1
    )


def test_a_measured_xl330_rolls_out_within_the_published_error(tmp_path, measured):
    error, joint = xl330.held_out_error(tmp_path, xl330.logs(measured / "xl330"), 400)
    assert error < 0.046
    assert joint.model.rung == "load"


@pytest.mark.parametrize("factor", [1.0, 10.2], ids=["Nm", "kg·cm"])
def test_a_data_sheet_that_gravity_contradicts_gives_no_correction(tmp_path, healthy, factor):
    sheet = SHEET | {"stall_torque": factor * SHEET["stall_torque"]}
    found = joints(commissioned(tmp_path, healthy, servo=sheet))
    disputed = ["kg·cm" in (found[name]["correction"]["withheld"] or "") for name in JOINTS]
    assert disputed == [factor > 1] * 6
