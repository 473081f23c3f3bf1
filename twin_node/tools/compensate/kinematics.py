"""The velocity and acceleration along a plan, without lag.

The rows are joined by cubics with Hyman's limiter, which do not ring around a stop. Derivatives are
central differences of their moving average, over a width that suits the noise of the rows.
"""

import math

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from twin_node.common.signals import Array, Mask
from twin_node.core.compensation.plausibility import LONGEST_HOLD
from twin_node.inputs.cleaning.angles import WRAPPED_RANGE
from twin_node.model.joint import Joint

SPARSE = 0.105
"""Seconds between rows beyond which they are waypoints, and the motion between is a guess."""

NARROWEST, WIDEST = 0.01, 0.1
"""Seconds over which to average: from about a servo's lag, to where a brisk move would blur."""

NOISE = 5.0
"""Rest speeds a second (0.1 rad/s² by default) of noise that may stay in the acceleration."""

DISAGREEING = 0.3
"""The share by which a velocity may differ from its position's, in RMS, and still be used."""


def kinematics(t: Array, position: Array, given: Array, joint: Joint) -> tuple[Array, Array, bool]:
    """One joint's velocity and acceleration at rising times, and whether `given` was used."""
    if len(t) < 2:
        return 0 * t, 0 * t, bool(np.isfinite(given).all())
    dense = np.diff(t) < SPARSE
    if joint.rotary and abs(position).max() <= WRAPPED_RANGE:
        turns = np.round(np.diff(position) / math.tau) * dense
        position = position - math.tau * np.append(0, np.cumsum(turns))

    path, noise = _Curve(t, position), NOISE * joint.rest_speed
    width = path.width(2, noise)
    derived = path.derivative(1, width)
    inner = np.append(dense, False) & np.append(False, dense)
    if _agrees(given, derived, inner, joint.rest_speed):
        speed = _Curve(t, given)
        return given, speed.derivative(1, speed.width(1, noise)), True
    # The robot stops at a waypoint where it turns, and waits at the first and the last.
    heading, acceleration = np.sign(np.diff(position)), path.derivative(2, width)
    onward = np.append(heading, 0) * np.append(0, heading) > 0
    sampled = np.append(dense, False) | np.append(False, dense)
    acceleration[[0, -1]] *= sampled[[0, -1]]
    return derived * (onward | sampled), acceleration, False


def _agrees(given: Array, derived: Array, rows: Mask, rest_speed: float) -> bool:
    if not np.isfinite(given).all():
        return False
    apart, size = (np.linalg.norm(each[rows]) for each in (given - derived, derived))
    return bool(apart <= DISAGREEING * size + rest_speed / 4 * math.sqrt(rows.sum()))


class _Curve:
    """A value that is repeated briefly was rounded or held, and counts once. Longer is a dwell."""

    def __init__(self, t: Array, values: Array) -> None:
        first = np.append(0, np.flatnonzero(np.diff(values)) + 1)
        last = np.append(first[1:], len(t)) - 1
        dwells = t[last] - t[first] > LONGEST_HOLD
        dwells |= len(first) == 1
        self._t, self._resting = t, np.repeat(dwells, last - first + 1)
        middle = (t[first] + t[last]) / 2
        ends = np.column_stack([np.where(dwells, t[each], middle) for each in (first, last)])
        self._knots, kept = np.unique(ends, return_index=True)
        self._values = np.repeat(values[first] - values[0], 2)[kept]
        chords = 3 * abs(np.diff(self._values) / np.diff(self._knots))
        steepest = np.minimum(np.append(chords, np.inf), np.append(np.inf, chords))
        slopes = np.gradient(self._values, self._knots).clip(-steepest, steepest)
        self._integral = CubicHermiteSpline(self._knots, self._values, slopes).antiderivative()

    def derivative(self, order: int, width: float) -> Array:
        """The first or the second, at each row. Near an end it is extrapolated, as far as zero."""
        t, steps, (begin, end) = self._t, np.diff(self._t), self._knots[[0, -1]]
        nearest = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
        h = np.minimum(np.maximum(width, nearest), (end - begin) / (order + 2))
        reach = h * (order + 1) / 2
        middle = np.clip(t, begin + reach, end - reach)

        def around(middle: Array) -> Array:
            integrals = self._integral(middle - reach + h * np.arange(order + 2)[:, None])
            return np.asarray(np.diff(integrals, order + 1, axis=0)[0] / h ** (order + 1))

        value, inwards = around(middle), h * np.sign(middle - t)
        further = value + (value - around(middle + inwards)) * abs(middle - t) / h
        return np.where(self._resting | (further * value < 0), 0.0, further)

    def width(self, order: int, noise: float) -> float:
        """The least at which that derivative has so much noise."""
        t, y = self._knots, self._values
        if len(t) < 5:
            return NARROWEST
        # A fourth divided difference is zero on a cubic, so on a smooth path it leaves the noise.
        times, values = (np.lib.stride_tricks.sliding_window_view(x, 5).T for x in (t, y))
        weights = np.array([1 / np.delete(times[i] - times, i, 0).prod(axis=0) for i in range(5)])
        left = abs((weights * values).sum(axis=0)) / np.linalg.norm(weights, axis=0)
        sd, step = np.median(left) / 0.6745, np.median(np.diff(t))
        # The difference of means of h/step values each has the sd σ·√(C(2n, n)·step/h) / hⁿ.
        scale = sd * math.sqrt(math.comb(2 * order, order) * step) / noise
        return float(np.clip(scale ** (1 / (order + 0.5)), NARROWEST, WIDEST))
