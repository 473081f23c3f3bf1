"""A replay's second process gives the same answers, and never outlives it."""

import os
import time
from contextlib import closing
from functools import partial

import pytest
from numpy.testing import assert_array_equal
from plant import feed, work

from twin_node.common.errors import TwinError
from twin_node.core.encoder import summaries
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


def test_its_death_is_an_error_and_no_hang(second_core):
    with pytest.raises(TwinError, match="second process has ended"):
        second_core(os._exit, 1)()
    with pytest.raises(TwinError, match="second process has ended"):
        second_core(os.getpid)()


def test_it_ends_when_a_replay_is_killed_and_its_pipe_closes(second_core):
    second_core._process.stdin.close()
    assert second_core._process.wait(30) == 0
