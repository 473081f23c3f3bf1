"""A few stamps that leap ahead are left out and named; a real pause is taken."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import EPOCH, robot

from twin_node.common.signals import Batch, JointBlock, VibrationChunk
from twin_node.inputs.stream import Stream

CONFIG = robot(vibration={"s": {"joint": "a", "topic": "shake", "rate_hz": 1000}})
T = EPOCH + np.arange(4000) / 100
DAY = 86_400.0
FUTURE = 4_090_000_000.0  # In 2099.


class Intake:
    """A stream, with the times that it has passed on and all that it has found meanwhile."""

    def __init__(self, live=False):
        self.stream = Stream(CONFIG, [True] * 2, live)
        self.rows, self.chunks, self.found = [], [], set()

    def send(self, rows=(), chunks=(), batch=10**6, timed=False):
        for first in range(0, max(len(rows), len(chunks)), batch):
            t = np.array(rows[first : first + batch], float)
            block = JointBlock.of(t, 2, position=np.ones((len(t), 2)))
            samples = np.ones((10, 1), np.float32)
            shaken = (VibrationChunk("s", each, samples) for each in chunks[first : first + batch])
            self.take(self.stream.add(Batch(block, tuple(shaken))))
            if timed:
                self.take(self.stream.wait(batch / 100))
        return self

    def end(self):
        return self.take(self.stream.flush())

    def take(self, steps):
        for step in steps:
            self.rows += step.joints.t.tolist()
            self.chunks += [chunk.t for chunk in step.chunks]
            self.look()
        return self.look()

    def look(self):
        self.found |= {(each.kind, each.sensor) for each in self.stream.findings()}
        return self


def with_strays(t, place, count, leap=FUTURE - EPOCH):
    return np.insert(t, place, T[:count] + leap)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("batch", [7, 3000])
@pytest.mark.parametrize("count", [1, 2, 20])
@pytest.mark.parametrize("place", [0, 1, 699, 2999, 4000])
def test_rows_from_2099_cost_only_themselves(place, count, batch, live):
    if place == 1:
        count = min(count, 19)  # Or they outvote the one row before them.
    intake = Intake(live).send(with_strays(T, place, count), batch=batch).end()
    assert intake.found == {("stray_stamp", None)}
    assert_array_equal(intake.send(T + 40).end().rows, [*T, *T + 40])


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("joints", [T, ()], ids=["with motion", "alone"])
@pytest.mark.parametrize("batch", [1, 3000])
@pytest.mark.parametrize("count", [1, 2, 10])
@pytest.mark.parametrize("place", [0, 1, 30, 60])
def test_chunks_from_2099_cost_only_themselves(place, count, batch, joints, live):
    intake = Intake(live).send(joints[:100], with_strays(T[:60], place, count), batch).end()
    assert intake.found == {("stray_stamp", "s")}
    assert_array_equal(intake.send(chunks=T[60:63]).end().chunks, T[:63])


@pytest.mark.parametrize("leap", [40 * DAY, 400 * DAY])
def test_the_last_few_stamps_do_not_close_the_coming_months(leap):
    stamps = with_strays(T[:100], 100, 3, leap)
    intake = Intake().send(stamps, stamps).end()
    assert intake.rows == intake.chunks == T[:100].tolist()


def test_a_recording_of_nothing_but_two_rows_from_2099():
    stamps = [FUTURE, FUTURE + 0.01]
    intake = Intake().send(T[:100], T[:100]).end().send(stamps, stamps).end()
    assert intake.rows == intake.chunks == T[:100].tolist()
    assert intake.found == {("stray_stamp", None), ("stray_stamp", "s")}


@pytest.mark.parametrize("joints", [True, False])
@pytest.mark.parametrize("batch", [1, 1000])
@pytest.mark.parametrize("pause", [10, 2.5 * DAY, 366 * DAY, 3000 * DAY])
def test_a_robot_that_goes_on_after_a_pause_is_believed(pause, batch, joints):
    stamps = [*T[:50], *T[50:100] + pause]
    intake = Intake().send(stamps * joints, stamps, batch).end()
    assert (intake.rows, intake.chunks, intake.found) == (stamps * joints, stamps, set())


@pytest.mark.parametrize("count", [1, 3])
def test_a_short_recording_after_a_year_is_believed(count):
    later = (T[:count] + 366 * DAY).tolist()
    for kind in ("rows", "chunks"):
        intake = Intake().send(**{kind: T[:50]}).end().send(**{kind: later}).end()
        assert (vars(intake)[kind][50:], intake.found) == (later, set())


def test_strays_just_after_a_pause_do_not_pass_for_a_slow_logger():
    stamps = np.array([*T[:50], *T[50:100] + 25 * 365 * DAY])
    assert_array_equal(Intake().send(with_strays(stamps, 51, 2)).end().rows, stamps)


@pytest.mark.parametrize(("waited", "found"), [(0, True), (2 * DAY, False)])
def test_live_a_leap_is_a_jump_unless_that_time_has_passed(waited, found):
    intake = Intake(live=True).send(T[:50], batch=5, timed=True)
    intake.take(intake.stream.wait(waited)).send(T[50:100] + 2 * DAY, batch=5, timed=True).end()
    assert (len(intake.rows), ("clock_jump", None) in intake.found) == (100, found)


@pytest.mark.parametrize(("live", "rows"), [(True, 600), (False, 300)])
def test_a_loop_is_one_jump(live, rows):
    intake = Intake(live).send([*T[:300], *T[:300]], batch=7).end()
    assert (len(intake.rows), intake.found) == (rows, {("clock_jump", None)})
    assert len(intake.stream.findings()) == 1


def test_a_problem_early_in_a_long_batch_is_found_and_passes():
    position, intake = np.ones((len(T), 2)), Intake()
    position[5] = np.inf
    intake.take(intake.stream.add(Batch(JointBlock.of(T, 2, position=position))))
    assert (intake.found, intake.stream.findings()) == ({("broken_values", None)}, [])
