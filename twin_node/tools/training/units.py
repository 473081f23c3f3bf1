"""Joints far more varied than one product's units, since real joints are none of the presets."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.physics.arrays import Values
from twin_node.model.physics.friction import Friction
from twin_node.sim import HOBBY_SERVO, PLANETARY, STRAIN_WAVE, Population, Spec
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.dice import Dice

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


def draw(dice: Dice) -> Units:
    """`dice` has the shape (joints, 1)."""
    which = dice.rng.integers(len(KINDS), size=dice.shape)
    kind = map_leaves(lambda *each: np.array(each)[which], *KINDS)
    speed = dice.scale(0.02, 0.25) * kind.drive.voltage / kind.motor.torque_constant
    new, ages = _new(kind, dice, speed), _ages(dice)
    link = new.rotor_inertia * dice.scale(0.02, 6)
    ringing = 2 * np.pi * dice.scale(6, 90)  # Of the link against a locked rotor.

    # The gear changes whatever friction does, or the network would read one off the other.
    play, other_play = (speed * dice.scale(4e-4, 4e-2) for _ in range(2))
    softening = dice.chance(0.6) * dice.normal(0.3)
    gear = replace(
        new.transmission,
        backlash=np.stack([play, np.where(dice.chance(0.6), other_play, play)]),
        stiffness=link * ringing**2 * np.exp(np.stack([softening, -softening]) / 2),
        relaxation=2 * dice.scale(0.01, 0.3) / ringing,
    )
    law, each = vars(new.aged(ages).friction), Dice(ages.shape, dice.rng)
    day = {name: law[name] * np.exp(each.normal(RUN_TO_RUN)) for name in law}
    friction = AnyFriction(**day, cusp=dice.even(-0.5, 1.5).clip(0, 1))
    worn = replace(new, friction=friction, transmission=gear)
    return Units(
        spec=map_leaves(lambda values: values + np.zeros_like(ages), worn),
        speed=speed,
        link_inertia=link,
        link_friction=dice.chance(0.8) * dice.scale(0.04, 0.5) * new.friction.coulomb,
        pitting=new.ageing.pitting(ages[1]),
    )


def _new(kind: Spec, dice: Dice, speed: Array) -> Spec:
    units = Population(spread=0.5).draw(kind, dice.shape, dice.rng)[0]
    friction, drive, thinned = units.friction, units.drive, dice.chance(0.5) * dice.even(0, 0.8)
    viscous = friction.viscous * dice.scale(0.7, 2)
    return replace(
        units,
        ripple=units.ripple * dice.scale(0.2, 3),
        motor=kind.motor,
        friction=replace(
            friction,
            stribeck_speed=speed * dice.scale(0.025, 0.3),
            load_factor=np.minimum(friction.load_factor * dice.scale(0.2, 1.5), 0.3),
            viscous=viscous * (1 - thinned),
            shear=viscous * thinned * np.sqrt(speed),
        ),
        drive=replace(
            drive,
            delay=drive.delay * dice.scale(0.3, 1.5),
            velocity_noise=drive.velocity_noise * dice.scale(0.2, 3),
            torque_noise=drive.torque_noise * dice.scale(0.2, 5),
        ),
        ageing=replace(
            units.ageing,
            coulomb=dice.even(-0.2, 0.9),
            stribeck=dice.even(-0.3, 4),
            damping=dice.even(-0.4, 1.1),
        ),
    )


def _ages(dice: Dice) -> Array:
    """A fifth have not aged since their baseline, and some got younger, as by a regreasing."""
    young = dice.even(0, 0.7)
    old = np.where(dice.chance(0.85), dice.even(0.8, 1.1), dice.even(young, 0.7))
    old = np.where(dice.chance(0.2), young, old)
    return np.where(dice.chance(0.15), [old, young], [young, old])
