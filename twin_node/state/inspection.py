"""The history's row for a backlash that was measured by hand, at the date of the reading."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.records import Record
from twin_node.core.condition import Condition
from twin_node.model.config import Config
from twin_node.state.maintenance import Entry
from twin_node.state.reader import Reader

_UNUSED: dict[str, Any] = {"phase": "unknown", "operating_hours": 0.0, "archard_exposure": 0.0}
_FORECAST = "remaining_hours_low", "remaining_hours_median", "remaining_hours_high"
_UNTIL = "WHERE joint IN (?, ?) AND time < ? ORDER BY time DESC LIMIT 1"


def row_before(entry: Entry, config: Config, folder: Path) -> Record | None:
    """The joint's last stored row up to the end of the reading's minute."""
    name, own = entry.joints[0], config.joints.get(entry.joints[0])
    with Reader(folder, config.robot) as reader:
        rows = reader.records(_UNTIL, name, own and own.renamed_from, entry.time // 60 * 60 + 60)
        return next(rows, None)


def row(entry: Entry, condition: Condition, before: Record | None) -> Record:
    """It takes the place of any row of that minute, and repeats nothing sensed in another."""
    (joint,), minute = entry.joints, entry.time // 60 * 60
    readings = condition.joints[joint].by_hand["backlash"]
    if condition.time < minute and readings and readings[-1].time == entry.time:
        times = np.where([name == joint for name in condition.joints], 0.0, math.nan)
        known, lasting = condition.records(times)[0]._asdict(), (*_UNUSED, *_FORECAST)
    else:
        known, lasting = before._asdict() if before else _UNUSED | {"time": -math.inf}, (*_UNUSED,)
    kept = known if known["time"] >= minute else {key: known[key] for key in lasting}
    own = {"time": max(entry.time, known["time"]), "backlash": entry.readings["backlash"][0]}
    return Record._make(map((kept | own | {"joint": joint}).get, Record._fields))
