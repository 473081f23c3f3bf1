import ssl
import subprocess

import pytest
import yaml
from outputs.notify.receiving import webhook
from plant import command


@pytest.fixture
def hook():
    with webhook() as made:
        yield made


@pytest.fixture
def other():
    with webhook() as made:
        yield made


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr("twin_node.cli.sync.WAITS", (0.0, 0.0, 0.0))


@pytest.fixture
def sync(tmp_path, caplog):
    """`twin sync` of the state in `tmp_path`. Returns its exit code and all that it said."""

    def run(notify, *options, **keys):
        caplog.clear()
        document = {"robot": "arm", "joints": {"elbow": {}}, "notify": notify} | keys
        (config := tmp_path / "robot.yaml").write_text(yaml.dump(document))
        done = command("sync", *options, "--config", config, "--state", tmp_path)
        return done.code, done.out + done.err + caplog.text

    return run


@pytest.fixture
def tls(tmp_path, program):
    """A server's context, whose self-signed certificate is `ca.pem`."""
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    openssl = [program("openssl"), "req", *options.split()]
    subprocess.run(openssl, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    return context
