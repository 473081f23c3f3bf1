"""What real servers end up holding."""

import math
import shutil
from contextlib import closing
from itertools import count
from urllib.parse import unquote

import pytest
from hypothesis import example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from outputs.influxdb.servers import Influx
from outputs.influxdb.states import START, alert, deliver, minutes, record, settings, store

from twin_node.common.records import Maintenance
from twin_node.common.words import printable
from twin_node.outputs.influxdb import points
from twin_node.outputs.influxdb.server import Server
from twin_node.state.reader import Reader
from twin_node.state.store import Store


def test_records_arrive_as_they_are_and_only_once(tmp_path, target, stored, sync):
    store(tmp_path, minutes(90, friction_shift=0.1 + 0.2, backlash=math.inf))
    assert sync(target)[0] == 0
    rows = stored("twin_minute")
    assert [row["sampled"] for row in rows] == [each.time for each in minutes(90)]
    assert rows[0]["time"] == 1000 * START
    assert rows[0]["friction_shift"] == 0.1 + 0.2
    assert "backlash" not in rows[0]
    assert "backlash" in rows[0]["unknown"].split()

    assert "Sent 0 records" in sync(target)[1]
    assert "Sent 90 records" in sync(target, "--all")[1]
    assert stored("twin_minute") == rows


def test_the_open_minute_and_hour_are_overwritten(tmp_path, target, stored):
    for second, heat, torque in ((10, 99.0, 9.0), (59, 30.0, 3.0), (70, 40.0, 4.0)):
        store(tmp_path, [record(START + second, temperature=heat, rms_torque=torque)])
        assert deliver(settings(**target), tmp_path) == 1
    assert [row["temperature"] for row in stored("twin_minute")] == [30, 40]
    (hour,) = stored("twin_hour")
    assert (hour["temperature"], hour["temperature_max"], hour["minutes"]) == (35, 40, 2)
    assert hour["rms_torque"] == pytest.approx(math.sqrt(12.5))
    assert hour["sampled"] == START + 70


def test_thinning_leaves_the_server_its_minutes(tmp_path, target, stored, sync):
    store(tmp_path, minutes(120))
    sync(target)
    store(tmp_path, [record(START + day * 86_400) for day in range(10, 100)])
    with Reader(tmp_path, "arm") as reader:
        assert len(list(reader.history())) == 2 + 90
    assert "Sent 90 records" in sync(target)[1]
    assert len(stored("twin_minute")) == 120 + 90
    assert [row["minutes"] for row in stored("twin_hour")] == [60, 60] + [1] * 90


def test_an_alert_stays_one_point_through_every_change(tmp_path, target, stored):
    changes = (
        alert(1, START, level="info", kind="vibration"),
        alert(1, START + 500, kind="outer_race", acknowledged=START + 600),
        alert(1, START + 500, kind="outer_race", cleared=START + 900),
        alert(1, START + 500, kind="outer_race", level="critical"),
    )
    store(tmp_path, alerts=[alert(2, START, message="Another of the same second.")])
    for change in changes:
        store(tmp_path, alerts=[change])
        deliver(settings(**target), tmp_path)
        first, _ = stored("twin_alert")
        assert all(first[key] == change[key] for key in ("id", "level", "kind", "raised"))
        assert first["open"] == (first["cleared"] == 0) == (change["cleared"] is None)
        assert first["acknowledged"] == bool(change["acknowledged"])


def test_maintenance_of_one_instant_is_all_kept(tmp_path, target, stored):
    events = [Maintenance(START, "elbow", action, "") for action in ("regrease", "baseline")]
    store(tmp_path, maintenance=events)
    deliver(settings(**target), tmp_path)
    assert [row["action"] for row in stored("twin_maintenance")] == ["regrease", "baseline"]


def test_any_name_and_note_survive(influx, target, stored):
    numbers, awkward = count(1), st.text(' ,="\\\n\r\t\0%5C#é关', min_size=1) | st.text(min_size=1)

    @hypothesis_settings(max_examples=20)
    @given(awkward, awkward)
    @example("ends in \\", 'a "note" \\')
    @example('a,b=c "d', "one\ntwin_minute,robot=other sampled=1 1")
    def check(name, note):
        event = Maintenance(START, name, "regrease", note)
        assert server.write([points.maintenance(name, next(numbers), event)]) == []
        row = stored("twin_maintenance")[-1]
        assert unquote(row["robot"]) == unquote(row["joint"]) == name
        assert row["note"] == printable(note)

    with closing(Server(settings(**target).influxdb)) as server:
        check()
    assert stored("twin_minute") == []


def test_whole_numbers_fit_the_float_fields_that_a_server_already_has(
    tmp_path, influx, target, stored, sync
):
    influx.rows("", f"CREATE DATABASE {target['database']}")
    earlier = f"twin_hour,robot=x minutes=1.5 {START:.0f}000000000"
    influx.ask("write", earlier.encode(), db=target["database"])
    store(tmp_path, minutes(3))
    assert sync(target)[0] == 0
    assert sorted(row["minutes"] for row in stored("twin_hour")) == [1.5, 3]


def test_a_series_is_its_measurement_and_tags_whatever_the_names():
    event = Maintenance(START, "left knee\\", "regrease", "a b")
    series = r"twin_maintenance,joint=left\ knee%5C,robot=cell\ 2"
    assert points.maintenance("cell 2", 1, event).series == series


def test_a_simulation_does_not_pass_for_the_robot(tmp_path, target, stored):
    store(tmp_path, minutes(1), simulated=True)
    deliver(settings(**target), tmp_path)
    assert stored("twin_minute")[0]["robot"] == "arm.simulated"


def test_sync_works_beside_an_owner_in_mid_transaction(tmp_path, target, stored, sync):
    store(tmp_path, minutes(3))
    with closing(Store(tmp_path, "arm", False)) as owner:
        owner.add_records(minutes(2, first=3))
        assert "Sent 3 records" in sync(target)[1]
        owner.commit({})
        assert "Sent 2 records" in sync(target)[1]
    assert len(stored("twin_minute")) == 5


@pytest.mark.parametrize(
    "loss", ["DROP DATABASE {database}", f"DELETE WHERE time < {START + 600:.0f}s"]
)
def test_sync_restores_what_the_server_has_lost(tmp_path, influx, target, stored, sync, loss):
    store(tmp_path, minutes(20) + minutes(20, first=1440), [alert(1, START)])
    sync(target)
    influx.rows(target["database"], loss.format(**target))
    assert sync(target)[0] == 0
    assert (len(stored("twin_minute")), len(stored("twin_alert"))) == (40, 1)
    assert stored("twin_open")[-1]["open"]


def test_each_server_gets_everything(tmp_path, target):
    store(tmp_path, minutes(5))
    other = target | {"database": f'the "other" {target["database"]}'}
    assert [deliver(settings(**each), tmp_path) for each in (target, other, target)] == [5, 5, 0]


def test_an_older_database_put_back_hides_no_new_record(tmp_path, target, stored):
    store(tmp_path, minutes(2))
    shutil.copy(tmp_path / "twin.sqlite3", tmp_path / "copy")
    store(tmp_path, minutes(8, first=2))
    deliver(settings(**target), tmp_path)
    shutil.copy(tmp_path / "copy", tmp_path / "twin.sqlite3")
    store(tmp_path, minutes(20, first=10))
    deliver(settings(**target), tmp_path)
    assert len(stored("twin_minute")) == 30


def test_a_damaged_outbox_is_named_and_does_not_stop_the_owner(tmp_path, target, sync):
    (tmp_path / "outbox.sqlite3").write_bytes(b"rubbish" * 1000)
    store(tmp_path, minutes(2))
    code, said = sync(target)
    assert code == 2
    assert "outbox.sqlite3: damaged" in said
    (tmp_path / "outbox.sqlite3").unlink()
    assert "Sent 2 records" in sync(target)[1]


def test_a_refused_line_is_set_aside_until_asked_for(tmp_path, influx, target, stored, sync):
    database = target["database"]
    influx.rows("", f"CREATE DATABASE {database}")
    influx.ask(
        "write", f'twin_minute,robot=x backlash="text" {START:.0f}000000000'.encode(), db=database
    )
    store(tmp_path, minutes(10) + minutes(1, 10, backlash=0.001) + minutes(10, 11))
    code, said = sync(target)
    assert code == 1
    assert "refused 1 of the points" in said
    assert "field type conflict" in said
    assert len(stored("twin_minute")) == 1 + 20

    code, said = sync(target)
    assert code == 0
    assert "Sent 0 records" in said

    influx.rows(database, f"DROP DATABASE {database}")
    code, said = sync(target, "--all")
    assert (code, len(stored("twin_minute"))) == (0, 21)
    assert "refused" not in said


def test_a_stray_stamp_blocks_nothing(tmp_path, target, stored, sync):
    store(tmp_path, [*minutes(2), record(1e11), *minutes(2, first=2)])
    assert "refused 2 of the points" in sync(target)[1]
    assert len(stored("twin_minute")) == 4
    assert "Sent 0 records" in sync(target)[1]


def test_points_beyond_retention_are_reported(tmp_path, influx, target, sync):
    influx.rows("", f"CREATE DATABASE {target['database']} WITH DURATION 1d")
    store(tmp_path, minutes(600))
    said = sync(target)[1]
    assert "refused 610 of the points" in said
    assert "retention" in said


def test_a_password_and_a_small_body_limit(influx, tmp_path, tmp_path_factory, sync, monkeypatch):
    guarded = Influx(
        tmp_path_factory.mktemp("guarded"), HTTP_AUTH_ENABLED="true", HTTP_MAX_BODY_SIZE="4000"
    )
    with guarded:
        guarded.rows("", "CREATE USER admin WITH PASSWORD 'a' WITH ALL PRIVILEGES")
        guarded.login = b"admin:a"
        guarded.rows("", "CREATE DATABASE twin")
        guarded.rows("", "CREATE USER robot WITH PASSWORD 'hunter2'")
        guarded.rows("", "GRANT WRITE ON twin TO robot")
        store(tmp_path, minutes(50))
        target = {"url": guarded.url, "database": "twin"}
        monkeypatch.setenv("INFLUX_TOKEN", "robot:hunter3")
        code, said = sync(target)
        assert code == 1
        assert "check the token in INFLUX_TOKEN" in said
        assert "hunter" not in said

        (tmp_path / "token").write_text("robot:hunter2\n")
        assert sync(target | {"token_file": "token"})[0] == 0
        assert len(guarded.rows("twin", "SELECT * FROM twin_minute")) == 50
        assert "cannot be asked what it holds" in sync(target | {"token_file": "token"})[1]


def test_the_client_writes_to_a_bucket(tmp_path, victoria, sync):
    store(tmp_path, minutes(70, friction_shift=0.25), [alert(1, START)])
    target = {"url": victoria.url, "org": "plant", "bucket": "twin"}
    assert sync(target)[0] == sync(target)[0] == 0
    expected = [("elbow", 1000 * (START + 60 * i), 0.25) for i in range(70)]
    assert victoria.samples("twin_minute_friction_shift") == expected
    assert [value for *_, value in victoria.samples("twin_hour_minutes")] == [60, 10]


def test_a_bucket_on_an_old_server_is_explained(tmp_path, influx, sync):
    store(tmp_path, minutes(2))
    code, said = sync({"url": influx.url, "org": "plant", "bucket": "twin"})
    assert code == 1
    assert "needs `database`" in said
    assert "2 rows wait" in said
