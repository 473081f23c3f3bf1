"""Backlash from the knock that follows a reversal of the load, seen by the motor alone.

When a load that changes at r Nm/s passes zero, the teeth part and the link flies free. For T
seconds the motor runs unloaded, and then the far flank strikes. The link has by then fallen
behind by r·T³/(6·J). Only a joint that keeps sliding shows this: at rest, friction hides it.
"""

import numpy as np

from twin_node.common.signals import Array, Unknown
from twin_node.core.backlash.measurements import Measurement
from twin_node.core.backlash.trace import Trace

BEFORE, AFTER = 0.2, 0.25
"""Seconds around the model's reversal that are searched. Slower flights end in too soft a knock."""

SMOOTHING = 0.006
"""Seconds over which torque is averaged: under half of a knock."""

KNOCK = 0.04
"""The most seconds from first contact to the peak of the torque."""

CLEAR = 4.0
"""Times by which the relief in flight, and the knock, must exceed the noise."""

RELIEF = (0.6, 1.6)
"""The range of the relief's slope over the load's. In free flight they are equal."""

ERROR = 0.25
"""Of a reading, as a share. Backlash goes with the cube of a time of some tens of samples."""

NO_KNOCK = Unknown("no knock shows when the load reverses: too little backlash, or a gentle move")


def find(trace: Trace, rest_speed: float, since: float) -> list[Trace]:
    """The stretch around each reversal of load after `since` through which the joint slides."""
    before, after = round(BEFORE / trace.step), round(AFTER / trace.step)
    pushing = trace.load > 0
    found, last = [], -len(trace)
    for i in np.flatnonzero(pushing[1:] != pushing[:-1]).tolist():
        if before <= i < len(trace) - after and trace.t[i] > since and i - last > before:
            last, rows = i, slice(i - before, i + after)
            speed = trace.velocity[rows] * np.sign(trace.velocity[i])
            reverses = trace.load[rows.start] * trace.load[i : rows.stop].mean() < 0
            if reverses and speed.min() > rest_speed:
                found.append(trace[rows])
    return found


def measure(stretch: Trace) -> Measurement | Unknown:
    """The backlash that one stretch shows."""
    step, width = stretch.step, max(round(SMOOTHING / stretch.step), 2)
    side = -np.sign(stretch.load[0])
    surplus = np.convolve(side * stretch.surplus, np.full(width, 1 / width), "valid")
    reversal, reach = round(BEFORE / step), round(KNOCK / step)

    earliest = reversal - reach
    peak = earliest + int(surplus[earliest:].argmax())
    rising = surplus[peak - reach : peak + 1]
    contact = peak - reach + int(np.flatnonzero(rising <= rising.min() + np.ptp(rising) / 5)[-1])
    flight, slope, noise, level = _fit_flight(surplus[:contact], step)

    # Taken before the reversal, because the knock shakes the modelled load too.
    rate = side * (stretch.load[reversal] - stretch.load[reversal - 2 * reach]) / (2 * reach * step)
    relief = slope * flight
    blur = noise * np.sqrt(3 * width * step / flight)  # Of the relief: a ramp averages noise.
    if not (RELIEF[0] * rate < slope < RELIEF[1] * rate and relief > CLEAR * blur):
        return NO_KNOCK
    if surplus[peak] - level < max(relief, CLEAR * noise):
        return NO_KNOCK
    backlash = slope * flight**3 / (6 * float(stretch.link[contact]))
    return Measurement(float(stretch.t[contact]), backlash, ERROR * backlash)


def _fit_flight(surplus: Array, step: float) -> tuple[float, float, float, float]:
    """Fit a line that bends downwards once, trying every place for the bend.

    Returns the time since the bend, the change of slope, the noise, and where the line would
    have ended without the bend.
    """
    t = np.arange(len(surplus)) * step
    line = np.linalg.qr(np.column_stack([np.ones_like(t), t]))[0]
    bends = t[len(t) // 5 : -2]
    ramps = np.maximum(t[:, None] - bends, 0.0)
    shapes, rest = ramps - line @ (line.T @ ramps), surplus - line @ (line.T @ surplus)
    overlap, size = -rest @ shapes, np.einsum("ij,ij->j", shapes, shapes)
    best = int((overlap / np.sqrt(size)).argmax())
    slope = float(overlap[best] / size[best])
    noise = float((rest + slope * shapes[:, best]).std())
    level = float(line[-1] @ (line.T @ (surplus + slope * ramps[:, best])))
    return float(t[-1] + step - bends[best]), slope, noise, level
