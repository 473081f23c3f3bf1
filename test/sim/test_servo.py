"""Position mode, and BAM's parameter files."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import xl330
from sim_bench import ideal

from twin_node.common.errors import TwinError
from twin_node.sim import XL330, Actuator, CurrentLoop, VoltageLoop, read_bam

DT, INERTIA = 0.005, 0.01
SERVO = ideal(motor={"resistance": 2.0}, drive={"voltage": 6.0}, transmission={"backlash": 0.02})
M1 = {"model": "m1", "actuator": "mx64", "kt": 1.5, "R": 3.0, "armature": 0.01}
M1 |= {"friction_base": 0.1, "friction_viscous": 0.02, "q_offset": 0.03}


def settle(actuator, goal, load=0.0, steps=300):
    position, velocity = actuator.rotor.position, actuator.rotor.velocity
    for _ in range(steps):
        torque = actuator.step(goal, position, velocity, INERTIA, load)
        velocity = velocity + DT * (torque - load) / INERTIA
        position = position + DT * velocity
    return position, velocity


def read(folder, document, **options):
    (folder / "fit.json").write_text(json.dumps(document))
    return read_bam(folder / "fit.json", **options)


def test_a_voltage_loop_sags_with_its_supply_and_sees_through_the_backlash():
    spec = ideal(**{**vars(SERVO), "drive": {"voltage": np.array([6.0, 3.0])}})
    servo = Actuator(spec, (2,), DT, servo=VoltageLoop(gain=2.0))
    position, _ = settle(servo, 0.3, load=0.3)
    assert position == pytest.approx([0.3 - 0.3 / 6, 0.3 - 0.3 / 3], abs=1e-3)
    assert servo.read().position == pytest.approx(position, abs=1e-4)


def test_back_emf_sets_the_top_speed_until_the_torque_is_off():
    servo = Actuator(SERVO, (1,), DT, servo=VoltageLoop(2.0, max_duty=0.5))
    assert settle(servo, 100.0, steps=100)[1] == pytest.approx(3.0, rel=0.01)
    servo.enabled = False
    assert settle(servo, -100.0, steps=20)[1] == pytest.approx(3.0, rel=0.01)
    assert servo.current == 0


def test_a_current_loop_is_blind_to_backlash_and_stable_at_any_damping():
    spec = ideal(transmission={"backlash": 0.02})
    servo = Actuator(spec, (2,), DT, servo=CurrentLoop(kp=200, kd=np.array([2.0, 30.0])))
    assert settle(servo, 0.3, load=2.0)[0] == pytest.approx(0.3 - 0.01 - 0.01, abs=1e-3)


def test_a_reset_servo_holds_its_place_until_a_command_arrives():
    servo = Actuator(ideal(drive={"delay": 0.05}), (1,), DT, servo=CurrentLoop(20, 1))
    servo.reset(position=1.0)
    assert settle(servo, 2.0, steps=9)[0] == pytest.approx(1.0)


@pytest.mark.parametrize(
    ("servo", "cause"),
    [(CurrentLoop(-1, 0), "gains"), (VoltageLoop(np.ones(3)), "shape"), ("xl330", "VoltageLoop")],
)
def test_a_loop_that_cannot_run_is_refused(servo, cause):
    with pytest.raises(TwinError, match=cause):
        Actuator(XL330, (4, 2), DT, servo=servo)


def test_the_simplest_bam_model_is_carried_exactly(tmp_path):
    spec, loop, misfit, ignored = read(tmp_path, M1, p_gain=10)
    assert (loop.gain, misfit, ignored) == (pytest.approx(1.58), pytest.approx(0), ("q_offset",))
    # kt·(V − kt·ω)/R = τc + β·ω
    top = (1.5 * 15 * 0.9625 / 3 - 0.1) / (1.5**2 / 3 + 0.02)
    speed = settle(Actuator(spec, (1,), DT, servo=loop), 100.0, steps=100)[1]
    assert speed == pytest.approx(top, rel=0.01)


def test_friction_on_the_motors_side_makes_driving_dearer_than_being_driven(tmp_path):
    terms = {"friction_stribeck": 0, "dtheta_stribeck": 1, "alpha": 2, "model": "m5"}
    terms |= {"load_friction_motor": 0.2, "load_friction_external": 0.1}
    terms |= {"load_friction_motor_stribeck": 0, "load_friction_external_stribeck": 0}
    law = read(tmp_path, M1 | terms | {"friction_base": 0, "friction_viscous": 0}).spec.friction
    # F = |0.2·(L + F) + 0.1·L|, solved for L = ±1.
    assert law.torque(1.0, np.array([1, -1]), 1.0) == pytest.approx([0.3 / 0.8, 0.3 / 1.2], 1e-3)


def test_a_term_that_our_law_lacks_shows_as_a_misfit(tmp_path):
    terms = {"friction_stribeck": 0.1, "dtheta_stribeck": 1, "alpha": 2, "load_friction_base": 0}
    plain, loaded = (
        read(tmp_path, M1 | terms | {"model": "m4", "load_friction_stribeck": share}).misfit
        for share in (0, 0.2)
    )
    assert plain < 1e-6 < 0.1 < loaded


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "m7"}, "`model`"),
        ({"actuator": "xl330i"}, "`actuator`"),
        ({"R": 0}, "`R`"),
        ({"model": "m3"}, "`load_friction_base`"),
        ({"model": "m3", "load_friction_base": 1.5}, "grows faster"),
    ],
)
def test_a_parameter_file_that_describes_no_servo_is_refused(tmp_path, change, cause):
    with pytest.raises(TwinError, match=cause):
        read(tmp_path, M1 | change)


def test_the_xl330_preset_follows_a_real_one(measured):
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "bus_servo.py")
    assert benchmark["rollout_errors"](XL330, xl330.logs(measured / "xl330")).mean() < 0.07
