"""A day of a healthy simulated arm through a live session, with a fault every few minutes.

Memory must stay flat, and nothing may be called wear. The baseline for memory is the second hour.

    python benchmarks/soak.py [HOURS]
"""

import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from twin_node.common.signals import Batch, JointBlock
from twin_node.model.config import parse_config
from twin_node.sim import Life, robot_document
from twin_node.sim.accelerometer import Accelerometer
from twin_node.sim.sensing import vibration
from twin_node.state.session import Session

START, SECONDS = 1_750_000_000.0, 10.0


def with_zeros(rows):
    zeros = {name: 0 * getattr(rows, name) for name in ("position", "velocity", "effort")}
    both = JointBlock.join([rows, replace(rows, t=rows.t + 1e-3, **zeros)])
    return both[np.argsort(both.t)]


def every(rows, count, usual, instead):
    """`instead` in one row of every `count`."""
    return np.where((np.arange(len(rows)) % count == count // 2), instead, usual.T).T


FAULTS = {
    "effort lost": lambda r: replace(r, effort=np.nan * r.effort),
    "effort uninitialised": lambda r: replace(r, effort=0 * r.effort + 1e-308),
    "effort frozen": lambda r: replace(r, effort=0 * r.effort + r.effort[0]),
    "velocity lost": lambda r: replace(r, velocity=np.nan * r.velocity),
    "garbage": lambda r: replace(r, position=every(r, 50, r.position, 1e293)),
    "stray stamps": lambda r: replace(r, t=every(r, 200, r.t, r.t + 1e6)),
    "doubled": lambda r: r[np.repeat(np.arange(len(r)), 2)],
    "second publisher": with_zeros,
    "clock set back": lambda r: replace(r, t=r.t - 3600),
    "outage": lambda r: r[:0],
    "push": lambda r: replace(r, effort=r.effort + 20 * (abs(r.t - r.t.mean()) < 1.5)[:, None]),
    "amperes": lambda r: replace(r, effort=r.effort / 9),
}


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def main(hours=24):
    life = Life(START, days=60, seconds=SECONDS, sensed=())
    days = [
        b for day, b in enumerate(life.recordings()) if life.truth.friction_shift[day].max() < 0.04
    ]
    config, rng = parse_config(robot_document(("elbow",))), np.random.default_rng(0)
    # Its noise is drawn anew each time: the same noise, repeated, would add up to lines.
    sensor = {"elbow": Accelerometer("outer_race", 0.0, 1.0, np.random.default_rng(1))}
    faults, began = Counter(), time.process_time()
    with (
        tempfile.TemporaryDirectory() as folder,
        Session(config, Path(folder), live=True) as session,
    ):
        for piece in range(round(hours * 3600 / SECONDS)):
            day = days[piece // 3 % len(days) if piece < 30 else piece // 90 % len(days)]
            late = START + piece * SECONDS - day.joints.t[0]
            whole = replace(day.joints, t=day.joints.t + late)
            rows, chunks = whole[::5], vibration(sensor, whole[:126])
            if piece > 30 and rng.random() < 0.06:
                faults[name := rng.choice(list(FAULTS))] += 1
                rows = FAULTS[name](rows)
            session.twin.feed(Batch(rows, chunks))
            if not len(rows):
                session.twin.wait(SECONDS, START + (piece + 1) * SECONDS)
            if piece % 6 == 5:
                status = session.save()
            if (piece + 1) % 720 == 0:
                print(f"hour {(piece + 1) // 360:2}: {resident():.1f} MB", flush=True)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    alerts = Counter(f"{alert['category']}/{alert['kind']}" for alert in status["alerts"])
    print(f"{faults.total()} faults of {len(faults)} kinds; alerts: {dict(alerts)}")
    print(f"state: {size / 1e6:.1f} MB; {time.process_time() - began:.0f} s of processor time")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
