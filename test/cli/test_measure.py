"""`twin maintenance measure`: backlash and stiffness by hand."""

import csv
import math
import threading
import time

import mujoco
import pytest
import yaml
from plant import DAY, EPOCH, Robot, feed, work

from twin_node.common.errors import TwinError
from twin_node.model.config import JointConfig
from twin_node.model.joint import Joint
from twin_node.state.session import Session
from twin_node.tools.measuring import reading

ARCMIN = math.radians(1 / 60)


@pytest.fixture
def bare(tmp_path):
    """A robot of which there is no recording, and no state."""
    return Robot(tmp_path).configure({"max_backlash": 0.003})


def measure(robot, day, *values, joint="lift"):
    done = robot("maintenance", "measure", joint, *values, "--at", EPOCH + day * DAY)
    assert done.code == 0, done.err
    return done.out


def lift(robot):
    return robot.status()["joints"]["lift"]


def history(robot):
    return list(csv.DictReader(robot("history", "--joint", "lift").out.splitlines()))


def open_alerts(robot):
    return [(a["kind"], a["level"]) for a in robot.status()["alerts"] if a["cleared"] is None]


def test_a_logbook_in_any_order_gives_a_trend_and_a_rul_with_no_recording(bare, tmp_path):
    for month in (4, 0, 2, 1, 3):  # 0.3 mrad a month, so 3 mrad comes 2.7 months after the last.
        measure(bare, 30 * month, "--backlash", 0.001 + 0.0003 * month)
    own, last = lift(bare), EPOCH + 120 * DAY
    assert own["backlash"] == pytest.approx({"value": 0.0022, "sd": 0.00011, "by_hand": last})
    left = own["remaining_hours"]
    assert left["low"] < 80 * 24 < left["high"] < 200 * 24
    assert "2025-10-13" < own["end_of_life"]["low"] < "2026-01-01" < own["end_of_life"]["high"]
    rows = sorted((float(row["time"]), float(row["backlash"])) for row in history(bare))
    assert rows == [(EPOCH + 30 * m * DAY, pytest.approx(0.001 + 0.0003 * m)) for m in range(5)]

    for at, gap in (("baseline", 0.001), ("now", 0.0022), (last + 30 * DAY, 0.0025)):
        assert bare("export", "mujoco", "--out", tmp_path / "arm.xml", "--at", at).code == 0
        play = mujoco.MjModel.from_xml_path(str(tmp_path / "arm.xml")).joint("lift_play")
        assert 2 * play.range[1] == pytest.approx(gap, rel=0.06)


def test_it_alerts_at_once_outlasts_a_baseline_and_ends_with_a_replacement(bare):
    assert "Alert 1, critical" in measure(bare, 0, "--backlash", "11arcmin", "--stiffness", 2e4)
    assert bare("maintenance", "baseline", "lift").code == 0
    assert open_alerts(bare) == [("backlash", "critical")]
    assert lift(bare)["backlash"]["value"] == pytest.approx(11 * ARCMIN)
    assert bare("maintenance", "replace", "lift").code == 0
    assert (open_alerts(bare), lift(bare)["backlash"]["value"]) == ([], None)
    assert "before its replacement" in measure(bare, 9, "--stiffness", 2e4)
    assert lift(bare)["stiffness"]["value"] is None


@pytest.mark.parametrize("replaced", [-50, 1])  # Before the twin's first data, and within it.
def test_a_replacement_that_is_entered_late_drops_only_the_readings_before_it(robot, replaced):
    robot.configure({"max_backlash": 0.003})
    measure(robot, -100, "--backlash", 0.004)
    measure(robot, 3, "--stiffness", 3e4)
    assert robot("maintenance", "replace", "lift", "--at", EPOCH + replaced * DAY).code == 0
    own = lift(robot)
    assert (own["backlash"]["value"], own["stiffness"]["value"]) == (None, 3e4)
    assert open_alerts(robot) == []


def test_a_mistake_is_taken_back(bare):
    measure(bare, 0, "--backlash", 0.001)
    before = bare.status(), history(bare)
    measure(bare, 30, "--backlash", 0.01)
    assert "measurement of lift" in bare("undo").out
    assert (bare.status(), history(bare)) == before


def test_stiffness_is_compared_with_the_first_and_shown_with_its_note(bare, tmp_path):
    measure(bare, 0, "--stiffness", 3e4)
    assert "once" in lift(bare)["impedance_shift"]["stiffness"]["reason"]
    measure(bare, 90, "--stiffness", "24 kNm/rad", "--stiffness-sd", "5%", "--note", "<b>lever")
    shift = lift(bare)["impedance_shift"]["stiffness"]
    assert (shift["value"], shift["sd"]) == pytest.approx((-0.2, 0.8 * math.hypot(0.1, 0.05)))
    assert "Stiffness is as measured by hand on 2025-09-13" in bare("status").out
    bare("report", "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "measure: stiffness 24 ± 1.2 kNm/rad; &lt;b&gt;lever" in page
    assert "(by hand, 2025-09-13)" in page
    assert "<h1>Waiting for the first joint states" in page
    preview = 1e3 * lift(bare)["offset"]["preview"]
    assert f"<dt>Position offset</dt><dd>{preview:.2f} mrad" in page


def test_one_reading_stays_one_point_and_grows_less_certain_with_use(robot):
    measure(robot, 3, "--backlash", 0.001)
    twin = robot.twin()
    feed(twin, work(200, 1, pace=0.0))
    assert twin.condition().joints["lift"].estimates.backlash.sd == pytest.approx(5e-5)
    feed(twin, *(work(359 + day, 1) for day in range(10)))
    backlash = twin.condition().joints["lift"].estimates.backlash
    assert (backlash.value, backlash.sd) == pytest.approx((0.001, math.hypot(5e-5, 25e-5)), 1e-3)
    assert twin.forecast("lift", EPOCH + 400 * DAY)[1] is None


def test_the_history_keeps_what_was_sensed_and_repeats_none_of_it(robot):
    before = history(robot)
    measure(robot, (float(before[-1]["time"]) - 5 - EPOCH) / DAY, "--backlash", 0.001)
    measure(robot, 1.5, "--backlash", 0.0009)
    measure(robot, 40, "--backlash", 0.0012)
    *old, earlier, same_minute, later = sorted(history(robot), key=lambda row: row["time"])
    assert (old, same_minute) == (before[:-1], before[-1] | {"backlash": "0.001"})
    assert earlier["operating_hours"] == before[-2]["operating_hours"]
    assert (earlier["backlash"], later["backlash"]) == ("0.0009", "0.0012")
    assert earlier["temperature"] == later["friction_shift"] == ""


def test_a_running_owner_takes_it_and_a_rename_keeps_it(tmp_path):
    robot, settings = Robot(tmp_path), tmp_path / "robot.yaml"
    settings.write_text(yaml.safe_dump({"robot": "abb", "joints": {"lift": {}}}))
    with Session(robot.config, robot.state, live=True) as session:
        asking = threading.Thread(target=measure, args=(robot, 0, "--backlash", 0.001))
        asking.start()
        while asking.is_alive():
            if session.apply_requests():
                session.save()
            time.sleep(0.02)
    settings.write_text(
        yaml.safe_dump({"robot": "abb", "joints": {"j2": {"renamed_from": "lift"}}})
    )
    measure(robot, 30, "--backlash", 0.002, joint="j2")
    own = robot.twin().condition().joints["j2"]
    assert (own.first_backlash, own.estimates.backlash.value) == (0.001, 0.002)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["measure", "lift"], "--backlash, --stiffness or both"),
        (["measure", "--all", "--backlash", 0.001], "one joint"),
        (["regrease", "lift", "--backlash", 0.001], "go with"),
        (["measure", "lift", "--backlash", 0.07], "arcmin"),
        (["measure", "lift", "--backlash", 0.002, "--at", EPOCH], "in the log already"),
        (["measure", "lift", "--backlash", 0.002, "--at", time.time() + DAY], "in the future"),
    ],
)
def test_mistakes_are_named_and_change_nothing(bare, arguments, named):
    measure(bare, 0, "--backlash", 0.001)
    before, done = bare.status(), bare("maintenance", *arguments)
    assert (done.code, named in done.err, bare.status()) == (2, True, before)


@pytest.mark.parametrize(
    ("quantity", "typed", "rotary", "value"),
    [
        ("backlash", "0", True, 0.0),
        ("backlash", "1.5'", True, 1.5 * ARCMIN),
        ("backlash", "30 arcsec", True, ARCMIN / 2),
        ("backlash", "3°", True, 180 * ARCMIN),
        ("backlash", "20um", False, 2e-5),
        ("stiffness", "6 N·m/arcmin", True, 6 / ARCMIN),
        ("stiffness", "200 Nm/rad", True, 200.0),
        ("stiffness", "150N/µm", False, 1.5e8),
    ],
)
def test_a_data_sheets_units_are_read(quantity, typed, rotary, value):
    found = reading(Joint("j", JointConfig(), rotary), quantity, typed, None, None)
    assert found.value == pytest.approx(value)
    assert found.sd > 0


@pytest.mark.parametrize(
    ("quantity", "typed", "sd", "known", "named"),
    [
        ("backlash", "0.05", None, None, "unusual"),  # Degrees, most likely.
        ("backlash", "0.02", None, 0.0003, "far over"),
        ("backlash", "4", None, None, "not within"),
        ("backlash", "-0.001", None, None, "not within"),
        ("backlash", "1,5 arcmin", None, None, "not a number"),
        ("backlash", "nan", None, None, "not a number"),
        ("backlash", "1mm", None, None, "not one of"),
        ("backlash", "4arcmin", "0.5", None, "more than the value"),
        ("backlash", "4arcmin", "0", None, "too small"),
        ("stiffness", "6", None, None, "unusual"),
        ("stiffness", "2e3", None, 1e5, "far from"),
    ],
)
def test_what_is_likely_in_another_unit_is_refused(quantity, typed, sd, known, named):
    with pytest.raises(TwinError, match=named):
        reading(Joint("j", JointConfig(), True), quantity, typed, sd, known)
