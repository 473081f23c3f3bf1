"""The verdict, on a real status with one thing changed."""

import json
import time
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plant import DAY, work

from twin_node.common.actions import worded
from twin_node.outputs.metrics import exposition
from twin_node.outputs.verdict import judge
from twin_node.state.session import Session

RELEASED = json.loads((Path(__file__).parents[1] / "state/format1/status.json").read_text())
NOW = RELEASED["time"] + 5
UNKNOWN = {"value": None, "reason": "it has no effort"}


def healthy():
    status = deepcopy(RELEASED) | {"alerts": [], "sensors": {}}
    status["watch"] = {"source": "live", "received": NOW - 1, "reported": NOW - 1}
    for own in status["joints"].values():
        own |= {"friction_shift": {"value": 0.01, "sd": 0.02}, "sensitivity": {"value": 0.15}}
        own |= {"phase": "steady", "remaining_hours": None, "end_of_life": None, "symptoms": {}}
    return status


def alert(kind, category="wear", level="warning", joint="lift", sensor=None):
    own = {"kind": kind, "category": category, "level": level, "joint": joint, "sensor": sensor}
    return RELEASED["alerts"][0] | own | {"message": "Seen."}


def ending(low=72, median=240, high=720):
    dates = {"cause": "friction", "low": "2025-07-01", "median": "x", "high": "y"}
    return {"remaining_hours": {"low": low, "median": median, "high": high}, "end_of_life": dates}


DOUBTS = {
    "blind": {"friction_shift": UNKNOWN, "backlash": UNKNOWN},
    "partial": {"friction_shift": UNKNOWN, "symptoms": {"following_error": {"value": 0, "sd": 1}}},
    "learning": {"sensitivity": UNKNOWN},
    "unconfirmed": {"friction_shift": {"value": 0.3, "sd": 0.2}},
    "forecast": ending(),
}


def test_a_robot_that_is_watched_and_shows_nothing_is_sound():
    verdict = judge(healthy(), NOW)
    assert (verdict.level, verdict.headline) == ("sound", "No joint needs maintenance")
    assert {joint.life for joint in verdict.joints} == {"no end in sight"}


@pytest.mark.parametrize("state", DOUBTS)
def test_any_doubt_takes_the_green_from_joint_and_robot(state):
    status = healthy()
    status["joints"]["lift"] |= DOUBTS[state]
    verdict = judge(status, NOW)
    assert (verdict.joints[0].name, verdict.joints[0].state) == ("lift", state)
    assert "sound" not in (verdict.level, verdict.joints[0].level)
    assert "lift" in verdict.headline + verdict.detail
    assert (verdict.alarmed, verdict.joints[0].life == "no end in sight") == (False, False)


@pytest.mark.parametrize(
    ("watch", "later", "state", "alarmed"),
    [
        ({}, 60, "lost", True),
        ({"received": NOW - 60}, 0, "silent", False),
        ({"source": "stopped"}, 7200, "stopped", False),
        ({"source": "recording", "received": None}, 5 * DAY, "old", False),
    ],
)
def test_data_that_is_not_of_now_vouches_for_no_joint(watch, later, state, alarmed):
    status = healthy()
    status["watch"] |= watch
    verdict = judge(status, NOW + later)
    assert (verdict.freshness.state, verdict.alarmed) == (state, alarmed)
    assert {joint.level for joint in verdict.joints} == {"unknown"}
    assert verdict.headline.endswith(" ago")


def test_a_twin_that_dies_while_its_robot_is_silent_is_missed(robot, monkeypatch):
    with Session(robot.config, robot.state, live=True) as session:
        session.twin.wait(6.0, began := time.time())
        monkeypatch.setattr(time, "time", lambda: began + 3600)
        session.alive(fed=False)
        status = session.save()
    states = [judge(status, began + 3600 + later).freshness.state for later in (70, 80)]
    assert states == ["silent", "lost"]


def test_a_joint_whose_effort_is_gone_is_watched_by_nothing_that_needs_effort(robot):
    robot.store(work(4, 40, celsius=30, cycle=5.0, rate=50))
    assert "sd" in robot.status()["joints"]["lift"]["symptoms"]["effort_drop"]
    block = work(5, 80, rate=50)
    block.effort[:, 1] = float("nan")
    robot.store(replace(block, **{name: each[:500] for name, each in vars(block).items()}))
    verdict = judge(robot.status(), block.t[500])
    assert (verdict.alarmed, verdict.joints[0].summary) == (True, "Its effort has stopped")
    symptoms = robot.store(block)["joints"]["lift"]["symptoms"]
    assert [kind for kind, each in symptoms.items() if "sd" in each] == []


def test_an_open_alert_does_not_hide_a_regreasing():
    status = healthy() | {"alerts": [alert("backlash")]}
    status["joints"]["lift"]["serviced"] = {"action": "regrease", "time": NOW, "confirmed": False}
    assert judge(status, NOW).joints[0].summary.endswith("couplings. Regreased, not yet confirmed")


def test_vibration_that_has_yet_to_last_is_neither_sound_nor_an_alarm():
    verdict = judge(healthy() | {"alerts": [alert("vibration", level="info", sensor="a")]}, NOW)
    first = verdict.joints[0]
    assert (first.name, first.state, verdict.alarmed) == ("lift", "unconfirmed", False)


def sensed(kind, level, **reading):
    """`lift` has the sensor `a`, of which there is this alert."""
    sensor = {"joint": "lift", "health_index": {"value": 1.0, "sd": 0.1}, "time": NOW - 6}
    alerts = [alert(kind, "data", level, sensor="a")]
    return healthy() | {"sensors": {"a": sensor | reading, "spare": sensor}, "alerts": alerts}


@pytest.mark.parametrize(
    ("status", "why"),
    [
        (sensed("stale", "warning"), "is silent"),
        (sensed("vibration_background", "info", health_index=UNKNOWN), "is drowned"),
        (sensed("vibration_clock", "warning", health_index=UNKNOWN), "does not keep time"),
        (sensed("vibration_unmatched", "info", time=NOW - 600), "does not keep time"),
        (sensed("vibration_clipping", "warning"), "is faulty"),
    ],
)
def test_a_joint_whose_every_sensor_shows_nothing_is_watched_by_friction_alone(status, why):
    assert {joint.state for joint in judge(status, NOW).joints} == {"sound"}
    status = status | {"sensors": {"a": status["sensors"]["a"]}}
    first = judge(status, NOW).joints[0]
    assert (first.name, first.level, first.state) == ("lift", "unknown", "partial")
    assert first.summary.startswith(f"Watched by friction alone, since sensor a {why}")
    assert b'twin_joint_judged{joint="lift",robot="three"} 1.0' in exposition(status, NOW)[0]


@pytest.mark.parametrize("kind", ["vibration_background", "vibration_unmatched", "vibration_lost"])
def test_a_notice_on_a_sensor_that_is_still_analysed_leaves_its_joint_sound(kind):
    status = sensed(kind, "info")
    del status["sensors"]["spare"]
    assert judge(status, NOW).level == "sound"


def test_a_recording_dated_a_year_ahead_is_not_fresh_for_a_year():
    verdict = judge(healthy() | {"watch": None, "time": NOW + 365 * DAY}, NOW)
    assert (verdict.level, verdict.headline) == ("unknown", "No wear seen in the recordings")
    assert (verdict.freshness.age, "dated ahead" in verdict.detail) == (None, True)


def test_live_data_is_fresh_whatever_the_robots_clock_says():
    assert judge(healthy() | {"time": 12.0}, NOW).level == "sound"


def test_a_joints_alerts_share_its_one_deadline_and_the_named_part_leads():
    status = healthy()
    status["joints"]["lift"] |= ending()
    status["sensors"] = {"accel": {"joint": "lift", "motor_bearing": True, "health_index": {}}}
    earlier = worded(alert("friction"), RELEASED)
    status["alerts"] = [earlier, alert("outer_race", sensor="accel")]
    verdict = judge(status, NOW)
    assert verdict.detail == ""
    recorded = status | {"watch": None}
    assert judge(recorded, NOW + 9 * DAY).detail.startswith("That is overdue. The recordings ended")
    assert earlier["due"] == "2025-06-29"
    assert verdict.headline == "Replace lift's motor bearing by 2025-07-01"
    assert verdict.alerts[1]["message"] == (
        "Regrease and inspect lift's gear by 2025-07-01. Seen. "
        "Its remaining useful life is about 10 days (80% interval: 3 days to 30 days)."
    )


def test_a_life_that_is_used_up_leaves_no_time():
    status = healthy() | {"alerts": [alert("backlash")]}
    status["joints"]["lift"] |= ending(0, 0, 0)
    verdict = judge(status, NOW)
    assert verdict.headline == "Inspect lift's gear and couplings now"
    assert verdict.joints[0].life == "used up"


def test_a_status_of_the_release_has_a_verdict():
    verdict = judge(RELEASED, NOW)
    assert verdict.headline == "Regrease and inspect lift's gear by 2025-06-29"
    assert verdict.alerts[0]["message"].count("2025-06-29") == 1
    assert [joint.level for joint in verdict.joints] == ["warning", "unknown", "unknown"]


ALERTS = st.builds(
    alert,
    st.sampled_from(["friction", "stale", "storage", "common_step", "derating", "of_next_year"]),
    st.sampled_from(["wear", "data", "thermal"]),
    st.sampled_from(["info", "warning", "critical"]),
    st.sampled_from([None, "lift", "a joint that has left"]),
    st.sampled_from([None, "accel"]),
)


@given(st.lists(ALERTS, max_size=3), st.sampled_from([{}, *DOUBTS.values()]), st.floats(0, 1e8))
def test_only_a_fresh_robot_without_warning_or_doubt_is_reassured(alerts, doubt, later):
    status = healthy() | {"alerts": alerts}
    status["joints"]["yaw"] |= doubt
    verdict = judge(status, NOW + later)
    earned = not doubt and later <= 14 and all(each["level"] == "info" for each in alerts)
    assert (verdict.level == "sound") == earned
    assert (verdict.headline == "No joint needs maintenance") == earned


def test_check_exits_1_on_a_warning_or_on_data_that_is_too_old(robot, worn):
    assert [each("status", "--check").code for each in (robot, worn)] == [0, 1]
    assert worn("status").code == 0
    assert robot("status", "--check", "--max-age", 1e10).code == 0
    old = robot("status", "--check", "--max-age", 3600)
    assert (old.code, "no data from the last 3600 seconds" in old.err) == (1, True)


def test_a_joint_that_has_moved_enough_says_what_its_baseline_waits_for():
    status = healthy()
    for own, share in zip(status["joints"].values(), (1.0, 0.3), strict=False):
        own["baseline_progress"] = share
    assert {
        "Learning its baseline: it waits for joints that move less",
        "Learning its baseline: 30% of the motion",
    } <= {each.summary for each in judge(status, NOW).joints}
