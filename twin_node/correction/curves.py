"""The torque that each joint should be given over velocity, before any limit."""

import numpy as np

from twin_node.correction.situation import Situation
from twin_node.physics.friction import Friction, smooth_sign
from twin_node.signals import Array

KNOTS = 48
"""On each side of standstill, spaced by ratio: interpolation is then within about 1%."""

FINEST, FASTEST = 0.05, 1000.0
"""The table's first knot and its last, in rest speeds."""

GUIDED_WIDTH = 0.25
"""Rest speeds over which the sign of a reference velocity is rounded. It has no noise."""

DEAD_BAND = 0.3
"""Rest speeds under which a measured velocity is taken for noise."""

SENSED_WIDTH = 0.3
"""Rest speeds beyond the dead band over which the sign of a measured velocity is rounded."""

LOOP_DELAY = 0.01
"""Seconds from a measurement to its torque that the rounding allows for."""


def speeds(rest_speed: Array) -> Array:
    """The knots of the tables, (knots, joints)."""
    side = np.geomspace(FINEST, FASTEST, KNOTS)
    return np.outer(np.r_[-side[::-1], 0.0, side], rest_speed)


def excess(situation: Situation, goal: Friction, velocity: Array) -> Array:
    """The torque that friction takes beyond the `goal`'s, while sliding at `velocity`."""
    now, then = (
        law.torque(velocity, situation.load, np.sign(velocity)) for law in (situation.now, goal)
    )
    learned = np.nan_to_num(situation.learned(velocity)) if situation.learned else 0.0
    return np.asarray(now - then + learned)


def guided_share(velocity: Array, rest_speed: Array) -> Array:
    """How much of the excess to give at a reference velocity."""
    return np.asarray(smooth_sign(abs(velocity), GUIDED_WIDTH * rest_speed))


def sensed_share(velocity: Array, rest_speed: Array, step: Array, inertia: Array) -> Array:
    """How much of the excess to give at a measured velocity.

    A `step` in torque, rounded over a width w, is a feedback gain of step/w. With delay, that is
    stable while it stays under inertia/delay, so a light joint gets a wider rounding.
    """
    width = np.fmax(
        SENSED_WIDTH * rest_speed, np.minimum(step * LOOP_DELAY / inertia, 5 * rest_speed)
    )
    return np.asarray(smooth_sign(np.maximum(abs(velocity) - DEAD_BAND * rest_speed, 0), width))
