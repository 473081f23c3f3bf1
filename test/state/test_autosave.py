"""What a live twin has stored when the power is cut: a session left without a last save."""

import numpy as np
import pytest
from plant import work

from twin_node.common.signals import Batch
from twin_node.state import checkpoints
from twin_node.state.autosave import Autosave
from twin_node.state.reader import Reader
from twin_node.state.session import Session


def live(session, block, until=lambda condition: False):
    autosave = Autosave(session)
    for second in range(len(block) // 100):
        session.twin.feed(Batch(block[100 * second : 100 * (second + 1)]))
        autosave.update(condition := session.twin.condition(), second)
        if until(condition):
            break
    return autosave, condition


def test_at_most_five_seconds_of_usage_are_lost(robot):
    with Session(robot.config, robot.state, live=True) as session:
        _, last = live(session, work(5, 24, celsius=30))
    lost = last.joints["yaw"].usage.seconds - robot.twin().condition().joints["yaw"].usage.seconds
    assert 0 < lost <= 5


def test_a_wear_alert_is_stored_at_once_and_stays_open_after_the_restart(robot):
    with Session(robot.config, robot.state, live=True) as session:
        live(session, work(5, 50, shift=[0, 0.3, 0], celsius=30), lambda now: now.alerts)
    status = robot.store(work(6, 1, shift=[0, 0.3, 0], celsius=30))
    assert [(a["id"], a["joint"], a["cleared"]) for a in status["alerts"]] == [(1, "lift", None)]


def test_an_outage_is_stored_at_once_and_then_nothing_is_written(robot):
    def revision():
        with Reader(robot.state, "three") as reader:
            return reader.get("revision")

    with Session(robot.config, robot.state, live=True) as session:
        autosave, last = live(session, work(5, 3, celsius=30))
        revisions = []
        for second in (9, 700, 705, 800, 2000, 100_000):
            session.twin.wait(second, last.time + second)
            autosave.update(session.twin.condition(), second)
            assert [alert["kind"] for alert in robot.status()["alerts"]] == ["stale"]
            revisions.append(revision())
    assert len(set(revisions[1:])) == 1


def test_restarts_do_not_rotate_the_checkpoints(robot):
    checkpoints.take(robot.state, "three")
    for day in (5, 6):
        with Session(robot.config, robot.state, live=True) as session:
            live(session, work(day, 2))
    assert len(checkpoints.listed(robot.state)) == 1


def test_a_correction_that_is_backed_off_stays_so_after_a_restart(worn):
    block = work(6, 13, shift=[0, 0.3, 0], celsius=30)
    phase = 40 * (block.t[200:] - block.t[200])
    block.velocity[200:, 1] = 0.3 * np.cos(phase)
    block.position[200:, 1] = block.position[200, 1] + 0.3 / 40 * np.sin(phase)
    with Session(worn.config, worn.state, live=True) as session:
        full = session.twin.correction().effort.at_reference[:, 1].max()
        live(session, block)
    assert full > 1
    assert worn.twin().correction().effort.at_reference[:, 1].max() == pytest.approx(
        0, abs=full / 4
    )
