"""What can be wrong with joint samples, and which of it has been seen lately."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from twin_node.common.signals import Array, Finding, Mask
from twin_node.common.terms import COLDEST_AIR, HOTTEST_AIR, Level

LINGER = 10.0
"""Seconds for which a problem stays found, so that one that comes and goes is one alert."""

_KINDS: dict[str, tuple[Level, str]] = {
    "broken_values": (
        "info",
        "Infinite or absurdly large values for {joints} were left out. Check the driver or file.",
    ),
    "ambient_implausible": (
        "info",
        f"Ambient temperatures outside {COLDEST_AIR:.0f} to {HOTTEST_AIR:.0f} °C were left out."
        " Check the sensor, and that its unit is not kelvin.",
    ),
    "zero_publisher": (
        "warning",
        "Messages that put {joints} at exactly zero come between the real ones, and are left out."
        " Stop the second publisher, which is often a joint_state_publisher.",
    ),
    "stray_stamp": (
        "info",
        "Joint states stamped far from the others were left out. If this lasts, put all their"
        " publishers on one clock.",
    ),
    "coarse_stamps": (
        "info",
        "Several joint states share each stamp, as when times are rounded to seconds. They are"
        " taken as evenly spaced. Log the times in full; a spreadsheet may have cut them.",
    ),
    "stamp_frozen": (
        "warning",
        "The joint states all have the same stamp, so they are left out. Have the driver stamp each"
        " message, or leave the stamp zero.",
    ),
    "effort_uninitialised": (
        "warning",
        "The effort of {joints} is stuck near 1e-308, which is memory that the driver never"
        " wrote. It is ignored, so friction is not followed there. Check the driver's interfaces.",
    ),
    "effort_frozen": (
        "warning",
        "The effort of {joints} is frozen at one value while the speed changes. It is ignored, so"
        " friction is not followed there. Check that the driver reads effort from the hardware."
        " If the torque was off, record `enabled` too.",
    ),
    "pwm_frozen": (
        "warning",
        "The PWM of {joints} stays at zero while the speed changes. It is ignored there. If the"
        " torque was off, record `enabled` too; otherwise check that the driver reads the PWM.",
    ),
    "pwm_range": (
        "warning",
        "The PWM of {joints} goes beyond −1 to 1, so it is ignored. It may be in counts, in percent"
        " or read as unsigned: give it as a share of the full voltage.",
    ),
    "enabled_range": (
        "warning",
        "`enabled` of {joints} is neither 0 nor 1, so it is ignored. It should be 0 while the"
        " torque is off, and 1 while it is on.",
    ),
    "contact_range": (
        "warning",
        "The contact of the foot beyond {joints} is neither 0 nor 1, so it is ignored. If it is a"
        " force, give 1 above a threshold and 0 below.",
    ),
}


class Problems:
    """When each kind of problem was last seen on each joint."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._joints = joints
        self._seen = defaultdict[str, Array](lambda: np.full(len(joints), np.nan))

    def note(self, kind: str, t: float) -> None:
        """Record a problem of the whole stream."""
        self._seen[kind][:] = t

    def note_cells(self, kind: str, t: Array, cells: Mask) -> None:
        """Record a problem at the marked (sample, joint) cells."""
        if cells.any():
            last = len(t) - 1 - cells[::-1].argmax(axis=0)
            np.copyto(self._seen[kind], t[last], where=cells.any(axis=0))

    def findings(self, since: float, now: float) -> list[Finding]:
        """One finding for each kind seen within LINGER of these times, or ever if both are NaN."""
        if not self._seen:
            return []
        first, last = np.fmin(since, now) - LINGER, np.fmax(since, now) + LINGER
        found = []
        for kind, (level, message) in _KINDS.items():
            if (seen := self._seen.get(kind)) is None:
                continue
            lately = ~np.isnan(seen) & ~((seen < first) | (seen > last))
            if lately.any():
                joints = ", ".join(compress(self._joints, lately))
                found.append(Finding("data", kind, level, message.format(joints=joints)))
        return found
