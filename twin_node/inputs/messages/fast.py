"""One joint state in and one reply out, in microseconds. Needs NumPy and nothing else."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array
from twin_node.inputs.messages.cdr import PREFIX, MalformedError
from twin_node.inputs.messages.joint_state import Layouts

REFERENCE_LIFE = 50_000_000
"""Nanoseconds of age from which measured velocity serves instead."""

_Values = NDArray[np.float64] | None
_NAN = {order: struct.pack(order + "d", math.nan) for order in "<>"}
_STAMP = {order: struct.Struct(order + "iI") for order in "<>"}
_DOUBLE = {order: np.dtype(order + "f8") for order in "<>"}
_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"


class StateReader:
    """Reads the given joints, in their order, from raw JointState messages."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._layouts = Layouts(joints)

    def read(self, raw: bytes) -> tuple[int, NDArray[np.float64], NDArray[np.float64]] | None:
        """The stamp in ns as it was sent, and position and velocity with NaN where absent.

        None if the message is malformed, or has nothing on these joints.
        """
        try:
            layout = self._layouts.of(raw)
        except MalformedError:
            return None
        if not layout.useful:
            return None
        order = layout.order
        seconds, nanoseconds = _STAMP[order].unpack_from(raw, PREFIX)
        doubles = raw[PREFIX : PREFIX + 8 * layout.doubles] + _NAN[order]
        values = np.frombuffer(doubles, _DOUBLE[order])[layout.index]
        return seconds * 10**9 + nanoseconds, values[0], values[1]


class References:
    """Each joint's newest reference position and velocity, each for as long as it is good."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._reader = StateReader(joints)
        # By the values that they hold: each of several controllers may send its own joints, with
        # positions, velocities or both.
        self._newest: dict[bytes, tuple[int, int, NDArray[np.float64], NDArray[np.float64]]] = {}

    def add(self, raw: bytes, arrival: int) -> None:
        if message := self._reader.read(raw):
            stamp, position, velocity = message
            held = np.isnan(position).tobytes() + np.isnan(velocity).tobytes()
            self._newest.pop(held, None)
            self._newest[held] = stamp, arrival, position, velocity

    def at(self, stamp: int, arrival: int) -> tuple[_Values, _Values]:
        """Position and velocity for a joint state. Age goes by the stamps, if both have one.

        Otherwise it goes by arrival, where 0 is unknown. A reference that has neither is dated by
        the first state that uses it, and is dropped if that has neither too.
        """
        goal = speed = None
        for held, (sent, came, position, velocity) in list(self._newest.items()):
            if not (sent or came):
                sent, came = stamp, arrival
                self._newest[held] = sent, came, position, velocity
            now, then = (stamp, sent) if stamp and sent else (arrival, came)
            if not (now and then) or abs(now - then) >= REFERENCE_LIFE:
                del self._newest[held]
            elif goal is None or speed is None:
                goal, speed = position, velocity
            else:
                goal = np.where(np.isnan(position), goal, position)
                speed = np.where(np.isnan(velocity), speed, velocity)
        return goal, speed


class ReplyWriter:
    """Writes raw JointState messages with the given names, positions and efforts."""

    def __init__(self, joints: Sequence[str]) -> None:
        count = struct.pack("<I", len(joints))
        names = _text("") + count + b"".join(map(_text, joints)) + count
        self._names = names + bytes(-len(names) % 8)  # The stamp before it is 8 bytes too.
        self._no_velocities, self._shape = bytes(4) + count, (len(joints),)

    def write(self, stamp: int, positions: Array, efforts: Array) -> bytes:
        """A message stamped `stamp` ns. Raises ValueError unless each joint has one of each."""
        if not positions.shape == efforts.shape == self._shape:
            raise ValueError(f"expected {self._shape}, not {positions.shape} and {efforts.shape}")
        # Any stamp that was read can be written, even one with over a second of nanoseconds.
        seconds = min(stamp // 10**9, 2**31 - 1)
        head = _LITTLE_ENDIAN_CDR + _STAMP["<"].pack(seconds, stamp - seconds * 10**9)
        return head + self._names + _doubles(positions) + self._no_velocities + _doubles(efforts)


def _doubles(values: Array) -> bytes:
    return values.astype(_DOUBLE["<"], copy=False).tobytes()


def _text(text: str) -> bytes:
    encoded = text.encode() + b"\0"
    return struct.pack("<I", len(encoded)) + encoded + bytes(-len(encoded) % 4)
