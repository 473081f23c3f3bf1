"""Tells the user why a joint's own signals withhold its correction."""

import logging
from collections.abc import Sequence
from math import inf

from twin_node.live.compiled import Evaluator

REPEAT_AFTER = 60.0
"""Seconds before the same doubt is logged again, so that one which comes and goes fills no log."""

_log = logging.getLogger(__name__)


class DoubtLog:
    def __init__(self, joints: Sequence[str]) -> None:
        self._joints = joints
        self._logged: dict[tuple[str, str], float] = {}

    def update(self, corrector: Evaluator, now: float) -> None:
        kinds = {"correction": corrector.doubts(), "offset": corrector.offset_doubts()}
        for kind, doubts in kinds.items():
            for joint, doubt in zip(self._joints, doubts, strict=True):
                if doubt and now - self._logged.get((joint, doubt), -inf) >= REPEAT_AFTER:
                    self._logged[joint, doubt] = now
                    _log.warning("%s gets no %s while %s", joint, kind, doubt)
