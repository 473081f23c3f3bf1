"""Where InfluxDB 2 and 3 differ from 1. Neither can be had here, so a stand-in answers as their
source does, and hands the rest on to a real InfluxDB 1.
"""

import json
import re
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest
from outputs.influxdb.boards import cells, displayed, filled, firing
from outputs.influxdb.servers import stand_in
from outputs.influxdb.states import START, alert, deliver, minutes, record, settings, store

from twin_node.outputs.influxdb.server import ServerError
from twin_node.state.store import Store

DAY, OK = 86_400, (204, b"")
FIVE = "Adding a new database would exceed limit of 5 databases"


@pytest.fixture
def before(influx, target):
    """A server in front of the real one. `instead(path, query, request)` may answer first."""
    influx.rows("", f"CREATE DATABASE {target['database']}")

    def serve(instead):
        def answer(request):
            url = urlsplit(request.path)
            path, query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
            if given := instead(path, query, request):
                return given
            asked = query | {"db": target["database"]}
            said = (
                influx.ask(path, request.body or None, **asked)
                if request.body or "q" in query
                else ""
            )
            return (200, json.loads(said)) if said else OK

        return stand_in(answer)

    return serve


def bucket(server):
    return {"url": server.url, "org": "plant", "bucket": "twin"}


def failed(error):
    return 200, {"results": [{"statement_id": 0, "error": error}]}


def invalid(message):
    return 400, {"code": "invalid", "message": message}


def test_a_write_only_token_does_not_make_everything_go_out_again(tmp_path, before, sync):
    store(tmp_path, minutes(90))
    with before(lambda path, *_: path == "query" and failed("database not found: twin")) as server:
        assert "Sent 90 records" in sync(bucket(server))[1]
        del server.requests[:]
        code, said = sync(bucket(server))
    assert code == 0
    assert "Sent 0 records" in said
    assert "cannot be asked what it holds" in said
    assert sum(each.body.count(b"twin_minute") for each in server.requests) == 1


@pytest.mark.parametrize(
    "trouble",
    [
        invalid("write buffer error: error from wal: wal is shutdown and not accepting writes"),
        invalid("write buffer error: error from wal: wal buffer full with 100000 ops"),
        invalid("this service is overloaded, please try again later"),
        invalid("invalid character in database or rp name: must be ASCII, containing only letters"),
        invalid("db name with invalid retention policy, if providing a retention policy name"),
        invalid(f"write buffer error: catalog update error: {FIVE}"),
        invalid(f"write buffer error: line protocol parse failed: {FIVE}"),
        (422, {"error": "partial write of line protocol", "data": [{"error_message": FIVE}]}),
        (400, {"error": "line protocol parsing error", "data": {"error_message": FIVE}}),
    ],
)
def test_the_servers_own_trouble_is_no_verdict_on_the_lines(tmp_path, sync, trouble):
    store(tmp_path, minutes(40))
    script = [trouble]
    with stand_in(lambda _: script.pop() if script else OK) as server:
        with pytest.raises(ServerError, match="answers HTTP 4"):
            deliver(settings(**bucket(server)), tmp_path)
        assert len(server.requests) == 1
        assert sync(bucket(server))[0] == 0
    assert server.requests[1].body == server.requests[0].body


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("lasts", [range(1, 8), range(3, 9), range(1, 1000)], ids=str)
def test_trouble_in_unknown_words_loses_nothing(tmp_path, sync, count, lasts):
    """It lasts for some of the requests. The first is too large, so some may get through."""
    store(tmp_path, minutes(count))
    taken = set()

    def answer(request):
        number = len(server.requests) - 1
        if number == 0 or number in lasts:
            return invalid("something new") if number else (413, b"")
        taken.update(request.body.splitlines())
        return OK

    with stand_in(answer) as server:
        said = sync(bucket(server))[1]
        assert len(server.requests) < 100
        lasts = ()
        said += sync(bucket(server))[1]
    assert "refused" not in said
    assert len(taken) == count + 1


@pytest.mark.parametrize(
    "words",
    [
        "write buffer error: line protocol parse failed: invalid column type for column 'phase'",
        "unable to parse 'twin_maintenance note=\"error from wal\"': bad timestamp",
        "something new",
    ],
)
def test_a_bad_last_line_blocks_nothing(tmp_path, sync, words):
    store(tmp_path, minutes(5))
    with stand_in(lambda r: invalid(words) if b"twin_hour" in r.body else OK) as server:
        assert "refused 1 of the points" in sync(bucket(server))[1]
        assert "Sent 0 records" in sync(bucket(server))[1]


def test_losses_are_found_within_cores_file_limit(tmp_path, influx, target, before, stored, sync):
    def core(path, query, _):
        if path == "query":
            first, last = map(int, re.findall(r"time [><]=? (\d+)s", query["q"]))
            if last - first > 3 * DAY:
                return failed("Query would scan 432 Parquet files, exceeding the file limit.")
        return None

    store(tmp_path, [record(START + day * DAY) for day in range(10)])
    with before(core) as server:
        sync(bucket(server))
        influx.rows(target["database"], f"DELETE WHERE time >= {START + 7 * DAY:.0f}s")
        assert "Sent 3 records" in sync(bucket(server))[1]
    assert len(stored("twin_minute")) == 10


def test_open_alerts_are_right_where_the_first_write_wins(tmp_path, influx, target, before, shown):
    held = set()

    def first_wins(path, query, request):
        keys = {re.sub(rb" .* ", b" ", each): each for each in request.body.splitlines()}
        request.body = b"\n".join(each for key, each in keys.items() if key not in held)
        held.update(keys)

    def ask(query, seconds=DAY):
        return influx.rows(target["database"], filled(query, START + 1000, seconds))

    def after(*alerts):
        store(tmp_path, alerts=alerts)
        deliver(settings(**bucket(server)), tmp_path)
        table = displayed(shown, ask, "fleet", "Open alerts")["Open alerts"]
        return sorted(cells(table, "id", "level")), {uid for uid, x in firing(ask).items() if x}

    with before(first_wins) as server:
        store(tmp_path, alerts=[alert(1, START), alert(2, START), alert(3, START, cleared=START)])
        deliver(settings(**bucket(server)), tmp_path)
        changed = alert(1, START, cleared=START + 9), alert(2, START, level="critical")
        reopened = alert(3, START, acknowledged=START + 5)
        assert after(*changed, reopened) == ([(2, "critical"), (3, "warning")], {"twin-critical"})
        (tmp_path / "outbox.sqlite3").unlink()
        assert after(*(alert(n, START, cleared=START + 99) for n in (2, 3))) == ([], set())
    assert [row["open"] for row in ask("SELECT * FROM twin_alert")] == [True, True, False]


def test_the_date_follows_the_forecast_and_nothing_else_is_sent(tmp_path, target, stored):
    def due_after(low):
        hours = {"low": 100, "median": 200, "high": 300}
        joint = {"remaining_hours": hours, "end_of_life": {"low": low}}
        owner.commit({"status": {"joints": {"elbow": joint}}})
        deliver(settings(**target), tmp_path)
        return [[row["due"] for row in stored(name)] for name in ("twin_alert", "twin_open")]

    store(tmp_path, alerts=[alert(1, START)])
    with closing(Store(tmp_path, "arm", False)) as owner:
        assert due_after("2025-07-01") == due_after("2025-07-01") == [["2025-07-01"]] * 2
        assert due_after("2025-06-25") == [["2025-06-25"], ["2025-07-01", "2025-06-25"]]


def test_a_snapshot_outlasts_retention_and_a_clock_set_back(
    tmp_path, influx, target, stored, monkeypatch
):
    influx.rows("", f"CREATE DATABASE {target['database']} WITH DURATION 7d")
    store(tmp_path, alerts=[alert(1, START)])
    deliver(settings(**target), tmp_path)
    monkeypatch.setattr("time.time_ns", lambda: 0)
    store(tmp_path, alerts=[alert(1, START, level="critical")])
    deliver(settings(**target), tmp_path)
    assert stored("twin_alert") == []
    assert [row["level"] for row in stored("twin_open")] == ["warning", "critical"]
