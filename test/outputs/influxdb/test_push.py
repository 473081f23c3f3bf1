"""`twin dashboards`, with the real client and a stand-in for the few calls that it makes."""

import json
import sys
from pathlib import Path

import pytest
from outputs.influxdb.boards import BOARDS
from outputs.influxdb.servers import stand_in


def source(name, **more):
    return {"uid": f"{name}-uid", "name": name, "type": "influxdb", **more}


def grafana(*sources, folders=(), provisioned=()):
    folders = list(folders)

    def answer(request):
        call = request.method, request.path.partition("?")[0]
        if request.headers["Authorization"] != "Bearer s3cret":
            return 401, {"message": "Invalid API key"}
        if call == ("POST", "/api/folders"):
            if folders:
                return 409, {"message": "a folder with this uid exists"}
            folders.append(json.loads(request.body))
            return 200, folders[0]
        if call[0] == "POST" and json.loads(request.body)["dashboard"]["uid"] in provisioned:
            return 400, {"message": "Cannot save provisioned dashboard"}
        return 200, {
            ("GET", "/api/datasources"): sources,
            ("GET", "/api/folders"): folders,
            ("POST", "/api/dashboards/db"): {"status": "success"},
        }[call]

    return stand_in(answer)


def uploads(server):
    return [json.loads(r.body) for r in server.requests if r.path == "/api/dashboards/db"]


@pytest.fixture
def push(twin, monkeypatch):
    monkeypatch.setenv("GRAFANA_TOKEN", "s3cret")
    return lambda server, *options: twin("dashboards", "push", "--url", server.url, *options)


def test_push_uploads_each_dashboard_and_can_be_repeated(push):
    with grafana(source("other"), source("twin", uid="twin-influxdb")) as server:
        assert push(server)[0] == 0
        code, said = push(server)
    assert code == 0
    assert f"{server.url}/d/twin-fleet" in said
    common = {"folderUid": "twin-node", "overwrite": True}
    assert uploads(server) == 2 * [{"dashboard": board, **common} for board in BOARDS.values()]


@pytest.mark.parametrize(
    ("others", "options"),
    [
        ([source("flux", jsonData={"version": "Flux"}), source("logs", type="loki")], ()),
        ([source("lab")], ("--data-source", "plant")),
    ],
)
def test_they_are_pointed_at_the_users_data_source(push, others, options):
    with grafana(*others, source("plant")) as server:
        assert push(server, *options)[0] == 0
    assert "twin-influxdb" not in str(uploads(server))
    assert uploads(server)[0]["dashboard"]["panels"][0]["datasource"]["uid"] == "plant-uid"


@pytest.mark.parametrize(
    ("sources", "token", "cause"),
    [
        ((), "s3cret", "no InfluxDB data source"),
        ((source("a"), source("b")), "s3cret", "--data-source one of: a, b"),
        ((source("a"),), "s3cret-but-wrong", "the token must be"),
        ((source("a"),), "", "GRAFANA_TOKEN"),
    ],
)
def test_a_refusal_names_its_cause(push, monkeypatch, sources, token, cause):
    monkeypatch.setenv("GRAFANA_TOKEN", token)
    with grafana(*sources) as server:
        code, said = push(server)
    assert (code, uploads(server)) == (2, [])
    assert cause in said
    assert "s3cret" not in said


@pytest.mark.parametrize("answer", [None, (200, b"<html>"), (200, {"a": 1}), (502, b"<html>")])
def test_something_else_at_the_address(push, answer):
    with stand_in(lambda _: answer) as server:
        code, said = push(server)
    assert code == 2
    assert server.url in said


def test_provisioned_dashboards_are_named_with_the_way_to_replace_them(push):
    with grafana(source("a"), provisioned=("twin-fleet", "twin-joint")) as server:
        code, said = push(server)
    assert code == 2
    assert "reads Fleet and Joint from files" in said
    assert "dashboards/json/*.json" in said
    assert ("/d/twin-robot" in said, "/d/twin-fleet" in said) == (True, False)


def test_they_join_the_folder_of_the_alert_rules(push):
    folders = {"uid": "twin-node", "title": "old"}, {"uid": "random", "title": "twin_node"}
    with grafana(source("a"), folders=folders) as server:
        assert push(server)[0] == 0
    assert {each["folderUid"] for each in uploads(server)} == {"random"}


def test_the_missing_extra_is_named(push, monkeypatch):
    monkeypatch.setitem(sys.modules, "grafana_client", None)
    with grafana() as server:
        assert ".[grafana]" in push(server)[1]


def test_path_leads_to_the_compose_file(twin):
    assert (Path(twin("dashboards", "path")[1].strip()) / "compose.yaml").is_file()
