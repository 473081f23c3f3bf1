"""Whether a driver's velocity adds up to the travel of its position, on the data's clock.

A gross disagreement shows within one step. A slight one shows in the least-squares fit

    Δq = g·∫v dt + L·Δv + b·Δt

over short spans, where 1/g is the velocity's scale, L/g its lag and −b/g its offset. Jitter of
the stamps and coarse encoders are noise on the left, so they pass for none of the three.
"""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Indices, JointBlock, Mask
from twin_node.core.agreement.faults import VELOCITY, Outcome
from twin_node.core.agreement.moments import regress
from twin_node.core.dynamics.bins import COARSEST
from twin_node.inputs.stream.steps import within_steps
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

    def judge(self, block: JointBlock, edges: Indices, sound: Mask) -> Outcome:
        """`edges` are those of its steps. Only the joints whose position is `sound` are judged."""
        sums, firsts = _running_sums(block, edges, sound), edges[:-1]

        def extent(values: Array) -> Array:
            """(steps, joints)."""
            high, low = (way.reduceat(values, firsts, axis=1) for way in (np.maximum, np.minimum))
            return np.asarray(high - low).T

        travel = np.maximum(extent(sums[0]), extent(sums[0] + sums[3]))
        moved = travel > self._least
        gross = extent(sums[3]) > np.maximum(GROSS * travel, self._least)

        cuts = firsts[:, None] + (edges[1:] - firsts - 1)[:, None] * np.arange(SPANS + 1) // SPANS
        parts = sums[:, :, cuts[:, 1:]] - sums[:, :, cuts[:, :-1]]
        spans = np.concatenate([1.0 * (parts[2:3] > 0), parts]).transpose(2, 1, 0, 3)
        moments = spans @ spans.swapaxes(2, 3)  # (steps, joints, 5, 5)
        for new, counts in zip(moments, moved[..., None, None], strict=True):
            new[:] = self.moments + counts * (new - self.moments / MEMORY)
            self.moments = new

        count, whole = moments[..., 0, 0], moments[..., 4, 4]
        slopes, _, left = regress(moments[..., 1:, 1:])
        squared_travel = moments[..., 1, 1] + 2 * moments[..., 1, 4] + whole
        late = slopes[..., 1].clip(-HARMLESS_LAG, HARMLESS_LAG)
        whole = whole - late * (2 * moments[..., 2, 4] - late * moments[..., 2, 2])
        slight = whole - left > SLIGHT**2 * squared_travel
        slight &= (count > 2 * SPANS) & ((whole - left) * (count - 3) > SIGNIFICANT * left)
        failed = (moved & (gross | slight)).any(axis=0)

        def detail(j: int) -> str:
            scale, lag = 1 + slopes[-1, j, 0], slopes[-1, j, 1]
            if self.moments[j, 1, 1] < 1e-8 * squared_travel[-1, j]:
                return "it is zero"
            if left[-1, j] > GROSS**2 * squared_travel[-1, j] or not scale:
                return ""
            if abs(scale - 1) > SLIGHT / 2:
                return f"it is {1 / scale:.2g} times what position implies"
            return f"it is {lag:.2g} s late" if lag > 0.005 else ""

        return Outcome(VELOCITY, failed, moved.any(axis=0) & ~failed, detail)


def _running_sums(block: JointBlock, edges: Indices, sound: Mask) -> Array:
    """(4, joints, samples): of ∫v dt, Δv, Δt and Δq − ∫v dt, where all are known."""
    pieces = np.empty((4, *block.velocity.T.shape))
    dt, change = within_steps(block.t, edges), within_steps(block.velocity, edges).T
    pieces[0], pieces[1], pieces[2] = (block.velocity.T - change / 2) * dt, change, dt
    np.subtract(within_steps(block.position, edges).T, pieces[0], out=pieces[3])
    known = np.isfinite(pieces[3]) & (dt <= COARSEST) & sound[:, None]
    np.copyto(pieces, 0.0, where=~known)
    return pieces.cumsum(axis=2, out=pieces)
