"""Which counts, where a joint has readings by hand beside those of its output encoder."""

import numpy as np
import pytest

from twin_node.common.signals import Estimate
from twin_node.core.backlash import GearObserver
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.health.prognosis import Prognosis
from twin_node.model.config import JointConfig
from twin_node.model.joint import Joint
from twin_node.state.schema import BacklashState, GearState, MeasurementsState

DAY = 86_400.0


@pytest.mark.parametrize(("day", "expected"), [(50, 0.002), (103, 0.002), (130, 0.001)])
def test_a_sensed_estimate_wins_until_a_reading_by_hand_is_a_week_newer(day, expected):
    rows = np.array([[100 * DAY, 0.002, 1e-4, 0.0]])
    gear = GearState({"twist_backlash": MeasurementsState(rows, rows, "")}, True, None)
    observer = GearObserver([Joint("j", JointConfig(), True)])
    observer.load(BacklashState(100 * DAY, {"j": gear}))
    observer.measured(0, "backlash", ByHand(0.001, 1e-5, day * DAY))
    assert observer.backlash(0).value == expected


def test_the_rul_counts_down_while_the_robot_runs_between_readings():
    prognosis = Prognosis(0.5, 3.0)
    for month in range(5):
        reading = Estimate(1 + 0.3 * month, 0.05)
        prognosis.inspections = prognosis.inspections.plus(30 * month * DAY, 0.0, reading)
    before = prognosis.forecast.remaining.median
    prognosis.add(140 * DAY, 0.0, None, None, None, False)
    assert before - prognosis.forecast.remaining.median == pytest.approx(20 * 24, rel=0.15)


def test_the_readings_of_one_visit_make_no_trend():
    prognosis = Prognosis(0.5, 3.0)
    for minute in range(10):
        reading = Estimate(1 + 0.2 * minute, 0.01)
        prognosis.inspections = prognosis.inspections.plus(60.0 * minute, 0.0, reading)
    assert prognosis.forecast.backlash is None
