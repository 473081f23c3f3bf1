"""Many JointState messages at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array, Rows
from twin_node.inputs.messages.cdr import PREFIX, MalformedError
from twin_node.inputs.messages.joint_state import Layouts, MessageLayout

MOST_OTHER_NAMES = 64
"""Unconfigured names remembered: enough for a user to recognise the robot."""


@dataclass(frozen=True)
class States(Rows):
    """A row for each message that has something on a configured joint. `t` is its stamp."""

    arrival: Array
    values: Array  # (messages, position velocity effort, joints)


class StateDecoder:
    """Decodes the messages of one topic, all those of one layout in one step."""

    def __init__(self, joints: Sequence[str], layouts: type[Layouts] = Layouts) -> None:
        self._joints, self._layouts = len(joints), layouts(joints)
        self.other_names: dict[str, None] = {}  # The names in messages that made no row.
        self.last_layouts: list[MessageLayout] = []  # Of the messages that were decoded last.

    def decode(
        self, raws: list[bytes], arrivals: list[float], refuse: Callable[[MalformedError], None]
    ) -> States:
        stamps = np.full(len(raws), np.nan)
        # Each joint's samples lie together, which is several times quicker for all that follows.
        values = np.empty((self._layouts.rows, self._joints, len(raws))).transpose(2, 0, 1)
        self.last_layouts = []
        for layout, rows, table in self._by_layout(raws, refuse):
            self.last_layouts.append(layout)
            if layout.useful:
                stamps[rows], values[rows] = _read(layout, table)
            else:
                room = MOST_OTHER_NAMES - len(self.other_names)
                self.other_names.update(dict.fromkeys(layout.names[:room]))
        states = States(stamps, np.fromiter(arrivals, float, len(arrivals)), values)
        return states[~skipped] if (skipped := np.isnan(stamps)).any() else states

    def _by_layout(
        self, raws: list[bytes], refuse: Callable[[MalformedError], None]
    ) -> list[tuple[MessageLayout, slice | list[int], NDArray[np.uint8]]]:
        """Each layout, the numbers of its messages, and their bytes as the rows of a table."""
        if len(set(map(len, raws))) == 1 and (layout := self._shared(table := _table(raws))):
            return [(layout, slice(None), table)]
        groups = defaultdict(list)
        for row, raw in enumerate(raws):
            try:
                groups[self._layouts.of(raw)].append(row)
            except MalformedError as error:
                refuse(error)
        return [(each, rows, _table([raws[r] for r in rows])) for each, rows in groups.items()]

    def _shared(self, table: NDArray[np.uint8]) -> MessageLayout | None:
        """The one layout of all these messages, which is the usual case."""
        try:
            layout = self._layouts.of(table[0].tobytes())
        except MalformedError:
            return None
        mask = np.frombuffer(layout.mask.to_bytes(layout.size, "little"), np.uint8)
        differing = np.bitwise_or.reduce(table) ^ np.bitwise_and.reduce(table)
        return None if (differing & mask).any() else layout


def _table(raws: list[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(raws), np.uint8).reshape(len(raws), len(raws[0]))


def _read(layout: MessageLayout, table: NDArray[np.uint8]) -> tuple[Array, Array]:
    seconds = table[:, PREFIX : PREFIX + 4].view(layout.order + "i4")[:, 0]
    nanoseconds = table[:, PREFIX + 4 : PREFIX + 8].view(layout.order + "u4")[:, 0]
    doubles = table[:, PREFIX : PREFIX + 8 * layout.doubles].view(layout.order + "f8")
    absent = layout.index == layout.doubles
    values = doubles[:, np.where(absent, 0, layout.index)]
    values[:, absent] = np.nan
    return seconds + nanoseconds / 1e9, values
