"""Whether a driver's velocity adds up to the travel of its position, on the data's clock.

A gross disagreement shows within one step. A slight one shows in the least-squares fit

    Δq = g·∫v dt + L·Δv + b·Δt

over short spans, where 1/g is the velocity's scale, L/g its lag and −b/g its offset. Jitter of
the stamps and coarse encoders are noise on the left, so they pass for none of the three.
"""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, JointBlock, Mask
from twin_node.core.agreement.faults import VELOCITY, Outcome
from twin_node.core.agreement.moments import regress
from twin_node.core.dynamics.bins import COARSEST
from twin_node.model.joint import Joint

LEAST_TRAVEL = 0.25
"""Seconds at the rest speed: the least travel in a step that says anything (5 mrad)."""

GROSS = 0.5
"""Of a step's travel. Stamps that jitter by 50 ms make a fifth of that."""

SLIGHT = 0.12
"""Of the RMS speed: the most that scale, lag and offset may put a velocity out together."""

HARMLESS_LAG = 0.003
"""Seconds that do not count: every drive has a cycle or two, which a quick gait would magnify."""

SIGNIFICANT = 30.0
"""Variances of the noise that the three must explain. By chance they explain three."""

SPANS, MEMORY = 5, 10
"""The spans that a step is cut into, and the steps of motion that the fit remembers."""


class VelocityCheck:
    def __init__(self, joints: Sequence[Joint]) -> None:
        self._least = LEAST_TRAVEL * np.array([joint.rest_speed for joint in joints])
        self.moments: Array = np.zeros((len(joints), 5, 5))  # Of 1, ∫v dt, Δv, Δt and Δq − ∫v dt.

    def judge(self, block: JointBlock, sound: Mask) -> Outcome:
        """Only the joints whose position is `sound` are judged."""
        dt, velocity = np.diff(block.t)[:, None], block.velocity
        claimed = (velocity[1:] + velocity[:-1]) / 2 * dt
        drift = np.diff(block.position, axis=0) - claimed
        known = np.isfinite(drift) & (dt <= COARSEST) & sound
        pieces = np.where(known, [claimed, np.diff(velocity, axis=0), dt + 0 * drift, drift], 0.0)
        sums = np.pad(pieces.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        travel = np.ptp([sums[0], sums[0] + sums[3]], axis=1).max(axis=0)
        moved = travel > self._least
        gross = np.ptp(sums[3], axis=0) > np.maximum(GROSS * travel, self._least)

        spans = np.diff(sums[:, np.linspace(0, len(dt), SPANS + 1).astype(int)], axis=1)
        spans = np.concatenate([spans[2:3] > 0, spans])
        new = np.einsum("asj,bsj->jab", spans, spans)
        self.moments = self.moments + moved[:, None, None] * (new - self.moments / MEMORY)

        count, whole = self.moments[:, 0, 0], self.moments[:, 4, 4]
        slopes, _, left = regress(self.moments[:, 1:, 1:])
        squared_travel = self.moments[:, 1, 1] + 2 * self.moments[:, 1, 4] + whole
        late = slopes[:, 1].clip(-HARMLESS_LAG, HARMLESS_LAG)
        whole = whole - late * (2 * self.moments[:, 2, 4] - late * self.moments[:, 2, 2])
        slight = whole - left > SLIGHT**2 * squared_travel
        slight &= (count > 2 * SPANS) & ((whole - left) * (count - 3) > SIGNIFICANT * left)
        failed = moved & (gross | slight)

        def detail(j: int) -> str:
            scale, lag = 1 + slopes[j, 0], slopes[j, 1]
            if self.moments[j, 1, 1] < 1e-8 * squared_travel[j]:
                return "it is zero"
            if left[j] > GROSS**2 * squared_travel[j] or not scale:
                return ""
            if abs(scale - 1) > SLIGHT / 2:
                return f"it is {1 / scale:.2g} times what position implies"
            return f"it is {lag:.2g} s late" if lag > 0.005 else ""

        return Outcome(VELOCITY, failed, moved & ~failed, detail)
