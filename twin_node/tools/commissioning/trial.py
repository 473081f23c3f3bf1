"""Some data, put through a twin that remembers nothing, with what was noticed on the way."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array, Batch, Motion
from twin_node.core.condition import Condition
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription

LONGEST = 120.0
"""Seconds of data that are looked at."""

SPACING = 0.02
"""Seconds between the samples that are kept."""

UNCERTAINTY = 0.08
"""The largest relative standard error at which the scale of effort is stated."""

INDEPENDENT = 0.5
"""Seconds between samples whose errors have nothing to do with each other."""

TOLERATED = (0.1, 1.4)
"""Scales that wrong masses can explain. A tool that the URDF lacks can outweigh a wrist."""

CLOSE = 0.7
"""The scale under which such a tool is worth a remark."""


@dataclass(frozen=True)
class Trial:
    robot: RobotDescription
    condition: Condition
    motion: Motion | None  # Thinned.
    rate_hz: float

    @classmethod
    def of(cls, config: Config, batches: Iterable[Batch]) -> "Trial":
        twin, kept, steps = TwinCore(config, live=True), list[Motion](), list[Array]()

        def keep(motion: Motion) -> None:
            steps.append(motion.dt)
            kept.append(motion[np.diff(motion.t // SPACING, prepend=-1) != 0])

        twin.on_motion = keep
        twin.begin_baseline()
        for batch in batches:
            twin.feed(batch)
            if sum(map(np.sum, steps)) > LONGEST:
                break
        twin.close_baseline()  # Of all that was seen, so that each joint's self-test runs.
        dt = np.concatenate([[], *steps])
        rate = np.count_nonzero(dt) / dt.sum() if dt.any() else 0.0
        return cls(twin.robot, twin.condition(), Motion.join(kept) if kept else None, float(rate))

    def effort_scales(self) -> dict[str, float]:
        """What each joint's torque must be multiplied by to match the URDF, where that shows.

        It shows where gravity and inertia vary in a way that friction and the rotor cannot copy.
        """
        scales = {}
        for chain in self.robot.chains:
            if self.motion is None or not chain.body.links:
                continue
            own = {k: v[:, chain.columns] for k, v in vars(self.motion).items() if v.ndim == 2}
            m = replace(self.motion, **own)
            load = chain.body.regressor(m.position, m.velocity, m.acceleration) @ chain.body.nominal
            for i, joint in enumerate(chain.joints):
                v, a = m.velocity[:, i], m.acceleration[:, i]
                table = np.column_stack([m.torque[:, i], load[:, i], np.sign(v), v, a])
                rows = np.isfinite(table).all(axis=1) & (abs(v) > joint.rest_speed)
                if slope := _first_slope(table[rows, 1:], table[rows, 0]):
                    scales[joint.name] = 1 / slope
        return scales


def _first_slope(design: Array, target: Array) -> float | None:
    """None unless the data pin it down."""
    count = len(target) * SPACING / INDEPENDENT
    if count < 2 * design.shape[1]:
        return None
    pair, others = np.column_stack([design[:, 0], target]), design[:, 1:]
    x, y = (pair - others @ np.linalg.lstsq(others, pair, rcond=None)[0]).T
    if not (x @ y) ** 2 > 1e-12:
        return None
    slope = (x @ y) / (x @ x)
    error = np.sqrt(np.sum((y - slope * x) ** 2) / (x @ x) / count)
    return float(slope) if error < UNCERTAINTY * abs(slope) else None


def remedy(scale: float) -> float:
    """The factor that puts a `misreading` right."""
    return math.copysign(1, scale) if TOLERATED[0] <= abs(scale) <= TOLERATED[1] else scale


def misreading(scale: float) -> str | None:
    """What is wrong with a joint's effort, given its entry in `effort_scales`."""
    problems = ["has the opposite sign to the URDF's axis"] * (scale < 0)
    if abs(scale) > TOLERATED[1]:
        problems.append(f"is {abs(scale):.3g} times too small for Nm, as amperes would be")
    elif abs(scale) < TOLERATED[0]:
        problems.append(f"is {1 / abs(scale):.3g} times too large for Nm, as raw counts would be")
    return " and ".join(problems) or None
