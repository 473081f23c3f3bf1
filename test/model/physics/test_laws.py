"""Each law against a value worked out by hand, or by an independent route."""

import numpy as np
import pytest
from scipy.optimize import brentq

from twin_node.model.physics.friction import Friction, viscosity
from twin_node.model.physics.gearbox import Gearbox
from twin_node.model.physics.heat import hot_drag
from twin_node.model.physics.motor import Motor, bus_voltage
from twin_node.model.physics.wear import catalogue_rate, exposure_rate, film_ratio

FRICTION = Friction(4.0, stribeck=2.0, stribeck_speed=0.1, load_factor=0.1, viscous=3.0, shear=1.0)
GEAR = Gearbox(2e-3, 1e4, 10.0, 40.0, middle_ratio=1.5, upper_ratio=2.0, relaxation=1e-3)
MOTOR = Motor(8.0, resistance=2.0, peak_current=10.0, derating_onset=100.0, winding_limit=120.0)


def test_friction_opposes_motion_whichever_way_the_load_acts():
    expected = 4 + 2 / np.e + 0.1 * 20 + 3 * 0.1 + np.sqrt(0.1)
    assert FRICTION.torque(0.1, -20.0, 1.0) == pytest.approx(expected)
    assert FRICTION.torque(-0.1, -20.0, -1.0) == pytest.approx(-expected)
    assert FRICTION.dry(0.0, 20.0) == pytest.approx(8)


def test_warmth_thins_the_lubricant_alone():
    halved = viscosity(np.log(2) / 0.02, 0.02)
    assert FRICTION.torque(4.0, 0.0, 1.0, halved) == pytest.approx(4 + (12 + 2) / 2)


def test_hot_drag_begins_at_its_onset():
    assert hot_drag(np.array([20.0, 55.0, 75.0]), 55.0, 0.005) == pytest.approx([1, 1, 1.1])


def test_the_spring_passes_through_its_two_knees():
    knees = np.cumsum([10 / 1e4, 30 / 1.5e4, 60 / 2e4])
    assert GEAR.spring(np.r_[knees, -knees]) == pytest.approx([10, 40, 100, -10, -40, -100])


def test_backlash_takes_half_its_width_from_a_twist_each_way():
    twists = np.array([-3e-3, -1e-3, 5e-4, 3e-3])
    assert GEAR.deflection(twists) == pytest.approx([-2e-3, 0, 0, 2e-3])


@pytest.mark.parametrize("free_twist", [2e-3, 4e-3, 2e-2])
def test_the_implicit_step_solves_its_own_equation(free_twist):
    start, give, dt = 5e-4, 2e-5, 2e-3

    def imbalance(torque):
        end = GEAR.deflection(free_twist - give * torque)
        return GEAR.spring(end + GEAR.relaxation * (end - start) / dt) - torque

    assert GEAR.torque(start, free_twist, give, dt) == pytest.approx(brentq(imbalance, 0, 1e3))


def test_current_is_held_by_the_drive_when_slow_and_by_the_voltage_when_fast():
    speeds = np.array([0.0, 5.0, 6.0, -5.0])
    assert MOTOR.current(np.full(4, 99.0), speeds, 48.0) == pytest.approx([10, 4, 0, 10])


def test_the_bus_obeys_ohms_law_up_to_the_most_that_it_can_give():
    voltage = bus_voltage(48.0, 0.5, np.array([400.0, -400.0, 1e6]))
    assert voltage == pytest.approx([48 - 0.5 * 400 / voltage[0], 48, 24])


def test_the_same_work_wears_more_when_slow_and_heavy():
    slow, fast = (
        exposure_rate(torque, speed, 0.0, film_ratio(speed, torque, 1.0))
        for torque, speed in ((100.0, 0.01), (0.01, 100.0))
    )
    assert fast == pytest.approx(1)
    assert slow == pytest.approx(1 + 4 * np.exp(-(0.01**0.7) / 100**0.13))


def test_catalogue_life_goes_with_speed_and_the_cube_of_torque():
    assert catalogue_rate(-2.0, 0.5) == 4
