"""Publishes the latent at a steady rate, whatever the estimator is busy with."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from std_msgs.msg import Float32MultiArray

from twin_node.common.signals import Array
from twin_node.live.glide import PERIOD, Glide
from twin_node.ros.outputs import table

STALE = 3.0
"""Seconds without a word from the estimator after which it falls silent, as corrections do."""

UNHEARD = 0.25
"""Seconds between looks for a subscriber while there is none."""


class LatentPublisher:
    def __init__(self, node: Any) -> None:
        self._publishers = {
            name: node.create_publisher(Float32MultiArray, f"twin/{name}", 1)
            for name in ("latent", "latent_confidence")
        }
        self._glide: Glide | None = None
        self._told = 0.0

    def follow(self, latent: Array) -> None:
        """Take (the latent and its confidence, joints, dimensions)."""
        self._glide = self._glide or Glide(latent)
        self._glide.goal, self._told = latent, time.monotonic()

    @contextmanager
    def publishing(self) -> Iterator[None]:
        over = threading.Event()
        thread = threading.Thread(target=self._publish, args=(over,), name="latent")
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _publish(self, over: threading.Event) -> None:
        period = PERIOD
        while not over.wait(period - time.monotonic() % period):
            heard = any(each.get_subscription_count() for each in self._publishers.values())
            period = PERIOD if heard else UNHEARD
            if heard and self._glide and (now := time.monotonic()) - self._told < STALE:
                for name, values in zip(self._publishers, self._glide.at(now), strict=True):
                    self._publishers[name].publish(table(values, name))
