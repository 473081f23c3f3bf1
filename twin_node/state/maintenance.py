"""Checks an entry in the maintenance log against the twin and the log, and then applies it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from twin_node.common.errors import TwinError
from twin_node.common.records import Action, Maintenance, Quantity
from twin_node.common.words import when
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.health.alerts import mends
from twin_node.core.twin import TwinCore

SKEW = 300.0
"""Seconds by which a person's clock, the computer's and the robot's may differ."""

REPEAT, RUN_SINCE = 86_400.0, 3600.0
"""The same work within so many seconds, with less data than this since, was entered twice."""

Log: TypeAlias = Sequence[tuple[Maintenance, float | None]]
"""Each entry, with the time of the newest sample when it was made."""

_Reading: TypeAlias = tuple[Annotated[float, Meta(ge=0)], Annotated[float, Meta(gt=0)]]


@dataclass(frozen=True)
class Entry:
    """What `twin maintenance` asks for."""

    time: float
    action: Action | Literal["measure"]
    joints: list[str]
    note: str
    entered: float | None = None  # On the wall clock, if `time` was given and is not that.
    before: str | None = None  # The revision of the checkpoint from before it.
    readings: dict[Quantity, _Reading] = field(default_factory=dict)  # Values, with their sd.

    @property
    def title(self) -> str:
        what = {"measure": "measurement", "bearing": "new bearing"}.get(self.action, self.action)
        return f"{what} of {', '.join(self.joints)}"


def apply(entry: Entry, twin: TwinCore, log: Log) -> None:
    """Raises `TwinError`, having changed nothing."""
    condition, action, dated = twin.condition(), entry.action, when(entry.time)
    if unknown := [name for name in entry.joints if name not in condition.joints]:
        raise TwinError(f"`{unknown[0]}` is not a joint of the running twin; restart that first")
    if entry.entered is not None and entry.time > max(entry.entered, twin.now) + SKEW:
        raise TwinError(f"--at: {dated} is in the future; enter the work once it is done")
    if action == "measure":
        _measure(entry, twin, log)
        return
    for event, data_time in log:
        apart = abs(event.time - entry.time)
        unused = data_time is None or abs(twin.now - data_time) < RUN_SINCE
        again = apart == 0 or (action != "baseline" and apart < REPEAT and unused)
        if again and event.action == action and event.joint in entry.joints:
            raise TwinError(
                f"a {action} of {event.joint} is in the log already, dated {when(event.time)}"
            )

    if entry.entered is not None and entry.time < twin.first:
        for joint in entry.joints if action == "replace" else ():
            twin.replaced_earlier(joint, entry.time)
        return  # The twin has only ever seen the joints as this work left them.

    # What the twin has measured since then is newer than the work, and must not be closed by it.
    moved = [n for n in entry.joints if condition.joints[n].moved > entry.time + SKEW]
    earlier = moved if entry.entered is not None else []
    for alert in condition.alerts if action != "regrease" else ():
        if alert.joint in earlier and mends(action, alert) and alert.cleared is None:
            backlash = condition.joints[alert.joint].estimates.backlash
            if alert.kind == "backlash" and isinstance(backlash, ByHand):
                continue  # Its reading has a date, which decides.
            raise TwinError(
                f"--at: {alert.joint} has run since {dated}, and alert {alert.id} is still open on "
                f"it. If that is from before the {action}, leave out --at: the twin starts anew now"
            )
    if action == "regrease":
        for joint in earlier:
            twin.regreased_earlier(joint, entry.time)
        twin.maintain([n for n in entry.joints if n not in earlier], action, entry.time)
    else:
        twin.maintain(entry.joints, action, entry.time)


def _measure(entry: Entry, twin: TwinCore, log: Log) -> None:
    (joint,) = entry.joints
    for quantity, (value, _) in entry.readings.items():
        for old in twin.condition().joints[joint].by_hand[quantity]:
            apart = abs(old.time - entry.time)
            if apart == 0 or (old.value == value and apart < RUN_SINCE):
                raise TwinError(
                    f"the {quantity} of {joint} is in the log already, dated {when(old.time)}"
                )
    replaced = [e.time for e, _ in log if (e.action, e.joint) == ("replace", joint)]
    if entry.time >= max(replaced, default=-math.inf):  # Otherwise it is of an earlier gear.
        for quantity, (value, sd) in entry.readings.items():
            twin.measured(joint, quantity, ByHand(value, sd, entry.time))
