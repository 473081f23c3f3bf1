"""Cuts a robot into chains: sets of joints that are estimated together, on one load model."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.config import Config
from twin_node.model.fixed_base import FixedBase
from twin_node.model.floating_base import FloatingBase
from twin_node.model.joint import Joint
from twin_node.model.learned_load import MOST_INPUTS, LearnedLoad
from twin_node.model.legs import legs_of
from twin_node.model.limb import Limb
from twin_node.model.load import LoadModel
from twin_node.model.urdf import Urdf, joint_of

MOST_WHOLE, LONGEST_LIMB = 12, 8
"""Joints up to which a branch is one chain, and of which the limbs of a larger one are made. A
filter's cost grows with the cube of its joints; but an arm's tell each other about its payload."""


@dataclass(frozen=True)
class Chain:
    """Joints whose torques have one load model."""

    columns: list[int]  # Their places in the configuration, in the body's order.
    joints: tuple[Joint, ...]
    body: LoadModel
    inputs: list[int]  # The places of all joints whose motion loads them.


def learned_chains(joints: tuple[Joint, ...], coupled: Iterable[list[int]] = ()) -> list[Chain]:
    """A chain for each joint. Many joints are taken for several arms, listed one after another.

    The joints of a `coupled` set are on one arm.
    """
    even = np.array_split(range(len(joints)), -(-len(joints) // MOST_INPUTS))
    arms = np.repeat(range(len(even)), [len(arm) for arm in even])
    for group in coupled:
        arms[group] = arms[group[0]]
    chains = []
    for arm in (np.flatnonzero(arms == i) for i in np.unique(arms)):
        inputs, rotary = arm.tolist(), [joints[j].rotary for j in arm]
        chains += [
            Chain([j], (joints[j],), LearnedLoad(rotary, own), inputs)
            for own, j in enumerate(inputs)
            if not joints[j].unmodelled
        ]
    return chains


def rigid_chains(
    urdf: Urdf,
    joints: tuple[Joint, ...],
    config: Config,
    coupled: Iterable[Collection[int]],
    whole: Collection[tuple[str, ...]],
) -> list[Chain]:
    """One chain for each branch that leaves the base, or for each limb of a large branch.

    The joints of a `coupled` set share a chain, and a branch with the names in `whole` stays one.
    """
    model = urdf.floating_model if config.floating_base else urdf.model
    columns = {model.getJointId(joint.name): j for j, joint in enumerate(joints)}
    branches: dict[int, set[int]] = {}
    for i, j in columns.items():
        if not joints[j].unmodelled:
            path = [above for above in model.supports[i] if above in columns]
            branches.setdefault(path[0], set()).update(path)
    members = set[int]().union(*branches.values())

    pieces: list[set[int]] = []
    for branch in branches.values():
        names = tuple(model.names[i] for i in sorted(branch))
        pieces += [branch] if len(branch) <= MOST_WHOLE or names in whole else _limbs(model, branch)
    for group in coupled:
        if linked := [piece for piece in pieces if any(columns[i] in group for i in piece)]:
            linked[0].update(*linked)
            pieces = [piece for piece in pieces if piece not in linked[1:] or piece is linked[0]]

    legs = legs_of(urdf, config) if config.floating_base else []
    chains, feet = [], {config.joint_names[leg.joints[-1]] for leg in legs}
    for piece in pieces:
        beyond = members.intersection(i for own in piece for i in model.subtrees[own])
        related = sorted(members.intersection(i for own in beyond for i in model.supports[own]))
        tree = _tree(urdf, model, related, beyond, feet, config)
        own, carried = (sorted(map(related.index, each)) for each in (piece, beyond - piece))
        body = tree if len(own) == len(related) else Limb(tree, own, carried)
        order, inputs = [columns[i] for i in sorted(piece)], [columns[i] for i in related]
        chains.append(Chain(order, tuple(joints[j] for j in order), body, inputs))
    return chains


def _limbs(model: Any, branch: set[int]) -> list[set[int]]:
    """The runs of joints between forks, from the base outwards."""
    parents = {
        i: max(branch.intersection(model.supports[i]) - {i}, default=0) for i in sorted(branch)
    }
    runs: dict[int, list[int]] = {}  # By their last joint.
    for i, parent in parents.items():
        only_child = parent in runs and list(parents.values()).count(parent) == 1
        runs[i] = [*(runs.pop(parent) if only_child else ()), i]
    return [
        set(limb.tolist())
        for run in runs.values()
        for limb in np.array_split(run, -(-len(run) // LONGEST_LIMB))
    ]


def _tree(
    urdf: Urdf, model: Any, moving: list[int], beyond: set[int], feet: set[str], config: Config
) -> FixedBase:
    """The model of these joints, with the tools that those `beyond` carry. `feet` hold none."""
    base = [model.supports[moving[0]][1]] if config.floating_base else []
    reduced = reduced_model(model, {*base, *moving})
    reduced.gravity.linear = np.array(urdf.gravity(config))
    links = {f.name: f for f in reduced.frames if f.type == pinocchio.FrameType.BODY}
    for name in config.tool_links:
        if name not in links:
            known = ", ".join(links)
            raise ConfigError(f"{urdf.origin}: tool_links: `{name}` is not one of {known}")
    ends = [i for i in range(1, reduced.njoints) if len(reduced.subtrees[i]) == 1]
    ends = [i for i in ends if feet.isdisjoint(reduced.names[k] for k in reduced.supports[i])]
    tools: dict[str, tuple[int, Array]] = {}
    for name in config.tool_links or [str(urdf.joints[reduced.names[i]].child) for i in ends]:
        if (i := joint_of(links[name]) - 1 - len(base)) >= 0 and moving[i] in beyond:
            tools[name] = i, links[name].placement.homogeneous
    return FloatingBase(reduced, tools, bool(config.imu)) if base else FixedBase(reduced, tools)


def reduced_model(model: Any, members: set[int]) -> Any:
    """A copy of a model, with all other joints locked at zero."""
    # Pinocchio looks frames up by name here, and fails if a link has that of a joint.
    model, links = model.copy(), pinocchio.FrameType.BODY
    for frame in (each for each in model.frames if each.type == links):
        frame.name = f"link:{frame.name}"
    locked = [i for i in range(1, model.njoints) if i not in members]
    reduced = pinocchio.buildReducedModel(model, locked, pinocchio.neutral(model))
    for frame in (each for each in reduced.frames if each.type == links):
        frame.name = frame.name.removeprefix("link:")
    return reduced
