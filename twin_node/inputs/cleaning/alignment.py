"""Signals that come apart from the joint samples, put into the samples that follow them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, JointBlock, Mask
from twin_node.inputs.cleaning.hold import ZeroOrderHold

REFERENCE_LIFE = 0.05
"""Seconds after which a reference no longer says what the controller wants."""

FAST = {
    "effort": 0.05,
    "current": 0.05,
    "reference_position": REFERENCE_LIFE,
    "reference_velocity": REFERENCE_LIFE,
    "command": REFERENCE_LIFE,
    "output_position": 0.05,
    "pwm": 0.05,
}
"""Seconds for which a signal that changes with the motion may stand in for a later value."""

SLOW = {"temperature": 60.0, "bus_voltage": 5.0, "ambient_temperature": 600.0}
"""The same for slow ones: joints warm over minutes, batteries report about every second, and a
hall's thermometer may report only every five minutes."""

OWN_RATE = {"imu": 0.05, "contact": 0.05, "enabled": 2.0}
"""The same for sensors that keep a rate of their own. A step of a gait lasts 0.2 s, and whether a
servo's torque is on may be polled once a second."""

LIVES = FAST | SLOW | OWN_RATE


def carried(block: JointBlock) -> Mask:
    """Which joints each row is a sample of."""
    return np.asarray(~(np.isnan(block.position) & np.isnan(block.velocity)))


class Aligner:
    """Puts rows without position or velocity into the samples after them, by zero-order hold.

    A fast signal that is missing from a sample of its own stays missing. The others are held
    wherever they came from.
    """

    def __init__(self, joints: int) -> None:
        row = vars(JointBlock.of(np.zeros(1), joints))
        self._holds = {name: ZeroOrderHold(row[name].size) for name in LIVES}

    def align(self, block: JointBlock) -> JointBlock:
        """The rows that are samples, completed from the others."""
        samples = np.asarray(carried(block).any(axis=1))
        filled: dict[str, Array] = {}
        only_samples = samples.all()
        for name, life in LIVES.items():
            hold, given = self._holds[name], vars(block)[name]
            if hold.empty and ((only_samples and name in FAST) or np.isnan(given).all()):
                continue
            values = given.reshape(len(block), 1) if given.ndim == 1 else given
            offered = np.where(samples[:, None], np.nan, values) if name in FAST else values
            held, age = hold.up_to(block.t, offered)
            if name == "output_position":  # Or the travel since would pass for backlash.
                held = held + np.nan_to_num(block.velocity) * age
            usable = np.isnan(values) & (abs(age) < life)
            if name == "effort":  # Or a second publisher's zeros would pass for the driver's.
                placed = (abs(block.position) > 0) | (abs(block.velocity) > 0)
                usable &= placed.any(axis=1, keepdims=True)
            filled[name] = np.where(usable, held, values).reshape(given.shape)
        block = replace(block, **filled)
        return block if only_samples else block[samples]
