"""Joints far more varied than any product's: of arms, of legs and of position servos.

Each is in units of its own, in which it moves at about 1 and has a friction of about 1 there. So an
angle is in seconds at that speed, and an inertia is the time in which friction would stop it.
"""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.model.physics.arrays import Values
from twin_node.model.physics.friction import Friction
from twin_node.model.physics.gearbox import Gearbox
from twin_node.sim import STRAIN_WAVE
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.sampler import Sampler

_Law = TypeVar("_Law")

TIMES = 3
"""Each joint is run at its baseline, and on two later days."""

SHARES = 0.64, 0.18, 0.18
"""Of arms, legs and position servos. Triples below are in this order."""

RUN_TO_RUN = 0.03
"""The share by which each term of a healthy joint's friction differs between two days."""

FASTEST_RINGING = 1300.0
"""rad/s of a link against its held rotor, which a step of 1 ms can still follow."""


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
    """Arrays are (joints,), or (`TIMES`, joints) for what changes."""

    leg: Mask
    servo: Mask
    rough: Array  # A factor on all its noise and ripple.
    rotor: Array
    link: Array
    friction: AnyFriction
    link_friction: Array  # In the bearing beyond the gear.
    gear: Gearbox
    pitting: Array  # Progress through the accelerated phase.


def draw(sampler: Sampler) -> Units:
    """`sampler` has the shape (joints,)."""
    kind = sampler.rng.choice(len(SHARES), sampler.shape, p=SHARES)
    each, leg = Sampler((TIMES, *sampler.shape), sampler.rng), kind == 1

    def scale(source: Sampler, *ranges: tuple[float, float]) -> Array:
        return source.scale(*np.array(ranges)[kind].T)

    rotor = scale(sampler, (0.015, 0.25), (0.03, 0.4), (0.04, 0.4))
    link = np.maximum(rotor * scale(sampler, (0.01, 5), (0.4, 8), (0.02, 3)), 1e-3)
    ringing = 2 * np.pi * np.array([5, 100])[:, None]  # The slowest of all, and a leg's fastest.
    stiffness = np.where(leg, link * sampler.scale(4 * ringing[0], ringing[1]) ** 2, 0)
    stiffness += ~leg * sampler.scale(200, 4000) * np.where(sampler.bernoulli(0.1), 20, 1)
    stiffness = np.clip(stiffness, link * ringing[0] ** 2, link * FASTEST_RINGING**2 / 1.5)

    # On a third of the joints nothing happens between the two later days.
    same = sampler.bernoulli(0.35)

    def later(values: Array, changes: float) -> Array:
        values = np.where(each.bernoulli(changes), values, values[0])
        return np.asarray(np.where(same, values[[0, 1, 1]], values))

    # The gear changes whatever friction does, or the network would read one off the other.
    softening = np.concatenate([sampler.normal(0)[None], each.normal(0.35)[1:]])
    knee, ratios = sampler.scale(0.7, 6), 1 + sampler.bernoulli(0.6) * each.even(0, 0.5)
    gear = Gearbox(
        backlash=later(scale(each, (1.5e-4, 3e-2), (1.5e-4, 8e-3), (2e-3, 5e-2)), 0.7),
        stiffness=stiffness * np.exp(later(softening, 0.75)),
        first_knee=knee,
        second_knee=3.5 * knee,
        middle_ratio=ratios[0],
        upper_ratio=ratios[0] * ratios[1],
        relaxation=sampler.scale(5e-5, 3e-3),
    )
    friction, pitting = _worn(sampler, later(_ages(sampler, each), 0.8))
    bearing = sampler.bernoulli(0.88) * sampler.scale(0.05, 0.6) * friction.coulomb[0]
    rough = np.where(sampler.bernoulli(0.65), sampler.scale(0.1, 0.4), 1)
    units = Units(leg, kind == 2, rough, rotor, link, friction, bearing, gear, pitting)
    return map_leaves(lambda x: x if np.asarray(x).dtype == bool else np.float32(x), units)


def at_baseline(law: _Law) -> _Law:
    return map_leaves(lambda values: values[0] if np.ndim(values) > 1 else values, law)


def _worn(sampler: Sampler, ages: Array) -> tuple[AnyFriction, Array]:
    dry, thinned = sampler.even(0.25, 0.85), sampler.bernoulli(0.6) * sampler.even(0, 0.8)
    new = Friction(
        coulomb=dry,
        stribeck=dry * sampler.scale(0.06, 0.7),
        stribeck_speed=sampler.scale(0.02, 0.3),
        load_factor=sampler.scale(0.01, 0.2),
        viscous=(0.95 - dry) * (1 - thinned),
        shear=(0.95 - dry) * thinned,
    )
    ageing = replace(
        STRAIN_WAVE.ageing,
        coulomb=sampler.even(-0.2, 0.9),
        stribeck=sampler.even(-0.3, 4),
        damping=sampler.even(-0.4, 1.1),
    )
    law = dict(vars(replace(STRAIN_WAVE, friction=new, ageing=ageing).aged(ages).friction))
    del law["load_bias"]  # These gears have none.
    each = Sampler(ages.shape, sampler.rng)
    day = {name: law[name] * np.exp(each.normal(RUN_TO_RUN)) for name in law}
    return AnyFriction(**day, cusp=sampler.even(-0.5, 1.5).clip(0, 1)), ageing.pitting(ages)


def _ages(sampler: Sampler, each: Sampler) -> Array:
    """Most have grown old since their baseline, and some younger, as by a regreasing."""
    young = each.even(0, 0.7)
    old = np.where(each.bernoulli(0.85), each.even(0.8, 1.1), each.even(young[0], 0.7))
    first = np.arange(TIMES)[:, None] == 0
    return np.where(first != sampler.bernoulli(0.15), young, old)
