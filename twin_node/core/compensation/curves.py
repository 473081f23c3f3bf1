"""Friction compensation: each joint's feedforward torque over velocity, before any limit."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.compensation.corrector import DEAD_BAND
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.model.physics.friction import Friction, smooth_sign

KNOTS = 48
"""On each side of standstill, spaced by ratio: interpolation is then within about 1%."""

FINEST, FASTEST = 0.05, 1000.0
"""The table's first knot and its last, in rest speeds."""

REFERENCE_WIDTH = 0.25
"""Rest speeds over which the sign of a reference velocity is rounded. It has no noise."""

MEASURED_WIDTH = 0.25
"""Rest speeds beyond the dead band over which the sign of a measured velocity is rounded."""

LOOP_DELAY = 0.015
"""Seconds from a measurement to its torque that the rounding allows for."""

MOST_CANCELLED = 0.8
"""Of a joint's friction, on measured velocity. What is left keeps the loop passive."""

FADING_SD = (0.1, 0.3)
"""Standard deviations of the friction shift over which a correction fades from all to none."""

DRAG_SIGMAS = 3.0
"""Standard deviations that a fall in friction must exceed, where a rise must exceed one. Chance
alone then gives drag to one healthy joint in 700."""

TYPICAL = (0.25, 1.0, 2.0)
"""Usual speeds at which a change in friction is compared with its standard deviation."""


def speeds(rest_speed: Array) -> Array:
    """The knots of the tables, (knots, joints)."""
    side = np.geomspace(FINEST, FASTEST, KNOTS)
    return np.outer(np.r_[-side[::-1], 0.0, side], rest_speed)


def sliding(law: Friction, velocity: Array, load: Array) -> Array:
    """The torque that friction takes at a steady velocity."""
    return np.asarray(law.torque(velocity, load, np.sign(velocity)))


def excess(inputs: CompensatorInputs, goal: Friction, velocity: Array) -> Array:
    """The Nm that friction takes beyond the `goal`'s: positive to help, negative for drag.

    There is a row for each velocity, followed by one for each `TYPICAL` speed.
    """
    v = np.vstack([velocity, np.outer(TYPICAL, inputs.speed)])
    now, then = (sliding(law, v, inputs.load) for law in (inputs.now, goal))
    return np.asarray(np.sign(v) * (now - then))


def significant(inputs: CompensatorInputs, excess: Array) -> Array:
    """An `excess` at its velocities, as far as the twin is sure of it.

    A difference δ, known to within σ, is scaled by 1 − σ²/δ²: a healthy joint is left alone,
    and a clear change is corrected nearly in full. For drag, σ counts `DRAG_SIGMAS` times, and
    only a fall in friction counts towards δ.
    """
    table, typical = excess[: -len(TYPICAL)], excess[-len(TYPICAL) :]
    relative = typical / sliding(inputs.baseline, np.outer(TYPICAL, inputs.speed), inputs.load)

    def share(change: Array, sd: Array) -> Array:
        mean_square = (change * change).sum(axis=0) / len(change)
        return np.asarray(np.maximum(1 - sd**2 / np.maximum(mean_square, 1e-12), 0))

    sd = inputs.shift_sd
    clear = np.where(
        table > 0, share(relative, sd), share(np.minimum(relative, 0), DRAG_SIGMAS * sd)
    )
    return np.asarray(table * clear * np.interp(sd, FADING_SD, (1, 0)))


def at_reference(torque: Array, velocity: Array, rest_speed: Array) -> Array:
    """What to give of `torque` at a reference velocity."""
    return np.asarray(torque * smooth_sign(abs(velocity), REFERENCE_WIDTH * rest_speed))


def at_measured(
    torque: Array, velocity: Array, rest_speed: Array, inputs: CompensatorInputs
) -> Array:
    """What to give of `torque` at a measured velocity, which closes a loop through the twin.

    Where a joint has less friction than its goal, the correction brakes it. A step in braking
    torque that is rounded over a width w is a damper of step/w, and with delay that is stable
    only up to inertia/delay. So a light joint gets a wider rounding.
    """
    most = MOST_CANCELLED * abs(sliding(inputs.now, velocity, inputs.load))
    forward = np.minimum(torque * np.sign(velocity), most)
    braking = np.maximum(-forward[KNOTS + 1], 0)
    width = np.fmax(MEASURED_WIDTH * rest_speed, braking * LOOP_DELAY / inputs.inertia)
    clear_speed = np.maximum(abs(velocity) - DEAD_BAND * rest_speed, 0)
    return np.asarray(forward * np.sign(velocity) * smooth_sign(clear_speed, width))
