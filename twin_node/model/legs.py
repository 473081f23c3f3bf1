"""The legs of a robot on a floating base: which joints a foot on the ground puts a force on."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.model.config import Config
from twin_node.model.urdf import Urdf, joint_of

SYMMETRIC = 0.005
"""m within which two joints mirror each other, left being +y as REP 103 has it."""


@dataclass(frozen=True)
class Leg:
    """A limb whose end may touch the ground."""

    links: tuple[str, ...]  # The names by which a recording may give its contact.
    joints: list[int]  # Their places in the configuration, from the base to the foot.
    own: list[int]  # Those that carry no other foot.
    standing_torque: float  # Nm: the robot's weight times the length from those to the foot.
    mirror: list[int]  # `own` of its mirror image on the other side, if it has one.


def legs_of(urdf: Urdf, config: Config) -> list[Leg]:
    """Of the `feet` and the limbs like theirs, or else of every tip. Raises `ConfigError`."""
    model = urdf.floating_model
    columns = {model.getJointId(name): j for j, name in enumerate(config.joints)}
    links = {f.name: f for f in model.frames if f.type == pinocchio.FrameType.BODY}
    paths = {n: [i for i in model.supports[joint_of(f)] if i in columns] for n, f in links.items()}
    for name in config.feet:
        if not paths.get(name):
            known = ", ".join(link for link, path in paths.items() if path)
            raise ConfigError(
                f"{urdf.origin}: feet: `{name}` is not a link that a joint here moves: {known}"
            )
    inner = {i for path in paths.values() for i in path[:-1]}
    named = {paths[name][-1] for name in config.feet}

    def is_unnamed_foot(path: list[int]) -> bool:
        tip = bool(path) and path[-1] not in inner and named.isdisjoint(path)
        return tip and (not named or any(_alike(model, path, paths[name]) for name in config.feet))

    feet: dict[int, list[str]] = {}  # By the last joint.
    for name in (*config.feet, *(name for name, path in paths.items() if is_unnamed_foot(path))):
        feet.setdefault(paths[name][-1], []).append(name)

    legs, origins, gravity = [], [], float(np.linalg.norm(urdf.gravity(config)))
    pinocchio.forwardKinematics(model, poses := model.createData(), pinocchio.neutral(model))
    for last, names in feet.items():
        path = paths[names[0]]
        others = (model.supports[i] for i in feet if last not in model.supports[i])
        shared = set[int]().union(*others)
        own = [i for i in path if i not in shared] or [last]
        mass = sum(model.inertias[i].mass for i in model.subtrees[model.supports[last][1]])
        length = max(_length(model, own[0], links[name]) for name in names)
        joints, alone = ([columns[i] for i in each] for each in (path, own))
        legs.append(Leg(tuple(names), joints, alone, mass * gravity * length, []))
        base = poses.oMi[model.supports[last][1]]
        origins.append(np.array([base.actInv(poses.oMi[i]).translation for i in own]))
    for (one, here), (other, there) in permutations(zip(legs, origins, strict=True), 2):
        if here.shape == there.shape and np.allclose(here * [1, -1, 1], there, atol=SYMMETRIC):
            one.mirror[:] = other.own
    return legs


def contact_columns(config: Config) -> dict[str, int]:
    """By foot: the place of the last joint that moves it, in which `JointBlock.contact` has it."""
    legs = legs_of(Urdf.of(config), config) if config.floating_base and config.urdf else []
    return {link: leg.joints[-1] for leg in legs for link in leg.links}


def _alike(model: Any, one: list[int], other: list[int]) -> bool:
    masses = [[model.inertias[i].mass for i in path] for path in (one, other)]
    return len(one) == len(other) and np.allclose(masses[0], masses[1], rtol=0.02)


def _length(model: Any, first: int, foot: Any) -> float:
    """Along the links. Where the foot's frame is at its joint, the link ends beyond its centre."""
    last = joint_of(foot)
    steps = [model.jointPlacements[i].translation for i in model.supports[last] if i > first]
    end = max(np.linalg.norm([foot.placement.translation, 2 * model.inertias[last].lever], axis=1))
    return float(sum(map(np.linalg.norm, steps)) + end)
