"""Actuators that are pickled or copied, and specs that are read from a twin's state."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import plant
import pytest

from twin_node.common.errors import TwinError
from twin_node.sim import PLANETARY, STRAIN_WAVE, XL330, Actuator, Population, Spec, VoltageLoop


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_goes_on_as_its_original_does(device, clone):
    if device:
        pytest.importorskip("torch")
    options = {"servo": VoltageLoop.of("xl330"), "population": Population(), "device": device}
    original = Actuator(clone(XL330), (3, 2), 0.01, **options)

    def run(actuator):
        actuator.reset([1])
        for _ in range(15):
            actuator.step(0.5, actuator.rotor.position, actuator.rotor.velocity, 0.01)
        return [each.tolist() for each in (*vars(actuator.read()).values(), *actuator.latent())]

    run(original)
    twin = clone(original)
    assert run(twin) == run(original)


def test_a_spec_from_a_state_is_the_joint_that_was_recorded(worn):
    worn("maintenance", "measure", "lift", "--backlash", "2mrad", "--stiffness", "2.1e4")
    spec = Spec.from_state(worn.folder / "robot.yaml", worn.state)
    now, speed = spec.aged(spec.age), np.array([[0.3], [1.0]])
    planted = (plant.COULOMB + plant.VISCOUS * speed) * [1, 1.3, 1]
    assert now.friction_at(30.0).torque(speed, 5.0, 1.0) == pytest.approx(planted, rel=0.08)
    assert spec.rotor_inertia[1:] == pytest.approx(plant.ROTOR[1:], rel=0.3)
    assert now.transmission.backlash[1] == pytest.approx(0.002)
    assert now.transmission.stiffness[1] == pytest.approx(2.1e4)
    assert spec.motor.torque_constant * spec.motor.peak_current == pytest.approx(120)
    friction = Actuator(spec, (1, 3), 0.002).latent().true[0, :, 0]
    assert friction == pytest.approx(np.log([1, 1.3, 1]) / 0.25, abs=0.2)


def test_the_friction_law_is_the_twins_whatever_fills_in_the_rest(aged):
    law, names = aged.twin().condition().joints["lift"].model.law, ["bend", "lift"]
    like = replace(PLANETARY, thinning=np.array([0.5, 0.0]))
    spec = Spec.from_state(aged.folder / "robot.yaml", aged.state, names, like)
    found = {name: both[1] for name, both in vars(spec.aged(spec.age).friction).items()}
    assert found | {"load_bias": 0.0} == pytest.approx(vars(law))
    assert spec.ripple == pytest.approx(PLANETARY.ripple)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"joints": ["knee"]}, "some of yaw"), ({"like": STRAIN_WAVE.scaled(np.ones(2))}, "`like`")],
)
def test_joints_that_the_state_lacks_are_refused(aged, options, cause):
    with pytest.raises(TwinError, match=cause):
        Spec.from_state(aged.folder / "robot.yaml", aged.state, **options)
