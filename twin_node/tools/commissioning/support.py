"""How much of a robot's weight its limbs carry, from their torques alone.

A force f on a foot adds −Jᵀ·f to the torque that the limb needs on a fixed base. Over many steps
friction and the base's acceleration average out, so the upward forces add up to the weight of a
robot on the ground, and to nothing for one that hangs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.signals import Array, Motion, zeroed
from twin_node.model.config import Config
from twin_node.model.urdf import Urdf
from twin_node.tools.commissioning.anatomy import Limb

MOST_SAMPLES, FEWEST_SAMPLES = 1000, 50
"""That are used: 20 s of steps at a trial's spacing, or more time more thinly; and one second."""

SHORTEST_LEVER, SOLE = 0.02, 0.1
"""Of a limb's length: the lever under which a torque says little about a force, as at a straight
knee; and the lever of the moment that a flat foot can take."""

OBSERVED = 0.5
"""The share of an upward force that must come back from its torques, for the sum to be believed."""

CARRYING = 0.5
"""Of the weight. A robot on the ground has 1, and wrong masses do not halve that."""

OWN_WEIGHT = 0.5, 2.0
"""Times what the links alone need: the torque of limbs that hang."""

LIFTED, SWINGING = 0.25, 0.1
"""A foot with less than this share of its mean force is in the air; for this share of the time."""


@dataclass(frozen=True)
class Support:
    carried: float  # The mean upward force on all feet, over the robot's weight.
    own: float  # The same for the limbs' own links, which they hold up even when they hang.
    stepping: bool  # Whether each foot's force comes in bursts.

    @property
    def on_ground(self) -> bool:
        return self.carried > CARRYING

    @property
    def scale(self) -> float:
        """What the torques must be multiplied by for the feet to carry the whole weight."""
        return (1 - self.own) / (self.carried - self.own or math.inf)

    @property
    def hung(self) -> bool:
        """Not just a small force, which a walk with its effort in amperes has too."""
        return OWN_WEIGHT[0] * self.own < self.own - self.carried < OWN_WEIGHT[1] * self.own


def support(urdf: Urdf, config: Config, limbs: Sequence[Limb], motion: Motion) -> Support | None:
    """None if the description has no masses, or the data has too little torque to tell.

    `motion` is that of the joints, not of their motors.
    """
    model = urdf.floating_model.copy()
    model.gravity.linear = np.array(urdf.gravity(config))
    weight = pinocchio.computeTotalMass(model) * np.linalg.norm(model.gravity.linear)
    weightless = any(urdf.massless(limb.joints[0])[1] for limb in limbs)
    columns = [config.joint_names.index(name) for limb in limbs for name in limb.joints]
    missing = np.isnan(motion.position + motion.velocity + motion.torque)[1:-1, columns]
    rows = np.flatnonzero(~missing.any(axis=1) & (motion.t[2:] > motion.t[:-2])) + 1
    if len(rows) < FEWEST_SAMPLES or weightless or not weight:
        return None
    # At random, since every so many samples could keep step with the gait.
    rows = np.random.default_rng(0).permutation(rows)[:MOST_SAMPLES]
    apart = (motion.t[rows + 1] - motion.t[rows - 1])[:, None]
    acceleration = (motion.velocity[rows + 1] - motion.velocity[rows - 1]) / apart
    signals = motion.position[rows], motion.velocity[rows], acceleration, motion.torque[rows]
    found = list(map(_Balance(model, config, limbs).at, *map(zeroed, signals)))
    force, own, observed = np.array(found).transpose(2, 0, 1)  # Each is (samples, limbs).
    if observed.mean() < OBSERVED:
        return None
    stepping = ((force < LIFTED * force.mean(axis=0)).mean(axis=0) > SWINGING).all()
    total, links = (float(each.mean(axis=0).sum() / weight) for each in (force, own))
    return Support(total, links, bool(stepping))


class _Balance:
    """The upward force on each foot, by damped least squares."""

    def __init__(self, model: Any, config: Config, limbs: Sequence[Limb]) -> None:
        self._model, self._data = model, model.createData()
        self._dofs = np.array(
            [model.joints[model.getJointId(name)].idx_v for name in config.joints]
        )
        self._up = np.r_[-model.gravity.linear / np.linalg.norm(model.gravity.linear), 0, 0, 0]
        self._limbs = [
            (
                model.getFrameId(limb.foot, pinocchio.FrameType.BODY),
                [config.joint_names.index(name) for name in limb.joints],
                limb.length,
            )
            for limb in limbs
        ]

    def at(self, q: Array, v: Array, a: Array, torque: Array) -> list[tuple[float, float, float]]:
        """By limb: that force, the one that would hold its links up, and the share of it seen."""
        model, data, found = self._model, self._data, []
        state = np.zeros((3, model.nv))
        state[:, self._dofs] = q, v, a
        pose = pinocchio.integrate(model, pinocchio.neutral(model), state[0])
        needed = pinocchio.rnea(model, data, pose, *state[1:])[self._dofs]
        for frame, own, length in self._limbs:
            aligned = pinocchio.LOCAL_WORLD_ALIGNED
            jacobian = pinocchio.computeFrameJacobian(model, data, pose, frame, aligned)
            levers = jacobian[:, self._dofs[own]] * np.repeat([1, SOLE * length], 3)[:, None]
            damped = levers.T @ levers + (SHORTEST_LEVER * length) ** 2 * np.eye(len(own))
            upward = np.linalg.solve(damped, self._up @ levers)
            links = upward @ needed[own]
            found.append((links - upward @ torque[own], links, upward @ (self._up @ levers)))
        return found
