"""How work becomes age, what age does, and starting from a measured condition."""

import numpy as np
import pytest
from sim_bench import DT, dynamometer, ideal

from twin_node.common.errors import TwinError
from twin_node.model.physics.heat import torque_constant_ratio
from twin_node.sim import PHASES, STRAIN_WAVE, Actuator, Population


def test_each_joint_ages_by_its_own_work_and_twice_as_fast_15_kelvins_warmer():
    ambient, torque = np.array([[40.0], [40.0], [55.0]]), np.array([[4.0], [9.0], [4.0]])
    spec = ideal(ageing={"life": 1e6})
    actuator = Actuator(spec, (3, 1), DT, ambient=ambient, time_compression=100)
    passed = dynamometer(actuator, torque, 2.0)[-1]
    before = actuator.age
    dynamometer(actuator, torque, 2.0, seconds=1)
    expected = 100 * (passed + 1) * 2 / 1e6 * np.array([[1], [1], [2]])
    assert actuator.age - before == pytest.approx(expected, rel=0.01)


def test_an_impact_ages_a_gear_by_its_energy():
    spec = ideal(ageing={"life": 1e3, "preload": 1e-9}, transmission={"backlash": 0.2})
    actuator = Actuator(spec, (1, 1), 1e-4, ambient=-200.0)  # Too cold for sliding to count.
    one_newton_metre = 1 / torque_constant_ratio(-200.0)
    dynamometer(actuator, one_newton_metre, seconds=0.05)  # It strikes after 0.1 rad and 45 ms.
    dynamometer(actuator, 0.0, seconds=0.05)
    assert actuator.age == pytest.approx(100 * 0.1 / 1e3, rel=0.02)


def test_a_life_has_three_phases():
    age = np.array([0.0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0])
    worn = STRAIN_WAVE.aged(age)
    friction = worn.friction.coulomb / STRAIN_WAVE.friction.coulomb
    rates = np.diff(friction) / np.diff(age)
    assert rates[0] < 0 < rates[2] < rates[5] < rates[6]
    assert rates[3] == pytest.approx(0.97 * 0.55 * 0.15)
    assert friction[-1] == pytest.approx(0.97 * 1.55)
    assert (np.diff(worn.transmission.backlash) > 0).all()
    assert worn.transmission.stiffness[-1] == pytest.approx(3e4 / 1.3)
    phases = [PHASES[k] for k in STRAIN_WAVE.ageing.phase(age[[1, 3, 5]])]
    assert phases == ["break_in", "steady", "accelerated"]


def test_a_measured_joint_starts_as_measured_and_wears_on():
    shift, backlash, spring = [0.3, -0.1, 0.9], [2e-3, 0.0, 1e-4], [2e4, 4e4, 1e4]
    spec = STRAIN_WAVE.measured(friction_shift=shift, backlash=backlash, stiffness=spring)
    actuator, new = Actuator(spec, (2, 3), DT), STRAIN_WAVE.friction.torque(0.03, 20.0, 1.0)
    actuator.reset([1])
    now = actuator.condition
    assert now.friction.torque(0.03, 20.0, 1.0)[1] / new - 1 == pytest.approx(shift)
    assert now.transmission.backlash[1] == pytest.approx(backlash)
    assert now.transmission.stiffness[1] == pytest.approx(spring)
    assert STRAIN_WAVE.aged(spec.age).friction.coulomb[0] == pytest.approx(1.3 * 5.6)
    assert (spec.aged(spec.age + 0.05).friction.coulomb > now.friction.coulomb).all()


def test_what_was_not_measured_is_as_usual_at_that_age():
    spec = STRAIN_WAVE.measured(friction_shift=[0.3, None], backlash=np.nan)
    assert spec.age[1] == 0
    usual, gear = STRAIN_WAVE.aged(spec.age).transmission, spec.aged(spec.age).transmission
    assert gear.backlash == pytest.approx(usual.backlash)
    assert gear.stiffness == pytest.approx(usual.stiffness)


def test_a_population_of_a_measured_joint_is_no_younger():
    spec = STRAIN_WAVE.measured(friction_shift=0.3)
    age = Actuator(spec, (100, 1), DT, population=Population()).age
    assert spec.age <= age.min() < age.max() <= 1


@pytest.mark.parametrize(
    "wrong", [{"friction_shift": -1}, {"backlash": -1e-3}, {"stiffness": 0}, {"backlash": np.inf}]
)
def test_an_impossible_measurement_is_refused(wrong):
    with pytest.raises(TwinError, match="a measured joint needs"):
        STRAIN_WAVE.measured(**wrong)
