"""What does a SIGKILL lose? Each writer of a state is killed at seeded random moments. Linux only.

    python benchmarks/kills.py [KILLS]

Every other kill is aimed: it follows a random one of the writer's changes to the state folder at
once, of which the kernel tells. Afterwards the database and every checkpoint must read in full. A
command must have happened wholly or not at all, and if not, must then succeed. The estimator is
that of `LiveTwin` and `twin run`, fed in real time, and its samples die with it, as in a crash of
the whole daemon. A kill is no power cut: what the kernel has taken still reaches the disk.
"""

import fcntl
import logging
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from commissioned import commission

from twin_node.cli import application
from twin_node.common.errors import TwinError
from twin_node.live import estimator
from twin_node.live.context import LoopContext
from twin_node.live.loop import Loop
from twin_node.model.config import load_config
from twin_node.model.robot import describe_robot
from twin_node.sim import JOINTS
from twin_node.state import checkpoints, requests
from twin_node.state.reader import Reader
from twin_node.state.session import Session
from twin_node.tools.replay import replay

SIGNALS = "position", "velocity", "effort"
CHANGE = signal.SIGRTMIN  # These are queued, so they can be counted.
RUNNING = 12.0  # Seconds within which an estimator is killed: over two of its saves of usage.


class Victim:
    """Does its work in a fork of this process, which has imported everything."""

    def __init__(self, work, folder):
        while signal.sigtimedwait([CHANGE], 0):
            pass
        self.changes, self.code, self._watched = 0, None, []
        for each in (folder, folder / checkpoints.CHECKPOINTS, folder / requests.FOLDER):
            each.mkdir(parents=True, exist_ok=True)
            self._watched.append(watched := os.open(each, os.O_RDONLY))
            fcntl.fcntl(watched, fcntl.F_SETSIG, CHANGE)
            kinds = fcntl.DN_MODIFY | fcntl.DN_CREATE | fcntl.DN_DELETE | fcntl.DN_RENAME
            fcntl.fcntl(watched, fcntl.F_NOTIFY, kinds | fcntl.DN_MULTISHOT)
        self.began, self._pid = time.monotonic(), os.fork()
        if not self._pid:
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                work()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)

    def wait(self, seconds=np.inf, changes=np.inf):
        """Until it has run so long, has made so many changes, or has ended."""
        while self.code is None and self.changes < changes:
            if (left := self.began + seconds - time.monotonic()) <= 0:
                return
            if signal.sigtimedwait([CHANGE], min(left, 0.02)):
                self.changes += 1
            else:
                self._reap(os.WNOHANG)

    def kill(self):
        """False if it had finished."""
        if self.code is None:
            os.kill(self._pid, signal.SIGKILL)
            self._reap(0)
        for watched in self._watched:
            os.close(watched)
        if self.code > 0:
            sys.exit("a writer failed by itself")
        return self.code == -signal.SIGKILL

    def finish(self):
        self.wait()
        self.kill()

    def _reap(self, flags):
        if (ended := os.waitpid(self._pid, flags))[0]:
            self.code = os.waitstatus_to_exitcode(ended[1])


class Bench:
    """A commissioned arm with an open alert and a replay to take back, and a copy of its state."""

    def __init__(self, root):
        self.file, self._original, self.day = commission(root)
        self.config, self.folder = load_config(self.file), root / "copy"
        self.backup = checkpoints.backup(self._original, self.config.robot, root / "backup")
        self.recording = self._log(root / "next.csv", 7200)
        faulty = self._log(root / "faulty.csv", 3600, effort=np.nan)
        # In a fork too: the reader of tables starts threads, which a later fork would wait for.
        Victim(partial(replay, self.config, self._original, [faulty]), self._original).finish()

    def _log(self, path, later, effort=1.0):
        day, names = self.day, [f"{joint}.{name}" for name in SIGNALS for joint in JOINTS]
        table = np.column_stack([day.t + later, day.position, day.velocity, effort * day.effort])
        np.savetxt(path, table, "%.6f", ",", header=",".join(["time", *names]), comments="")
        return path

    def fresh(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._original, self.folder)

    def command(self, *words):
        arguments = [*map(str, words), "--config", str(self.file), "--state", str(self.folder)]
        return partial(application(), arguments, standalone_mode=False)

    def stored(self):
        """All that a command may change, but for the dates that it takes from the clock."""
        with Reader(self.folder, self.config.robot) as reader:
            reader.check()  # SQLite's integrity check, every checksum, and the twin's state.
            status = reader.status()
            return {
                "time": status["time"],
                "hours": [own["operating_hours"] for own in status["joints"].values()],
                "baselines": [bool(own["baseline"]) for own in status["joints"].values()],
                "alerts": {
                    a["id"]: (not a["cleared"], not a["acknowledged"]) for a in status["alerts"]
                },
                "history": [record[:2] for record in reader.history()],
                "work": [event[1:] for event in reader.maintenance()],
            }

    def reopened(self):
        """The same once its next owner has had it, who applies the requests that still wait."""
        for path in checkpoints.listed(self.folder):
            with Reader(path.parent, self.config.robot, path.name) as reader:
                reader.check_structure(indexes=True)
        with Session(self.config, self.folder):
            return self.stored()


class Command:
    """Run once to its end, to learn what it does, how long that takes and how often it writes."""

    def __init__(self, bench, *words):
        self._bench, self._work = bench, bench.command(*words)
        bench.fresh()
        self._before = bench.stored()
        (whole := Victim(self._work, bench.folder)).finish()
        self._seconds, self._changes = time.monotonic() - whole.began, whole.changes
        self._after = bench.stored()
        assert self._after != self._before, f"{words} changes nothing"

    def trial(self, rng, aimed):
        while True:
            self._bench.fresh()
            victim = Victim(self._work, self._bench.folder)
            if aimed:
                victim.wait(changes=rng.integers(1, self._changes))
            else:
                victim.wait(seconds=rng.uniform(0, self._seconds))
            if victim.kill():
                break
        left, found = self._bench.stored(), self._bench.reopened()
        if absent := found == self._before:
            Victim(self._work, self._bench.folder).finish()
            found = self._bench.stored()
        if left not in (self._before, self._after) or found != self._after:
            return "TORN"
        return "absent" if absent else "whole"


class Estimator:
    """While it runs, its driver loses the effort, which raises an alert, and work is entered."""

    def __init__(self, bench):
        self._bench, self.lost = bench, defaultdict(list)
        self._rest_speed = [joint.rest_speed for joint in describe_robot(bench.config).joints]

    def trial(self, rng, aimed):
        bench, day = self._bench, self._bench.day
        bench.fresh()
        before, context = bench.stored(), LoopContext(bench.config, bench.folder, False, None)
        victim, loop = Victim(partial(estimator.run, context), bench.folder), Loop(context)
        loop.begin()
        start, request = time.monotonic() - victim.began, None
        end = rng.uniform(0, RUNNING)
        mishap, entered = rng.uniform(0, end, 2)
        rows = np.arange(len(day))
        rows, period = np.r_[rows, rows[::-1]], day.t[1] - day.t[0]  # There and back, seamlessly.
        epoch, sent, changes = time.time(), 0, np.inf
        while victim.changes < changes and (aimed or sent * period < end):
            t, row = sent * period, rows[sent % len(rows)]
            way = 1 if sent % len(rows) < len(day) else -1
            effort = day.effort[row] * (np.nan if t > mishap else 1)
            sample = day.position[row], way * day.velocity[row], effort
            loop.step(epoch + t, dict(zip(SIGNALS, sample, strict=True)))
            if t >= entered and not request:
                work = requests.work("regrease", ["elbow"], "", None, None)
                request = requests.leave(bench.folder, work)
            if t >= end and changes == np.inf:
                changes = victim.changes + rng.integers(1, 20)  # About as many as a save makes.
            sent += 1
            victim.wait(start + sent * period, changes)
            assert victim.code is None, "the estimator ended by itself"
        victim.kill()

        shown, confirmed = context.live_status(), request and not request.exists()
        left, found = bench.stored(), bench.reopened()
        moving = abs(day.velocity[np.resize(rows, sent)]) > self._rest_speed
        counted = 3600 * np.subtract(found["hours"], before["hours"])
        self.lost["seconds of usage"].append(max(period * moving.sum(axis=0) - counted))
        alerts = {alert["id"] for alert in shown["alerts"]} if shown else set()
        self.lost["alerts that it had shown"].append(len(alerts - set(found["alerts"])))
        self.lost["entries of work"].append(bool(request) and not found["work"])
        twice, missing = len(found["work"]) > 1, confirmed and not left["work"]
        return "TORN" if twice or missing or min(counted) < 0 else "whole"


def main(kills=200):
    signal.pthread_sigmask(signal.SIG_BLOCK, [CHANGE])
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as root:
        bench = Bench(Path(root))
        writers = {
            "estimator": (running := Estimator(bench)),
            "replay": Command(bench, "replay", bench.recording),
            "maintenance replace": Command(bench, "maintenance", "replace", "elbow"),
            "ack": Command(bench, "ack", "--all"),
            "undo": Command(bench, "undo"),
            "restore": Command(bench, "restore", bench.backup),
        }
        turns, outcomes = ["estimator", "replay", *writers], defaultdict(Counter)
        for kill in range(kills):
            (lap, turn), rng = divmod(kill, len(turns)), np.random.default_rng(kill)
            name, aimed = turns[turn], (lap + turn) % 2 == 0
            try:
                outcome = writers[name].trial(rng, aimed)
            except TwinError as error:
                outcome = "UNREADABLE"
                print(error)
            outcomes[name].update([outcome, "kills", *["aimed"] * aimed])
            if outcome.isupper():
                print(f"kill {kill}, of {name}: {outcome}", flush=True)
    columns = "kills", "aimed", "whole", "absent", "TORN", "UNREADABLE"
    print(f"{'':20}", *(f"{column.lower():>10}" for column in columns))
    for name, counts in outcomes.items():
        print(f"{name:20}", *(f"{counts[column]:10}" for column in columns))
    for what, lost in running.lost.items():
        print(f"the estimator lost, of {what}: mean {np.mean(lost):.1f}, most {max(lost):.1f}")
    print(f"{sum(os.times()[:4]):.0f} s of processor time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
