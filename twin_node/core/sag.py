"""How far load moves each tool from where the motors' encoders put it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from twin_node.common.signals import Array, Mask, Unknown, zeroed
from twin_node.core.compensation.gears import Gear
from twin_node.model.mechanism import Mechanism
from twin_node.model.robot import RobotDescription
from twin_node.model.structure import Structure, point_mass

BLOCK = 2000
"""Motions whose Jacobians are held at once."""

PARTS = "gears", "backlash", "bearings", "links"

_NO_STIFFNESS = Unknown("no stiffness or backlash is configured or measured")

_HEIGHTS, _TURNS = (np.arange(64) + 0.5) / 64, np.arange(64) * np.pi * (3 - 5**0.5)
_DIRECTIONS = np.c_[
    np.sqrt(1 - _HEIGHTS**2)[:, None] * np.c_[np.cos(_TURNS), np.sin(_TURNS)], _HEIGHTS
]
"""Spread evenly over a hemisphere, as a Fibonacci lattice."""


@dataclass(frozen=True)
class Sag:
    """One tool's at one moment, in metres along the base's axes."""

    parts: Mapping[str, Array | None]  # By `PARTS`. None where no value of that kind is known.
    uncertainty: (
        float | None
    )  # How much further the joints that lie loose in their gaps may put it.
    left_out: Mapping[str, tuple[str, ...]]  # The joints or links, by the value that they lack.

    @property
    def deflection(self) -> Array:
        return np.asarray(np.sum([part for part in self.parts.values() if part is not None], 0))


def in_mm(sag: Sag | Unknown) -> dict[str, Any]:
    """For JSON."""
    if isinstance(sag, Unknown):
        return {"value": None, "reason": sag.reason}

    def size(metres: Array | float | None) -> float | None:
        return None if metres is None else 1e3 * float(np.linalg.norm(metres))

    return {
        "value": size(sag.deflection),
        "vector": (1e3 * sag.deflection).tolist(),
        "uncertainty": size(sag.uncertainty),
        **{name: size(part) for name, part in sag.parts.items()},
        "left_out": {lacking: list(names) for lacking, names in sag.left_out.items()},
    }


@dataclass(frozen=True)
class SagModel:
    """δ = Σ Jᵢ·θᵢ over gears and springs, where θᵢ is how far one yields and Jᵢ its lever.

    Backlash counts from the middle of the gap. A gear whose load exceeds its dry friction lies on
    one flank, and any other may be anywhere. Sequences are over the configured joints.
    """

    robot: RobotDescription
    gears: Sequence[Gear]
    friction: Array  # Nm. NaN if it is not known.
    doubts: Sequence[str | None]  # Why a joint's load is unknown, if so.
    inertias: Mapping[int, Array]  # Those that replace the URDF's.
    payload: float = 0.0  # kg that each tool holds besides.

    def at_rest(self, pose: Array) -> dict[str, Sag | Unknown]:
        """By tool."""
        still = np.array([[pose, np.zeros_like(pose), np.zeros_like(pose)]])
        return {tool: sag for tool, (_, sag) in self.largest(still).items()}

    def largest(self, motions: Array) -> dict[str, tuple[int, Sag | Unknown]]:
        """By tool: in which motion it may be furthest off, and its sag there.

        A motion is rows of the joints' position, velocity and acceleration, NaN where missing.
        """
        if not (structure := self.robot.structure):
            return {}
        found: dict[str, tuple[int, Sag | Unknown]] = dict.fromkeys(
            structure.tools, (0, _NO_STIFFNESS)
        )
        if not (structure.linkage.compliance.any() or self._stiff.any() or self._gapped.any()):
            return found
        starts = range(0, len(motions), BLOCK)
        blocks = (self._shifts(structure, zeroed(motions[i : i + BLOCK])) for i in starts)
        shifts, loose = map(np.concatenate, zip(*blocks, strict=True))
        reach = np.linalg.norm(shifts.sum(axis=2), axis=2) + loose
        for k, tool in enumerate(structure.tools):
            known, branch = self._known(structure, tool), structure.branch(tool)
            if not any(known):
                continue
            placed = np.flatnonzero(np.isfinite(motions[..., branch]).all(axis=(1, 2)))
            doubt = next(filter(None, (self.doubts[j] for j in branch)), None)
            if doubt or not len(placed):
                found[tool] = 0, Unknown(doubt or "the position of a joint is missing")
                continue
            i = int(placed[reach[placed, k].argmax()])
            each = zip(PARTS, shifts[i, k], known, strict=True)
            parts = {name: shift if has else None for name, shift, has in each}
            uncertainty = None if parts["backlash"] is None else float(loose[i, k])
            found[tool] = i, Sag(parts, uncertainty, self._left_out(structure, tool))
        return found

    @cached_property
    def _stiff(self) -> Mask:
        return np.isfinite([gear.compliance[0] for gear in self.gears])

    @cached_property
    def _gapped(self) -> Mask:
        return np.isfinite([gear.backlash.value for gear in self.gears])

    def _shifts(self, structure: Structure, motions: Array) -> tuple[Array, Array]:
        """Each part's shift as (motions, tools, parts, 3), and the uncertainty of their sum."""
        count, tools, gearing = len(self.gears), structure.tools, self.robot.transmission
        payloads = dict.fromkeys(tools, point_mass(self.payload, np.zeros(3)))
        mechanism = Mechanism(structure.carrying(self.inertias, payloads), count)
        springs = np.array([structure.nodes("tilt"), structure.nodes("bending", "torsion")])
        gears, torque = structure.gears(gearing), np.zeros((len(motions), count))
        levers = np.zeros((len(motions), len(tools), count, 3))
        shifts = np.zeros((len(motions), len(tools), len(PARTS), 3))
        for i, motion in enumerate(motions):
            torque[i] = mechanism.load(motion) @ gearing.inverse
            for k, jacobian in enumerate(mechanism.jacobians()):
                levers[i, k] = gears.T @ jacobian[:3].T
                shifts[i, k, 2:] = springs * mechanism.yielded @ jacobian[:3].T

        wound = np.transpose([g.wind_up(own) for g, own in zip(self.gears, torque.T, strict=True)])
        half = zeroed(np.array([gear.backlash.value for gear in self.gears])).clip(0) / 2
        held = abs(torque) > self._holding_torque()
        twists = np.stack([zeroed(wound), half * np.sign(torque) * held], axis=1)
        shifts[:, :, :2] = -twists[:, None] @ levers
        return shifts, _furthest((half * ~held)[:, None, :, None] * levers)

    def _holding_torque(self) -> Array:
        """Where nothing is known of its friction, no load is sure to hold a gear on one flank."""
        usual = [joint.usual_friction or np.inf for joint in self.robot.joints]
        return np.where(self.friction > 0, self.friction, usual)

    def _motors(self, structure: Structure, tool: str) -> list[int]:
        """Those whose gears move a tool."""
        moving = self.robot.transmission.inverse[structure.joints(tool)].any(axis=0)
        return [int(j) for j in np.flatnonzero(moving)]

    def _known(self, structure: Structure, tool: str) -> list[bool]:
        """Whether each of `PARTS` has any value to go on."""
        motors = self._motors(structure, tool)
        kinds = {structure.elements[node].kind for node in structure.path(tool)}
        gears = [bool(self._stiff[motors].any()), bool(self._gapped[motors].any())]
        return [*gears, "tilt" in kinds, "bending" in kinds]

    def _left_out(self, structure: Structure, tool: str) -> dict[str, tuple[str, ...]]:
        joints, motors, path = (
            self.robot.joints,
            self._motors(structure, tool),
            structure.joints(tool),
        )
        bodies, ratings = [structure.bodies[j] for j in path], [j.config.ratings for j in joints]
        # The joints' torques, and so a baseline, tell only a part of what loads the springs.
        springs = structure.linkage.compliance[structure.path(tool)].any()
        unweighed = [j for j in structure.branch(tool) if springs or j not in self.inertias]
        found = {
            "stiffness": [joints[j].name for j in motors if not self._stiff[j]],
            "backlash": [joints[j].name for j in motors if not self._gapped[j]],
            "tilt_stiffness": [joints[j].name for j in path if not ratings[j].tilt_stiffness],
            "bending_stiffness": [body.link for body in bodies if "bending" in body.lacking],
            "torsional_stiffness": [body.link for body in bodies if "torsion" in body.lacking],
            "mass": [link for j in unweighed for link in joints[j].massless],
            "motion": structure.locked[tool],
        }
        return {lacking: tuple(dict.fromkeys(names)) for lacking, names in found.items() if names}


def _furthest(strokes: Array) -> Array:
    """The longest Σ ±sᵢ of (..., strokes, 3), to 1%: that of the corners in many directions."""
    longest = np.zeros(strokes.shape[:-2])
    for direction in _DIRECTIONS if strokes.any() else ():
        corner = np.sign(strokes @ direction)[..., None, :] @ strokes
        longest = np.maximum(longest, np.linalg.norm(corner[..., 0, :], axis=-1))
    return longest
