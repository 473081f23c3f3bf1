"""What the page's charts cost for a long history, and which short peaks they keep.

The history is synthetic: a robot that never stops, stored as the twin stores it. Beside the
charts stand two other ways to read it: 500 evenly spaced rows, and every row.
"""

import argparse
import gzip
import math
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

from twin_node.model.config import parse_config
from twin_node.outputs.page.charts import joint_charts
from twin_node.state import database, tables
from twin_node.state.reader import Reader
from twin_node.state.session import Session
from twin_node.state.store import BY_THE_MINUTE

END, DAY = 1_800_000_000, 86_400
PEAKS, HOT = 10, 90.0
FILLED = "time, joint, phase, friction_shift, friction_shift_sd, sensitivity, vibration_index, "
FILLED += "temperature, rms_torque, correction, operating_hours, archard_exposure"


def fill(folder, config, days):
    """Returns the times of the rows in which each joint was hot, one row each."""
    with Session(config, folder) as session:
        session.save()
    first, recent = END - days * DAY, END - min(days, BY_THE_MINUTE) * DAY
    times = [*range(first, recent, 3600), *range(recent, END, 60)]
    peaks, noise = set(times[len(times) // 23 :: len(times) // PEAKS]), random.Random(0).random

    def row(t, joint):
        wear = 0.3 * ((t - first) / (END - first)) ** 4 + 0.02 * noise()
        celsius = HOT if t in peaks else 35 + 8 * math.sin(math.tau * t / DAY) + noise()
        rest = 0.03, 0.15 + 0.03 * noise(), 1 + wear, celsius, 20 + 5 * noise(), 9 * wear, 1, 1
        return t, joint, "steady", wear, *rest

    with closing(database.write(folder / database.FILE)) as db:
        db.execute("BEGIN")
        insert = f"INSERT INTO history ({FILLED}) VALUES ({', '.join('?' * 12)})"
        db.executemany(insert, (row(t, joint) for t in times for joint in config.joints))
        tables.seal(db, "history", "1")
        db.execute("COMMIT")
    print(f"{len(config.joints)} joints, {days} days, {len(times):,} rows a joint")
    return peaks


def charts(reader, joints):
    status, details = reader.status(), reader.details()
    found = [joint_charts(reader, status, details, joint, [], END) for joint in joints]
    text = "".join(chart.json for own in found for chart in (own.main, *own.others)).encode()
    (line,) = next(chart for chart in found[0].others if chart.kind == "temperature").series
    return len(line.x), [*line.high, *line.y[len(line.high) :]].count(HOT), text


def read(reader, joints, rows):
    for joint in joints:
        heat = [record.temperature for record in rows(reader, joint)]
    return len(heat), heat.count(HOT), None


def sampled(reader, joint):
    first = next(reader.records("WHERE joint = ? ORDER BY time LIMIT 1", joint)).time
    newest = "WHERE joint = ? AND time <= ? ORDER BY time DESC LIMIT 1"
    times = (first + (END - first) * i / 499 for i in range(500))
    return [next(reader.records(newest, joint, t)) for t in times]


def every(reader, joint):
    return reader.records("WHERE joint = ? ORDER BY time", joint)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--joints", type=int, default=6)
    parser.add_argument("--days", type=int, default=1826)
    options = parser.parse_args()
    joints = [f"joint_{j}" for j in range(options.joints)]
    config = parse_config({"robot": "long", "joints": {joint: {} for joint in joints}})
    ways = {
        "500 rows": lambda reader: read(reader, joints, sampled),
        "every row": lambda reader: read(reader, joints, every),
        "charts, at first": lambda reader: charts(reader, joints),
        "charts, again": lambda reader: charts(reader, joints),
    }
    with tempfile.TemporaryDirectory() as folder:
        peaks = fill(Path(folder), config, options.days)
        for name, way in ways.items():
            with Reader(Path(folder), config.robot) as reader:
                start = time.process_time()
                points, kept, text = way(reader)
                spent = time.process_time() - start
            sizes = [len(each) / 1e6 for each in (text, gzip.compress(text))] if text else None
            size = ", {:.2f} MB ({:.2f} gzipped)".format(*sizes) if sizes else ""
            print(f"{name}: {spent:.2f} s CPU, {points} points, {kept} of {len(peaks)} peaks{size}")


if __name__ == "__main__":
    main()
