"""A history that a test writes, and the charts of it."""

from contextlib import closing

from twin_node.common.records import Record
from twin_node.outputs.page.charts import joint_charts
from twin_node.state.reader import Reader
from twin_node.state.store import Store

START = 1_767_225_600.0  # 2026-01-01 00:00 UTC
HOUR = 3600
USUAL = dict.fromkeys(Record._fields) | {
    "joint": "lift",
    "phase": "steady",
    "operating_hours": 1.0,
    "archard_exposure": 1.0,
    "friction_shift": 0.05,
    "friction_shift_sd": 0.012,
    "sensitivity": 0.18,
    "temperature": 30.0,
    "rms_torque": 20.0,
}


def row(time, **values):
    return Record(**USUAL | values | {"time": time})


def minutes(first, last, step=60, **values):
    return [row(START + t, **values) for t in range(int(first), int(last), step)]


class Past:
    """The commissioned robot's status, over a history that the test writes."""

    def __init__(self, commissioned, folder):
        self.folder, self.events = folder, []
        with Reader(commissioned.state, "three") as reader:
            self.status, self.details = reader.status(), reader.details()

    def add(self, rows):
        with closing(Store(self.folder, "three", False)) as store:
            store.add_records(rows)
            store.commit({})
        return self

    def charts(self, now=START):
        with Reader(self.folder, "three") as reader:
            return by_kind(
                joint_charts(reader, self.status, self.details, "lift", self.events, now)
            )


def by_kind(found):
    return {chart.kind: chart for chart in (found.main, *found.others) if chart}
