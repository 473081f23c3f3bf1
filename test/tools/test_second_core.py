"""A replay's other processes give the same answers, and never outlive it."""

import os
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from bagging import joint_states, write_bag
from numpy.testing import assert_array_equal
from plant import JOINTS, feed, work, write_csv

from twin_node.common.errors import RecordingError, TwinError
from twin_node.core.encoder import summaries
from twin_node.inputs.recordings import open_recording
from twin_node.tools.read_ahead import read_ahead
from twin_node.tools.second_core import SecondCore

pytestmark = pytest.mark.skipif(os.cpu_count() == 1, reason="there is no second core")


@pytest.fixture
def second_core():
    with closing(SecondCore(summaries.__name__)) as core:
        assert core(os.getpid)() == os.getpid()  # It has only just been started.
        deadline = time.monotonic() + 60
        while core(os.getpid)() == os.getpid():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield core


def test_the_latent_is_the_same_wherever_it_is_worked_out(commissioned, second_core):
    block, latents, jobs = work(5, 30, celsius=30, rate=50), [], []

    def counted(*job):
        jobs.append(job)
        return second_core(*job)

    for offload in (partial, counted):
        twin = commissioned.twin()
        twin.hurry(offload)
        latents.append(feed(twin, block).latent)
    assert jobs
    assert_array_equal(*latents)


@pytest.mark.parametrize("form", ["bag", "table"])
def test_a_recording_is_the_same_wherever_it_is_read(robot, second_core, monkeypatch, form):
    monkeypatch.setattr("twin_node.tools.read_ahead.WORTH_IT", 1)
    block, path = work(5, 400, rate=50, path=[np.zeros((20_000, 3))] * 3), robot.folder / form
    block.effort[15_000] = np.inf
    if form == "bag":
        signals = block.position, block.velocity, block.effort
        write_bag(path, joint_states(JOINTS, block.t, *signals))
    else:
        write_csv(path := path.with_suffix(".csv"), block)
    recording = open_recording(path, robot.config)
    ahead, progress = zip(*read_ahead(recording, robot.config, None, second_core), strict=True)
    assert recording.progress < progress[-1] == 1  # The other process read the rest.
    for ours, theirs in zip(ahead, recording.batches(), strict=True):
        np.testing.assert_equal(vars(ours.joints), vars(theirs.joints))
        assert (ours.chunks, ours.findings) == (theirs.chunks, theirs.findings)


def test_an_error_there_is_raised_here(robot, second_core):
    with pytest.raises(RecordingError, match=r"gone\.csv"):
        second_core(open_recording, robot.folder / "gone.csv", robot.config)()


def test_its_death_is_an_error_and_no_hang(second_core):
    with pytest.raises(TwinError, match="process of the replay has ended"):
        second_core(os._exit, 1)()
    with pytest.raises(TwinError, match="process of the replay has ended"):
        second_core(os.getpid)()


def test_it_ends_when_a_replay_is_killed_and_its_pipe_closes(second_core):
    second_core._process.stdin.close()
    assert second_core._process.wait(30) == 0
