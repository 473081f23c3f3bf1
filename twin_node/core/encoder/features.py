"""A joint's recent motion in a few numbers a sample, the same at any rate."""

import numpy as np

from twin_node.common.signals import Array, Residuals

VELOCITY_TIMES = (0.008, 0.02, 0.05, 0.12, 0.3)
"""Seconds over which acceleration is smoothed: from a sample or two to a whole reversal."""

TORQUE_TIMES = (0.015, 0.04, 0.12)
"""Likewise for the rates of the modelled friction and load, around the model's own lag."""

PRESLIDING = (3e-4, 1.5e-3, 8e-3, 5e-2)
"""Distances over which friction may turn round (Dahl), in seconds at the usual speed."""

SIGN_WIDTH, SLOW_SPEED = 0.01, 0.2
"""Usual speeds under which a joint is still, and under which breakaway lingers."""

TIMES = np.array([*VELOCITY_TIMES, *TORQUE_TIMES, *TORQUE_TIMES])
SMOOTHED = np.repeat([0, 1, 2], [len(VELOCITY_TIMES), len(TORQUE_TIMES), len(TORQUE_TIMES)])
"""Each rate's time constant, and whether it is of velocity, friction or load."""


def relax(state: Array, kept: Array, goal: Array) -> Array:
    """xₖ = goalₖ + keptₖ·(xₖ₋₁ − goalₖ) along the first axis, from `state`."""
    states = (1 - kept) * goal
    for row, share in zip(states, kept, strict=True):
        row += share * state
        state = row
    return states


class MotionFeatures:
    """Causal filters over velocity and the torques that the model derives from the motion."""

    def __init__(self) -> None:
        self._last: Array | float = np.nan
        self._state: Array = np.zeros(1)

    def features(self, block: Residuals, dt: Array) -> Array:
        """(samples, joints, features), NaN without a model. A `dt` of zero starts afresh."""
        signals = np.stack([block.velocity, block.friction, block.load], -1)
        step = np.where(dt > 0, dt, np.nan)[:, None, None]
        before = np.broadcast_to(self._last, signals[:1].shape)
        slopes = np.diff(signals, axis=0, prepend=before) / step
        broken = np.isnan(slopes).any(-1, keepdims=True)

        velocity = signals[..., :1]
        rates = np.broadcast_to(step / TIMES, (*block.velocity.shape, len(TIMES)))
        decay = np.concatenate([rates, abs(velocity) * step / PRESLIDING], -1)
        sign = np.where(broken, np.tanh(velocity / SIGN_WIDTH), np.sign(velocity))
        goal = np.concatenate([slopes[..., SMOOTHED], sign.repeat(len(PRESLIDING), -1)], -1)
        states = relax(self._state, np.where(broken, 0, np.exp(-decay)), np.nan_to_num(goal))
        self._last, self._state = signals[-1], states[-1]
        smoothed, turned = np.split(states, [len(TIMES)], -1)
        return _features(block.velocity, block.friction, block.load, smoothed, turned)


def _features(velocity: Array, friction: Array, load: Array, rates: Array, turned: Array) -> Array:
    """Each is of order one, and grows only logarithmically beyond."""
    direction = np.tanh(velocity / SIGN_WIDTH)
    slow = direction * np.exp(-abs(velocity) / SLOW_SPEED)
    present = [
        velocity,
        abs(velocity),
        direction,
        slow,
        friction,
        load / 3,
        abs(load) * direction / 3,
    ]
    scale = np.where(SMOOTHED == 0, 1 / 3, np.sqrt(TIMES) / 3)
    columns = [np.stack(present, -1), rates * scale, turned - direction[..., None]]
    return np.asarray(np.arcsinh(np.concatenate(columns, -1)))
