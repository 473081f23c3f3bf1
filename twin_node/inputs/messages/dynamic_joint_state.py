"""Temperatures and currents from a control_msgs/DynamicJointState."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.cleaning.alignment import FAST
from twin_node.inputs.messages.companions import Companion, Timeline
from twin_node.inputs.messages.joint_state import Cursor, Layouts
from twin_node.inputs.messages.states import States

_ROWS = {"temperature": 0, "current": 1}
"""By ros2_control's standard names for these interfaces, which are those of the signals too."""


class DynamicLayouts(Layouts):
    """It begins as a JointState does. Then each joint has its interfaces' names, and values."""

    def _places(self, cursor: Cursor, names: list[str]) -> Iterator[tuple[int, str, int]]:
        for name in names[: cursor.count()]:
            for interface, place in zip(cursor.names(), cursor.doubles(), strict=False):
                if interface in _ROWS:
                    yield _ROWS[interface], name, place


class Interfaces:
    """Stands in for `joint_temperatures` and `motor_currents`, on joints that have never had them.

    So a joint's signal does not switch between two sensors whenever one of them is late.
    """

    def __init__(self, joints: int, reach: float) -> None:
        self._currents = Companion(joints, FAST["current"])
        self._temperatures = Timeline(joints, reach)
        self._served = {signal: np.zeros(joints, dtype=bool) for signal in _ROWS}

    def extend(self, messages: States) -> None:
        self._currents.extend(messages)
        celsius = messages.values[:, _ROWS["temperature"]]
        # An interface that a driver declares and never writes is NaN, or 0.
        self._temperatures.extend(messages.arrival, np.where(celsius == 0, np.nan, celsius))

    def complete(self, signals: dict[str, Array], states: States) -> None:
        """Add to the `signals` that go with these states."""
        for signal, served in self._served.items():
            if signal in signals:
                served |= ~np.isnan(signals[signal]).all(axis=0)
        if self._temperatures:
            for signal, values in (
                ("temperature", self._temperatures.at(states.arrival)[0]),
                ("current", self._currents.at(states)[0][:, _ROWS["current"]]),
            ):
                own = signals.get(signal, np.nan)
                signals[signal] = np.where(self._served[signal], own, values)
