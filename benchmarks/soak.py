"""Shifts of a healthy arm through a live session, with a driver's mishap every few minutes.

    python benchmarks/soak.py [HOURS]

The arm is factory.py's, at 50 Hz: it starts each morning cold, and no noise is ever repeated. Its
elbow has an accelerometer, which sends half a second in every ten. The twin takes its baseline by
itself, stays up through the nights, and saves as the daemon does. Memory must stay flat, nothing
may be called wear, and only what a mishap has spoilt may be lost.
"""

import json
import math
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from factory import RATE, Robot, healthy_roster

from twin_node.common.signals import Batch, JointBlock
from twin_node.model.config import parse_config
from twin_node.sim import CYCLE, JOINTS, robot_document
from twin_node.sim.accelerometer import Accelerometer
from twin_node.sim.sensing import vibration
from twin_node.state.autosave import Autosave
from twin_node.state.reader import Reader
from twin_node.state.session import Session

SHIFT_HOURS, PIECE, SENSED = 6, 10.0, 0.5  # The last two in seconds.
MISHAP_RATE, QUIET_START = 0.06, 300.0  # Of the pieces; and the seconds before the first.
LOOKS = 20  # For data, between two shifts.
SIGNALS = "position", "velocity", "effort"


def with_zeros(rows):
    zeros = {name: 0 * getattr(rows, name) for name in SIGNALS}
    both = JointBlock.join([rows, replace(rows, t=rows.t + 1e-3, **zeros)])
    return both[np.argsort(both.t)]


def every(rows, count, usual, instead):
    """`instead` in one row of every `count`."""
    return np.where((np.arange(len(rows)) % count == count // 2), instead, usual.T).T


MISHAPS = {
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


def pieces(minute):
    whole = JointBlock.of(minute.t, len(JOINTS), **{n: getattr(minute, n) for n in SIGNALS})
    size = round(PIECE * RATE)
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def sensed(sensors, rows):
    t = rows.t[0] + CYCLE * np.arange(round(SENSED / CYCLE) + 1)
    finer = {
        name: np.column_stack([np.interp(t, rows.t, joint) for joint in getattr(rows, name).T])
        for name in SIGNALS
    }
    return vibration(sensors, JointBlock.of(t, len(JOINTS), **finer))


class Soak:
    """Feeds the session, and keeps the truth beside what the twin has read."""

    def __init__(self, session, rng):
        self.twin, self.autosave, self.rng = session.twin, Autosave(session), rng
        self.sensors = {"elbow": Accelerometer("outer_race", 0.0, 1.0, rng)}
        self.rest_speed = np.array([joint.rest_speed for joint in self.twin.robot.joints])
        self.mishaps, self.minutes, self.fed = Counter(), set(), 0.0
        self.moving, self.never_sent = np.zeros((2, len(JOINTS)))  # Seconds of motion.
        self.shifts = []  # Each joint's friction shift as read, minute by minute.
        self.clean = []  # Whether each of those minutes had no mishap.

    def work(self, minute):
        before = self.mishaps.total()
        for rows in pieces(minute):
            self.feed(rows)
        self.clean.append(self.mishaps.total() == before)
        joints = self.twin.condition().joints.values()
        self.shifts.append([getattr(own.estimates.friction, "value", np.nan) for own in joints])

    def feed(self, rows):
        sent, end = rows, float(rows.t[-1])
        if self.fed > QUIET_START and self.rng.random() < MISHAP_RATE:
            self.mishaps[name := self.rng.choice(list(MISHAPS))] += 1
            sent = MISHAPS[name](rows)
        moving = (abs(rows.velocity) > self.rest_speed).sum(axis=0) / RATE
        self.moving, self.fed = self.moving + moving, self.fed + PIECE
        self.twin.feed(Batch(sent, sensed(self.sensors, rows)))
        if len(sent):
            self.minutes.add(end // 60)
        else:
            self.never_sent += moving
            self.twin.wait(PIECE, end)
        self.autosave.update(self.twin.condition(), end)

    def rest(self, start, end):
        """The robot is off, and the twin is not."""
        for now in np.linspace(start, end, LOOKS + 1)[1:].tolist():
            self.twin.wait((end - start) / LOOKS, now)
            self.autosave.update(self.twin.condition(), now)
            for thread in threading.enumerate():  # Checkpoints are days apart, and never overlap.
                if thread.name == "checkpoint":
                    thread.join()


def report(soak, status, history):
    alerts = Counter(f"{a['category']}/{a['kind']} ({a['level']})" for a in status["alerts"])
    print(f"\n{soak.mishaps.total()} mishaps of {len(soak.mishaps)} kinds. Alerts:")
    for kind, count in sorted(alerts.items()):
        print(f"{count:6} {kind}")
    wear = [alert for alert in status["alerts"] if alert["category"] == "wear"]
    print(f"wear alerts: {len(wear)}", *(alert["message"] for alert in wear), "", sep="\n")

    print("joint   largest shift: clean minutes    all  read   hours: true  unsent counted   lost")
    for j, (joint, read) in enumerate(zip(JOINTS, np.array(soak.shifts).T, strict=True)):
        known = np.isfinite(read)
        clean, worst = (max(read[k], key=abs, default=np.nan) for k in (known & soak.clean, known))
        true, unsent = soak.moving[j] / 3600, soak.never_sent[j] / 3600
        counted = status["joints"][joint]["operating_hours"]
        print(
            f"{joint:9} {clean:+26.3f} {worst:+6.3f} {known.mean():5.0%} {true:13.3f} "
            f"{unsent:7.3f} {counted:7.3f} {1 - counted / (true - unsent):6.2%}"
        )

    due = {(joint, minute) for joint in JOINTS for minute in soak.minutes}
    stored = Counter((record.joint, record.time // 60) for record in history)
    print(
        f"\nhistory: {len(due)} rows due, {len(due - set(stored))} missing, and "
        f"{stored.total() - len(due & set(stored))} more, as from a clock that was set back"
    )


def main(hours=24.0):
    rng, count = np.random.default_rng(0), math.ceil(hours / SHIFT_HOURS)
    robot, config = Robot(rng), parse_config(robot_document(("elbow",)))
    roster, began, stopped = healthy_roster(hours / count, count, rng), time.process_time(), None
    with tempfile.TemporaryDirectory() as name:
        with Session(config, folder := Path(name), live=True) as session:
            soak = Soak(session, rng)
            for shift in roster:
                if stopped:
                    soak.rest(stopped, shift.start)
                print(time.strftime("%a %d %b", time.gmtime(shift.start)))
                for done, minute in enumerate(robot.work(shift), 1):
                    soak.work(minute)
                    if done == 1 or soak.fed % 3600 == 0:
                        print(
                            f"  hour {soak.fed / 3600:4.1f}: {resident():5.1f} MB, "
                            f"gears at {minute.temperature.mean():.0f} °C",
                            flush=True,
                        )
                stopped = shift.start + 60 * shift.minutes
            session.stop()
        with Reader(folder, config.robot) as reader:
            reader.check()
            logged = reader.db.execute("SELECT body FROM alerts")
            alerts = [json.loads(body) for (body,) in logged]
            report(soak, reader.status() | {"alerts": alerts}, reader.history())
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"state: {size / 1e6:.1f} MB; {time.process_time() - began:.0f} s of processor time")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
