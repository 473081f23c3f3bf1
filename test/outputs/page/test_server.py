"""What the page's server lets through."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from twin_node.common.errors import TwinError
from twin_node.outputs.page.access import Access
from twin_node.outputs.page.routes import application
from twin_node.outputs.page.server import serving
from twin_node.state import requests
from twin_node.state.database import FILE

TOKEN = "0123456789abcdef"


def client(robot, access, live=lambda: None):
    return application(robot.config, robot.state, access, live).test_client()


def test_it_is_local_and_serves_no_files(robot):
    with serving(robot.config, robot.state, port=0) as address:

        def code(method, path, **headers):
            connection = HTTPConnection(urlsplit(address).netloc)
            connection.request(method, path, headers=headers)
            return connection.getresponse().status

        assert address.startswith("http://127.0.0.1:")
        assert [code("GET", path) for path in ("/", "/status.json", f"/{FILE}")] == [200, 200, 404]
        assert code("GET", "/", Host="elsewhere.example") == 403
        taken = serving(robot.config, robot.state, port=urlsplit(address).port)
        with pytest.raises(TwinError, match="--port"), taken:
            pass


@pytest.mark.parametrize(
    ("access", "headers", "code"),
    [
        (Access(False), {"Origin": "http://localhost:1"}, 403),
        (Access(False), {"Origin": "null"}, 403),
        (Access(False), {"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        (Access(False), {"X-Forwarded-For": "192.0.2.1"}, 403),
        (Access(False), {"Content-Type": "text/plain"}, 415),
        (Access(True), {}, 403),
        (Access(True), {"Authorization": "Bearer "}, 403),
        (Access(True, TOKEN), {}, 401),
        (Access(True, TOKEN), {"Authorization": f"Bearer {TOKEN}é"}, 401),
        (Access(True, TOKEN), {"Authorization": f"Bearer {TOKEN}", "Host": "cell4.example"}, 202),
        (Access(False), {"Origin": "http://localhost"}, 202),
    ],
)
def test_who_may_change_the_twin(worn, monkeypatch, access, headers, code):
    monkeypatch.setattr(requests, "applied", lambda path: False)  # No owner runs.
    headers = {"Content-Type": "application/json"} | headers
    answer = client(worn, access).post("/acknowledge", data='{"alerts": [1]}', headers=headers)
    assert (answer.status_code, len(requests.waiting(worn.state))) == (code, code == 202)


def test_beyond_loopback_and_without_a_token_the_page_can_be_read_and_has_no_buttons(worn):
    assert [Access.at(host).exposed for host in ("0.0.0.0", "::", "::1")] == [True, True, False]
    page = client(worn, Access(True)).get("/", headers={"Host": "cell4.example"}).text
    assert ("read-only" in page, "data-acknowledge" in page) == (True, False)


def test_a_short_token_is_refused_and_not_quoted(monkeypatch):
    monkeypatch.setenv("TWIN_PAGE_TOKEN", "hunter2")
    with pytest.raises(TwinError, match="at least 16") as refusal:
        Access.at("127.0.0.1")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("/acknowledge", b'{"alerts": [7]}', "no open alert 7; the open ones are 1"),
        ("/acknowledge", b"{", "truncated"),
        ("/maintenance", b'{"action": "polish", "joints": ["lift"]}', "polish"),
        ("/maintenance", b'{"action": "replace", "joints": []}', "joints"),
        ("/maintenance", b'{"action": "replace", "joints": ["\xff"]}', "UTF-8"),
    ],
)
def test_a_bad_request_is_told_why(worn, route, body, cause):
    answer = client(worn, Access(False)).post(route, data=body, content_type="application/json")
    assert (answer.status_code, cause in answer.text) == (400, True)
    assert requests.waiting(worn.state) == []


def test_the_live_verdict_outlasts_its_database(worn):
    status = worn.status()
    (worn.state / FILE).write_bytes(b"?" * 4096)
    page = client(worn, Access(False), lambda: status).get("/").text
    assert "<h1>Regrease and inspect lift" in page
    assert "The history cannot be shown" in page
