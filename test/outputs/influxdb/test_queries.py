"""Every query of the dashboards and alert rules, against InfluxDB as the twin fills it."""

from types import SimpleNamespace

import pytest
from outputs.influxdb.boards import BOARDS, RULES, default_seconds, filled, queries
from outputs.influxdb.states import START, alert, deliver, record, settings, store

from twin_node.common.records import Maintenance
from twin_node.model.config import parse_config
from twin_node.sim import JOINTS, Life, robot_document
from twin_node.state.reader import Reader
from twin_node.state.session import Session

NOW, DAY = START + 43_500, 86_400
ARM = "cell 4/a+b (it's, new)"
SOON = {"remaining_hours_low": 900, "remaining_hours_median": 1500, "remaining_hours_high": 3000}
WORN = {"remaining_hours_median": 5, "friction_shift": 0.49, "phase": "accelerated"}


@pytest.fixture(scope="module")
def fleet(influx, tmp_path_factory):
    """An arm that wears out in front of a real twin, and four robots with chosen records."""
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
    other("cell 4", [[record(NOW - 60, friction_shift=0.05, backlash=0.002, **SOON)]])
    other("gone", [[record(NOW - 3 * DAY)]], [[old, alert(2, NOW - 4 * DAY, acknowledged=NOW)]])
    other("long gone", [[record(NOW - 40 * DAY)]], [[alert(1, NOW - 41 * DAY, cleared=NOW)]])
    other("replaced", [[record(NOW - 200, **WORN)], [record(NOW - 100, phase="unknown")]])

    def ask(board, kind, title, ref="A", robot=ARM, joint="elbow", **more):
        query = queries(board)[kind, title, ref]
        text = filled(query, NOW, default_seconds(board), robot=robot, joint=joint, **more)
        return influx.rows("fleet", text)

    with Reader(folder, ARM) as reader:
        history = list(reader.history("elbow"))
    still_open = [each for each in status["alerts"] if each["cleared"] is None]
    return SimpleNamespace(ask=ask, joints=status["joints"], history=history, alerts=still_open)


def column(rows, name):
    return [row[name] for row in rows if row[name] is not None]


@pytest.mark.parametrize("detail", ["twin_hour", "twin_minute"])
@pytest.mark.parametrize("board", BOARDS)
def test_every_column_of_every_query_has_data(fleet, board, detail):
    """A misspelt field is no error to InfluxDB, only an empty answer."""
    for key in queries(board):
        rows = fleet.ask(
            board, *key, robot="cell 4" if key[1] == "Backlash" else ARM, detail=detail
        )
        assert rows, key
        assert all(column(rows, name) for name in rows[0]), (key, rows[0])


@pytest.fixture(scope="module")
def overview(fleet, shown):
    """The Fleet dashboard's panels by title, after Grafana's own filtering and sorting."""
    panels = BOARDS["fleet"]["panels"]
    given = [{"panel": p, "rows": fleet.ask("fleet", p["type"], p["title"])} for p in panels]
    return {p["title"]: t for p, t in zip(panels, shown(given)["tables"], strict=True)}


def cells(table, *names):
    return list(zip(*(table["values"][name] for name in names), strict=True))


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
    assert list(text)[:3] == ["Robot", "Joint", "RUL"]
    assert (text["Robot"][0], text["Joint"][0], text["Phase"][0]) == (ARM, "elbow", "accelerated")
    assert text["RUL"][text["Robot"].index("cell 4")] == "9 weeks"


def test_a_replaced_joint_keeps_nothing_of_its_past(fleet, overview):
    robots = overview["Joints by friction shift"]["values"]["robot"]
    assert sorted(robots) == ["cell 4", *[ARM] * 6]
    (now,) = fleet.ask("joint", "stat", "RUL", robot="replaced")
    assert (now["remaining_hours_median"], now["friction_shift"]) == (None, None)


def test_the_fleet_is_counted(fleet, overview):
    def counted(title):
        return len(overview[title]["values"]["robot"])

    joints = fleet.joints.values()
    lives = [joint["remaining_hours"]["median"] for joint in joints if joint["remaining_hours"]]
    assert counted("Joints with under 30 days left") == sum(life < 720 for life in lives)
    assert counted("Joints in accelerated wear") == sum(j["phase"] == "accelerated" for j in joints)
    assert counted("Alerts to acknowledge") == 1 + sum(a["level"] != "info" for a in fleet.alerts)
    assert counted("Silent robots") == 2


def test_silence_and_open_alerts_outlast_the_time_range(fleet, overview):
    silent = cells(overview["Robots gone silent"], "robot", "silence")
    assert silent == [("gone", 3 * 24), ("long gone", 40 * 24)]
    own = [(ARM, each["id"]) for each in fleet.alerts]
    assert set(cells(overview["Open alerts"], "robot", "id")) == {("gone", 1), ("gone", 2), *own}
    assert column(fleet.ask("joint", "table", "Open alerts", robot="gone"), "id") == [2]


def test_the_variables_list_robots_and_their_joints(fleet):
    robots = column(fleet.ask("joint", "variable", "robot"), "value")
    assert robots == ["cell 4", ARM, "gone", "long gone", "replaced"]
    assert column(fleet.ask("joint", "variable", "joint"), "value") == sorted(JOINTS)
    assert column(fleet.ask("joint", "variable", "joint", robot="cell 4"), "value") == ["elbow"]


def test_the_robot_page_agrees_with_the_status(fleet):
    rows = fleet.ask("robot", "table", "Joints now")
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
    firing = {}
    for rule in RULES:
        asked, _, threshold = rule["data"]
        query = filled(asked["model"]["query"], NOW, asked["relativeTimeRange"]["from"])
        last = {}
        for row in influx.rows("fleet", query):
            *tags, _, value = row.values()
            last[(row["robot"], *tags)] = value
        fires = threshold["model"]["conditions"][0]["evaluator"]
        sign = {"gt": 1, "lt": -1}[fires["type"]]
        firing[rule["uid"]] = {k[0] for k, v in last.items() if sign * (v - fires["params"][0]) > 0}
    own = {each["level"]: {ARM} for each in fleet.alerts}
    assert firing == {
        "twin-critical": {"gone"} | own.get("critical", set()),
        "twin-warning": own.get("warning", set()),
        "twin-silent": {"gone"},
    }
