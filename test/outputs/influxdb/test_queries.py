"""Every query of the dashboards and alert rules, against InfluxDB as the twin fills it."""

from types import SimpleNamespace

import pytest
from outputs.influxdb.boards import (
    BOARDS,
    cells,
    default_seconds,
    displayed,
    filled,
    firing,
    queries,
)
from outputs.influxdb.states import START, alert, deliver, record, settings, store

from twin_node.common.records import Maintenance, Record
from twin_node.model.config import parse_config
from twin_node.sim import JOINTS, Life, robot_document
from twin_node.state.reader import Reader
from twin_node.state.session import Session

NOW, DAY = START + 43_500, 86_400
ARM = "cell 4/a+b (it's, new)"
SOON = {"remaining_hours_low": 900, "remaining_hours_median": 1500, "remaining_hours_high": 3000}
WORN = {"remaining_hours_median": 5, "friction_shift": 0.49, "phase": "accelerated"}
SEEN = {"friction_shift": 0.05, "sensitivity": 0.15}
EVERY = dict.fromkeys(Record._fields[Record._fields.index("tight_spot") :], 0.5)


@pytest.fixture(scope="module")
def fleet(influx, tmp_path_factory):
    """An arm that wears out in front of a real twin, and five robots with chosen records."""
    target, folder = {"url": influx.url, "database": "fleet"}, tmp_path_factory.mktemp("arm")
    limits = {"friction_warning": 0.2}
    config = parse_config(robot_document() | {"robot": ARM, "influxdb": target, "limits": limits})
    life = Life(NOW, days=20, seconds=4, sensed=["elbow"], vibration_seconds=3)
    with Session(config, folder) as session:
        session.twin.begin_baseline()
        for day, batch in enumerate(life.recordings(), 1):
            session.twin.feed(batch)
            session.twin.close_baseline() if day == life.baseline_days else session.twin.flush()
        status = session.save()
    done = [Maintenance(NOW - 9 * DAY, "elbow", "regrease", "<b>EP2</b> & more")]
    store(folder, maintenance=done, robot=ARM)
    deliver(config, folder)

    def other(robot, *contents):
        own = tmp_path_factory.mktemp("other")
        for each in zip(*contents, strict=True):
            store(own, *each, robot=robot)
            deliver(settings(robot, **target), own)

    old = alert(1, NOW - 200 * DAY, level="critical", category="data", joint=None)
    stopped = record(NOW - 3 * 3600, "knee", **SEEN)
    other("cell 4", [[stopped, record(NOW - 60, backlash=0.002, **SEEN, **SOON, **EVERY)]])
    other("gone", [[record(NOW - 3 * DAY)]], [[old, alert(2, NOW - 4 * DAY, acknowledged=NOW)]])
    other("long gone", [[record(NOW - 40 * DAY)]], [[alert(1, NOW - 41 * DAY, cleared=NOW)]])
    other("replaced", [[record(NOW - 110, **WORN)], [record(NOW - 100, phase="unknown")]])
    stamp = f"{NOW - 60:.0f}000000000"
    released = f"""
twin_minute,robot=released,joint=elbow friction_shift=0.01,sampled={NOW - 1},\
unknown="remaining_hours_low remaining_hours_median remaining_hours_high" {stamp}
twin_alert,robot=released id=7,joint="elbow",sensor="",category="wear",kind="friction",\
level="warning",message="Regrease it.",raised={NOW},open=true,cleared=0,acknowledged=false {stamp}
"""
    influx.ask("write", released.encode(), db="fleet")

    def rows(board, query, robot=ARM, joint="elbow", **more):
        text = filled(query, NOW, default_seconds(board), robot=robot, joint=joint, **more)
        return influx.rows("fleet", text)

    def ask(board, kind, title, ref="A", **more):
        return rows(board, queries(board)[kind, title, ref], **more)

    with Reader(folder, ARM) as reader:
        history = list(reader.history("elbow"))
    still_open = [each for each in status["alerts"] if each["cleared"] is None]
    known = {"joints": status["joints"], "history": history, "alerts": still_open}
    return SimpleNamespace(ask=ask, rows=rows, **known)


@pytest.fixture(scope="module")
def see(fleet, shown):
    def panels(board, *titles, **more):
        return displayed(shown, lambda query: fleet.rows(board, query, **more), board, *titles)

    return panels


def column(rows, name):
    return [row[name] for row in rows if row[name] is not None]


@pytest.mark.parametrize("detail", ["twin_hour", "twin_minute"])
@pytest.mark.parametrize("board", BOARDS)
def test_every_column_of_every_query_has_data(fleet, board, detail):
    """A misspelt field is no error to InfluxDB, only an empty answer."""
    for key in queries(board):
        both = [fleet.ask(board, *key, robot=robot, detail=detail) for robot in (ARM, "cell 4")]
        rows = both[0] + both[1]
        assert rows, key
        assert all(column(rows, name) for name in rows[0]), (key, rows[0])


def test_every_column_of_the_history_is_on_a_dashboard():
    asked = " ".join(query for board in BOARDS for query in queries(board).values())
    assert [name for name in Record._fields[2:] if f'"{name}"' not in asked] == []


@pytest.fixture(scope="module")
def overview(see):
    return see("fleet")


def test_joints_are_ranked_by_their_present_forecast(fleet, overview):
    table = overview["Joints by remaining useful life (RUL)"]
    expected = [
        (joint["remaining_hours"]["median"], ARM, name)
        for name, joint in fleet.joints.items()
        if joint["remaining_hours"]
    ]
    found = cells(table, "remaining_hours_median", "robot", "joint")
    assert found == sorted([*expected, (1500, "cell 4", "elbow")])

    text = table["text"]
    assert list(text)[:4] == ["Robot", "Joint", "Age of data", "RUL"]
    assert (text["Robot"][0], text["Joint"][0], text["Phase"][0]) == (ARM, "elbow", "accelerated")
    assert text["RUL"][text["Robot"].index("cell 4")] == "9 weeks"


def test_a_replaced_joint_keeps_nothing_of_its_past(see, overview):
    """Not even of its last minute, whose point holds the fields of both its versions."""
    robots = overview["Joints by friction shift"]["values"]["robot"]
    assert sorted(robots) == ["cell 4", "cell 4", *[ARM] * 6, "released"]
    now = see("joint", "RUL", "Friction shift", robot="replaced")
    assert cells(now["RUL"], "joint") == cells(now["Friction shift"], "joint") == []


def test_a_silent_joint_shows_its_age_and_no_reading(fleet):
    def stat(title, joint):
        return fleet.ask("joint", "stat", title, robot="cell 4", joint=joint)

    assert column(stat("Friction shift", "elbow"), "friction_shift") == [0.05]
    assert stat("Friction shift", "knee") == stat("Phase", "knee") == []
    assert column(stat("Age of data", "knee"), "silence") == [3]
    phases = fleet.ask("joint", "state-timeline", "Wear phase", robot="gone")
    assert (column(phases, "phase"), phases[-1]["phase"]) == (["steady"], None)


def test_silent_blind_and_untested_joints_are_not_judged(fleet, overview):
    last = {name: joint["sensitivity"]["value"] for name, joint in fleet.joints.items()}
    own = {(ARM, name) for name, least in last.items() if least is None}
    others = {("cell 4", "knee"), ("gone", "elbow"), ("replaced", "elbow"), ("released", "elbow")}
    assert set(cells(overview["Joints not judged"], "robot", "joint")) == own | others
    judged = {(ARM, name) for name in last} - own | {("cell 4", "elbow")}
    assert set(cells(overview["Joints judged"], "robot", "joint")) == judged


def test_alerts_lead_with_the_action_and_date_of_the_status(fleet, see):
    assert any(each["due"] for each in fleet.alerts)
    for board, joints in (("robot", JOINTS), ("joint", ["elbow"])):
        table = see(board, "Open alerts")["Open alerts"]
        assert sorted(cells(table, "id", "action", "due", "evidence")) == [
            (each["id"], each["action"] or "", each["due"] or "", each["evidence"])
            for each in fleet.alerts
            if each["joint"] in joints or board == "robot"
        ]
        assert list(table["text"])[:6] == ["Level", "Robot", "Joint", "Action", "Due", "Evidence"]


def test_the_fleet_is_counted(fleet, overview):
    def counted(title):
        return len(overview[title]["values"]["robot"])

    joints = fleet.joints.values()
    lives = [joint["remaining_hours"]["median"] for joint in joints if joint["remaining_hours"]]
    assert counted("Joints with under 30 days left") == sum(life < 720 for life in lives)
    assert counted("Joints in accelerated wear") == sum(j["phase"] == "accelerated" for j in joints)
    assert counted("Alerts to acknowledge") == 2 + sum(a["level"] != "info" for a in fleet.alerts)
    assert counted("Silent robots") == 2


def test_silence_and_open_alerts_outlast_the_time_range(fleet, see, overview):
    silent = cells(overview["Robots gone silent"], "robot", "silence")
    assert silent == [("gone", 3 * 24), ("long gone", 40 * 24)]
    own = [(ARM, each["id"]) for each in fleet.alerts]
    listed = sorted(cells(overview["Open alerts"], "robot", "id"))
    assert listed == sorted([("gone", 1), ("gone", 2), ("released", 7), *own])
    assert ("released", "Regrease it.") in cells(overview["Open alerts"], "robot", "action")
    assert cells(see("joint", "Open alerts", robot="gone")["Open alerts"], "id") == [(2,)]


def test_the_variables_list_robots_and_their_joints(fleet):
    robots = column(fleet.ask("joint", "variable", "robot"), "value")
    assert robots == ["cell 4", ARM, "gone", "long gone", "replaced"]
    assert column(fleet.ask("joint", "variable", "joint"), "value") == sorted(JOINTS)
    assert column(fleet.ask("joint", "variable", "joint", robot="cell 4"), "value") == [
        "elbow",
        "knee",
    ]


def test_the_robot_page_agrees_with_the_status(fleet):
    rows = fleet.ask("robot", "table", "Joints as last seen")
    assert len(rows) == len(JOINTS)
    for row in rows:
        joint = fleet.joints[row["joint"]]
        assert row["friction_shift"] == pytest.approx(joint["friction_shift"]["value"])
        assert (row["phase"], row["operating_hours"]) == (joint["phase"], joint["operating_hours"])


def test_the_joint_page_draws_the_history(fleet):
    def drawn(title, name, **more):
        return pytest.approx(column(fleet.ask("joint", "timeseries", title, **more), name))

    def kept(name):
        return column([each._asdict() for each in fleet.history], name)

    assert kept("friction_shift") == drawn("Friction shift", "shift")
    assert kept("remaining_hours_low") == drawn("RUL", "10%")
    assert kept("remaining_hours_high") == drawn("RUL", "90%")
    assert kept("temperature") == drawn("Temperature", "temperature")
    assert drawn("Backlash", "backlash", robot="cell 4") == [2.0]
    assert drawn("Friction shift", "warning", ref="B") == [0.2] * len(fleet.history)


def test_a_note_stays_text(fleet):
    (cursor,) = fleet.ask("joint", "annotation", "Maintenance")
    assert cursor["text"] == "regrease elbow: &lt;b&gt;EP2&lt;/b&gt; &amp; more"
    assert cursor["time"] == 1000 * (NOW - 9 * DAY)
    assert column(fleet.ask("robot", "table", "Maintenance"), "note") == ["<b>EP2</b> & more"]


def test_the_alert_rules_fire_for_the_right_robots(fleet, influx):
    found = firing(lambda query, seconds: influx.rows("fleet", filled(query, NOW, seconds)))
    own = {each["level"]: {ARM} for each in fleet.alerts}
    assert found == {
        "twin-critical": {"gone"} | own.get("critical", set()),
        "twin-critical-earlier": set(),
        "twin-warning": own.get("warning", set()),
        "twin-warning-earlier": {"released"},
        "twin-silent": {"gone"},
    }
