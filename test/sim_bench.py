"""A simulated actuator with every effect switched off, and a bench to run it on."""

from dataclasses import replace

import numpy as np

from twin_node.model.physics.friction import Friction
from twin_node.model.physics.gearbox import Gearbox
from twin_node.model.physics.heat import Thermal
from twin_node.model.physics.motor import Motor
from twin_node.sim import Ageing, Drive, Spec

DT = 1e-3
IDEAL = Spec(
    gear_ratio=10.0,
    rotor_inertia=0.01,
    ripple=0.0,
    ripple_order=2.0,
    thinning=0.0,
    hot_drag=0.0,
    hot_drag_onset=50.0,
    friction=Friction(0.0, stribeck=0.0, stribeck_speed=0.1, load_factor=0.0, viscous=0.0),
    transmission=Gearbox(0.0, 1e4, 10.0, 40.0, 1.0, 1.0, relaxation=1e-3),
    motor=Motor(1.0, resistance=1e-3, peak_current=1e3, derating_onset=500.0, winding_limit=600.0),
    thermal=Thermal(1e9, 1.0, 1e9, 1.0),
    drive=Drive(48.0, 0.0, 0.0, 0.0, 1e-12, 0.0, 0.0, 0.0),
    ageing=Ageing(life=1e30, preload=1.0, film_speed=1e-6),
)


def ideal(**changes):
    """The ideal actuator, with a dictionary of changes for a part and a number for the rest."""
    parts = {
        name: replace(getattr(IDEAL, name), **change) if isinstance(change, dict) else change
        for name, change in changes.items()
    }
    return replace(IDEAL, **parts)


def dynamometer(actuator, command, speed=0.0, seconds=0.3):
    """Turn the link at a fixed speed. Returns the torque on it at every step."""
    start, dt = actuator.rotor.position + 0, actuator.dt
    speed = speed + 0 * start
    steps = range(round(seconds / dt))
    return np.array([actuator.step(command, start + speed * k * dt, speed, np.inf) for k in steps])
