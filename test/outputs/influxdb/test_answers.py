"""Answers that a real server does not give on demand, and settings that cannot be used."""

import shutil
import ssl
import subprocess

import pytest
from outputs.influxdb.servers import stand_in
from outputs.influxdb.states import START, deliver, minutes, record, settings, store

from twin_node.outputs.influxdb.server import ServerError

OK = (204, b"")


@pytest.fixture(params=[{"database": "twin"}, {"org": "plant", "bucket": "twin"}], ids=["1", "2"])
def kind(request):
    return request.param


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (200, b"<h1>Log in to the guest network</h1>"),
        (302, b"", {"Location": "/login"}),
        (400, b"<h1>Plain HTTP was sent to an HTTPS port</h1>"),
        (404, {"message": "bucket not found"}),
        (429, b""),
        (500, {"error": "timeout"}),
    ],
    ids=lambda answer: str(answer and answer[0]),
)
def test_only_an_acknowledgement_counts(tmp_path, kind, answer):
    store(tmp_path, minutes(4))
    script = [OK, answer, OK]
    with stand_in(lambda _: script.pop(0)) as server:
        config = settings(url=server.url, **kind)
        with pytest.raises(ServerError):
            deliver(config, tmp_path, most=2)
        assert deliver(config, tmp_path) == 2
    assert server.requests[1].body == server.requests[2].body
    assert "precision=ns" in server.requests[0].path


def test_retry_after_is_honoured(tmp_path, kind, sync):
    store(tmp_path, minutes(1))
    script = [(503, b"", {"Retry-After": "1"}), OK]
    with stand_in(lambda _: script.pop(0)) as server:
        assert sync({"url": server.url, **kind})[0] == 0
    assert server.requests[1].at - server.requests[0].at >= 1


@pytest.mark.parametrize("status", [201, 400, 413, 422])
def test_halving_finds_the_one_bad_line(tmp_path, kind, sync, status):
    store(tmp_path, [*minutes(30), record(START + 1800, phase="bad"), *minutes(30, first=31)])
    taken = []

    def answer(request):
        if b'"bad"' in request.body:
            return status, {"message": "no"}
        taken.extend(request.body.splitlines())
        return OK

    with stand_in(answer) as server:
        assert "refused 1 of the points" in sync({"url": server.url, **kind})[1]
    assert len(taken) == len(set(taken)) == 60 + 2
    assert len(server.requests) < 15


def test_the_token_is_sent_and_never_shown(tmp_path, kind, sync, monkeypatch):
    store(tmp_path, minutes(1))
    monkeypatch.setenv("PLANT_TOKEN", "s3cret")
    with stand_in(lambda r: (401, {"message": f"bad: {r.headers['Authorization']}"})) as server:
        code, said = sync({"url": server.url, "token_env": "PLANT_TOKEN", **kind})
    assert server.requests[0].headers["Authorization"] == "Token s3cret"
    assert code == 1
    assert "bad: Token ***" in said


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"token": "s3cret"}, "INFLUX_TOKEN"),
        ({"url": "http://me:s3cret@127.0.0.1:1"}, "no credentials"),
        ({"url": "http://127.0.0.1:1?p=s3cret"}, "no credentials"),
        ({"url": "127.0.0.1:1"}, "http://host:port"),
        ({"url": "http://127.0.0.1:port"}, "http://host:port"),
        ({"database": None}, "either `database`"),
        ({"org": "plant", "bucket": "twin"}, "either `database`"),
        ({"database": None, "bucket": "twin"}, "`org` and `bucket`"),
        ({"token_file": "absent"}, "absent: cannot read the token"),
        ({"token_file": "two_lines"}, "one line"),
    ],
)
def test_bad_settings_name_their_cause_and_no_secret(tmp_path, sync, given, cause):
    store(tmp_path, minutes(1))
    (tmp_path / "two_lines").write_text("s3cret\nmore")
    with stand_in(lambda _: OK) as server:
        code, said = sync({"url": server.url, "database": "twin"} | given)
    assert (code, server.requests) == (2, [])
    assert cause in said
    assert "s3cret" not in said


def test_https_trusts_only_the_given_authority(tmp_path, kind, sync, need):
    need(shutil.which("openssl"), "openssl")
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca "
        "-subj /CN=plant -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca", tmp_path / "key")
    store(tmp_path, minutes(1))
    with stand_in(lambda _: OK, tls) as server:
        assert "certificate" in sync({"url": server.url, **kind})[1]
        assert server.requests == []
        assert "Sent 1 records" in sync({"url": server.url, "ca_file": "ca", **kind})[1]


def test_sync_needs_a_server_and_a_state(tmp_path, sync):
    assert "nowhere to send to" in sync(None)[1]
    with stand_in(lambda _: OK) as server:
        assert "no state here" in sync({"url": server.url, "database": "twin"})[1]
    assert [path.name for path in tmp_path.iterdir()] == ["robot.yaml"]
