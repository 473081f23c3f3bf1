"""State folders with chosen contents, written as their owner writes them."""

from contextlib import closing

from twin_node.common.records import Record
from twin_node.model.config import parse_config
from twin_node.outputs.influxdb.uploader import Uploader
from twin_node.state.store import Store

START = 1_750_000_000 // 86_400 * 86_400.0  # A midnight.


def settings(robot="arm", **influxdb):
    return parse_config({"robot": robot, "joints": {"elbow": {}}, "influxdb": influxdb})


def record(time, joint="elbow", **values):
    usual = {"phase": "steady", "operating_hours": 1.0, "archard_exposure": 2.0}
    return Record(**dict.fromkeys(Record._fields) | usual | values | {"time": time, "joint": joint})


def minutes(count, first=0, **values):
    return [record(START + 60 * i + 59, **values) for i in range(first, first + count)]


def alert(number, raised, **values):
    usual = {"category": "wear", "kind": "friction", "level": "warning", "message": "Regrease."}
    empty = dict.fromkeys(("sensor", "cleared", "acknowledged"))
    return {"id": number, "raised": raised, "joint": "elbow", **usual, **empty, **values}


def store(folder, records=(), alerts=(), maintenance=(), robot="arm", simulated=False):
    with closing(Store(folder, robot, simulated)) as owner:
        owner.add_records(records)
        owner.add_alerts(alerts)
        owner.maintenance += [(event, event.time) for event in maintenance]
        owner.commit({})


def deliver(config, folder, **options):
    """Returns the number of rows sent."""
    with closing(Uploader(config, folder)) as uploader:
        return sum(rows for _, rows in uploader.deliver(**options))
