"""As much of a joint's history as a chart can show, in a time that does not grow with it."""

from twin_node.common.records import Record
from twin_node.state.reader import Reader

POINTS = 500
"""About one for every two pixels of the widest chart."""

_SPAN = (  # Asked apart, each end is one look at the index.
    "SELECT (SELECT min(time) FROM history WHERE joint = :joint),"
    " (SELECT max(time) FROM history WHERE joint = :joint)"
)
_NEWEST = "WHERE joint = ? AND time <= ? ORDER BY time DESC LIMIT 1"


def sampled(reader: Reader, joint: str) -> list[Record]:
    """The first record, and the last before each of `POINTS` evenly spaced times."""
    first, last = reader.db.execute(_SPAN, {"joint": joint}).fetchone()
    if first is None:
        return []
    times = [*(first + (last - first) * i / POINTS for i in range(POINTS)), last]
    return list(dict.fromkeys(row for t in times for row in reader.records(_NEWEST, joint, t)))
