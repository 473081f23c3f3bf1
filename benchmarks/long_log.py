"""A whole shift as one CSV at 100 Hz: how fast is its replay, and does it agree with live running?

    python benchmarks/long_log.py [HOURS]

The arm is factory.py's. It starts cold and with no state, takes breaks, and one joint's friction
grows by 40% over the shift. The baseline for time is the first release, which is taken from git
and needs `onnxruntime`; that for memory is an eighth of the shift. That one, with the same wear, is
both replayed and fed to a live twin, and every minute of the two histories is compared.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from factory import FIRST_MONDAY, SHIFT_START, Robot, Shift
from replay import TWIN, timed

from twin_node.common.signals import Batch, JointBlock
from twin_node.model.config import load_config
from twin_node.sim import JOINTS, robot_document
from twin_node.state.reader import Reader
from twin_node.state.session import Session

RELEASE, RATE, WEAR = "c2e9746", 100, 0.4
SIGNALS = "position", "velocity", "effort"


def write_log(path, hours):
    shift = Shift(FIRST_MONDAY + SHIFT_START, round(60 * hours), 0, (0.0, WEAR))
    with path.open("w") as out:
        print("time", *(f"{j}.{name}" for name in SIGNALS for j in JOINTS), sep=",", file=out)
        for minute in Robot(np.random.default_rng(0)).work(shift, RATE):
            table = np.column_stack([minute.t, *(getattr(minute, name) for name in SIGNALS)])
            np.savetxt(out, table, "%.6f", ",")
    return path


def release(folder):
    """Its `twin` command."""
    folder.mkdir()
    tree = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=tree, cwd=folder, check=True)
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); import twin_node.cli as c; c.main()"
    return sys.executable, "-c", start


def replay(name, command, log, config, hours):
    cpu, places = sum(os.times()[2:4]), ("--config", config, "--state", log.with_name(name))
    seconds, memory = timed(*command, "replay", log, *places)
    cpu = sum(os.times()[2:4]) - cpu
    print(
        f"{name:8} {hours:4.1f} h: {seconds:6.1f} s, {3600 * hours / seconds:4.0f} x real time, "
        f"{cpu:6.1f} CPU s, {memory:4.0f} MB",
        flush=True,
    )


def live(log, config, state):
    table = np.loadtxt(log, delimiter=",", skiprows=1)
    signals = dict(zip(SIGNALS, np.hsplit(table[:, 1:], len(SIGNALS)), strict=True))
    rows = JointBlock.of(table[:, 0], len(JOINTS), **signals)
    with Session(config, state, live=True) as session:
        for first in range(0, len(rows), RATE):
            session.twin.feed(Batch(rows[first : first + RATE]))
        session.twin.flush()
        session.save()


def compare(config, *states):
    shifts, alerts, hours = [], [], []
    for state in states:
        with Reader(state, config.robot) as reader:
            rows, status = reader.history(), reader.status()
            shifts.append(np.array([(r.friction_shift, r.friction_shift_sd) for r in rows], float))
        alerts.append([(a["joint"], a["kind"], a["level"], a["raised"]) for a in status["alerts"]])
        hours.append(np.array([joint["operating_hours"] for joint in status["joints"].values()]))
    apart = abs(shifts[0] - shifts[1])[:, 0]
    alone = (np.isnan(shifts[0]) != np.isnan(shifts[1]))[:, 0].sum()
    print(
        f"{len(apart)} rows, live and replayed: shifts differ by {np.nanmedian(apart):.4f} at the "
        f"median, at most {np.nanmax(apart):.4f} or {np.nanmax(apart / shifts[0][:, 1]):.2f} sd;"
        f" {alone} known to one alone; hours by {abs(hours[0] / hours[1] - 1).max():.2%}"
    )
    for name, own in zip(("live", "replay"), alerts, strict=True):
        print(f"alerts, {name}:", [(*a[:3], round(a[3] - FIRST_MONDAY - SHIFT_START)) for a in own])


def main(hours=8.0):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (config := folder / "robot.yaml").write_text(
            yaml.safe_dump(robot_document(()), sort_keys=False)
        )
        short, long = write_log(folder / "a.csv", hours / 8), write_log(folder / "b.csv", hours)
        replay("short", [TWIN], short, config, hours / 8)
        live(short, load_config(config), folder / "live")
        compare(load_config(config), folder / "live", folder / "short")
        replay("long", [TWIN], long, config, hours)
        replay(RELEASE, release(folder / "release"), long, config, hours)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
