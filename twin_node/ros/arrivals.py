"""When messages arrived, on a middleware that does not say.

Cyclone DDS gives 0 for it on Humble, and later the time at which the message is taken. Either way,
all that waited in a queue would seem to have come at once.
"""

import time
from collections import deque
from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any, TypeAlias

Taken: TypeAlias = tuple[bytes, dict[str, Any]]
"""A message, with its `received_timestamp` in ns of the system clock, and whatever else the
middleware tells: perhaps a `source_timestamp` and a `publication_sequence_number`."""


class Arrivals:
    """Takes from one queue of `depth` messages, and dates those that the middleware has not.

    They came between the last look that emptied the queue and this one. Within those bounds they
    keep the spacing with which they were sent, or else are spread evenly.
    """

    def __init__(
        self, take: Callable[[], Taken | None], depth: int, clock: Callable[[], int] = time.time_ns
    ) -> None:
        self._take, self._depth, self._clock = take, depth, clock
        self._dated: deque[Taken] = deque()
        self._emptied = clock()
        self._offset = 0  # ns from the sender's clock to ours. It moves only as far as it must.

    def take(self) -> Taken | None:
        """The oldest message, or None."""
        if self._dated:
            return self._dated.popleft()
        asked, first = self._clock(), self._take()
        if first is None:
            self._emptied = asked
            return None
        if 0 < first[1]["received_timestamp"] < asked:
            return first
        messages = [first, *islice(iter(self._take, None), self._depth)]
        times = self._times([info.get("source_timestamp", 0) for _, info in messages])
        for (_, info), arrival in zip(messages, times, strict=True):
            info["received_timestamp"] = arrival
        self._dated.extend(messages[1:])
        return first

    def _times(self, sent: list[int]) -> list[int]:
        now = self._clock()
        since, self._emptied = min(self._emptied, now), now
        least, most = since - sent[0], now - sent[-1]
        if sent[0] > 0 and least <= most and all(a < b for a, b in pairwise(sent)):
            self._offset = min(max(self._offset, least), most)
            return [each + self._offset for each in sent]
        return [since + (now - since) * (i + 1) // len(sent) for i in range(len(sent))]
