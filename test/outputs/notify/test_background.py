"""Notifying beside a running twin."""

import os
import resource
import signal
import threading
import time
from contextlib import contextmanager

import pytest
from children import estimators
from outputs.influxdb import states
from outputs.influxdb.servers import stand_in, until
from outputs.notify.receiving import alert, over, status, store
from plant import work

import twin_node
from twin_node.model.config import parse_config
from twin_node.outputs import background
from twin_node.outputs.influxdb.background import record_senders
from twin_node.outputs.notify import background as notifying
from twin_node.outputs.notify.queue import Queue
from twin_node.outputs.notify.receivers import receivers
from twin_node.state import outbox


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(background, "GRACE", 0.0)
    monkeypatch.setattr(background, "LONGEST_WAIT", 0.05)
    for name in ("INTERVAL", "AGAIN", "REFUSED_AGAIN"):
        monkeypatch.setattr(notifying, name, 0.02)


@contextmanager
def beside(folder, *hooks, earlier=None, **keys):
    notify = [{"webhook": each.url} for each in hooks]
    config = parse_config({"robot": "arm", "joints": {"elbow": {}}, "notify": notify} | keys)
    notifier = notifying.Notifier(config, folder)
    every = [*record_senders(config, folder), *notifier.senders]
    with background.running(every, earlier) as senders:
        yield lambda *alerts: notifier.update(status(*alerts)), senders.findings


def test_an_outage_over_a_restart_is_a_finding_and_loses_nothing(hook, other, tmp_path):
    hook.answer = 503
    with beside(tmp_path, hook, other) as (show, findings):
        show(alert(1))
        (finding,) = until(findings)
        assert (finding.kind, "receiver 1 (webhook)" in finding.message) == ("notify", True)
        show(alert(1, level="critical"))
        show(over(1, level="critical"))
    life = [(1, "raised"), (1, "worsened"), (1, "cleared")]
    assert other.events == life
    with beside(tmp_path, hook, other) as (show, findings):
        show(over(1, level="critical"))
        until(findings)
        hook.answer = 200
        until(lambda: not findings())
    assert hook.events == other.events == life


def test_a_restart_is_no_end_of_an_outage(hook, tmp_path, monkeypatch):
    hook.answer = 503
    with beside(tmp_path, hook) as (show, findings):
        show(alert(1))
        (finding,) = until(findings)
    monkeypatch.setattr(background, "GRACE", 3600.0)
    with beside(tmp_path, hook, earlier={"notify": finding.message}) as (_, findings):
        time.sleep(0.3)
        assert findings() == [finding]
        hook.answer = 200
        until(lambda: not findings())


def test_a_refusal_is_a_finding_until_it_is_mended(hook, tmp_path):
    hook.answer = 404
    with beside(tmp_path, hook) as (show, findings):
        show(alert(1))
        assert [each.kind for each in until(findings)] == ["notify_refused"]
        hook.answer = 200
        until(lambda: not findings())
    assert hook.events == [(1, "raised")]


def test_a_refusal_of_its_own_alert_does_not_keep_that_open(hook, tmp_path):
    hook.answer = 400
    with beside(tmp_path, hook) as (show, findings):
        show(alert(1))
        until(findings)
        show(alert(1), alert(2, category="data", kind="notify_refused"))
        until(lambda: b"notify_refused" in hook.requests[-1].body)
        hook.answer = lambda payload: 200 if payload["id"] == 1 else 400
        until(lambda: not findings())


def test_a_missing_secret_is_a_finding_before_there_is_an_alert(tmp_path):
    with beside(tmp_path, notify=[{"webhook": "${UNSET_URL}"}]) as (_, findings):
        assert "UNSET_URL is not set" in until(findings)[0].message


def test_what_hangs_holds_up_nothing_else(hook, other, tmp_path, monkeypatch):
    monkeypatch.setattr(background, "SHUTDOWN_TIMEOUT", 0.5)
    states.store(tmp_path, states.minutes(1))
    release, before = threading.Event(), set(threading.enumerate())
    hook.answer = lambda _: release.wait(30) and 200
    with stand_in(lambda _: release.wait(30) and (204, b"")) as influx:
        target = {"url": influx.url, "database": "twin"}
        with beside(tmp_path, hook, other, influxdb=target) as (show, _):
            until(lambda: influx.requests)
            show(alert(1))
            until(lambda: hook.requests)
            show(over(1))
            until(lambda: len(other.taken) == 2, 10)
        assert hook.taken == []
        release.set()
        started = set(threading.enumerate()) - before
        until(lambda: not any(t.is_alive() for t in started if t.name in ("notify", "influxdb")))
    assert hook.events == other.events


def test_sync_beside_the_twin_delivers_and_ignores_an_older_stored_status(hook, tmp_path, sync):
    store(tmp_path)
    hook.answer = 429, b"", {"Retry-After": "600"}
    with beside(tmp_path, hook) as (show, findings):
        show(alert(1))
        until(findings)
        hook.answer = 200
        assert sync([{"webhook": hook.url}])[0] == 0
    assert (hook.events, len(hook.requests)) == ([(1, "raised")], 2)


def test_an_outbox_that_cannot_be_read_at_first_loses_nothing(hook, tmp_path):
    hook.answer = None
    with beside(tmp_path, hook) as (show, _):
        show(alert(1))
    hook.answer, path = 200, tmp_path / outbox.FILE
    sound = path.rename(tmp_path / "sound")
    path.write_bytes(b"rubbish" * 1000)
    with beside(tmp_path, hook) as (show, findings):
        show(over(1), alert(2))
        assert "damaged" in until(findings)[0].message
        until(lambda: hook.taken)
        sound.replace(path)
        until(lambda: not findings())
    assert hook.events == [(2, "raised"), (1, "raised"), (1, "cleared")]


def test_a_live_twin_with_a_receiver_that_is_down_a_kill_and_a_full_disk(robot, hook, other):
    def events(receiver):
        return [(each["kind"], each["event"]) for each in receiver.taken]

    def run(seconds):
        for _ in range(round(100 * seconds)):
            i = next(samples)
            signals = ("position", "velocity", "effort", "temperature")
            twin.step(block.t[i], **{name: getattr(block, name)[i] for name in signals})

    def run_until(condition):
        until(lambda: run(0.02) or condition(), 60)

    def waiting(place):
        queue = Queue(robot.config, robot.state, receivers(robot.config)[place])
        queue.refresh()
        return queue.waiting

    def limit_files(size):
        (estimator,) = estimators(os.getpid())
        resource.prlimit(estimator, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    ignored = ["stale", "overload", "notify"]  # These depend on how busy the computer is.
    robot.configure(notify=[{"webhook": h.url, "ignore_kinds": ignored} for h in (hook, other)])
    block = work(5, 200, shift=[0, 0.3, 0], celsius=30, program=5)
    samples, hook.answer = iter(range(len(block))), None
    with twin_node.LiveTwin(robot.folder / "robot.yaml", robot.state) as twin:
        run(40)
        run_until(lambda: other.taken and hook.requests)
        until(lambda: not waiting(1))  # A kill before that is noted would repeat it.
        (estimator,) = estimators(os.getpid())
        os.kill(estimator, signal.SIGKILL)
        hook.answer = 200
        run_until(lambda: hook.taken)
        until(lambda: not waiting(0))
        limit_files(0)
        run_until(lambda: len(hook.taken) == len(other.taken) == 2)
        limit_files(resource.RLIM_INFINITY)
        run_until(lambda: len(hook.taken) == len(other.taken) == 3)
    assert robot("sync").code == 0
    expected = [("friction", "raised"), ("storage", "raised"), ("storage", "cleared")]
    assert events(hook) == events(other) == expected
