"""What a live twin of six joints writes to the disk in an hour: at work, and with no data.

The baseline stores everything every five seconds. Time is simulated; the writes are real, and are
counted as the kernel does, in whole pages. FOLDER must be on a disk, not in memory.

    python benchmarks/writes.py [FOLDER]
"""

import sys
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

from twin_node.common.signals import Batch
from twin_node.model.config import parse_config
from twin_node.sim import CYCLE, JOINTS, Life, robot_document
from twin_node.state.autosave import Autosave
from twin_node.state.session import Session

START, PIECE = 1_750_000_000.0, 10
SETTLING, MEASURED = 600, 1800
"""Seconds. The first covers the baseline, or the alert with which an outage begins."""


def written():
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["write_bytes"]) - int(counts["cancelled_write_bytes"])


def seconds_of_work(sensed):
    life = Life(START, days=60, seconds=PIECE + 0.1, sensed=sensed, vibration_seconds=PIECE)
    days = list(islice(life.recordings(), 6))
    for second in range(SETTLING + MEASURED):
        day, offset = days[second // PIECE % len(days)], second % PIECE
        shift = START + second - offset - day.joints.t[0]
        rows = day.joints[round(offset / CYCLE) :][: round(1 / CYCLE)]
        chunks = [c for c in day.chunks if 0 <= c.t - rows.t[0] + CYCLE < 1]
        yield Batch(
            replace(rows, t=rows.t + shift), tuple(replace(c, t=c.t + shift) for c in chunks)
        )


def rates(folder, saver, sensed):
    """MB an hour at work, and then at rest."""
    with Session(parse_config(robot_document(sensed)), folder, live=True) as session:
        save, second = saver(session), 0
        for feed in seconds_of_work(sensed), [None] * (SETTLING + MEASURED):
            for done, batch in enumerate(feed):
                if done == SETTLING:
                    before = written()
                if batch is None:
                    session.twin.wait(1.0, START + second)
                else:
                    session.twin.feed(batch)
                save(second := second + 1)
            yield (written() - before) / 1e6 * 3600 / MEASURED


def everything(session):
    return lambda second: second % 5 or session.save()


def daemon(session):
    autosave = Autosave(session)
    return lambda second: autosave.update(session.twin.condition(), second)


def main(parent=None):
    for sensed in (), JOINTS:
        for name, saver in {"Everything every 5 s": everything, "The daemon": daemon}.items():
            with tempfile.TemporaryDirectory(dir=parent) as folder:
                work, rest = rates(Path(folder), saver, sensed)
            print(f"{name}, {len(sensed)} sensors: {work:.1f} MB/h at work, {rest:.2f} at rest")


if __name__ == "__main__":
    main(*sys.argv[1:])
