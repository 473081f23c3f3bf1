"""Whether a chain's stored model still holds after an edit of the configuration or the URDF."""

import hashlib
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.model.chains import Chain
from twin_node.model.joint import Joint
from twin_node.state.schema import BodyState, ChainState

Scales = tuple[float, float | None]
"""A joint's `torque_per_effort` and `torque_per_ampere`; or else what scales a servo's voltage."""


@dataclass(frozen=True)
class Edit:
    """What has changed of a chain whose joints and kinematics are the same."""

    links: Array  # The change in the declared π.
    same_tools: bool
    rescaled: Mask  # The joints whose effort has another scale.


def scales_of(joint: Joint) -> Scales:
    own = joint.config
    return (
        own.pwm_per_effort or own.torque_per_effort
    ), own.supply_voltage or own.torque_per_ampere


def scale_ratio(then: Scales, now: Scales) -> float:
    """How many times the torque the same sample now stands for. Effort goes before current."""
    return next((b / a for a, b in zip(then, now, strict=True) if a and b and a != b), 1.0)


def body_of(chain: Chain) -> BodyState:
    scales = [scales_of(joint) for joint in chain.joints]
    return BodyState(scales, chain.body.nominal, chain.body.geometry, chain.body.attachments)


def edit_of(state: ChainState, chain: Chain) -> Edit | None:
    """None if the stored model is of other joints, kinematics or gravity."""
    then, now = state.body, body_of(chain)
    if isinstance(then, str):
        if then != _format1_hash(chain):
            return None
        then = now
    same_joints = state.joints == tuple(joint.name for joint in chain.joints)
    same_form = then.nominal.shape == now.nominal.shape and _alike(then.geometry, now.geometry)
    if not (same_joints and same_form):
        return None
    ratios = np.array([*map(scale_ratio, then.effort_scales, now.effort_scales)])
    same_tools = _alike(then.attachments, now.attachments)
    return Edit(now.nominal - then.nominal, same_tools, ratios != 1)


def _alike(a: Array, b: Array) -> bool:
    return a.shape == b.shape and np.allclose(a, b, atol=1e-5)


def _format1_hash(chain: Chain) -> str:
    gains = [
        (joint.name, own.gear_ratio, own.torque_per_effort, own.torque_per_ampere, joint.rotary)
        for joint in chain.joints
        for own in [joint.config]
    ]
    body = chain.body
    numbers = np.concatenate([body.nominal, body.geometry, body.attachments.ravel()])
    rounded = (np.round(numbers, 5) + 0.0).tolist()  # Adding zero turns -0.0 into 0.0.
    return hashlib.sha256(repr((gains, rounded)).encode()).hexdigest()[:16]
