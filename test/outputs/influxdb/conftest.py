import json
import os
import shutil
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import pytest
import yaml
from outputs.influxdb.servers import Influx, Victoria

from twin_node.cli import main

_NUMBERS = count()


@pytest.fixture(scope="session")
def need():
    def check(found, what):
        if not found:
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"no {what}; run .ci/programs")

    return check


@pytest.fixture(scope="session")
def influx(need, tmp_path_factory):
    need(shutil.which("influxd"), "influxd")
    with Influx(tmp_path_factory.mktemp("influx")) as server:
        yield server


@pytest.fixture
def victoria(need, tmp_path_factory):
    need(shutil.which("victoria-metrics"), "victoria-metrics")
    with Victoria(tmp_path_factory.mktemp("victoria")) as server:
        yield server


@pytest.fixture(scope="session")
def node(need):
    """Runs a script in `grafana/` on some JSON, with Grafana's own libraries."""
    here = Path(__file__).resolve().parent
    modules = here.parents[2] / ".venv/grafana/node_modules"
    need(shutil.which("node") and modules.is_dir(), "Node.js with Grafana's libraries")

    def run(script, given):
        done = subprocess.run(
            ["node", here / "grafana" / script],
            input=json.dumps(given),
            env=os.environ | {"NODE_PATH": str(modules)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-2000:]
        return json.loads(done.stdout.splitlines()[-1])  # A library greets on loading.

    return run


@pytest.fixture(scope="session")
def shown(node):
    return partial(node, "display.cjs")


@pytest.fixture
def target(influx):
    """The settings for a database that does not exist yet."""
    return {"url": influx.url, "database": f"test{next(_NUMBERS)}"}


@pytest.fixture
def stored(influx, target):
    return lambda measurement: influx.rows(target["database"], f"SELECT * FROM {measurement}")


@pytest.fixture(autouse=True)
def no_tokens(monkeypatch):
    for variable in ("INFLUX_TOKEN", "GRAFANA_TOKEN", "GRAFANA_URL"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def twin(monkeypatch, capsys, caplog):
    """Runs the command, and returns its exit code and all that it said."""

    def run(*arguments):
        caplog.clear()
        monkeypatch.setattr(sys, "argv", ["twin", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr()) + caplog.text

    return run


@pytest.fixture
def sync(twin, tmp_path, monkeypatch):
    """`twin sync` of the state in `tmp_path`, with the given `influxdb` section."""
    monkeypatch.setattr("twin_node.cli.sync.WAITS", (0.01, 0.01))

    def run(influxdb, *options):
        config = tmp_path / "robot.yaml"
        config.write_text(
            yaml.dump({"robot": "arm", "joints": {"elbow": {}}, "influxdb": influxdb})
        )
        return twin("sync", *options, "--config", config, "--state", tmp_path)

    return run
