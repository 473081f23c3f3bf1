"""An estimator without data."""

import sys
import threading
import time

import numpy as np
import pytest
from children import eventually

from twin_node.live import estimator, serving
from twin_node.live.context import LoopContext
from twin_node.live.loop import Loop
from twin_node.model.config import parse_config
from twin_node.state import requests


@pytest.fixture
def context(tmp_path, monkeypatch):
    """Of an estimator in a thread, at ten times its pace, that makes no review while idle."""
    for name in ("IDLE_CYCLE", "MODEL_EVERY", "REPORT_EVERY"):
        monkeypatch.setattr(serving, name, getattr(serving, name) / 10)
    monkeypatch.setattr(estimator._Link, "cycle", 0.01)
    monkeypatch.setattr(serving, "IDLE_AFTER", 0.3)
    monkeypatch.setattr(serving, "REVIEW_EVERY", 1000.0)
    monkeypatch.setattr(serving, "SWITCH_INTERVAL", sys.getswitchinterval())
    config, over = parse_config({"robot": "r", "joints": {"a": None}}), threading.Event()
    monkeypatch.setattr(LoopContext, "over", property(lambda _: over.is_set()))
    context = LoopContext(config, tmp_path, False, None)
    (thread := threading.Thread(target=estimator.run, args=(context,))).start()
    yield context
    over.set()
    thread.join()


def only_repeats_its_model(context):
    """Whether no new status comes in the time of ten models."""
    status, models = context.status.posted, set()
    eventually(lambda: models.add(context.models.posted) or len(models) > 10)
    return status > 0 and context.status.posted == status


def test_it_repeats_itself_until_a_request_or_a_sample_comes(context):
    def shown(key):
        return (status := context.live_status()) and key(status)

    eventually(lambda: only_repeats_its_model(context))
    requests.leave(context.folder, requests.work("regrease", ["a"], "", None, None))
    eventually(lambda: shown(lambda status: status["joints"]["a"]["serviced"]))

    eventually(lambda: only_repeats_its_model(context))
    (loop := Loop(context)).begin()
    for t in time.time() - 2 + np.arange(200) / 100:
        loop.step(t, {"position": np.zeros(1), "velocity": np.zeros(1)})
    eventually(lambda: shown(lambda status: status["time"]))
