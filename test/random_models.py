"""Correction models with every field at work, for comparing one evaluator with another."""

import numpy as np
import pinocchio
from scipy.spatial.transform import Rotation

from twin_node.core.compensation.model import (
    CorrectionModel,
    EffortChannel,
    MotorChannel,
    OffsetChannel,
)
from twin_node.model.linkage import NONE, Linkage


def effort(rng, joints, knots):
    velocity = np.sort(rng.uniform(-1, 1, (knots, joints)) ** 3, axis=0)
    tables = 2 * np.tanh(velocity / 0.05) + rng.normal(0, 0.3, (2, knots, joints))
    usual = [2.2, 200.0, 0.02, 0.03, 30.0, 0.5]  # From `limit` to `brake_limit`.
    return EffortChannel(velocity, *tables, *(x * rng.uniform(0.7, 1.3, joints) for x in usual))


def offset(rng, velocity):
    """From `limit` to `washout`. Every other joint has an integrator."""
    joints = velocity.shape[1]
    usual = [0.02, 0.3, -0.9, 0.9, 2e-3, 1.0, 0.5, 4.0, 15.0, 1e-4, 6e-5, 4e-5, 3.0]
    values = [x * rng.uniform(0.7, 1.3, joints) for x in usual]
    values[-1][::2] = 0
    return OffsetChannel(1e-3 * np.tanh(velocity / 0.05), *values)


def linkage(rng, parents, prismatic=(), springs=1):
    """`parents` has each joint's, in the tree's order. Springs follow each, and tools the ends."""
    rows, tips = [], {NONE: NONE}

    def add(parent, joint=NONE, linear=False, tool=False, compliance=0.0, heavy=False):
        axis, turn = Rotation.from_quat(rng.normal(size=(2, 4))).as_matrix()
        body = pinocchio.Inertia.FromBox(rng.uniform(0.5, 2), *rng.uniform(0.05, 0.3, 3))
        body = pinocchio.SE3(axis, rng.normal(0, 0.05, 3)).act(body).toDynamicParameters()
        place = axis[0], turn, rng.normal(0, 0.08, 3)
        rows.append((parent, joint, linear, tool, compliance, *place, heavy * body))
        return len(rows) - 1

    for joint, parent in parents.items():
        tip = add(tips[parent], joint, joint in prismatic, heavy=True)
        for k in range(springs):
            tip = add(tip, NONE, k % 2 == 1, False, rng.uniform(0, 2e-5), k == springs - 1)
        tips[joint] = tip
        if joint not in parents.values():
            add(tip, tool=True)
    return Linkage(*map(np.array, zip(*rows, strict=True)), gravity=np.array([1.0, -2.0, -9.5]))


def random_model(seed, joints, parents=None, coupling=None, knots=9, **tree):
    """With offsets if there are `parents`, and with a linkage unless there are none in them."""
    rng = np.random.default_rng(seed)
    own = effort(rng, joints, knots)
    return CorrectionModel(
        own,
        None if coupling is None else MotorChannel(coupling, effort(rng, joints, knots + 2)),
        None if parents is None else offset(rng, own.velocity),
        linkage(rng, parents, **tree) if parents else None,
    )


def serial(joints):
    return {j: j - 1 for j in range(joints)}
