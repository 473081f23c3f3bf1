"""Sending beside a running twin."""

import threading
import time

import pytest
from outputs.influxdb.servers import Influx, stand_in, until
from outputs.influxdb.states import START, minutes, record, settings, store

from twin_node.model.config import parse_config
from twin_node.outputs import background
from twin_node.outputs.background import running
from twin_node.outputs.influxdb.background import record_senders
from twin_node.sim import Life, robot_document
from twin_node.state.reader import Reader
from twin_node.state.session import Session


def syncing(config, folder):
    return running(record_senders(config, folder))


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(background, "GRACE", 0.0)
    monkeypatch.setattr(background, "LONGEST_WAIT", 0.05)


def eagerly(server, folder):
    return syncing(settings(url=server.url, database="twin", interval=0.01), folder)


def test_a_server_killed_in_mid_run_ends_with_every_record_once(influx, tmp_path, monkeypatch):
    monkeypatch.setattr(background, "SHUTDOWN_TIMEOUT", 30.0)
    days, folder = list(Life(START, days=15, seconds=2, sensed=()).recordings()), tmp_path / "state"

    def work(some):
        for day in some:
            for half in (day.joints[: len(day.joints) // 2], day.joints[len(day.joints) // 2 :]):
                session.twin.feed(type(day)(half))
                session.twin.troubles["influxdb"] = sender.findings()
                session.save()

    def held():
        rows = server.rows("twin", "SELECT * FROM twin_minute")
        return sorted((row["sampled"], row["joint"], row["archard_exposure"]) for row in rows)

    with Influx(tmp_path) as server:
        server.rows("", "CREATE DATABASE twin")
        target = {"url": server.url, "database": "twin", "interval": 0.02}
        config = parse_config(robot_document() | {"influxdb": target})
        with syncing(config, folder) as sender, Session(config, folder) as session:
            work(days[:4])
            until(held)
            server.kill()
            work(days[4:6])
            (finding,) = until(sender.findings)
            assert (finding.category, finding.kind) == ("data", "influxdb")
            assert "Connection refused" in finding.message
            work(days[6:8])
        with syncing(config, folder) as sender, Session(config, folder) as session:  # A restart.
            work(days[8:10])
            until(sender.findings)
            server.start()
            until(lambda: not sender.findings())
            work(days[10:])
        with Reader(folder, config.robot) as reader:
            kept = sorted((r.time, r.joint, r.archard_exposure) for r in reader.history())
        assert len(kept) >= 6 * len(days)
        assert held() == kept
        outages = server.rows("twin", "SELECT * FROM twin_alert WHERE kind = 'influxdb'")
        assert outages
        assert not any(row["open"] for row in outages)


def test_a_hanging_server_holds_up_neither_the_owner_nor_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "SHUTDOWN_TIMEOUT", 0.01)
    store(tmp_path, minutes(1))
    release = threading.Event()
    with stand_in(lambda _: release.wait(30) and (204, b"")) as server:
        with syncing(settings(url=server.url, database="twin"), tmp_path) as sender:
            until(lambda: server.requests)
            store(tmp_path, minutes(1, first=1))
            assert sender.findings() == []
        (thread,) = (each for each in threading.enumerate() if each.name == "influxdb")
        release.set()
        thread.join()


def test_a_short_outage_raises_no_alert(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "GRACE", 60.0)
    store(tmp_path, minutes(1))
    with stand_in(lambda _: (503, b"")) as server, eagerly(server, tmp_path) as sender:
        until(lambda: len(server.requests) > 2)
        assert sender.findings() == []


def test_retry_after_holds_back_even_the_last_delivery(tmp_path):
    store(tmp_path, minutes(1))
    busy = 429, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}
    with stand_in(lambda _: busy) as server, eagerly(server, tmp_path) as sender:
        until(sender.findings)
        time.sleep(0.2)
    assert len(server.requests) == 1


def test_refused_lines_become_a_finding(tmp_path, target):
    store(tmp_path, [record(1e11)])
    with syncing(settings(**target), tmp_path) as sender:
        (finding,) = until(sender.findings)
    assert finding.kind == "influxdb_refused"
    assert "twin sync --all" in finding.message


def test_a_missing_token_file_is_a_finding_until_it_is_there(tmp_path, target, stored):
    store(tmp_path, minutes(1))
    config = settings(**target, interval=0.01, token_file=tmp_path / "token")
    with syncing(config, tmp_path) as sender:
        assert "cannot read the token" in until(sender.findings)[0].message
        (tmp_path / "token").write_text("a:b")
        until(lambda: not sender.findings())
    assert len(stored("twin_minute")) == 1


def test_without_a_server_nothing_happens(tmp_path):
    before = set(threading.enumerate())
    with syncing(parse_config({"robot": "arm", "joints": {"elbow": {}}}), tmp_path) as sender:
        assert sender.findings() == []
        assert set(threading.enumerate()) <= before
    assert list(tmp_path.iterdir()) == []
