"""One joint state in and one reply out, in microseconds.

Values stay bytes from one message to the other: this machine's doubles, a row of joints after a
row. A loop wakes to cold caches, on which any call of NumPy costs more than all of this.
"""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from twin_node.inputs.messages.cdr import PREFIX, MalformedError
from twin_node.inputs.messages.joint_state import Layouts, MessageLayout, cutter

REFERENCE_LIFE = 50_000_000
"""Nanoseconds of age from which measured velocity serves instead."""

_Values = NDArray[np.float64] | None
_NAN = {order: struct.pack(order + "d", math.nan) for order in "<>"}
_STAMP = {order: struct.Struct(order + "iI") for order in "<>"}
_NATIVE, _NATIVE_CDR = ("<", b"\0\1\0\0") if sys.byteorder == "little" else (">", bytes(4))


class StateReader:
    """Reads the given joints, in their order, from raw JointState messages."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._layouts = Layouts(joints)

    def packed(self, raw: bytes) -> tuple[int, bytes] | None:
        """The stamp in ns as it was sent, and the positions and velocities with NaN where absent.

        None if the message is malformed, or has nothing on these joints.
        """
        try:
            layout = self._layouts.of(raw)
        except MalformedError:
            return None
        if not layout.useful:
            return None
        seconds, nanoseconds = _STAMP[layout.order].unpack_from(raw, PREFIX)
        return seconds * 10**9 + nanoseconds, b"".join(_slicer(layout)(raw + _NAN[layout.order]))

    def read(self, raw: bytes) -> tuple[int, NDArray[np.float64], NDArray[np.float64]] | None:
        """The same, with the positions and the velocities as arrays."""
        if not (state := self.packed(raw)):
            return None
        position, velocity = np.frombuffer(state[1]).reshape(2, -1)
        return state[0], position, velocity


@lru_cache(maxsize=64)  # More publishers than a robot has.
def _slicer(layout: MessageLayout) -> Callable[[bytes], tuple[bytes, ...]]:
    """Cuts the positions and the velocities from a message that has a NaN after its end."""
    places = layout.index[:2].ravel().tolist()
    starts = [layout.size if place == layout.doubles else PREFIX + 8 * place for place in places]
    if layout.order == _NATIVE:
        return cutter((start, start + 8) for start in starts)
    return itemgetter(*(slice(start + 7, start - 1, -1) for start in starts))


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
        if not self._newest:
            return None, None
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
        count = struct.pack("=I", len(joints))
        names = _text("") + count + b"".join(map(_text, joints)) + count
        self._names = names + bytes(-len(names) % 8)  # The stamp before it is 8 bytes too.
        self._no_velocities, self._row = bytes(4) + count, 8 * len(joints)
        self._pack = struct.Struct(f"=4siI{len(self._names)}s{self._row}s8s{self._row}s").pack

    def write(self, stamp: int, positions: bytes, efforts: bytes) -> bytes:
        """A message stamped `stamp` ns. Raises ValueError unless each joint has one of each."""
        if not len(positions) == len(efforts) == self._row:
            raise ValueError(f"expected {self._row} bytes, not {len(positions)} and {len(efforts)}")
        # Any stamp that was read can be written, even one with over a second of nanoseconds.
        seconds = min(stamp // 10**9, 2**31 - 1)
        rest = stamp - seconds * 10**9
        return self._pack(
            _NATIVE_CDR, seconds, rest, self._names, positions, self._no_velocities, efforts
        )


def _text(text: str) -> bytes:
    encoded = text.encode() + b"\0"
    return struct.pack("=I", len(encoded)) + encoded + bytes(-len(encoded) % 4)
