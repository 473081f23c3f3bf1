"""A replay's long steps end where live running's short ones do."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plant import feed, work

from twin_node.common.signals import Batch, VibrationChunk
from twin_node.core.dynamics.bins import Binner
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.pace import SETTLING
from twin_node.inputs.stream.steps import LONG_STEP, STEP, Step

SECONDS, RATE = 50, 50
T = np.arange(SECONDS * RATE)[:, None] / RATE


def during(start, end):
    return (start <= T) & (end > T)


def day(**how):
    return work(5, SECONDS, rate=RATE, **{"celsius": 30, **how})


def replayed(twin, *blocks):
    """Returns the seconds at which its long steps began."""
    began, step = [], twin._step

    def watch(own, motion):
        began.extend([round(motion.t[0] - blocks[0].t[0])] * own.long)
        step(own, motion)

    twin._step = watch
    twin.hurry()
    feed(twin, *blocks)
    return began


def altered(signal, rows, change):
    block = day()
    return replace(
        block, **{signal: np.where(rows, change(getattr(block, signal)), vars(block)[signal])}
    )


def alerts(twin):
    return {
        (a.kind, a.joint, a.level, a.cleared is None): a.raised for a in twin.condition().alerts
    }


EVENTS = {
    "none": day,
    "wear": lambda: day(shift=during(33, 99) * [0, 0.3, 0]),
    "payload": lambda: day(payload=2.0 * during(33, 99)),
    "warm-up": lambda: day(celsius=20 + T / 5),
    "push": lambda: altered("effort", during(33, 35) & [True, False, False], lambda e: e + 25),
    "new unit": lambda: altered("effort", during(31, 99), lambda e: 2 * e),
}


@pytest.mark.parametrize("event", EVENTS)
def test_what_happens_within_a_long_step_ends_as_it_does_live(commissioned, event):
    block, replay = EVENTS[event](), commissioned.twin()
    assert 30 in replayed(replay, block)
    live = feed(commissioned.twin(live=True), block)
    assert alerts(replay) == pytest.approx(alerts(live), abs=LONG_STEP)
    for ours, theirs in zip(*(t.condition().joints.values() for t in (replay, live)), strict=True):
        assert vars(ours.estimates.friction) == pytest.approx(
            vars(theirs.estimates.friction), abs=0.002
        )
        assert ours.seconds == pytest.approx(theirs.seconds, abs=STEP)
        assert (ours.doubt, ours.moved) == (theirs.doubt, pytest.approx(theirs.moved, rel=1e-3))


FAULTS = {
    "position_frozen": lambda: altered("position", during(33, 35), lambda q: q[33 * RATE]),
    "position_range": lambda: altered("position", during(33, 35), lambda q: q + 9),
    "velocity": lambda: altered("velocity", during(33, 35), lambda v: -v),
    "effort_range": lambda: altered("effort", during(33, 35), lambda e: 99 * e),
    "dropouts": lambda: altered("effort", during(33, 35) & (T * RATE % 2 < 1), lambda e: 0),
    "effort lost": lambda: altered("effort", during(33, 99), lambda e: np.nan),
}


STRETCH = slice(19 * RATE, 40 * RATE)


def test_without_a_fault_that_stretch_has_one_long_step(commissioned):
    assert replayed(commissioned.twin(), day()[STRETCH]) == [11]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_long_step_with_a_fault_leaves_no_trace_and_is_taken_in_short_ones(commissioned, fault):
    block, replay = FAULTS[fault]()[STRETCH], commissioned.twin()
    assert not replayed(replay, block)
    short = feed(commissioned.twin(), block)
    assert alerts(short)
    assert replay.condition().alerts == short.condition().alerts
    assert_array_equal(replay._parts.dynamics.shift, short._parts.dynamics.shift)
    assert replay._parts.agreement.conditions() == short._parts.agreement.conditions()


def test_how_a_recording_is_batched_changes_nothing(commissioned):
    block, whole, pieces = day(), commissioned.twin(), commissioned.twin()
    steps = replayed(pieces, *(block[i : i + 37] for i in range(0, len(block), 37)))
    assert steps == replayed(whole, block) != []
    assert_allclose(pieces._parts.dynamics.shift, whole._parts.dynamics.shift, atol=1e-9)


def test_after_a_pause_and_after_the_recording_steps_are_short(commissioned):
    twin, block = commissioned.twin(), day()[: 30 * RATE]
    later = replace(block, t=block.t + 3600)[: round(SETTLING * RATE)]
    assert max(replayed(twin, block, later)) < 30
    twin.feed(Batch(replace(block, t=block.t + 3615)[: 22 * RATE]))
    assert twin.now > block.t[0] + 3615 + 21


def test_a_split_gives_each_chunk_to_the_step_that_would_have_had_it():
    block = day()[: 2 * RATE]
    chunks = tuple(VibrationChunk("a", block.t[0] + t, np.zeros((1, 1))) for t in (-1, 0.49, 1.7))
    steps = list(Step(block, chunks).split())
    assert [len(step.joints) for step in steps] == [RATE // 2] * 4
    assert [[c.t for c in step.chunks] for step in steps] == [
        [chunks[0].t],
        [chunks[1].t],
        [],
        [chunks[2].t],
    ]


def test_the_bins_of_a_long_step_are_those_of_its_short_ones(commissioned):
    """The motion is quick enough for the kernel to narrow as it goes."""
    block, rest = work(5, 10, pace=6.0, rate=500), np.full(3, 0.02)
    whole = Binner(rest).add(Differentiator(commissioned.config).derive(block))
    binner, differentiator = Binner(rest), Differentiator(commissioned.config)
    parts = [binner.add(differentiator.derive(s.joints)) for s in Step(block, ()).split()]
    for name, values in vars(type(whole).join(parts)).items():
        assert_allclose(getattr(whole, name), values, atol=1e-6, err_msg=name)
