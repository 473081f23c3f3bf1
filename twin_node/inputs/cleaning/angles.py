"""Angles that wrap at ±π, or at 0 and 2π, made continuous."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.signals import GAP, Array, JointBlock, Mask
from twin_node.inputs.cleaning.hold import RunningSum, ZeroOrderHold

TURN = 2 * np.pi

WRAPPED_RANGE = 1.01 * TURN
"""Radians. An angle beyond one turn, and rounding, is not a wrapped one."""


class Unwrapper:
    """Adds whole turns to the angles of rotary joints. The count starts afresh after a gap."""

    def __init__(self, wraps: Sequence[bool]) -> None:
        self._wraps = np.array(wraps, dtype=bool)
        self._motor, self._output = _Turns(self._wraps), _Turns(self._wraps)

    def unwrap(self, block: JointBlock) -> JointBlock:
        position = self._motor.unwrap(block.t, block.position, block.velocity)
        output, reference = block.output_position, block.reference_position
        if not np.isnan(output).all():
            output = self._output.unwrap(block.t, output, block.velocity)
        if not np.isnan(reference).all():
            apart = self._wraps & (abs(position - reference) > np.pi)
            turns = np.where(apart, np.round((position - reference) / TURN), 0)
            reference = reference + TURN * turns
        return replace(
            block, position=position, output_position=output, reference_position=reference
        )


class _Turns:
    def __init__(self, wraps: Mask) -> None:
        self._wraps = wraps
        self._angle, self._turns = ZeroOrderHold(len(wraps)), RunningSum(len(wraps))

    def unwrap(self, t: Array, angle: Array, velocity: Array) -> Array:
        before, age = self._angle.before(t, angle)
        step = angle - before
        leaps = abs(step) > np.pi
        if self._turns.zero and not leaps.any():
            return angle
        after_gap = ((age <= 0) | (age > GAP)) & ~np.isnan(angle)
        turns = np.zeros_like(angle, float)
        if (wrapped := self._wraps & leaps & ~after_gap).any():
            wrapped &= (abs(angle) <= WRAPPED_RANGE) & (abs(before) <= WRAPPED_RANGE)
            # A fast joint in a slow stream can truly turn that far, and its velocity says so.
            turns[wrapped] = np.round((np.nan_to_num(velocity) * age - step)[wrapped] / TURN)
        return angle + TURN * self._turns.add(turns, restart=after_gap)
