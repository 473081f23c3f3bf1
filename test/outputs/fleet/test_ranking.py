"""The order, the first screen, and what is exported."""

import csv
import time
from datetime import date, datetime, timedelta, timezone

import pytest
from fleets import DAY, alerted, answering, blinded, silenced, wearing
from icalendar import Calendar
from plant import command


def today():
    return datetime.now(timezone.utc).date()


@pytest.fixture
def mixed(made, stored):
    return stored(
        made("sound"),
        wearing(made("forecast"), "yaw", 0.1, days=30, level=None),
        wearing(made("later"), "lift", days=20),
        wearing(made("undated"), "lift"),
        wearing(made("late", age=3 * DAY), "bend", days=1),
        alerted(wearing(made("spent"), "yaw", 0.6, level="critical"), "backlash", "yaw"),
        alerted(made("sensor"), "stale", "lift", category="data", sensor="accel"),
        alerted(made("paid"), "payload", level="info", category="load"),
        blinded(made("blind"), "yaw"),
        silenced(made("silent", source="live", age=7200)),
        made("stopped", source="stopped", age=DAY),
    )


def events(path):
    found = Calendar.from_ical(path.read_bytes()).walk("VEVENT")
    assert len({event["uid"] for event in found}) == len(found)
    return {str(event["summary"]): event for event in found}


def test_work_comes_first_then_what_cannot_be_told_then_the_sound(mixed, fleet):
    ranking = fleet(mixed)["ranking"]
    assert [(row["robot"], row["where"], row["level"], row["state"]) for row in ranking[:9]] == [
        ("spent", "yaw", "critical", "worn"),
        ("late", "bend", "warning", "worn"),
        ("later", "lift", "warning", "worn"),
        ("undated", "lift", "warning", "worn"),
        ("sensor", "accel", "warning", "alert"),
        ("forecast", "yaw", "notice", "forecast"),
        ("silent", "", "warning", "silent"),
        ("stopped", "", "unknown", "stopped"),
        ("blind", "yaw", "unknown", "blind"),
    ]
    assert ranking[0]["also"] == ["Inspect yaw's gear and couplings"]
    assert ranking[0]["also"][0] in command("fleet", mixed).out
    assert sum(row["joint"] is not None for row in ranking) == 33
    assert not {"silent", "stopped"} & {row["robot"] for row in ranking if row["level"] == "sound"}


def test_a_fault_of_the_driver_on_every_joint_is_one_piece_of_work(made, stored, fleet):
    status = made("arm")
    for joint in status["joints"]:
        alerted(status, "effort_lost", joint, category="data")
    work, *joints = fleet(stored(status))["ranking"]
    assert (work["level"], work["where"]) == ("warning", "yaw and 2 more")
    assert [row["level"] for row in joints] == ["unknown"] * 3


def test_the_first_screen_of_many_robots_has_all_that_presses(many):
    short, whole = (command("fleet", many, *flags).out for flags in ((), ("--all",)))
    marks = "2 critical", "Replace bend's gear now", "cell011: The robot is silent", "no effort"
    places = [" ".join(short.split()).index(mark) for mark in (*marks, "joints are sound")]
    assert places == sorted(places)
    assert len(short.splitlines()) < 40
    assert "cell020 (simulated)" in short
    assert "cell001" not in short
    assert whole.count("cell001") == 3


def test_many_silent_robots_are_all_named_in_a_few_lines(made, stored):
    quiet = (silenced(made(f"arm{i}", source="live", age=DAY * (2 + i))) for i in range(20))
    out = command("fleet", stored(*quiet)).out
    assert all(f"arm{i} ({2 + i} days ago)" in " ".join(out.split()) for i in range(20))
    assert len(out.splitlines()) < 15


@pytest.mark.parametrize(
    ("change", "flags", "code"),
    [
        (lambda status: blinded(status, "yaw"), (), 0),
        (lambda status: wearing(status, "yaw", 0.1, days=30, level=None), (), 0),
        (lambda status: wearing(status, "yaw"), (), 1),
        (silenced, (), 1),
        (lambda status: status, ("--max-age", 600), 1),
        (lambda status: status, ("--max-age", 6000), 0),
    ],
)
def test_check(made, stored, change, flags, code):
    root = stored(made("other"), change(made("arm", age=3600)))
    assert command("fleet", root).code == 0
    assert command("fleet", root, "--check", *flags).code == code


def test_the_table_and_the_calendar_lose_no_work(mixed, tmp_path):
    table, calendar, missing = tmp_path / "w.csv", tmp_path / "w.ics", tmp_path / "missing"
    assert command("fleet", mixed, missing, "--csv", table, "--calendar", calendar).code == 0
    rows = {r["robot"]: r for r in csv.DictReader(table.read_text("utf-8-sig").splitlines())}
    assert " ".join(rows) == f"spent late later undated sensor forecast silent {missing}"
    assert rows["spent"]["action"] == "Replace yaw's gear now. Inspect yaw's gear and couplings"
    past, coming = today() - timedelta(2), today() + timedelta(20)
    assert [
        (rows[name]["due"], rows[name]["overdue"]) for name in ("late", "later", "undated")
    ] == [
        (str(past), "yes"),
        (str(coming), "no"),
        ("", "no"),
    ]
    found, action = events(calendar), "Regrease and inspect"
    days = {summary: event.decoded("dtstart") for summary, event in found.items()}
    assert len(days) == len(rows)
    assert {type(day) for day in days.values()} == {date}
    assert days[f"later lift: {action} lift's gear by {coming}"] == coming
    assert days[f"Overdue since {past}: late bend: {action} bend's gear by {past}"] == today()
    assert days[f"No date: undated lift: {action} lift's gear"] == today()


def test_an_event_is_updated_as_a_forecast_becomes_an_alert_elsewhere(made, stored, tmp_path):
    path = tmp_path / "work.ics"
    command("fleet", stored(wearing(made("arm"), "yaw", 0.1, 60, None)), "--calendar", path)
    (before,) = events(path).values()
    time.sleep(1)
    with answering(wearing(made("arm"), "yaw", days=5)) as url:
        command("fleet", url, "--calendar", path)
    (after,) = events(path).values()
    assert after["uid"] == before["uid"]
    assert after["sequence"] > before["sequence"]
    assert after.decoded("dtstart") == today() + timedelta(5)


def test_namesakes_and_simulations_have_events_of_their_own(made, stored, tmp_path):
    twins = (wearing(made("arm", model), "yaw") for model in ("one", "another", "one"))
    root = stored(next(twins), next(twins), next(twins) | {"simulated": True})
    command("fleet", root, "--calendar", tmp_path / "work.ics")
    assert len(events(tmp_path / "work.ics")) == 3


def test_names_stay_text(made, tmp_path):
    name, table, calendar = "=1+1;@x\r\nEND:VEVENT\x1b[2J\ud800", tmp_path / "t", tmp_path / "c"
    with answering(wearing(made(name, "-2"), "yaw")) as url:
        done = command("fleet", url, "--all", "--csv", table, "--calendar", calendar)
    assert done.out.replace("\n", "").isprintable()
    (row,) = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert (row["robot"][:9], row["model"]) == ("'=1+1;'@x", "'-2")
    (summary,) = events(calendar)
    assert "END:VEVENT" in summary
