"""Apprise, against a real mail server and a real broker, and stand-ins for Slack and Teams."""

import email
import email.policy
import json
import socket
import subprocess
import threading
from contextlib import contextmanager

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.slack import NotifySlack
from outputs.influxdb.servers import free_port, stand_in, until
from outputs.notify.receiving import alert, over, store
from paho.mqtt import client as mqtt

from twin_node.model.config.notify import ReceiverConfig
from twin_node.outputs.notify.receivers import trial
from twin_node.outputs.notify.services import Service

MARKUP = "<b>[x](http://a.test)</b><!channel><at>boss</at>@everyone"


@contextmanager
def mail_server(port):
    class Handler:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    mails, server = [], Controller(Handler(), hostname="127.0.0.1", port=port)
    server.start()
    try:
        yield mails
    finally:
        server.stop()


def mailto(port):
    return f"mailto://127.0.0.1:{port}?from=twin@plant.test&to=planner@plant.test"


def test_mail_waits_for_its_server_and_leads_with_robot_and_action(sync, tmp_path):
    notify = [{"apprise": mailto(port := free_port())}]
    store(tmp_path, alert(1, joint="elbow"), simulated=True)
    code, said = sync(notify)
    assert (code, "could not connect" in said) == (1, True)
    store(tmp_path, over(1, joint="elbow"), simulated=True)
    with mail_server(port) as mails:
        assert [sync(notify)[0], sync(notify)[0]] == [0, 0]
    assert [mail["Subject"] for mail in mails] == [
        "arm (simulated): Regrease and inspect elbow's gear",
        "arm (simulated): Cleared: friction of elbow",
    ]
    assert mails[0].get_body().get_content().startswith("Friction is up.")


def test_users_text_stays_text_in_html_mail(sync, tmp_path):
    store(tmp_path, alert(1, joint="a\r\nBcc: b@plant.test", message=MARKUP))
    with mail_server(port := free_port()) as mails:
        assert sync([{"apprise": mailto(port) + "&format=html"}])[0] == 0
    html = mails[0].get_body("html").get_content()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert mails[0]["Bcc"] is None


def test_apprise_starts_no_thread_that_an_exit_would_wait_for(monkeypatch):
    used = []
    monkeypatch.setattr(NotifyJSON, "send", lambda *_, **__: not used.append(threading.get_ident()))
    Service(ReceiverConfig(apprise="json://127.0.0.1")).send(trial("arm"))
    assert used == [threading.get_ident()]


def test_slack(sync, tmp_path, monkeypatch):
    store(tmp_path, alert(1, joint=MARKUP, message=MARKUP))
    with stand_in(lambda _: (200, b"ok")) as server:
        monkeypatch.setattr(NotifySlack, "webhook_url", server.url)
        assert sync([{"apprise": "slack://T1/B2/C3"}])[0] == 0
    (request,) = server.requests
    (attachment,) = json.loads(request.body)["attachments"]
    assert attachment["title"].startswith("arm: Regrease and inspect &lt;b&gt;")
    assert "&lt;!channel&gt;" in attachment["text"]
    assert not [each for each in (b"<", b"@everyone") if each in request.body]


def test_teams(sync, tmp_path, tls, monkeypatch):
    store(tmp_path, alert(1, joint=MARKUP, message=MARKUP))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with stand_in(lambda _: (202, b""), tls) as server:
        url = server.url.replace("https", "workflows") + "/flow/signature"
        assert sync([{"apprise": url}])[0] == 0
    card = json.loads(server.requests[0].body)["attachments"][0]["content"]
    (text,) = (block["text"] for block in card["body"])
    assert text.startswith("arm: Regrease and inspect")
    assert text.count(r"\[x\]\(") == 2
    assert "entities" not in card["msteams"]


@pytest.fixture
def broker(program, tmp_path):
    """Its first port is open to all, and its second to nobody."""
    ports = free_port(), free_port()
    lines = [f"listener {port} 127.0.0.1\nallow_anonymous " for port in ports]
    config = tmp_path / "mosquitto.conf"
    config.write_text(f"per_listener_settings true\n{lines[0]}true\n{lines[1]}false\n")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", ports[1])) == 0

    with subprocess.Popen([program("mosquitto"), "-c", config]) as process:
        try:
            until(listening)
            yield ports
        finally:
            process.kill()


def test_mqtt(sync, tmp_path, broker):
    store(tmp_path, alert(1, joint="elbow"))
    heard, subscribed = [], threading.Event()
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: heard.append(message.payload.decode())
    client.on_subscribe = lambda *_: subscribed.set()
    client.connect("127.0.0.1", broker[0])
    client.subscribe("plant/alerts", 1)
    client.loop_start()
    try:
        assert subscribed.wait(10)
        threads = set(threading.enumerate())
        closed = {"apprise": f"mqtt://127.0.0.1:{broker[1]}/plant/alerts?rto=1", "name": "bus"}
        assert sync([closed], "--test")[0] == 1
        assert sync([{"apprise": f"mqtt://127.0.0.1:{broker[0]}/plant/alerts"}])[0] == 0
        assert until(lambda: heard)[0].startswith("arm: Regrease and inspect elbow's gear")
        until(lambda: set(threading.enumerate()) <= threads, 5)  # No connection is left open.
    finally:
        client.disconnect()
        client.loop_stop()
    assert len(heard) == 1
