"""Humble and Cyclone DDS, by stand-ins."""

import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from bagging import joint_state
from live import daemon, stack, until
from plant import JOINTS, work
from stand_in import middlewares
from table_files import robot

from twin_node.ros.arrivals import Arrivals

MS = 10**6


def dated(*looks):
    """Arrivals in ms. A look is its time, and the sending times of the messages that it finds."""
    queue, now, times = [], 1000, []
    arrivals = Arrivals(lambda: queue.pop(0) if queue else None, 100, lambda: now * MS)
    for now, sent in looks:  # noqa: B007
        queue += [(b"", {"received_timestamp": 0, "source_timestamp": t * MS}) for t in sent]
        times += [info["received_timestamp"] / MS for _, info in iter(arrivals.take, None)]
    return times


def test_waiting_messages_keep_their_spacing_and_their_age():
    assert dated((1100, [1010, 1020]), (4000, [1500])) == [1010, 1020, 1500]


@pytest.mark.parametrize("skew", [-900, -30, 30, 10**9])
def test_a_senders_clock_gives_the_spacing_and_ours_the_time(skew):
    true = np.arange(1005, 1300, 10)
    times = dated(*((1100 + 100 * i, true[10 * i : 10 * i + 10] + skew) for i in range(3)))
    assert set(np.diff(times)) == {10}
    assert abs(times[0] - 1005) <= 5


@pytest.mark.parametrize(
    "sent",
    [[0, 0, 0, 0], [1010, 9_000_010, 1020, 9_000_020], [1010, 1020, 5030, 5040], [1050] * 4],
    ids=["no times", "two clocks", "a clock that steps", "a coarse clock"],
)
def test_without_a_usable_spacing_they_are_spread_since_the_last_look(sent):
    assert dated((1100, []), (1200, sent)) == [1125, 1150, 1175, 1200]


def test_a_true_time_of_arrival_is_kept():
    message = b"", {"received_timestamp": 5, "source_timestamp": 3}
    assert Arrivals(lambda: message, 1).take()[1]["received_timestamp"] == 5


@pytest.mark.parametrize("public", ["", "1"], ids=["internals", "public API"])
@pytest.mark.parametrize("name", middlewares.MIDDLEWARES)
def test_unstamped_states_are_dated_one_by_one_and_losses_are_unknown(monkeypatch, name, public):
    from sensor_msgs.msg import JointState

    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import Transport
    from twin_node.tools.commissioning import survey

    def heard(count):
        sent = []
        for _ in range(count):
            sent.append(time.time())
            side.send("joint_states", joint_state(0, JOINTS, [count] * 3))
            time.sleep(0.02)
        time.sleep(0.2)
        rows = inputs.take().joints
        return np.array(sent), rows.t[rows.position[:, 0] == count]

    monkeypatch.setenv("TWIN_PUBLIC_RCLPY", public)
    middlewares.pretend(name, partial(monkeypatch.setattr, raising=False))
    with stack() as side:
        side.publisher(JointState, "joint_states")
        inputs = Inputs(transport := Transport(side.node), robot(JOINTS))
        until(lambda: len(heard(1)[1]))
        sent, arrived = heard(10)
        (remark,) = survey._topics(transport, inputs)
    assert len(arrived) == 10
    assert (arrived > sent - 1e-3).all()
    assert np.median(arrived - sent) < 0.1  # At the take, it would be 0.3.
    assert (np.diff(arrived) > 0).all()
    assert inputs.figures()["messages_dropped"] == "unknown"
    assert (remark.verdict, remark.text.endswith("losses unknown.")) == ("ok", True)


def test_the_daemon_follows_and_corrects_unstamped_states_on_humble_with_cyclone(worn):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import JointState

    def figures():
        return {pair.key: pair.value for pair in side.heard["diagnostics"][-1].status[0].values}

    folder, block = str(Path(middlewares.__file__).parent), work(6, 4, shift=[0, 0.3, 0])
    path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "STAND_IN": "humble-cyclone"}
    before = worn.status()["joints"]["yaw"]["operating_hours"]
    with stack() as side, daemon(worn, side.namespace, env=env):
        side.publisher(JointState, "joint_states")
        side.listen(DiagnosticArray, "diagnostics")
        side.answered()
        start = time.monotonic()
        for i, row in enumerate(zip(block.position, block.velocity, block.effort, strict=True)):
            time.sleep(max(start + block.t[i] - block.t[0] - time.monotonic(), 0))
            side.send("joint_states", joint_state(0, JOINTS, *row))
        until(lambda: len(side.heard["twin/residual"]) == len(block))
        until(lambda: figures()["fast_loop.dropped"] == "unknown")
    assert figures()["messages_dropped"] == "unknown"
    assert np.median(side.residuals()[250:, 1] * np.sign(block.velocity[250:, 1])) > 3
    after = worn.status()["joints"]["yaw"]["operating_hours"]
    assert (after - before) * 3600 == pytest.approx(4, abs=0.5)
