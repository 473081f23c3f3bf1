"""When a live twin stores what, so that a power cut loses little and a memory card lasts.

What changes by the second is small. The filters are large, and find their way back in a minute.
"""

import logging
import threading

from twin_node.common.errors import StateError
from twin_node.common.signals import Finding
from twin_node.core.condition import Condition
from twin_node.state import checkpoints
from twin_node.state.session import Session

_USAGE = "stream", "usage", "compensator"
_LOGS = (*_USAGE, "alerts")
_EVERYTHING: tuple[str, ...] = ()

EVERY = {_EVERYTHING: 600.0, _LOGS: 60.0, _USAGE: 5.0}
"""Seconds between saves of these parts. Each includes those after it."""

CHECKPOINT_EVERY = 86_400.0

_log = logging.getLogger(__name__)


class Autosave:
    """It never raises: a twin must go on correcting when the disk is full or read-only."""

    def __init__(self, session: Session) -> None:
        self._session, self._failing = session, False
        self._due = dict.fromkeys(EVERY, 0.0)
        self._stored: dict[tuple[str, ...], object] = {}
        self._checkpoint_due = 0.0
        self._modelled: bool | None = None

    def update(self, condition: Condition, now: float, asked: bool = False) -> None:
        """Call about once a second, with a monotonic time. `asked` is after a request."""
        alerts = [(a.category, a.id, a.level, a.cleared, a.acknowledged) for a in condition.alerts]
        baselines = [bool(joint.model) for joint in condition.joints.values()]
        # A wear alert is stored with the estimates behind it, or a restart would clear it.
        wear = [alert for alert in alerts if alert[0] == "wear"]
        events = {_EVERYTHING: (baselines, wear), _LOGS: alerts, _USAGE: None}
        for parts in EVERY:
            if self._failing:
                due = now >= self._due[_USAGE]
            else:
                due = asked or now >= self._due[parts] or events[parts] != self._stored.get(parts)
            if due:
                self._save(parts)
                for each in list(EVERY)[list(EVERY).index(parts) :]:
                    self._due[each], self._stored[each] = now + EVERY[each] - 0.5, events[each]
                break
        if self._modelled is None:  # So that a loop of restarts does not rotate the checkpoints.
            self._checkpoint_due = now + CHECKPOINT_EVERY - checkpoints.age(self._session.folder)
        first_baseline = any(baselines) and self._modelled is False
        if not self._failing and (now >= self._checkpoint_due or first_baseline):
            self._checkpoint(now)
        self._modelled = any(baselines)

    def _save(self, parts: tuple[str, ...]) -> None:
        troubles = self._session.twin.troubles
        try:
            self._session.save(*parts)
            self._failing, troubles["storage"] = False, []
        except StateError as error:
            message = f"Nothing is being stored ({error}). Free some space, or mend the folder."
            if not self._failing:
                _log.error(message)
            troubles["storage"] = [Finding("data", "storage", "critical", message)]
            self._failing = True

    def _checkpoint(self, now: float) -> None:
        """In a thread, since years of history take seconds to copy."""
        arguments = self._session.folder, self._session.twin.config.robot
        self._checkpoint_due = now + CHECKPOINT_EVERY
        threading.Thread(target=checkpoints.take, args=arguments, name="checkpoint").start()
