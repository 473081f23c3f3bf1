"""When a rise in friction is wear, and when it is something that happened to all joints at once."""

import numpy as np

from twin_node.common.signals import Array, Finding, Mask
from twin_node.core.health.debouncer import Debouncer
from twin_node.core.health.symmetry import Symmetry
from twin_node.model.config import Config
from twin_node.state.schema import FrictionWatchState

SURE = 3.5
"""Standard deviations by which a shift must differ from none."""

HOLD, RELEASE = 15.0, 120.0
"""Seconds of sliding for which a limit must be passed, or left well behind."""

HYSTERESIS = 0.6
"""Of a limit, under which its alert clears."""

SETTLING = 120.0
"""Seconds of sliding over which a change counts as gradual."""

FEWEST_ALIKE = 3
"""Joints. Two may well be damaged by one crash."""

RESCALED = (-0.6, 1.5)
"""Steps beyond these are a change of unit however few the joints are, if all of them make one."""

ALIKE = 0.5
"""Of the warning limit: the least step, on every joint, that is taken for a common one."""

MOST = 0.6
"""Of the joints, on which it must show. An estimate with a wide sd takes minutes to follow."""


class FrictionWatch:
    """Debounces each joint's friction shift against the two limits."""

    def __init__(self, config: Config, symmetry: Symmetry) -> None:
        joints, self._limits = len(config.joints), config.limits
        self._symmetry = symmetry
        self.warning, self.spent, self._common = (
            Debouncer(joints, HOLD, RELEASE) for _ in range(3)
        )
        self._settled, self._greased = np.zeros((2, joints))  # The latter in seconds to go.
        self.common_step = 0.0  # The step that all joints share now, if any.
        self.calm = True  # No alert is on its way in or out.

    @property
    def suspect(self) -> bool:
        """Whether that step is too large for a cold morning, or its alert is still open."""
        return self._large or bool(self._common.set.any())

    @property
    def _large(self) -> bool:
        return abs(self.common_step) >= self._limits.friction_warning

    def update(self, shift: Array, sd: Array, sliding: Array, share: float = 1.0) -> None:
        """`shift` is NaN where it is unknown, and `sliding` the seconds newly learned from.

        It stands for the last `share` of them.
        """
        warning, end = self._limits.friction_warning, self._limits.friction_end_of_life
        if self._greased.any():  # New grease may move friction as it likes, also on all joints.
            self._settled = np.where((self._greased > 0) & np.isfinite(shift), shift, self._settled)
            self._greased = np.maximum(self._greased - sliding, 0)
        step = shift - self._settled
        known = np.isfinite(step)
        steps = step[known]
        alike = _all_stepped(steps, sd[known], ALIKE * warning)
        alike |= 0 < len(steps) == np.count_nonzero((steps < RESCALED[0]) | (steps > RESCALED[1]))
        self.common_step = float(np.median(steps)) if alike else 0.0
        if not self._large:
            self._settled[known] += steps * sliding[known] / SETTLING
        large: Mask = np.full(len(shift), self._large)
        self._common.update(large, np.full(len(shift), not alike), sliding, share)

        own = shift - max(self.common_step, 0.0)
        self.calm = self._common.calm and not alike
        for debouncer, limit in ((self.warning, warning), (self.spent, end)):
            over, seconds = own >= limit, sliding
            if over.any():
                # Doubt, as at the start of each day, counts neither for an alert nor against it.
                unsure = self._symmetry.scores(own, sd) < SURE
                seconds = sliding * ~(over & (unsure | (self.common_step > RESCALED[1])))
            debouncer.update(over, own < HYSTERESIS * limit, seconds, share)
            self.calm &= debouncer.calm

    def findings(self) -> list[Finding]:
        if not self._common.set.any():
            return []
        message = (
            "Friction stepped on every joint at once, which wear does not do. "
            "Check whether the driver's unit of effort or its settings changed; then correct "
            "`torque_per_effort`, or make a new baseline."
        )
        return [Finding("data", "common_step", "warning", message)]

    def settling(self, j: int) -> bool:
        return bool(self._greased[j] > 0)

    def reset(self, j: int, regreased: bool = False) -> None:
        self._settled[j], self._greased[j] = 0, SETTLING * regreased
        for debouncer in (self.warning, self.spent, self._common):
            debouncer.reset(j)

    def rescaled(self) -> None:
        """A new scale of effort answers the alert. If the step remains, it is raised again."""
        for j in range(len(self._settled)):
            self._common.reset(j)

    def state(self, j: int) -> FrictionWatchState:
        debounced = self.warning.state(j), self.spent.state(j), self._common.state(j)
        return FrictionWatchState(self._settled[j], self.common_step, *debounced, self._greased[j])

    def load(self, j: int, state: FrictionWatchState) -> None:
        self._settled[j], self.common_step = state.settled, state.common_step
        self._greased[j] = state.greased
        self.warning.load(j, state.warning)
        self.spent.load(j, state.spent)
        self._common.load(j, state.common)


def _all_stepped(steps: Array, sd: Array, least: float) -> bool:
    """Whether most have moved one way by `least`, and no other has surely stayed behind."""
    if np.count_nonzero(abs(steps) > least) < FEWEST_ALIKE:
        return False
    steps = steps * np.sign(np.median(steps))
    moved = steps > least
    stayed = ~moved & (steps + SURE * sd < np.median(steps))
    return bool(moved.sum() >= max(FEWEST_ALIKE, MOST * len(steps)) and not stayed.any())
