"""Made this folder's files, with the release c2e9746 and its `test/` on the path.

All data is simulated. The state holds a baseline, an accelerometer, an acknowledged wear alert on
`lift`, a regreasing of `yaw`, and an unfinished baseline of `bend`. `status.json` and
`history.csv` are what that release printed.
"""

import lzma
import shutil
import tempfile
from pathlib import Path

import numpy as np
from plant import DAY, EPOCH, Robot, work

import twin_node

HERE = Path(__file__).parent
SENSOR = {"joint": "lift", "topic": "/vibration", "rate_hz": 10_000}


def feed(twin, block):
    noise = np.random.default_rng(round(block.t[0])).standard_normal((4, 10_000))
    for second, samples in enumerate(noise):
        twin.feed_vibration("accel", block.t[0] + second, samples)
    names = "position", "velocity", "effort", "temperature"
    twin.feed(block.t, **{name: getattr(block, name) for name in names})


def make(robot):
    places = robot.folder / "robot.yaml", robot.state
    with twin_node.Twin(*places) as twin:
        with twin.baseline():
            for day in range(3):
                feed(twin, work(day, 15, celsius=24 + 6 * day, program=day))
        for day in range(3, 12):
            shift = [0, 0.035 * (day - 2), 0]
            feed(twin, work(day, 30, shift=shift, celsius=30, program=day))
    robot("ack", "1")
    robot("maintenance", "regrease", "yaw", "--at", EPOCH + 11.5 * DAY, "--note", "grease")
    robot("maintenance", "baseline", "bend", "--at", EPOCH + 11.6 * DAY)
    with twin_node.Twin(*places) as twin:
        feed(twin, work(12, 10, shift=[0, 0.33, 0], celsius=30, program=12))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        made = Robot(Path(scratch)).configure(vibration={"accel": SENSOR})
        make(made)
        (HERE / "status.json").write_text(made("status", "--json").out)
        (HERE / "history.csv").write_text(made("history").out)
        database = (made.state / "twin.sqlite3").read_bytes()
        (HERE / "twin.sqlite3.xz").write_bytes(lzma.compress(database))
        for name in ("robot.yaml", "three.urdf"):
            shutil.copy(made.folder / name, HERE)
