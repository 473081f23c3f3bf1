"""`twin sync`, to real webhooks."""

import logging
import threading

import pytest
from outputs.influxdb import states
from outputs.influxdb.servers import free_port, stand_in
from outputs.notify.receiving import alert, over, store, webhook
from plant import work, write_csv

from twin_node.cli.sync import _notify
from twin_node.common.errors import ConfigError
from twin_node.model.config import load_config
from twin_node.outputs.notify.receivers import receivers
from twin_node.state import outbox

SECRET = "s3cr3t"


def test_replay_outage_maintenance_and_undo(robot, hook, tmp_path, caplog):
    robot.configure(notify=[{"webhook": hook.url, "categories": ["wear"]}])
    day = write_csv(tmp_path / "day.csv", work(5, 40, shift=[0, 0.3, 0], celsius=30, program=5))
    assert robot("replay", day).code == 0
    assert "notifications waiting: 1. `twin sync`" in caplog.text
    hook.answer = None
    assert robot("sync").code == 1
    hook.answer = 200
    assert [robot("sync").code, robot("sync").code] == [0, 0]
    (shown,), (posted,) = robot.status()["alerts"], hook.taken
    assert posted.items() >= (shown | {"robot": "three", "simulated": False}).items()
    assert {each.headers["Idempotency-Key"] for each in hook.requests} == {posted["event_id"]}
    for step in (["ack", "1"], ["maintenance", "regrease", "lift"], ["undo"]):
        assert [robot(*step).code, robot("sync").code, robot("sync").code] == [0, 0, 0]
    assert hook.events == [(1, "raised"), (1, "cleared"), (1, "reopened")]


def test_a_new_receiver_or_a_deleted_outbox_gets_what_is_open(sync, hook, other, tmp_path):
    store(tmp_path, *map(over, range(1, 60)), alert(60), simulated=True)
    assert "left out: 59" in sync([{"webhook": hook.url}])[1]
    both = [{"webhook": other.url}, {"webhook": hook.url}]
    sync(both)
    assert hook.events == other.events == [(60, "raised")]
    (tmp_path / outbox.FILE).unlink()
    sync(both)
    first, again = hook.taken
    assert first == again
    assert first["simulated"]


def test_filters(sync, hook, other, tmp_path):
    stale = alert(3, category="data", kind="stale")
    store(tmp_path, alert(1, level="info"), alert(2), stale, alert(4, category="data", kind="x"))
    quiet = {"webhook": hook.url, "min_level": "warning", "ignore_kinds": ["stale"]}
    sync([quiet, {"webhook": other.url, "categories": ["wear"]}])
    assert [[each["id"] for each in one.taken] for one in (hook, other)] == [[2, 4], [1, 2]]


@pytest.mark.parametrize("code", [400, 500])
def test_one_bad_message_holds_up_no_other(code, sync, hook, tmp_path, monkeypatch):
    hook.answer = lambda payload: code if payload["id"] == 1 else 200
    store(tmp_path, alert(1), alert(2), alert(3))
    for _ in range(2):
        exit_code, said = sync([{"webhook": hook.url}])
        assert (exit_code, hook.events) == (1, [(2, "raised"), (3, "raised")])
        assert f"HTTP {code}" in said
        assert "refused 1 of" in said
    monkeypatch.setattr("twin_node.outputs.notify.queue.GIVE_UP", 0.0)
    assert "refused `alert 1 raised` for a day" in sync([{"webhook": hook.url}])[1]
    assert sync([{"webhook": hook.url}]) == (0, "Sent 0 notifications to receiver 1 (webhook).\n")


def test_nothing_is_lost_to_a_wrong_token(sync, hook, tmp_path, monkeypatch):
    monkeypatch.setattr("twin_node.outputs.notify.queue.GIVE_UP", 0.0)
    hook.answer = 401
    for stage in (alert(1), over(1)):
        store(tmp_path, stage)
        assert sync([{"webhook": hook.url.replace("//", "//me:wrong@")}])[0] == 1
    hook.answer = 200
    assert sync([{"webhook": hook.url.replace("//", "//me:r%40ght@")}])[0] == 0
    assert hook.events == [(1, "raised"), (1, "cleared")]
    assert hook.requests[-1].headers["Authorization"] == "Basic bWU6ckBnaHQ="


def test_a_hanging_receiver_holds_up_neither_another_nor_influxdb(sync, hook, other, tmp_path):
    store(tmp_path, alert(1))
    meeting = threading.Barrier(3, timeout=10)  # None answers until all have been asked.

    def meet(answer):
        meeting.wait()
        return answer

    hook.answer = other.answer = lambda _: meet(200)
    states.store(tmp_path, states.minutes(1))
    with stand_in(lambda _: meet((204, b""))) as influx:
        notify = [{"webhook": hook.url}, {"webhook": other.url}]
        code, said = sync(notify, influxdb={"url": influx.url, "database": "twin"})
    assert (code, len(hook.taken), len(other.taken)) == (0, 1, 1), said


@pytest.mark.parametrize("how", ["webhook", "apprise"])
def test_a_slow_receiver_is_not_sent_copies(how, sync, hook, tmp_path, monkeypatch):
    for module in ("webhook", "services"):
        monkeypatch.setattr(f"twin_node.outputs.notify.{module}.TIMEOUT", 0.2)
    store(tmp_path, alert(1))
    hook.answer = lambda _: threading.Event().wait(0.6) or None
    code, said = sync([{how: hook.url if how == "webhook" else hook.url.replace("http", "json")}])
    assert (code, len(hook.requests)) == (1, 1)
    assert "did not answer" in said


def test_two_syncs_at_once_send_once(hook, tmp_path, sync):
    store(tmp_path)
    sync([{"webhook": hook.url}])
    store(tmp_path, *map(alert, range(1, 6)))
    config = load_config(tmp_path / "robot.yaml")
    arguments = config, tmp_path, receivers(config)[0]
    threads = [threading.Thread(target=_notify, args=arguments) for _ in range(3)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    assert hook.events == [(number, "raised") for number in range(1, 6)]


def test_a_test_message_needs_no_state_and_names_what_failed(sync, hook, tmp_path):
    dead = {"webhook": f"http://127.0.0.1:{free_port()}", "name": "pager"}
    code, said = sync([dead, {"webhook": hook.url}, {"webhook": "${UNSET_URL}"}], "--test")
    assert (code, hook.events) == (1, [(0, "test")])
    assert "receiver pager (webhook): Connection refused" in said
    assert "Sent a test message to receiver 2" in said
    assert "UNSET_URL is not set" in said
    assert hook.taken[0].keys() >= alert(1).keys()
    assert sync([{"webhook": hook.url}], "--test")[0] == 0
    assert sync([{"webhook": hook.url}])[0] == sync([], "--test")[0] == 2
    assert [path.name for path in tmp_path.iterdir()] == ["robot.yaml"]


def test_a_private_authority_and_a_token_from_a_file(sync, tls, tmp_path):
    (tmp_path / "token").write_text("Bearer abc\n")
    with webhook(tls) as hook:
        entry = {"webhook": hook.url, "headers": {"Authorization": {"file": "token"}}}
        assert "certificate is not trusted" in sync([entry], "--test")[1]
        assert sync([entry | {"ca_file": "ca.pem"}], "--test")[0] == 0
    assert [each.headers["Authorization"] for each in hook.requests] == ["Bearer abc"]


@pytest.mark.parametrize("code", [302, 307])
def test_a_redirect_is_not_followed(code, sync, hook, other):
    hook.answer = code, b"", {"Location": other.url}
    notify = [{"webhook": hook.url}, {"apprise": hook.url.replace("http", "json")}]
    exit_code, said = sync(notify, "--test")
    assert (exit_code, len(hook.requests), other.requests) == (1, 2, [])
    assert said.count("a redirect is not followed") == 2


def test_no_secret_is_printed_logged_or_stored(sync, hook, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("TOKEN", SECRET)
    store(state := tmp_path, alert(1))
    hook.answer = 403, SECRET.encode()
    live, dead = hook.url.removeprefix("http://"), f"127.0.0.1:{free_port()}"
    notify = [
        *({"webhook": f"http://me:{SECRET}@{at}/{SECRET}?k={SECRET}"} for at in (live, dead)),
        *({"apprise": f"json://me:{SECRET}@{at}/{SECRET}?+K={SECRET}"} for at in (live, dead)),
        {"webhook": hook.url, "headers": {"Authorization": "${TOKEN}\nX: y"}},
        {"webhook": "${TOKEN}"},
        {"apprise": f"{SECRET}://{SECRET}"},
        {"apprise": f"mailto://{SECRET}:{SECRET}@{dead}?from=a@b.test&to={SECRET}@"},
    ]
    for options in ((), ("--test",)):
        code, said = sync(notify, *options)
        assert code == 1
        assert all(f"receiver {n + 1} (" in said for n in range(len(notify)))
        assert SECRET not in said
    assert SECRET in hook.requests[0].path
    assert SECRET not in repr(load_config(tmp_path / "robot.yaml"))
    files = [path for path in state.rglob("*") if path.is_file() and path.name != "robot.yaml"]
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]


MISTAKES = {
    "http://host/S": "should be a list",
    "{webhook: http://host/S}": "should be a list",
    "[http://host/S]": "notify.0: should be a mapping",
    "[{webhook:http://host/S}]": "a colon needs a space",
    "[{webhok: http://host/S}]": "did you mean `webhook`",
    "[{webhook: host/S}]": "should be like https://",
    "[{webhook: 'http://host:S/'}]": "should be like https://",
    "[{webhook: [S]}]": "should be text",
    "[{webhook: {S}}]": "should be text",
    "[{webhook: {file: 'http://S'}}]": "the path of a file",
    "[{apprise: S}]": "should be a URL",
    "[{apprise: 'a://S', webhook: 'http://S'}]": "either",
    "[{apprise: 'a://S', ca_file: x}]": "for a webhook",
    "[{webhook: 'http://host', headers: Bearer S}]": "should be a mapping",
    "[{webhook: 'http://host', headers: {Bearer S}}]": "no plain word",
    "[{webhook: 'http://host', min_level: S}]": "'warning'",
    "[{webhook: 'http://host', categories: [S]}]": "'wear'",
    "[{webhook: 'http://S'}, {webhook: 'http://S'}]": "a `name` of its own",
}


@pytest.mark.parametrize("given", MISTAKES)
def test_a_mistake_in_the_settings_is_named_and_not_quoted(given, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text(f"robot: arm\njoints: {{elbow: }}\nnotify: {given.replace('S', SECRET)}\n")
    with pytest.raises(ConfigError, match=MISTAKES[given]) as raised:
        load_config(path)
    assert SECRET not in f"{raised.value} {raised.value.__context__}"
