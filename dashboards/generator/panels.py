"""The kinds of panel that the dashboards are made of. Widths are in 24ths of the page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grafana_foundation_sdk.builders import common, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models.common import (
    BigValueGraphMode,
    BigValueTextMode,
    GraphThresholdsStyleMode,
    TooltipDisplayMode,
    VisibilityMode,
)
from grafana_foundation_sdk.models.dashboard import DataTransformerConfig, DynamicConfigValue

from dashboards.generator.quantities import PLAIN, QUANTITIES, steps
from dashboards.generator.queries import Query, open_alerts, over_time

ALERT_COLUMNS = ("level", "robot", "joint", "kind", "message", "since", "acknowledged", "id")


def only(column: str, test: str, value: object, kind: str = "include") -> DataTransformerConfig:
    """Keeps the rows that pass one of Grafana's tests, such as `lower` or `equal`."""
    condition = {"fieldName": column, "config": {"id": test, "options": {"value": value}}}
    options = {"type": kind, "match": "all", "filters": [condition]}
    return DataTransformerConfig("filterByValue", options=options)


def known(field: str) -> DataTransformerConfig:
    """A point that is overwritten keeps the fields that its new version lacks. This hides them."""
    return only("unknown", "regex", rf"\b{field}\b", "exclude")


def count(
    title: str, about: str, color: str, query: Query, *filters: DataTransformerConfig
) -> stat.Panel:
    """The number of rows, which takes `color` unless it is zero."""
    panel = _stat(title, about, query, "robot", "count").transformations(list(filters))
    panel.span(6).no_value("0").decimals(0)
    return _with_defaults(panel, thresholds=steps("green", (1, color)))


def reading(name: str, about: str, query: Query) -> stat.Panel:
    quantity = QUANTITIES[name]
    panel = _with_defaults(_stat(quantity.title, about, query, name), thresholds=steps(PLAIN))
    return panel.span(4).override_by_name(name, quantity.properties("displayName"))


def listing(
    title: str,
    about: str,
    query: Query,
    columns: Sequence[str],
    order: str,
    empty: str,
    *filters: DataTransformerConfig,
) -> table.Panel:
    """Sorted by the column `order`, downwards if that starts with a minus."""
    sort = {"sort": [{"field": order.lstrip("-"), "desc": order.startswith("-")}]}
    arrange = {
        "excludeByName": {"Time": True, "unknown": True},
        "indexByName": {name: place for place, name in enumerate(columns)},
    }
    panel = table.Panel().title(title).description(about).with_target(query).span(24).height(9)
    panel.transformations(list(filters))
    panel.with_transformation(DataTransformerConfig("sortBy", options=sort))
    panel.with_transformation(DataTransformerConfig("organize", options=arrange))
    for name in columns:
        properties = QUANTITIES[name].properties()
        if {"thresholds", "mappings"} & set(QUANTITIES[name].settings):
            properties.append(DynamicConfigValue("custom.cellOptions", {"type": "color-text"}))
        if "noValue" not in QUANTITIES[name].settings:  # Or an empty cell would show `empty`.
            properties.append(DynamicConfigValue("noValue", " "))
        panel.override_by_name(name, properties)
    return panel.no_value(empty)


def alerts(where: str = "") -> table.Panel:
    about = "All that are open, whatever the time range. `twin ack NUMBER` acknowledges one."
    return listing("Open alerts", about, open_alerts(where), ALERT_COLUMNS, "-since", "None open")


def trend(name: str, about: str, *queries: Query, limits: bool = False) -> timeseries.Panel:
    """A quantity against time; with `limits`, its thresholds are drawn as lines."""
    quantity = QUANTITIES[name]
    panel = timeseries.Panel().title(quantity.title).description(about).span(12).height(8)
    panel.targets([replace(each, ref=chr(ord("A") + i)) for i, each in enumerate(queries)])
    panel.unit(quantity.settings["unit"]).interval("1m").line_width(2)
    panel.legend(common.VizLegendOptions().show_legend(True))
    panel.tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
    if limits:
        dashed = common.GraphThresholdsStyleConfig().mode(GraphThresholdsStyleMode.DASHED)
        _with_defaults(panel.thresholds_style(dashed), thresholds=quantity.settings["thresholds"])
    return panel


def banded(panel: timeseries.Panel, middle: str, low: str, high: str) -> timeseries.Panel:
    """Shade between the series `low` and `high`."""
    blue = DynamicConfigValue("color", {"mode": "fixed", "fixedColor": "blue"})
    edge = {"custom.lineWidth": 0, "custom.showPoints": "never"}
    fill = {"custom.fillBelowTo": low, "custom.fillOpacity": 20}
    for name, settings in ((middle, {}), (low, edge), (high, edge | fill)):
        panel.override_by_name(name, [blue, *(DynamicConfigValue(*s) for s in settings.items())])
    return panel


def phases(where: str, height: int) -> statetimeline.Panel:
    panel = statetimeline.Panel().title("Wear phase").span(24).height(height).interval("1m")
    panel.description("The phase as it was judged at the time, from no later data.")
    panel.with_target(over_time('last("phase") AS "phase"', where, "$tag_joint", by="joint"))
    panel.merge_values(True).show_value(VisibilityMode.AUTO)
    panel.legend(common.VizLegendOptions().show_legend(False))
    return _with_defaults(panel, mappings=QUANTITIES["phase"].settings["mappings"])


def _stat(title: str, about: str, query: Query, column: str, calc: str = "last") -> stat.Panel:
    chosen = common.ReduceDataOptions().calcs([calc]).fields(f"/^{column}$/")
    panel = stat.Panel().title(title).description(about).with_target(query).height(4)
    panel.graph_mode(BigValueGraphMode.NONE).text_mode(BigValueTextMode.VALUE)
    return panel.reduce_options(chosen)


def _with_defaults(panel: Any, **settings: Any) -> Any:
    """Set field options from the plain form that overrides take, so each is written once."""
    vars(panel.overrides([]).build().field_config.defaults).update(settings)
    return panel
