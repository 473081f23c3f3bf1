"""Joints far more varied than one product's units, since real joints are none of the presets."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.physics.arrays import Values
from twin_node.model.physics.friction import Friction
from twin_node.sim import HOBBY_SERVO, PLANETARY, STRAIN_WAVE, Population, Spec
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.sampler import Sampler

KINDS = (STRAIN_WAVE, STRAIN_WAVE, STRAIN_WAVE, PLANETARY, HOBBY_SERVO)
"""Strain-wave joints come three times, as most arms have them."""

RUN_TO_RUN = 0.03
"""The share by which each term of a healthy joint's friction differs between two days."""


@dataclass(frozen=True)
class AnyFriction(Friction):
    """Its breakaway fades as anything from a Gaussian to an exponential, as measured ones do."""

    cusp: Values = 0.0

    def dry(self, velocity: Values, load: Values) -> Values:
        speed = abs(velocity) / self.stribeck_speed
        hump = np.exp(-np.minimum(speed * (speed + self.cusp * (1 - speed)), 30))
        return self.coulomb + self.stribeck * hump + self.load_factor * abs(load)


@dataclass(frozen=True)
class Units:
    """Each joint at two times. Arrays broadcast to (2, joints, 1): at baseline, then now."""

    spec: Spec
    speed: Array  # rad/s, typical of its programs.
    link_inertia: Array
    link_friction: Array  # Nm, in the bearing beyond the gear.
    pitting: Array  # Progress through the accelerated phase, now.


def draw(sampler: Sampler) -> Units:
    """`sampler` has the shape (joints, 1)."""
    which = sampler.rng.integers(len(KINDS), size=sampler.shape)
    kind = map_leaves(lambda *each: np.array(each)[which], *KINDS)
    speed = sampler.scale(0.02, 0.25) * kind.drive.voltage / kind.motor.torque_constant
    new, ages = _new(kind, sampler, speed), _ages(sampler)
    link = new.rotor_inertia * sampler.scale(0.02, 6)
    ringing = 2 * np.pi * sampler.scale(6, 90)  # Of the link against a locked rotor.

    # The gear changes whatever friction does, or the network would read one off the other.
    first, other = (speed * sampler.scale(4e-4, 4e-2) for _ in range(2))
    softening = sampler.bernoulli(0.6) * sampler.normal(0.3)
    gear = replace(
        new.transmission,
        backlash=np.stack([first, np.where(sampler.bernoulli(0.6), other, first)]),
        stiffness=link * ringing**2 * np.exp(np.stack([softening, -softening]) / 2),
        relaxation=2 * sampler.scale(0.01, 0.3) / ringing,
    )
    law, each = dict(vars(new.aged(ages).friction)), Sampler(ages.shape, sampler.rng)
    del law["load_bias"]  # These gears have none.
    day = {name: law[name] * np.exp(each.normal(RUN_TO_RUN)) for name in law}
    friction = AnyFriction(**day, cusp=sampler.even(-0.5, 1.5).clip(0, 1))
    worn = replace(new, friction=friction, transmission=gear)
    return Units(
        spec=map_leaves(lambda values: values + np.zeros_like(ages), worn),
        speed=speed,
        link_inertia=link,
        link_friction=sampler.bernoulli(0.8) * sampler.scale(0.04, 0.5) * new.friction.coulomb,
        pitting=new.ageing.pitting(ages[1]),
    )


def _new(kind: Spec, sampler: Sampler, speed: Array) -> Spec:
    units = Population(spread=0.5).draw(kind, sampler.shape, sampler.rng)[0]
    friction, drive, thinned = (
        units.friction,
        units.drive,
        sampler.bernoulli(0.5) * sampler.even(0, 0.8),
    )
    viscous = friction.viscous * sampler.scale(0.7, 2)
    return replace(
        units,
        ripple=units.ripple * sampler.scale(0.2, 3),
        motor=kind.motor,
        friction=replace(
            friction,
            stribeck_speed=speed * sampler.scale(0.025, 0.3),
            load_factor=np.minimum(friction.load_factor * sampler.scale(0.2, 1.5), 0.3),
            viscous=viscous * (1 - thinned),
            shear=viscous * thinned * np.sqrt(speed),
        ),
        drive=replace(
            drive,
            delay=drive.delay * sampler.scale(0.3, 1.5),
            velocity_noise=drive.velocity_noise * sampler.scale(0.2, 3),
            torque_noise=drive.torque_noise * sampler.scale(0.2, 5),
        ),
        ageing=replace(
            units.ageing,
            coulomb=sampler.even(-0.2, 0.9),
            stribeck=sampler.even(-0.3, 4),
            damping=sampler.even(-0.4, 1.1),
        ),
    )


def _ages(sampler: Sampler) -> Array:
    """A fifth have not aged since their baseline, and some got younger, as by a regreasing."""
    young = sampler.even(0, 0.7)
    old = np.where(sampler.bernoulli(0.85), sampler.even(0.8, 1.1), sampler.even(young, 0.7))
    old = np.where(sampler.bernoulli(0.2), young, old)
    return np.where(sampler.bernoulli(0.15), [old, young], [young, old])
