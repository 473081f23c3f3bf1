"""Each effect of the actuator alone, against its closed form."""

import numpy as np
import pytest
from sim_bench import DT, dynamometer, ideal

from twin_node.sim import Actuator


def built(count=1, dt=DT, ambient=25.0, **changes):
    return Actuator(ideal(**changes), (count, 1), dt, ambient=ambient)


def column(*values):
    return np.array(values, float)[:, None]


def test_sliding_friction_follows_the_stribeck_curve():
    speed = column(-2, -0.1, 0.05, 0.15, 1)
    law = {"coulomb": 1.0, "stribeck": 0.1, "viscous": 0.5, "shear": 0.2}
    dry = 1 + 0.1 * np.exp(-((speed / 0.1) ** 2)) + 0.2 * np.sqrt(abs(speed))
    torque = dynamometer(built(5, friction=law), 0.0, speed)[-1]
    assert torque == pytest.approx(-np.sign(speed) * dry - 0.5 * speed, rel=1e-3)


def test_a_gear_passes_on_less_when_driving_and_takes_more_when_driven():
    torque = dynamometer(built(2, friction={"load_factor": 0.2}), 6.0, column(1, -1))[-1]
    assert torque == pytest.approx(column(6 / 1.2, 6 / 0.8))


def test_a_directional_gear_loses_more_when_driving_than_when_driven():
    law = {"load_factor": 0.2, "load_bias": 0.5}
    torque = dynamometer(built(2, friction=law), 6.0, column(1, -1))[-1]
    assert torque == pytest.approx(column(6 / 1.3, 6 / 0.9))
    worn = ideal(friction=law).measured(friction_shift=0.3)
    assert worn.aged(worn.age).friction.load_bias == 0.5


def test_a_joint_sticks_exactly_until_breakaway():
    law, gear = {"coulomb": 1.0, "stribeck": 0.5}, {"backlash": 100.0}
    actuator = built(2, friction=law, transmission=gear)
    dynamometer(actuator, column(1.499, 1.501))
    assert actuator.rotor.position[0] == 0
    assert actuator.rotor.velocity[1] > 10


def test_reversal_is_a_hysteresis_as_wide_as_the_backlash():
    actuator, ends = built(friction={"viscous": 1.0}, transmission={"backlash": 0.01}), []
    for command in (0.1, 0.0, -0.1, 0.0):
        for _ in range(300):
            actuator.step(command, np.zeros((1, 1)), 0.0, np.inf)
        ends.append(actuator.rotor.position.item())
    assert ends[0] - ends[2] == pytest.approx(0.01 + 2 * 0.1 / 1e4)
    assert (ends[1], ends[3]) == pytest.approx((0.005, -0.005), abs=1e-4)


def test_the_far_flank_is_struck_when_and_as_hard_as_free_flight_says():
    dt, gear = 1e-5, {"backlash": 0.004, "relaxation": 0.0}
    torque = dynamometer(built(dt=dt, transmission=gear), 1.0, seconds=0.009).ravel()
    assert np.flatnonzero(torque)[0] * dt == pytest.approx(np.sqrt(2 * 0.002 * 0.01), rel=0.01)
    assert torque.max() == pytest.approx(1 + np.sqrt(1 + 2 * 1e4 * 0.002), rel=0.02)


def test_wind_up_has_three_zones():
    actuator = built(3, transmission={"middle_ratio": 1.5, "upper_ratio": 2.0})
    dynamometer(actuator, column(5, 25, 60))
    assert actuator.rotor.position == pytest.approx(column(5e-4, 2e-3, 4e-3))


def test_ripple_has_its_order_in_motor_turns():
    torque = dynamometer(built(ripple=0.3), 0.0, 0.5, seconds=1).ravel()
    expected = 0.3 * np.sin(2 * 10 * 0.5 * DT * np.arange(1000))
    assert torque[100:] == pytest.approx(expected[100:], abs=0.01)


def test_a_command_arrives_after_its_delay_and_an_even_share_of_the_jitter():
    actuator, arrived = built(2000, drive={"delay": 3e-3, "jitter": 2e-3}), []
    for _ in range(8):
        actuator.step(1.0, np.zeros((2000, 1)), 0.0, np.inf)
        arrived.append(actuator.current.mean())
    assert arrived == pytest.approx([0, 0, 0, 0.25, 0.75, 1, 1, 1], abs=0.02)


def test_torque_is_limited_by_the_current_and_then_by_the_back_emf():
    actuator = built(3, motor={"resistance": 2.0, "peak_current": 10.0})
    torque = dynamometer(actuator, 99.0, column(0, 38, 48))[-1]
    assert torque == pytest.approx(column(10, (48 - 38) / 2, 0), abs=1e-3)


def test_joints_on_one_supply_pull_it_down_together():
    spec = ideal(motor={"resistance": 1.0}, drive={"source_resistance": 0.5})
    actuator = Actuator(spec, (2, 2), DT)
    dynamometer(actuator, np.array([[10.0, 10.0], [0.0, 0.0]]))
    sagged = (48 + np.sqrt(48**2 - 4 * 0.5 * 200)) / 2
    assert actuator.read().bus_voltage == pytest.approx(np.array([[sagged] * 2, [48] * 2]))


def test_sensors_have_their_counts_and_their_noise():
    actuator = built(5000, drive={"resolution": 0.01, "velocity_noise": 0.2, "torque_noise": 0.5})
    actuator.reset(position=0.126)
    reading = actuator.read()
    assert reading.position == pytest.approx(0.13)
    assert (reading.velocity.std(), reading.effort.std()) == pytest.approx((0.2, 0.5), rel=0.05)


QUICK_HEAT = {"winding_capacity": 0.1, "housing_capacity": 0.1, "housing_resistance": 2.0}


def test_copper_loss_heats_the_winding_and_weakens_the_motor():
    actuator = built(dt=0.01, motor={"resistance": 1.0}, thermal=QUICK_HEAT)
    torque = dynamometer(actuator, 4.0, seconds=10)[-1]
    watts = 16 / (1 - 16 * 3 * 0.0039)  # I²R, with R rising over the 3 K/W to the air.
    assert actuator.winding == pytest.approx(25 + 3 * watts)
    assert actuator.housing == pytest.approx(25 + 2 * watts)
    assert torque == pytest.approx(4 * (1 - 0.001 * 2 * watts))


def test_friction_heats_the_housing():
    actuator = built(dt=0.01, friction={"coulomb": 3.0}, thermal=QUICK_HEAT)
    dynamometer(actuator, 0.0, 2.0, seconds=10)
    assert actuator.housing == pytest.approx(25 + 2 * 3 * 2)


def test_warm_grease_drags_less_and_a_hot_gear_more():
    warm, law = column(25, 45, 70), {"coulomb": 1.0, "viscous": 2.0}
    actuator = built(3, ambient=warm, friction=law, thinning=0.03, hot_drag=0.01)
    expected = column(1, 1, 1.2) + 2 * np.exp(-0.03 * (warm - 25))
    assert -dynamometer(actuator, 0.0, 1.0)[-1] == pytest.approx(expected)


def test_a_hot_winding_is_given_less_current():
    motor = {"peak_current": 10.0, "derating_onset": 100.0, "winding_limit": 120.0}
    actuator = built(3, ambient=column(90, 115, 125), motor=motor)
    dynamometer(actuator, 99.0, seconds=0.01)
    assert actuator.current == pytest.approx(column(10, 2.5, 0))
