"""The example publisher's chunks arrive whole, over real DDS."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from live import until

from twin_node.model.config import parse_config

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "vibration_publisher.py"


def test_the_twin_takes_the_examples_chunks():
    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import connected

    accel = {"joint": "elbow", "topic": "/example/accel", "rate_hz": 25_600}
    config = parse_config({"robot": "r", "joints": {"elbow": {}}, "vibration": {"accel": accel}})
    command = [sys.executable, EXAMPLE, "--topic", accel["topic"], "--rate", "25600"]
    with (
        connected("listener") as transport,
        subprocess.Popen(["timeout", "-k", "5", "120", *command]) as publisher,
    ):
        inputs, chunks = Inputs(transport, config), []
        try:
            until(lambda: chunks.extend(inputs.take().chunks) or len(chunks) >= 20)
        finally:
            publisher.send_signal(signal.SIGTERM)

    samples = np.concatenate([chunk.samples for chunk in chunks])
    assert {chunk.samples.shape for chunk in chunks} == {(1280, 3)}
    assert samples.mean(axis=0) == pytest.approx([0, 0, 9.81], abs=0.01)
    assert np.median(np.diff([chunk.t for chunk in chunks])) == pytest.approx(0.05, abs=1e-5)
    assert chunks[-1].t == pytest.approx(time.time(), abs=60)
