"""The twin in a control loop of the caller's own, without ROS. docs/python.md is the manual."""

import sys
import time
import weakref
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from twin_node.common.errors import StateError, TwinError
from twin_node.inputs.arrays import ArrayReader, seconds
from twin_node.live.context import LoopContext
from twin_node.live.loop import Loop, Output
from twin_node.live.processes import HUNG
from twin_node.live.supervisor import Supervisor
from twin_node.model.config import load_config

POLL_EVERY = 0.002
"""Seconds between looks at an estimator that is being waited for."""


class LiveTwin:
    """Owns a state folder until it is closed, as `twin run` does, and corrects sample by sample.

    Estimation, storage and the `page` run in other processes, which take a few seconds to start.
    A `simulated` twin takes data at any pace, and refuses a real robot's folder. Every call may
    raise `TwinError`. Use it from one thread at a time.
    """

    def __init__(
        self,
        config: str | PathLike[str],
        state: str | PathLike[str],
        *,
        simulated: bool = False,
        page: bool = False,
        host: str = "127.0.0.1",
        port: int | None = None,
    ) -> None:
        if sys.platform != "linux":
            raise TwinError("`LiveTwin` needs Linux")
        settings, served = load_config(Path(config)), (host, port) if page else None
        self._context = LoopContext(settings, Path(state).absolute(), simulated, served)
        self._reader, self._loop = ArrayReader(settings), Loop(self._context)
        # One that is dropped, or still open as Python ends, is closed too.
        self._close = weakref.finalize(self, Supervisor(self._context, self._loop.watch).close)
        self._loop.begin()

    def __enter__(self) -> "LiveTwin":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def joints(self) -> tuple[str, ...]:
        """The names, in the order of every array."""
        return self._context.config.joint_names

    @property
    def enabled(self) -> bool:
        """The switch. While it is off, corrections go to zero, and the twin goes on learning."""
        return self._loop.enabled

    @enabled.setter
    def enabled(self, on: bool) -> None:
        self._loop.enabled = bool(on)

    @property
    def stale(self) -> bool:
        """Whether the last step's corrections were fading or gone, for want of the estimator."""
        return self._loop.stale

    @property
    def lost(self) -> int:
        """Samples and vibration chunks that were not passed on to the estimator."""
        return self._loop.lost

    @property
    def address(self) -> str | None:
        """Of the page, if it is served."""
        return message.decode() if (message := self._context.address.read()) else None

    def step(
        self, t: float, *, contact: Mapping[str, float] | None = None, **signals: ArrayLike | None
    ) -> Output:
        """Take one sample, and return its corrections. It never waits.

        `t` is in seconds, on any clock. The signals are those of `Twin.feed`, less the axis of
        samples. The reference is the setpoint before any offset is added.
        """
        self._require_open()
        return self._loop.step(seconds(t), self._reader.signals((), signals, contact))

    def feed_vibration(self, sensor: str, t: float, samples: ArrayLike) -> None:
        """Take (samples, axes) in m/s², of which the first is at `t`, on the clock of `step`."""
        self._require_open()
        self._loop.vibration(self._reader.chunk(sensor, t, samples))

    def catch_up(self) -> None:
        """Wait until the estimator has taken every sample, and made a model from them.

        A simulator that calls this now and then loses none, however fast it runs.
        """
        self._require_open()
        models, began = self._context.models, time.monotonic()
        emptied = None
        while not (emptied and models.posted > emptied):
            if not emptied and self._context.samples.empty:
                emptied = time.monotonic()
            if time.monotonic() - max(models.posted, began) > 2 * HUNG:
                raise TwinError("the estimator does not come back; the log says why")
            time.sleep(POLL_EVERY)

    def close(self) -> None:
        """Wait until all data is stored, and give up the folder. A second call does nothing."""
        self._close()

    def _require_open(self) -> None:
        if not self._close.alive:
            raise StateError(f"{self._context.folder}: this `LiveTwin` has been closed")
