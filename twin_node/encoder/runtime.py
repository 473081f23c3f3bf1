"""Runs the shipped network over a stream, and filters what it says."""

import hashlib
import math
from pathlib import Path

import numpy as np
import onnxruntime

from twin_node.encoder.latent import SHIFTS, pool
from twin_node.encoder.windows import WINDOW, in_motion, resample
from twin_node.errors import TwinError
from twin_node.resources import shipped
from twin_node.signals import Array, Snapshot, Unexplained

WEIGHTS = "encoder.onnx"

MEMORY = 20.0
"""Seconds of motion over which evidence fades by 1/e: a few cycles of a typical program."""

LONGEST_HOLE = 0.1
"""Seconds without a sample after which a window is given up: five samples at the slowest rate."""


class Encoder:
    """The latent impedance shift of each of a robot's joints.

    `weights` is an ONNX file made by `twin_node.encoder.training`; by default, the shipped one.
    Raises `TwinError` if it cannot be loaded.
    """

    def __init__(self, joints: int, weights: Path | None = None) -> None:
        path = weights or shipped(f"models/{WEIGHTS}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            model = path.read_bytes()
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise TwinError(f"{path}: cannot load the encoder's weights: {error}") from None
        self.name = f"base-{hashlib.sha256(model).hexdigest()[:6]}"
        self._evidence = np.zeros((joints, len(SHIFTS)))
        self._precision = np.zeros((joints, len(SHIFTS)))
        self._open: Unexplained | None = None  # The samples of the window that is not yet full.

    @property
    def latent(self) -> Array:
        """(joints, dimensions), in the order of `SHIFTS`. Zero is a joint as it was at baseline."""
        return np.asarray(pool(self._evidence, self._precision)[0])

    @property
    def spread(self) -> Array:
        """The latent's standard deviation. It is 1 where nothing is known."""
        return np.asarray(pool(self._evidence, self._precision)[1])

    def update(self, block: Unexplained, vibration: Array) -> None:
        """Take in the next samples, and each joint's vibration health index or NaN.

        A window is encoded when the sample after it comes, so it does not matter how the stream
        is cut. One that a hole or a jump of the clock interrupts is dropped.
        """
        if not len(block):
            return
        rows = block if self._open is None else Unexplained.join([self._open, block])
        steps = np.diff(rows.t)
        breaks = np.flatnonzero(~((steps > 0) & (steps <= LONGEST_HOLE))) + 1
        for first, last in zip([0, *breaks], [*breaks, len(rows)], strict=True):
            while rows.t[last - 1] >= (end := rows.t[first] + WINDOW):
                after = first + int(np.searchsorted(rows.t[first:last], end))
                self._encode(rows[first:after], vibration)
                first = after
        self._open = rows[np.arange(first, len(rows))]  # A copy, which lets the block go.

    def snapshot(self, joint: int) -> Snapshot:
        """What one joint must remember across a restart."""
        return {
            "encoder": self.name,
            "evidence": self._evidence[joint].copy(),
            "precision": self._precision[joint].copy(),
        }

    def restore(self, joint: int, snapshot: Snapshot) -> None:
        """Continue from a snapshot, unless other weights made it: their latent is not ours."""
        if snapshot.get("encoder") == self.name:
            self._evidence[joint] = snapshot["evidence"]
            self._precision[joint] = snapshot["precision"]

    def reset(self, joint: int) -> None:
        """Forget a joint, as after a new baseline."""
        self._evidence[joint] = self._precision[joint] = 0
        if self._open is not None:
            self._open.velocity[:, joint] = self._open.excess[:, joint] = np.nan

    def _encode(self, rows: Unexplained, vibration: Array) -> None:
        window = resample(rows, float(rows.t[0]), vibration)
        moving = in_motion(window)
        if moving.any():
            evidence, precision = self._session.run(None, {"window": window[moving]})
            share = -math.expm1(-WINDOW / MEMORY)
            self._evidence[moving] += share * (evidence - self._evidence[moving])
            self._precision[moving] += share * (precision - self._precision[moving])
