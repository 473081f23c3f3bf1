"""The fast loop's logic, from raw messages to a raw reply, with no ROS in it and no clock."""

from collections.abc import Sequence

import numpy as np

from twin_node.inputs.messages.fast import References, ReplyWriter, StateReader
from twin_node.live.compiled import evaluator
from twin_node.live.doubts import DoubtLog


class Responder:
    """`now` is the caller's monotonic clock in seconds, and `arrival` the middleware's in ns."""

    def __init__(self, joints: Sequence[str]) -> None:
        self.references, self.corrector = References(joints), evaluator(len(joints))
        self._reader, self._writer = StateReader(joints), ReplyWriter(joints)
        self._doubts = DoubtLog(joints)
        self._no_reference = np.full((2, len(joints)), np.nan).tobytes()

    def answer(self, raw: bytes, arrival: int, now: float) -> bytes | None:
        """The reply to a joint state; None if it is malformed, or has nothing on these joints."""
        state = self._reader.packed(raw)
        if state is None:
            return None
        stamp, measured = state
        setpoint, speed = self.references.at(stamp, arrival)
        if setpoint is None or speed is None:
            reference = self._no_reference
        else:
            reference = setpoint.tobytes() + speed.tobytes()
        time = (stamp or arrival) / 1e9 or now
        torque, offset = self.corrector.step_packed(now, time, measured + reference)
        return self._writer.write(stamp, offset, torque)

    def log_doubts(self, now: float) -> None:
        self._doubts.update(self.corrector, now)
