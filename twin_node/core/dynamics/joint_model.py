"""The torque that one joint's motor needs, on top of the rigid body's:

    τ = g(ΔT)·[τload + Ia·a + τ0 + F + (1 + s)·(dry·(1 + h·ΔT) + (1 + d)·η(ΔT)·lubricant)] − δ·τ̇

`dry`, `lubricant` and η are the laws in `physics.friction`, and ΔT is the warming since
baseline. g is how much a torque derived from current overstates as the magnets warm, or one
derived from voltage as the winding does. δ is how late it is reported, which in quick motion would
pass for viscous friction. F is an outside force, such as a cable's.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.model.physics.arrays import like
from twin_node.model.physics.friction import Friction, viscosity
from twin_node.model.physics.heat import (
    REFERENCE_TEMPERATURE,
    resistance_ratio,
    torque_constant_ratio,
)


class Parameters(NamedTuple):
    """Each field has one value a joint. Stacked, they are a (parameters, joints) array."""

    # The joint as it was at baseline.
    coulomb: Array
    stribeck: Array
    stribeck_speed: Array
    load_factor: Array
    viscous: Array
    shear: Array
    rotor_inertia: Array  # Ia, as the joint feels it.
    offset: Array  # τ0: the current sensor's zero.
    thinning: Array  # k in η, 1/K
    hot_drag: Array  # h, 1/K
    torque_constant_drift: Array  # The share of its fall that the driver leaves uncorrected.
    shear_thinning: Array  # 1/K by which k is greater for the lubricant's √|v| term.
    lag: Array  # δ, s
    load_bias: Array
    # Its condition now; zero at baseline.
    shift: Array  # s
    pull: Array  # An outside force is this, plus the next two times sin q and cos q.
    pull_sin: Array
    pull_cos: Array
    overnight: Array  # The part of s that came with the last pause.
    damping: Array  # d: the lubricant's change beyond s.
    winding_bias: Array  # K by which a servo's winding is hotter than its torque allows for.
    temperature_bias: Array  # K of warming that the thermal observer misses in this joint.
    hall: Array  # And in all alike, since the air is not as warm as it assumes.
    misfit: Array  # The law's error in motion that has not been met before, as a share.


COUNT = len(Parameters._fields)
SHIFT, DAMPING, HALL, MISFIT = map(Parameters._fields.index, ("shift", "damping", "hall", "misfit"))
PULL, OVERNIGHT = slice(SHIFT + 1, SHIFT + 4), SHIFT + 4
ROTOR_INERTIA, OFFSET, LOAD_BIAS = map(
    Parameters._fields.index, ("rotor_inertia", "offset", "load_bias")
)
BY_HEAT = [Parameters._fields.index(f) for f in ("thinning", "hot_drag", "shear_thinning")]
HOT_DRAG, SHEAR_THINNING = BY_HEAT[1:]
FRICTION_SIZES = [
    Parameters._fields.index(f) for f in ("coulomb", "stribeck", "load_factor", "viscous", "shear")
]
"""The parameters to which friction is proportional."""


MOST_THINNING = 0.035
"""1/K, for the drag of any grease. What is learned beyond it makes up for an observer that warms
too little, and does not apply to the real kelvins that it misses."""


@dataclass(frozen=True)
class Operation:
    """What the joints are doing."""

    velocity: Array
    acceleration: Array
    direction: Array
    warming: Array  # ΔT, K
    unsensed: Mask  # Where ΔT is the observer's and not a sensor's.
    position: Array | float = 0.0
    torque_rate: Array | float = 0.0
    new: Mask | bool = False  # Where the motion has not been met before.

    def __getitem__(self, rows: slice) -> "Operation":
        """Every field must be an array of rows."""
        return Operation(*(values[rows] for values in vars(self).values()))


def friction_law(p: Parameters, warming: Array, unsensed: Mask) -> Friction:
    """The friction coefficients in this condition and at this temperature.

    They are the mean of driving and being driven, and so hold for a load of which only the size is
    given. `friction` knows its sign, and tells the two apart.
    """
    real = MOST_THINNING / np.maximum(p.thinning + np.maximum(p.shear_thinning, 0), MOST_THINNING)
    warming = warming + real * (p.temperature_bias + p.hall) * unsensed
    dry = (1 + p.shift) * (1 + p.hot_drag * warming)
    wet = (1 + p.shift) * (1 + p.damping) * viscosity(warming, p.thinning)
    return Friction(
        coulomb=dry * p.coulomb,
        stribeck=dry * p.stribeck,
        stribeck_speed=p.stribeck_speed,
        load_factor=dry * p.load_factor,
        viscous=wet * p.viscous,
        shear=wet * p.shear * viscosity(warming, p.shear_thinning),
    )


def friction(p: Parameters, doing: Operation, load: Array) -> Array:
    law = replace(friction_law(p, doing.warming, doing.unsensed), load_bias=p.load_bias)
    taken: Array = law.torque(doing.velocity, load, doing.direction)
    return taken * (1 + p.misfit * doing.new)


def outside_force(p: Parameters, position: Array | float) -> Array:
    angle = like(position, p.pull)
    return np.asarray(p.pull + p.pull_sin * np.sin(angle) + p.pull_cos * np.cos(angle))


def torque(p: Parameters, doing: Operation, load: Array) -> Array:
    """τ, given the rigid body's torque as `load`."""
    return reported(p, doing, load + friction(p, doing, load))


def reported(p: Parameters, doing: Operation, resisting: Array) -> Array:
    """τ, given the rigid body's torque and friction together."""
    steady = p.offset + outside_force(p, doing.position)
    needed = resisting + p.rotor_inertia * doing.acceleration + steady
    kept = torque_constant_ratio(REFERENCE_TEMPERATURE + p.torque_constant_drift * doing.warming)
    kept = kept / resistance_ratio(REFERENCE_TEMPERATURE + p.winding_bias)
    return np.asarray(needed / kept - p.lag * doing.torque_rate)


def linearise(
    own: Array, doing: Operation, load: Array, rows: int = COUNT
) -> tuple[Array, Array, Array]:
    """τ, its slopes in the first `rows` parameters as (samples, joints, rows), and that in load.

    One broadcast call of the law gives all the finite differences, so no derivative is written
    by hand that could fall out of step with it.
    """
    step = 1e-7
    nudges = step * np.eye(COUNT + 1, COUNT + 2, 1)[:, [*range(rows + 1), -1], None, None]
    nudged = torque(Parameters(*(own[:, None, None] + nudges[:-1])), doing, load + nudges[-1])
    slopes = (nudged[1:] - nudged[0]) / step
    return nudged[0], np.moveaxis(slopes[:-1], 0, -1), slopes[-1]


def design_matrix(own_slopes: Array, body_slopes: Array, used: Mask) -> Array:
    """One row for each used sample of each joint; columns for the body, then the joints' own."""
    (row, joint), body = used.nonzero(), body_slopes.shape[-1]
    joints, rows = own_slopes.shape[1:]
    design = np.zeros((len(joint), body + rows * joints))
    design[:, :body] = body_slopes[row, joint]
    own = design[:, body:].reshape(len(joint), rows, joints)
    own[np.arange(len(joint)), :, joint] = own_slopes[row, joint]
    return design
