"""The files in `dashboards/`, without a Grafana server."""

import copy
import re
import sys
from itertools import combinations

import pytest
import yaml
from outputs.influxdb.boards import BOARDS, FOLDER, RULES, queries

from twin_node.outputs.influxdb.grafana import DATA_SOURCE

PANELS = [panel for board in BOARDS.values() for panel in board["panels"]]


def settings_named(key):
    for panel in PANELS:
        own = [each for o in panel["fieldConfig"]["overrides"] for each in o["properties"]]
        yield from (each["value"] for each in own if each["id"] == key)
        if key in panel["fieldConfig"]["defaults"]:
            yield panel["fieldConfig"]["defaults"][key]


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
@pytest.mark.skipif(sys.version_info < (3, 11), reason="Grafana's SDK needs Python 3.11")
def test_the_files_are_what_the_generator_writes(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER.parent)
    from dashboards.generator import files

    for name, text in files().items():
        assert (FOLDER / name).read_text("utf-8") == text, "run `make dashboards`"


def test_they_fit_grafanas_schema_and_spoiled_ones_do_not(node):
    spoiled = copy.deepcopy(BOARDS["joint"])
    spoiled["panels"][0]["options"]["graphMode"] = "spoiled"
    spoiled["panels"][1]["gridPos"]["spoiled"] = 1
    spoiled["panels"][-1]["fieldConfig"]["defaults"]["custom"]["spoiled"] = 1
    problems = node("schema.cjs", [*BOARDS.values(), spoiled])
    assert ["spoiled" in each for each in problems] == [True] * 3, problems


def test_grafana_knows_every_unit(shown):
    used = {unit for unit in settings_named("unit") if not unit.startswith("suffix:")}
    assert "percentunit" in used
    assert used <= set(shown([])["units"])


def test_links_lead_to_dashboards_and_set_their_variables():
    by_uid = {board["uid"]: board for board in BOARDS.values()}
    reached = set()
    for (link,) in settings_named("links"):
        reached.add(uid := re.match(r"/d/([\w-]+)\?", link["url"])[1])
        needed = [v["name"] for v in by_uid[uid]["templating"]["list"] if v["type"] == "query"]
        assert re.findall(r"var-(\w+)=\$\{__data.fields.\1:percentencode", link["url"]) == needed
    assert reached == {"twin-robot", "twin-joint"}


@pytest.mark.parametrize("name", BOARDS)
def test_a_dashboard_defines_its_variables_and_no_panels_overlap(name):
    defined = {each["name"] for each in BOARDS[name]["templating"].get("list", ())}
    assert set(re.findall(r"\$\{([a-z]\w*)", " ".join(queries(name).values()))) == defined
    places = [panel["gridPos"] for panel in BOARDS[name]["panels"]]
    assert all(place["x"] + place["w"] <= 24 for place in places)
    for a, b in combinations(places, 2):
        assert any(a[at] + a[by] <= b[at] or b[at] + b[by] <= a[at] for at, by in ("xw", "yh"))


def test_the_provisioning_fits_the_dashboards_and_the_compose_file():
    provisioning = {path.parent.name: path.read_text() for path in FOLDER.glob("provisioning/*/*")}
    (source,) = yaml.safe_load(provisioning["datasources"])["datasources"]
    asked = {panel["datasource"]["uid"] for panel in PANELS}
    asked |= {rule["data"][0]["datasourceUid"] for rule in RULES}
    assert asked == {source["uid"]} == {DATA_SOURCE}

    grafana = yaml.safe_load((FOLDER / "compose.yaml").read_bytes())["services"]["grafana"]
    used = re.findall(r"\$(\w+)", provisioning["datasources"] + provisioning["dashboards"])
    assert set(used) <= set(grafana["environment"])
    assert f"./json:{grafana['environment']['TWIN_DASHBOARDS']}:ro" in grafana["volumes"]


def test_dashboards_and_rules_name_their_folder_alike():
    """The rules make it by title. A provider that gave a uid would make a second."""
    provisioning = {p.parent.name: yaml.safe_load(p.read_bytes()) for p in FOLDER.glob("pro*/*/*")}
    (provider,) = provisioning["dashboards"]["providers"]
    (group,) = provisioning["alerting"]["groups"]
    assert (provider["folder"], provider.get("folderUid")) == (group["folder"], None)


@pytest.mark.parametrize("name", BOARDS)
def test_only_open_alerts_are_sought_without_a_time(name):
    """InfluxDB 3 would list a day's tags only, and Core refuse to search all time."""
    for key, query in queries(name).items():
        bounded = re.search(r"\$timeFilter|time > \S+ - \$\{reach", query)
        assert bounded or 'FROM "twin_alert" WHERE "open" = true' in query, key


def test_nothing_is_green():
    """A query cannot tell a sound joint from one that has not been heard of."""
    assert [p["title"] for p in PANELS if "green" in str(p["fieldConfig"])] == []
    assert all("thresholds" in p["fieldConfig"]["defaults"] for p in PANELS if p["type"] == "stat")


def test_compose_stays_on_loopback_and_has_no_default_password():
    for service in yaml.safe_load((FOLDER / "compose.yaml").read_bytes())["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        passwords = [value for key, value in service["environment"].items() if "PASSWORD" in key]
        assert passwords
        assert all(re.fullmatch(r"\$\{\w+:\?.*\}", each) for each in passwords)
