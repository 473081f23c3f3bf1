"""Entries in the maintenance log are checked. The twin's newest data is of day 5."""

import time

import pytest
from plant import DAY, EPOCH, work


def log(robot):
    return robot("history", "--maintenance").out.splitlines()[1:]


def is_open(robot):
    return [alert["cleared"] is None for alert in robot.status()["alerts"]]


@pytest.mark.parametrize("at", [(), ("--at", EPOCH + 6 * DAY)])
def test_a_regreasing_since_the_last_motion_closes_the_alert(worn, at):
    assert worn("maintenance", "regrease", "lift", *at).code == 0
    assert is_open(worn) == [False]


def test_an_earlier_one_is_logged_and_leaves_it_open(worn):
    assert "Alert 1 stays open" in worn("maintenance", "regrease", "lift", "--at", EPOCH).out
    assert len(log(worn)) == 1
    worn.store(work(6, 5, shift=[0, 0.3, 0], celsius=30))
    assert is_open(worn) == [True]


@pytest.mark.parametrize("action", ["replace", "baseline"])
def test_an_earlier_fresh_start_does_not_hide_wear_measured_since(worn, action):
    assert "alert 1 is still open" in worn("maintenance", action, "lift", "--at", EPOCH).err
    assert (log(worn), is_open(worn)) == ([], [True])


def test_a_replacement_from_before_the_first_data_keeps_the_hours_since(worn):
    before = worn.status()["joints"]
    assert worn("maintenance", "replace", "yaw", "--at", EPOCH - 100 * DAY).code == 0
    after = {name: own | {"serviced": None} for name, own in worn.status()["joints"].items()}
    assert (len(log(worn)), after) == (1, before)


def test_work_in_the_future_is_refused(worn):
    done = worn("maintenance", "regrease", "lift", "--at", time.time() + 365 * DAY)
    assert (done.code, "in the future" in done.err) == (2, True)
    assert (log(worn), is_open(worn), list((worn.state / "requests").iterdir())) == ([], [True], [])


@pytest.mark.parametrize("at", [(), ("--at", EPOCH + 6 * DAY)])
def test_the_same_work_is_entered_once(worn, at):
    worn("maintenance", "regrease", "lift", *at)
    assert "in the log already" in worn("maintenance", "regrease", "--all", *at).err
    assert worn("maintenance", "regrease", "yaw", *at).code == 0
    assert len(log(worn)) == 2


def test_it_may_be_done_again_once_the_robot_has_run(worn):
    worn("maintenance", "regrease", "lift")
    worn.store(work(30, 2))
    assert worn("maintenance", "regrease", "lift").code == 0
