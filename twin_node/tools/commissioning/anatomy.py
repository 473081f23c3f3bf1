"""Which of a description's limbs may be legs, and where its IMU is."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio

from twin_node.model.urdf import Urdf, joint_of

_LEG = re.compile(
    r"foot|ankle|calf|shank|tibia|knee|(?<![a-z])(leg|toe|sole|paw|shin)(?![a-z])", re.I
)
_FOOT = re.compile(r"foot|toe|sole|paw", re.I)
_ARM = re.compile(r"finger|thumb|wrist|elbow|gripper|palm|hand|arm", re.I)
_IMU = re.compile(r"(?<![a-z])imu", re.I)

FEWEST_JOINTS = 3
"""Of a limb that only its shape can show to be a leg. A steered wheel has two."""

LEVEL = 0.25
"""Of a limb's length: feet are within this of the lowest, and further than this below the hips."""


@dataclass(frozen=True)
class Limb:
    """The joints from the last fork to a tip, by their names."""

    joints: tuple[str, ...]
    links: tuple[str, ...]  # That its last joint carries.
    foot: str  # The one of them that would touch the ground.
    words: str  # All its names.
    length: float
    height: float  # Of the foot along z, with all joints at zero.
    drop: float  # From its first joint to there.


@dataclass(frozen=True)
class Anatomy:
    limbs: tuple[Limb, ...]  # Those that could be legs: none, or two and more.
    named: bool  # Whether they are called so.
    links: tuple[str, ...]  # That an IMU could be on: those that no leg moves.
    floats: bool  # Whether the description has a floating joint.

    @classmethod
    def of(cls, urdf: Urdf, joints: Collection[str]) -> "Anatomy":
        """Of the limbs that have some of these joints."""
        model = urdf.floating_model
        data = model.createData()
        pinocchio.framesForwardKinematics(model, data, pinocchio.neutral(model))
        bodies = {
            f.name: (joint_of(f), data.oMf[i].translation.copy())
            for i, f in enumerate(model.frames)
            if f.type == pinocchio.FrameType.BODY
        }
        moving = {model.getJointId(name) for name in joints}
        tips = [i for i in sorted(moving) if len(moving.intersection(model.subtrees[i])) == 1]
        limbs = [_limb(model, data, bodies, _own(model, tip, tips, moving)) for tip in tips]
        named = [limb for limb in limbs if _LEG.search(limb.words)]
        legs = named if len(named) > 1 else _alike(limbs)
        moved = {model.getJointId(name) for leg in legs for name in leg.joints}
        links = tuple(link for link, (joint, _) in bodies.items() if joint and joint not in moved)
        return cls(tuple(legs), len(named) > 1, links, bool(urdf.free_joints))

    @property
    def hanging(self) -> bool:
        """Whether the limbs reach down, as arms on a table or fingers seldom do."""
        return all(limb.drop > LEVEL * limb.length for limb in self.limbs)

    def imu_link(self, frame: str | None = None) -> str | None:
        """The link called `frame`, or else one that is named as an IMU."""
        named = (link for link in self.links if _IMU.search(link))
        return frame if frame in self.links else next(named, None)

    def feet(self, sensed: Iterable[str] = ()) -> list[str]:
        """On each limb, the links among `sensed`, or else its likeliest foot."""
        given = set(sensed)
        by_limb = ([n for n in limb.links if n in given] or [limb.foot] for limb in self.limbs)
        return [foot for feet in by_limb for foot in feet]


def _own(model: Any, tip: int, tips: list[int], moving: set[int]) -> list[int]:
    shared = set[int]().union(*(model.supports[other] for other in tips if other != tip))
    return [i for i in model.supports[tip] if i in moving - shared]


def _limb(model: Any, data: Any, bodies: dict[str, tuple[int, Any]], own: list[int]) -> Limb:
    beyond = set(model.subtrees[own[-1]])
    places = [data.oMi[i].translation for i in own]
    ends = {link: place for link, (joint, place) in bodies.items() if joint in beyond}
    reach = {link: float(np.linalg.norm(place - places[-1])) for link, place in ends.items()}
    foot = max(ends, key=lambda link: (bool(_FOOT.search(link)), reach[link]))
    joints = tuple(model.names[i] for i in own)
    words = " ".join(
        [*joints, *(n for n, (joint, _) in bodies.items() if joint in {*own, *beyond})]
    )
    length = float(np.linalg.norm(np.diff(places, axis=0), axis=1).sum() + reach[foot])
    return Limb(
        joints, tuple(ends), foot, words, length, ends[foot][2], (places[0] - ends[foot])[2]
    )


def _alike(limbs: list[Limb]) -> list[Limb]:
    """The lowest limbs, if there are several with as many joints, and none is called an arm."""
    possible = [
        limb for limb in limbs if len(limb.joints) >= FEWEST_JOINTS and not _ARM.search(limb.words)
    ]
    if not possible:
        return []
    lowest = min(possible, key=lambda limb: limb.height)
    level = [limb for limb in possible if limb.height <= lowest.height + LEVEL * lowest.length]
    alike = [limb for limb in level if len(limb.joints) == len(lowest.joints)]
    return alike if len(alike) > 1 else []
