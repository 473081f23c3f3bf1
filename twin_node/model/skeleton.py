"""A robot's linkage, from its URDF."""

from collections.abc import Sequence

import numpy as np
import pinocchio

from twin_node.model.chains import Chain, reduced_model
from twin_node.model.config import Config
from twin_node.model.linkage import NONE, Linkage
from twin_node.model.urdf import Urdf, joint_of


def linkage_of(urdf: Urdf, config: Config, chains: Sequence[Chain]) -> Linkage | None:
    """Of the chains' joints and tools, with the URDF's masses. None for a base that floats."""
    if config.floating_base or not chains:
        return None
    names = [joint.name for chain in chains for joint in chain.joints]
    model = reduced_model(urdf.model, {urdf.model.getJointId(name) for name in names})
    data, links = (
        model.createData(),
        {f.name: f for f in model.frames if f.type == pinocchio.FrameType.BODY},
    )
    pinocchio.computeJointJacobians(model, data, pinocchio.neutral(model))

    nodes = []
    for i in range(1, model.njoints):
        own = pinocchio.getJointJacobian(model, data, i, pinocchio.LOCAL).reshape(6, -1)[:, i - 1]
        linear, placement = not own[3:].any(), model.jointPlacements[i]
        kind = model.parents[i] - 1, config.joint_names.index(model.names[i]), linear, False, 0.0
        frame = own[:3] if linear else own[3:], placement.rotation, placement.translation
        nodes.append((*kind, *frame, model.inertias[i].toDynamicParameters()))
    for name in tools_of(chains):
        link = links[name]
        frame = np.eye(3)[2], link.placement.rotation, link.placement.translation
        nodes.append((joint_of(link) - 1, NONE, False, True, 0.0, *frame, np.zeros(10)))
    return Linkage(*map(np.array, zip(*nodes, strict=True)), np.array(urdf.gravity(config)))  # type: ignore[call-arg]


def tools_of(chains: Sequence[Chain]) -> list[str]:
    """The links of the linkage's tools, in its order."""
    return list(dict.fromkeys(tool for chain in chains for tool in chain.body.tools))
