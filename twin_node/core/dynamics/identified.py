"""The identified models, joint by joint, as the status and the exports give them."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from twin_node.common.signals import Array, Estimate, Unknown
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.joint_model import Parameters, friction_law
from twin_node.core.dynamics.servos import Servos
from twin_node.model.physics.friction import LADDER, Friction
from twin_node.model.physics.inertia import PER_LINK

_ARMATURE = Parameters._fields.index("rotor_inertia")


@dataclass(frozen=True)
class ServoModel:
    """A voltage-driven servo's constants, at the baseline's temperature."""

    torque_per_volt: Estimate | Unknown  # While it is unknown, no torque of the joint is in Nm.
    back_emf: Estimate  # V·s/rad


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
    _: KW_ONLY
    rung: str | None = None  # Of the ladder of friction laws. Format 1 chose none.
    load_bias: float = 0.0  # Which the two laws leave out, being for a load of either sign.
    servo: ServoModel | None = None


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
    terms = (vars(friction_law(each, *unwarmed)).values() for each in (fit.now, fit.then))
    laws = [np.array(np.broadcast_arrays(*each)) for each in terms]
    for each in estimator.chains:
        if not each.ekf:
            continue
        baseline, body = each.ekf.baseline, each.chain.body
        for i, j in enumerate(each.chain.columns):
            if body.links:
                versions = each.ekf.inertial, baseline.inertial, body.nominal
                links[j] = LinkModel(*(pi[PER_LINK * i :][:PER_LINK].copy() for pi in versions))
            if fit.known[j]:
                now, then = (Friction(*law[:, j]) for law in laws)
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
                joints[j] = JointModel(
                    now,
                    then,
                    *map(float, rest),
                    rung=dict(enumerate(LADDER)).get(baseline.law[i]),
                    load_bias=float(first.load_bias[j]),
                    servo=_servo(estimator.servos, j),
                )
    return joints, links


def _servo(servos: Servos, j: int) -> ServoModel | None:
    if not servos.constants.joints[j]:
        return None
    gain, back_emf, scale_sd, back_emf_sd, _ = (float(row[j]) for row in servos.constants)
    doubt = servos.doubt(j)
    scale = Unknown(doubt) if doubt else Estimate(gain, gain * scale_sd)
    return ServoModel(scale, Estimate(back_emf, back_emf_sd))
