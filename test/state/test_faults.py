"""Whatever happens to the state folder, it is refused clearly or survives."""

import resource
import signal
import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose
from plant import DAY, EPOCH, Robot, feed, open_alerts, work, write_csv

from twin_node.common.errors import StateError
from twin_node.state.autosave import Autosave
from twin_node.state.codec import encode
from twin_node.state.database import FILE
from twin_node.state.reader import Reader
from twin_node.state.session import Session
from twin_node.state.store import Store


def newer(robot):
    with closing(sqlite3.connect(robot.state / FILE)) as db:
        db.execute("PRAGMA user_version = 99")


def cut(robot):
    (robot.state / FILE).write_bytes((robot.state / FILE).read_bytes()[:20_000])


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (newer, "upgrade"),
        (cut, "damaged"),
        (lambda robot: (robot.state / FILE).write_bytes(b""), "damaged"),
        (lambda robot: (robot.state / FILE).write_bytes(b"text " * 999), "damaged"),
        (lambda robot: robot.configure(robot="other"), "of the robot `three`"),
    ],
)
def test_a_state_that_cannot_be_used_is_left_as_it_is(robot, tmp_path, spoil, named):
    spoil(robot)
    before = (robot.state / FILE).read_bytes()
    done = robot("replay", write_csv(tmp_path / "run.csv", work(5, 2)))
    assert (done.code, named in done.err) == (2, True)
    assert (robot.state / FILE).read_bytes() == before


def test_there_is_one_owner_and_any_number_of_readers(robot, tmp_path):
    with Session(robot.config, robot.state):
        done = robot("replay", write_csv(tmp_path / "run.csv", work(5, 2)))
        assert (done.code, "another `twin run`" in done.err) == (2, True)
        assert robot("status").code == 0


def test_simulated_time_may_not_age_a_real_robot(robot):
    with pytest.raises(StateError, match="real robot"):
        Session(robot.config, robot.state, simulated=True)


def test_a_restart_changes_no_result(robot):
    days = [work(day, 8, shift=0.05, celsius=30) for day in (5, 6)]
    unbroken = robot.twin()
    for block in days:
        feed(unbroken, block)
        robot.store(block)
    restarted = robot.twin()
    assert_allclose(
        restarted._parts.dynamics.fit.shift, unbroken._parts.dynamics.fit.shift, atol=1e-6
    )
    assert_allclose(restarted._parts.usage.totals(1), unbroken._parts.usage.totals(1))


@contextmanager
def full_disk():
    """No file of this process may grow beyond a kilobyte."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_stops_storage_but_not_corrections_and_loses_nothing(worn):
    rows = worn("history").out.count("\n")
    with Session(worn.config, worn.state, live=True) as session:
        twin = feed(session.twin, work(6, 2, shift=[0, 0.3, 0], celsius=30))
        session.stage()
        autosave = Autosave(session)
        with full_disk():
            autosave.update(twin.condition(), 0)
        feed(twin, work(7, 2, shift=[0, 0.3, 0], celsius=30))
        assert "storage" in [alert.kind for alert in open_alerts(twin, "data")]
        assert twin.correction().effort.at_reference[:, 1].max() > 1
        autosave.update(twin.condition(), 5)
        assert "storage" not in [alert.kind for alert in open_alerts(feed(twin))]
    assert worn("history").out.count("\n") == rows + 2 * 3


def test_a_failed_save_keeps_what_was_staged(robot):
    rows = robot("history").out.count("\n")
    with Session(robot.config, robot.state) as session:
        feed(session.twin, work(5, 2), work(6, 2))
        session.stage()
        with full_disk(), pytest.raises(StateError, match="cannot use"):
            session.save()
        session.save()
    assert robot("history").out.count("\n") == rows + 2 * 3


@pytest.mark.parametrize(
    ("later_days", "kept"),
    [(range(11, 101), [59, 119]), (range(11, 100), range(120)), ([27_000], range(120))],
    ids=["ninety days on", "a day less", "a clock years ahead"],
)
def test_history_keeps_every_minute_of_its_last_ninety_days_with_data(robot, later_days, kept):
    with Reader(robot.state, "three") as reader:
        row = next(reader.history("yaw"))
    start = (EPOCH + 10 * DAY) // DAY * DAY
    with closing(Store(robot.state, "three", simulated=False)) as store:
        store.add_records(row._replace(time=start + 60 * minute + 59) for minute in range(120))
        store.commit({})
        store.add_records(row._replace(time=start + (day - 10) * DAY) for day in later_days)
        store.commit({})
    with Reader(robot.state, "three") as reader:
        times = [r.time - start for r in reader.history("yaw")]
    assert [t // 60 for t in times if 0 <= t < DAY] == list(kept)


def test_no_flipped_bit_changes_what_is_read(aged, tmp_path):
    """It is refused, or it was in a part of the file that nothing reads."""
    sound, damaged, refused = (aged.state / FILE).read_bytes(), Robot(tmp_path).configure(), 0
    damaged.state.mkdir()

    def read(robot):
        with Reader(robot.state, "three") as reader:
            state = encode("all", reader.state())
            return reader.status(), list(reader.history()), reader.details(), state

    expected, rng = read(aged), np.random.default_rng(0)
    used = np.flatnonzero(np.frombuffer(sound, np.uint8))
    structure = used[(used % 4096 < 40) | (used < 4096)]
    for place in [*rng.choice(used, 100), *rng.choice(structure, 200)]:
        spoilt = bytearray(sound)
        spoilt[place] ^= 1 << rng.integers(8)
        (damaged.state / FILE).write_bytes(spoilt)
        try:
            assert read(damaged) == expected, place
        except StateError:
            refused += 1
    assert refused > 100
