"""Some data, put through a twin that remembers nothing, with what was noticed on the way."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Batch, Motion, Unknown
from twin_node.core.condition import Condition
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription
from twin_node.state.schema import TwinState
from twin_node.tools.commissioning.sent import Sent

ENOUGH, LONGEST = 120.0, 1200.0
"""Seconds that are looked at: so many in motion, or of a robot that mostly stands, so many."""

SPACING = 0.02
"""Seconds between the samples that are kept."""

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
    seconds: float  # That were looked at.
    whole: bool  # Whether that is all there was.
    stored: Condition | None  # Of a copy of the robot's own twin, after the same data.
    sent: Sent

    @classmethod
    def of(
        cls,
        config: Config,
        batches: Iterable[Batch],
        live: bool = True,
        state: TwinState | None = None,
    ) -> "Trial":
        """Only `live` data may not pause for longer than it was waited for."""
        twin, kept = TwinCore(config, live=live), list[Motion]()
        rest_speed, totals = np.array([j.rest_speed for j in twin.robot.joints]), np.zeros(3)

        def keep(motion: Motion) -> None:
            moving = (abs(motion.velocity) > rest_speed).any(axis=1)
            totals[:] += np.count_nonzero(motion.dt), motion.dt.sum(), motion.dt @ moving
            kept.append(motion[np.diff(motion.t // SPACING, prepend=-1) != 0])

        twin.on_motion, whole = keep, True
        own = TwinCore(config, state, live=True) if state else None
        sent = Sent(config)
        twin.begin_baseline()
        for batch in batches:
            if totals[1] > LONGEST or totals[2] > ENOUGH:
                whole = False
                break
            twin.feed(batch)
            sent.add(batch.joints)
            if own:
                own.feed(Batch(batch.joints))
        twin.close_baseline()  # Of all that was seen, so that each joint's self-test runs.
        if own:
            own.flush()
        samples, seconds, _ = totals.tolist()
        motion = Motion.join(kept) if kept else None
        return cls(
            twin.robot,
            twin.condition(),
            motion,
            seconds and samples / seconds,
            seconds,
            whole,
            own.condition() if own else None,
            sent,
        )

    def effort_scales(self) -> dict[str, float]:
        """What each joint's torque must be multiplied by to match the URDF, where that shows."""
        gains = {name: own.inputs.gain for name, own in self.condition.joints.items()}
        return {name: 1 / gain for name, gain in gains.items() if not isinstance(gain, Unknown)}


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
