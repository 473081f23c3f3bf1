"""Numbers that no robot produced."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, JointBlock
from twin_node.common.terms import COLDEST_AIR, HOTTEST_AIR
from twin_node.inputs.cleaning.hold import ZeroOrderHold
from twin_node.inputs.cleaning.problems import LINGER, Problems
from twin_node.model.config import Config
from twin_node.model.config.table import FLAGS

ABSURD = 1e12
"""No joint signal reaches this, in SI units or in counts; nor does a time, in seconds."""

UNWRITTEN = 1e-250
"""An integer or a pointer read as a double is smaller than this; no measurement but zero is."""

RANGES = {"pwm": (-1.0, 1.0), "enabled": (0.0, 1.0), "contact": (0.0, 1.0)}

ROUNDING = 0.02
"""By which a value may pass its range: a Dynamixel's 885 counts of 0.113% are over 100%."""


def signed(values: Array, span: Array | float) -> Array:
    """Of a two's complement register with `span` values, which may have been read as unsigned."""
    return np.where((values >= span / 2) & (values < span), values - span, values)


class Scrubber:
    """Drops broken rows, and blanks what is always broken in rows that are otherwise sound."""

    def __init__(self, config: Config, problems: Problems) -> None:
        self._joints, self._problems, own = len(config.joints), problems, config.joints.values()
        self._pwm_per_effort = np.array([each.pwm_per_effort or np.nan for each in own])
        self._has_servos = any(each.pwm_per_effort for each in own)
        self._span = np.array([each.effort_wraps_at or np.inf for each in own])
        self._broken_before = np.zeros(1, dtype=bool)
        self._outside: dict[str, ZeroOrderHold] = {}  # The last values that were out of range.

    def scrub(self, block: JointBlock) -> JointBlock:
        if not (timed := abs(block.t) < ABSURD).all():
            block = block[timed]
        if not len(block):
            return block
        block = self._without_broken(self._without_implausible_air(block))
        size = abs(block.effort)
        if (unwritten := (size < UNWRITTEN) & (size > 0)).any():
            self._problems.note_cells("effort_uninitialised", block.t, unwritten)
            block = replace(block, effort=np.where(unwritten, np.nan, block.effort))
        if self._has_servos:
            block = self._effort_as_pwm(block)
        for name in RANGES:
            if not np.isnan(vars(block)[name]).all():
                block = replace(block, **{name: self._in_range(name, block)})
        return block

    def _effort_as_pwm(self, block: JointBlock) -> JointBlock:
        """Some drivers send a servo's duty cycle as its effort, which is then no torque."""
        duty = self._pwm_per_effort * signed(block.effort, self._span)
        effort = np.where(np.isnan(self._pwm_per_effort), block.effort, np.nan)
        return replace(block, pwm=np.where(np.isnan(block.pwm), duty, block.pwm), effort=effort)

    def _in_range(self, name: str, block: JointBlock) -> Array:
        """A column that leaves its range is in another unit, so its small values are wrong too.

        One count of PWM would pass for full voltage. So all of it is blanked for `LINGER`. A flag
        between 0 and 1 is a probability or was resampled, and is rounded.
        """
        values, (low, high) = vars(block)[name], RANGES[name]
        outside = (values < low - ROUNDING) | (values > high + ROUNDING)
        if outside.any() or name in self._outside:
            self._problems.note_cells(f"{name}_range", block.t, outside)
            hold = self._outside.setdefault(name, ZeroOrderHold(self._joints))
            _, age = hold.up_to(block.t, np.where(outside, values, np.nan))
            values = np.where(abs(age) < LINGER, np.nan, values)
        return np.asarray(np.clip(values.round() if name in FLAGS else values, low, high))

    def _without_implausible_air(self, block: JointBlock) -> JointBlock:
        """The rows are kept: a bad thermometer says nothing against the joints' own signals."""
        air = block.ambient_temperature
        implausible = (air < COLDEST_AIR) | (air > HOTTEST_AIR)
        if not implausible.any():
            return block
        self._problems.note("ambient_implausible", block.t[implausible][-1])
        return replace(block, ambient_temperature=np.where(implausible, np.nan, air))

    def _without_broken(self, block: JointBlock) -> JointBlock:
        """A row in which a cell has just turned bad is not to be trusted in its other cells."""
        absurd = {name: abs(x) >= ABSURD for name, x in vars(block).items() if name != "t"}
        if not any(map(np.count_nonzero, absurd.values())):
            self._broken_before = np.zeros(1, dtype=bool)
            return block
        broken = np.column_stack(list(absurd.values()))
        before = np.vstack([np.broadcast_to(self._broken_before, broken.shape[1]), broken[:-1]])
        self._broken_before = broken[-1]
        joints = np.zeros((len(block), self._joints), dtype=bool)
        for cells in absurd.values():
            joints |= cells.reshape(len(block), -1) if cells is not absurd["imu"] else False
        self._problems.note_cells("broken_values", block.t, joints)
        blanked = {name: np.where(bad, np.nan, vars(block)[name]) for name, bad in absurd.items()}
        return replace(block, **blanked)[~(broken & ~before).any(axis=1)]
