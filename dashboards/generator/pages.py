"""What the three dashboards have around their panels: variables, links and annotations."""

import json
from collections.abc import Sequence
from typing import Any

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import DataSourceRef
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    VariableOption,
    VariableRefresh,
    VariableSort,
)

from dashboards.generator.queries import REACH, ROBOT
from twin_node.outputs.influxdb.grafana import DATA_SOURCE
from twin_node.outputs.influxdb.points import ALERTS, HOURS, MAINTENANCE, MINUTES

SOURCE = DataSourceRef("influxdb", DATA_SOURCE)


def page(
    name: str, about: str, days: int, panels: Sequence[Any], where: str | None = None
) -> dict[str, Any]:
    """With `where`, it is the page of a robot or a joint, chosen by variables."""
    board = dashboard.Dashboard(name).uid(f"twin-{name.lower()}").description(about)
    board.tags(["twin_node"]).time(f"now-{days}d", "now").refresh("1m")
    board.tooltip(DashboardCursorSync.CROSSHAIR)
    others = dashboard.DashboardLink("Twin").type(DashboardLinkType.DASHBOARDS).tags(["twin_node"])
    others.include_vars(True).build().placement = None  # The SDK would hide them in a menu.
    board.link(others)
    for number, panel in enumerate(panels, 1):
        board.with_panel(panel.id(number).datasource(SOURCE))
    # InfluxDB 3 Core by default refuses a query that spans over three days.
    board.with_variable(_choice("reach", "Look back", {"always": "36500d", "2 days": "2d"}))
    if where:
        board.with_variable(_tag("robot", REACH))
        if "${joint" in where:
            board.with_variable(_tag("joint", f"{ROBOT} AND {REACH}"))
        board.with_variable(_choice("detail", "Detail", {"hours": HOURS, "minutes": MINUTES}))
    document: dict[str, Any] = json.loads(json.dumps(board.build(), cls=JSONEncoder))
    _drop_obsolete(document)
    if where:
        wear = f"{where} AND \"category\" = 'wear'"
        marks = ("Maintenance", "purple", MAINTENANCE, where), ("Wear alerts", "red", ALERTS, wear)
        document["annotations"] = {"list": [_annotation(*each) for each in marks]}
    return document


def _drop_obsolete(document: dict[str, Any]) -> None:
    """The SDK writes defaults that Grafana 12's schema does not have."""
    for panel in document["panels"]:
        panel["options"].pop("footer", None)
    for variable in document["templating"].get("list", ()):
        for key in ("auto", "auto_min", "auto_count"):
            del variable[key]


def _choice(name: str, label: str, options: dict[str, str]) -> dashboard.CustomVariable:
    """The first option is the default."""
    variable = dashboard.CustomVariable(name).label(label).allow_custom_value(False)
    variable.values(",".join(f"{text} : {value}" for text, value in options.items()))
    return variable.current(VariableOption(True, *next(iter(options.items()))))


def _tag(name: str, where: str) -> dashboard.QueryVariable:
    variable = dashboard.QueryVariable(name).label(name.title()).datasource(SOURCE)
    variable.query(f'SHOW TAG VALUES FROM "{HOURS}" WITH KEY = "{name}" WHERE {where}')
    return variable.refresh(VariableRefresh.ON_DASHBOARD_LOAD).sort(VariableSort.NATURAL_ASC)


def _annotation(name: str, color: str, measurement: str, where: str) -> dict[str, Any]:
    """By hand, as the SDK's target has room for Grafana's own annotations only."""
    query = f'SELECT "html" AS "text" FROM "{measurement}" WHERE {where} AND $timeFilter'
    target = {"refId": "A", "rawQuery": True, "query": query, "textColumn": "text"}
    return {
        "name": name,
        "datasource": SOURCE.to_json(),
        "enable": True,
        "iconColor": color,
        "target": {**target, "fromAnnotations": True},
    }
