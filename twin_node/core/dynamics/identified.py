"""The identified models, joint by joint, as the status and the exports give them."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.joint_model import Parameters, friction_law
from twin_node.model.physics.friction import Friction
from twin_node.model.physics.inertia import PER_LINK

_ARMATURE = Parameters._fields.index("rotor_inertia")


@dataclass(frozen=True)
class JointModel:
    """Friction is at the baseline's temperature. Without a URDF, armature includes the link."""

    law: Friction  # Now.
    baseline_law: Friction
    load: float  # Nm, the typical size of late.
    armature: float  # kg·m²
    armature_sd: float
    # The rest is the baseline in a textbook's terms.
    inertia: float
    coulomb: float  # With `viscous`, the straight line nearest to its law.
    viscous: float
    offset: float
    speed: float  # The typical one, and the mean friction over its motion.
    friction: float


@dataclass(frozen=True)
class LinkModel:
    """The inertial parameters of all that one joint carries rigidly, in its frame."""

    now: Array
    baseline: Array
    declared: Array


def identified(estimator: Estimator) -> tuple[dict[int, JointModel], dict[int, LinkModel]]:
    """By place in the configuration, where there is a baseline."""
    fit, joints, links = estimator.fit, {}, {}
    unwarmed = np.zeros(len(fit.known)), np.zeros(len(fit.known), bool)
    laws = [vars(friction_law(each, *unwarmed)) for each in (fit.now, fit.then)]
    for each in estimator.chains:
        if not each.ekf:
            continue
        baseline, body = each.ekf.baseline, each.chain.body
        for i, j in enumerate(each.chain.columns):
            if body.links:
                versions = each.ekf.inertial, baseline.inertial, body.nominal
                links[j] = LinkModel(*(pi[PER_LINK * i :][:PER_LINK].copy() for pi in versions))
            if fit.known[j]:
                now, then = (Friction(**{k: v[j] for k, v in law.items()}) for law in laws)
                slot, first = baseline.slots(i)[_ARMATURE], fit.identified
                armature = fit.now.rotor_inertia[j], max(baseline.covariance[slot, slot], 0) ** 0.5
                textbook = first.rotor_inertia[j], *baseline.line[:, i], first.offset[j]
                rest = (
                    estimator.typical_load[j],
                    *armature,
                    *textbook,
                    fit.speed[j],
                    fit.friction[j],
                )
                joints[j] = JointModel(now, then, *map(float, rest))
    return joints, links
