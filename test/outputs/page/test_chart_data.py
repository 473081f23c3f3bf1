"""What the charts hold."""

import numpy as np
import pytest
from chart_history import HOUR, START, by_kind, minutes, row
from plant import COULOMB, DAY, EPOCH, JOINTS, Robot, shift_work, work

from twin_node.common.records import Maintenance
from twin_node.outputs.page.charts import joint_charts
from twin_node.state.reader import Reader


def stored_charts(robot, joint):
    with Reader(robot.state, "three") as reader:
        return by_kind(joint_charts(reader, reader.status(), reader.details(), joint, [], EPOCH))


def test_years_keep_their_peaks_and_their_newest_minutes_in_few_points(past):
    end = 1000 * DAY
    rows = minutes(0, end - 9 * DAY, 3 * HOUR) + minutes(end - 9 * DAY, end)
    for peak, celsius in ((100, 90.0), (-5000, 80.0), (-700, -5.0)):
        rows[peak] = rows[peak]._replace(temperature=celsius)
    (line,) = past.add(rows).charts()["temperature"].series
    assert len(line.x) < 1300
    assert line.x[-360:] == [each.time for each in rows[-360:]]
    assert line.x == sorted(set(line.x))
    extremes = zip(line.x, line.low, line.high, strict=False)
    found = {high if high > 30 else low: x for x, low, high in extremes if low < high}
    assert found == {
        90: pytest.approx(rows[100].time, abs=8 * DAY),
        80: pytest.approx(rows[-5000].time, abs=HOUR / 2),
        -5: pytest.approx(rows[-700].time, abs=300),
    }

    past.add([row(rows[200].time + 60, temperature=99.0)])  # Into what has been summed up.
    assert max(past.charts()["temperature"].series[0].high) == 99


def test_a_large_robot_has_less_detail_except_where_there_is_an_alert(past):
    rows = minutes(0, 5 * DAY)
    rows[1000] = rows[1000]._replace(temperature=90.0)
    past.add([row(START - 9 * DAY + 60, temperature=10.0), *rows])
    past.status["joints"] |= dict.fromkeys(range(300))
    (coarse,) = past.charts()["temperature"].series
    past.status["alerts"] = [{"joint": "lift", "kind": "friction", "cleared": None}]
    (fine,) = past.charts()["temperature"].series
    assert len(coarse.x) < len(fine.x) / 3
    assert (max(coarse.high), max(fine.high)) == (30, 90)
    for line in (coarse, fine):
        assert (line.y[0], line.gaps, line.x[-1]) == (10, [1], rows[-1].time)


def test_a_line_breaks_at_a_silence_an_unknown_and_a_new_baseline(past):
    unknown = minutes(30 * HOUR, 33 * HOUR, friction_shift=None)
    past.add(minutes(0, 10 * HOUR) + minutes(20 * HOUR, 30 * HOUR) + unknown)
    past.add(minutes(33 * HOUR, 40.25 * HOUR) + minutes(40.25 * HOUR, 70 * HOUR, friction_shift=0))
    past.events = [Maintenance(START + 40.25 * HOUR, "lift", "baseline")]
    charts = past.charts()
    friction, temperature = (charts[kind].series[0] for kind in ("friction", "temperature"))
    hours = [(friction.x[i] - START) / HOUR for i in friction.gaps]
    assert hours == pytest.approx([20, 33, 40.25], abs=0.6)
    assert set(friction.y) == {5, 0}  # No mean mixes the two baselines.
    assert temperature.gaps == friction.gaps[:1]


def test_the_residual_crosses_its_limit_at_a_tight_spot_and_not_for_plain_wear(tmp_path):
    robot = Robot(tmp_path).configure(tool_links=[])
    block = shift_work(1, 130, shift=[0, 0.4, 0], rate=25)
    spot = np.exp(-(((block.position[:, 0] - 0.3) / 0.06) ** 2)) * np.sign(block.velocity[:, 0])
    block.effort[:, 0] += COULOMB[0] * spot
    robot.store(shift_work(0, 130, rate=25), block)
    tight, worn = (stored_charts(robot, joint)["residual"] for joint in ("yaw", "lift"))
    for line, way in zip(tight.series, (1, -1), strict=True):
        peak = np.argmax(way * np.array(line.y))
        assert line.x[peak] == pytest.approx(0.3, abs=0.05)
        assert way * line.y[peak] == pytest.approx(COULOMB[0], rel=0.3)
    assert [(mark.label, round(mark.at, 1)) for mark in tight.marks] == [("tight spot", 0.3)]
    assert np.abs([line.y for line in worn.series]).max() < worn.levels[0].at
    assert not worn.marks


def test_details_of_the_released_format_have_no_residual(past):
    for key in ("residual", "by_hand"):
        del past.details["joints"]["lift"][key]
    assert list(past.add([row(START)]).charts()) == [
        *("friction", "friction curve", "temperature", "rms_torque")
    ]


def test_the_load_is_right_from_the_first_seconds(tmp_path):
    robot, block = Robot(tmp_path).configure(), work(0, 10, cycle=10.0)
    robot.store(block)
    loads = [stored_charts(robot, joint)["rms_torque"].series[0].y[0] for joint in JOINTS]
    assert loads == pytest.approx(np.sqrt(np.mean(block.effort**2, axis=0)), rel=0.03)
