"""The ways in which inputs can disagree, and how long each is held against them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from twin_node.common.signals import Mask
from twin_node.state.schema import EpisodeState

LASTING = 0.9
"""Seconds of disagreement that make a fault: two steps. One is a glitch, and costs only itself."""

RELEASE = 5.0
"""Seconds of agreement that end it. Time in which the check can tell nothing does not count."""

Signal: TypeAlias = Literal["position", "velocity", "effort"]


@dataclass(frozen=True)
class Fault:
    kind: str  # Of its alert.
    signal: Signal  # The one that is not believed.
    seen: str  # Follows "The <signal> of <joints>".
    cure: str
    late: bool = False  # It takes seconds to show, so the estimates have been misled by then.


HUNG = Fault(
    "driver_hung",
    "position",
    "stands still under fresh stamps, while the velocity says that it moves",
    "The driver has probably lost its hardware, and repeats its last sample. Restart it. If "
    "the velocity merely idles above zero, raise `rest_speed`.",
)
OUT_OF_RANGE = Fault(
    "position_range",
    "position",
    "is not one that the joint can have",
    "It is probably in degrees or counts. A topic must be in rad or m; for a file, give the unit "
    "in its header or under `table`. If it is right, correct the joint's limits, or make it "
    "`continuous`.",
)
TWO_SOURCES = Fault(
    "two_sources",
    "position",
    "leaps to and fro",
    "Two sources probably use one joint name. Give each robot its own prefix, or its own "
    "`topics.joint_states`.",
)
VELOCITY = Fault(
    "velocity_mismatch",
    "velocity",
    "disagrees with the position",
    "Have the driver send the true velocity or none, and check that the stamps count seconds "
    "and are those of the measurement.",
)
WRAPPED = Fault(
    "effort_wrapped",
    "effort",
    "leaps between zero and a huge value",
    "Negative values are probably read as unsigned. Set `effort_wraps_at` to the value at which "
    "they wrap, such as 65536 for 16-bit counts.",
)
DROPOUTS = Fault(
    "effort_dropouts",
    "effort",
    "keeps dropping to exactly zero in motion",
    "The driver probably sends zero when it has no new reading. Have it send the last one.",
)
NO_VOLTAGE = Fault(
    "servo_voltage",
    "effort",
    "is a PWM without a voltage",
    "Send or log `bus_voltage`. If a regulator feeds the servo, set `supply_voltage`.",
)
REVERSED = Fault(
    "effort_sign",
    "effort",
    "has the opposite sign to the motion",
    "Change the sign of `torque_per_effort`, or of a servo's PWM, unless the effort is another "
    "joint's.",
    late=True,
)
UNLIKE_URDF = Fault(
    "effort_scale",
    "effort",
    "does not match the weight of the links",
    "If it is in amperes or counts, set `torque_per_effort`; if the driver or a spring takes "
    "gravity out, `gravity_compensated`. Otherwise check `gravity`, and the URDF's masses and "
    "zero pose.",
    late=True,
)
RESCALED = Fault(
    "effort_rescaled",
    "effort",
    "has changed in scale since the baseline, for load and friction alike",
    "The driver's unit or torque constant has probably changed. Correct `torque_per_effort`, "
    "which keeps the baseline. Where the joints' torque constants differ, take each from its data "
    "sheet: an error in it reads as friction.",
    late=True,
)
WEIGHT_CHANGED = Fault(
    "effort_gravity",
    "effort",
    "has lost or gained the weight of the links since the baseline",
    "If the driver's gravity compensation was switched, set `gravity_compensated`. If the robot "
    "was mounted otherwise, correct `gravity`.",
    late=True,
)
DELAYED = Fault(
    "effort_delay",
    "effort",
    "is out of step with the motion",
    "Turn off the driver's filter on either, or log both with the stamp of their measurement.",
    late=True,
)
TOO_LARGE = Fault(
    "effort_range",
    "effort",
    "is far beyond the peak torque",
    "If it is in counts, set `torque_per_effort`; if it is unsigned, `effort_wraps_at`. If it is "
    "right, set `ratings.peak_torque`.",
)

FAULTS = (
    *(HUNG, OUT_OF_RANGE, TWO_SOURCES, VELOCITY, NO_VOLTAGE),
    *(WRAPPED, DROPOUTS, DELAYED, REVERSED, UNLIKE_URDF, RESCALED, WEIGHT_CHANGED, TOO_LARGE),
)
"""Causes come before their effects: a joint is named under the first that it has."""


@dataclass(frozen=True)
class Outcome:
    """What one step has shown of one fault. A joint that is in neither mask could not be judged."""

    fault: Fault
    failed: Mask
    passed: Mask
    detail: Callable[[int], str] = lambda _: ""  # The figure that shows it, for a failed joint.


class Episodes:
    """Of one fault, on each joint. It ends only after a calm, so one that comes and goes lasts."""

    def __init__(self, joints: int) -> None:
        self._failed, self._calm = np.zeros((2, joints))  # Seconds.
        self.details = [""] * joints
        self.judged: Mask = np.zeros(joints, bool)  # At some time since the twin was started.
        self._now: Mask = np.zeros(joints, bool)
        self._sum_up()

    def update(self, outcome: Outcome, seconds: float) -> None:
        self._now = failed = outcome.failed
        self.judged = self.judged | failed | outcome.passed
        if self.going_on or failed.any():
            self._calm = np.where(failed, 0.0, self._calm + seconds * outcome.passed)
            self._failed = np.minimum(self._failed + seconds * failed, LASTING)
            self._failed[self._calm >= RELEASE] = 0
            for j in np.flatnonzero(failed).tolist():
                self.details[j] = outcome.detail(j)
            self._sum_up()

    def end(self, joints: Sequence[int] | Mask) -> None:
        self._failed[joints], self._now[joints] = 0, False
        self._sum_up()

    def state(self, j: int) -> EpisodeState | None:
        going_on = self._failed[j] > 0
        return EpisodeState(self._failed[j], self._calm[j], self.details[j]) if going_on else None

    def load(self, j: int, state: EpisodeState) -> None:
        self._failed[j], self._calm[j], self.details[j] = state.failed, state.calm, state.detail
        self._sum_up()

    def _sum_up(self) -> None:
        self.raised: Mask = self._failed >= LASTING
        self.doubted: Mask = self.raised | self._now
        self.going_on = bool(self._failed.any())  # A joint has failed since its last calm.
