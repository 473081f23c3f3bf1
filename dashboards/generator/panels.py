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
from dashboards.generator.queries import CURRENT, Query, newest, open_alerts, over_time

ALERT_COLUMNS = (
    *("level", "robot", "joint", "action", "due", "evidence"),
    *("kind", "since", "acknowledged", "id"),
)

BRIDGED = 2 * 3_600_000
"""Milliseconds without data that a line is drawn across: the hours must join up."""

_HELPERS = ("Time", "unknown", "slot", "open", "superseded")
"""Columns that only the filters need."""

_Test = tuple[str, str, object]


def only(column: str, test: str, value: object, kind: str = "include") -> DataTransformerConfig:
    """Keeps the rows that pass one of Grafana's tests, such as `lower` or `equal`."""
    return _filter(kind, (column, test, value))


def judged(wanted: bool) -> DataTransformerConfig:
    """Keeps the joints whose wear would be seen now, or the others."""
    return _filter(
        "exclude" if wanted else "include",
        ("unknown", "regex", r"\b(friction_shift|sensitivity)\b"),
        ("sensitivity", "isNull", None),  # From the release that had none.
        ("silence", "greater", CURRENT),
    )


def still_open() -> list[DataTransformerConfig]:
    """Makes one list of the answers to `open_alerts`."""
    return [
        DataTransformerConfig("merge", options={}),
        only("open", "equal", True),
        only("superseded", "isNotNull", None, "exclude"),
    ]


def known(field: str) -> DataTransformerConfig:
    """A point that is overwritten keeps the fields that its new version lacks. This hides them."""
    return only("unknown", "regex", rf"\b{field}\b", "exclude")


def count(
    title: str, about: str, color: str, queries: Sequence[Query], *filters: DataTransformerConfig
) -> stat.Panel:
    """The number of rows, in `color` unless it is zero, which it also is if no data comes."""
    panel = _stat(title, about, queries, "robot", "count").transformations(list(filters))
    return _with_defaults(panel.no_value("0").decimals(0), thresholds=steps(PLAIN, (1, color)))


def reading(name: str, about: str, query: Query) -> stat.Panel:
    quantity = QUANTITIES[name]
    panel = _with_defaults(_stat(quantity.title, about, [query], name), thresholds=steps(PLAIN))
    panel.transformations([known(name)]).no_value("unknown")
    return panel.override_by_name(name, quantity.properties("displayName"))


def listing(
    title: str,
    about: str,
    queries: Sequence[Query],
    columns: Sequence[str],
    order: str,
    empty: str,
    *filters: DataTransformerConfig,
) -> table.Panel:
    """Sorted by the column `order`, downwards if that starts with a minus."""
    sort = {"sort": [{"field": order.lstrip("-"), "desc": order.startswith("-")}]}
    arrange = {
        "excludeByName": dict.fromkeys(_HELPERS, True),
        "indexByName": {name: place for place, name in enumerate(columns)},
    }
    panel = table.Panel().title(title).description(about).targets(list(queries)).span(24).height(9)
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
    queries = open_alerts(where)
    return listing(
        "Open alerts", about, queries, ALERT_COLUMNS, "-since", "None open", *still_open()
    )


def unjudged(where: str = "") -> table.Panel:
    about = (
        "A rise in their friction would go unseen: they have had no data for an hour, no baseline, "
        "or no passed self-test. `twin status` says why."
    )
    fields = "friction_shift", "sensitivity"
    columns, queries = ("robot", "joint", *fields, "silence"), [newest(where, *fields)]
    empty = "None with records in this time range"
    return listing("Joints not judged", about, queries, columns, "-silence", empty, judged(False))


def trend(name: str, about: str, *queries: Query, limits: bool = False) -> timeseries.Panel:
    """A quantity against time; with `limits`, its thresholds are drawn as lines."""
    quantity = QUANTITIES[name]
    panel = timeseries.Panel().title(quantity.title).description(about).span(12).height(8)
    panel.targets([replace(each, ref=chr(ord("A") + i)) for i, each in enumerate(queries)])
    panel.unit(quantity.settings["unit"]).interval("1m").line_width(2).span_nulls(BRIDGED)
    panel.legend(common.VizLegendOptions().show_legend(True))
    panel.tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
    if limits:
        dashed = common.GraphThresholdsStyleConfig().mode(GraphThresholdsStyleMode.DASHED)
        _with_defaults(panel.thresholds_style(dashed), thresholds=quantity.settings["thresholds"])
    return panel


def by_joint(
    name: str, about: str, where: str, over: str = "mean", limits: bool = False
) -> timeseries.Panel:
    """A line for each joint."""
    selected = f'{over}("{name}"){" * 1000" * (name == "backlash")} AS "{name}"'
    return trend(name, about, over_time(selected, where, "$tag_joint", by="joint"), limits=limits)


def banded(panel: timeseries.Panel, middle: str, low: str, high: str) -> timeseries.Panel:
    """Shade between the series `low` and `high`."""
    blue = DynamicConfigValue("color", {"mode": "fixed", "fixedColor": "blue"})
    edge = {"custom.lineWidth": 0, "custom.showPoints": "never"}
    fill = {"custom.fillBelowTo": low, "custom.fillOpacity": 20}
    for name, settings in ((middle, {}), (low, edge), (high, edge | fill)):
        panel.override_by_name(name, [blue, *(DynamicConfigValue(*s) for s in settings.items())])
    return panel


def phases(where: str, height: int) -> statetimeline.Panel:
    panel = statetimeline.Panel().title("Wear phase").span(24).height(height).interval("1h")
    panel.description("The phase as it was judged at the time, from no later data. A gap has none.")
    panel.with_target(over_time('last("phase") AS "phase"', where, "$tag_joint", by="joint"))
    panel.merge_values(True).show_value(VisibilityMode.AUTO)
    panel.legend(common.VizLegendOptions().show_legend(False))
    return _with_defaults(panel, mappings=QUANTITIES["phase"].settings["mappings"])


def _filter(kind: str, *tests: _Test) -> DataTransformerConfig:
    """For the rows that pass any of the tests."""
    filters = [
        {"fieldName": column, "config": {"id": test, "options": {"value": value}}}
        for column, test, value in tests
    ]
    options = {"type": kind, "match": "any", "filters": filters}
    return DataTransformerConfig("filterByValue", options=options)


def _stat(
    title: str, about: str, queries: Sequence[Query], column: str, calc: str = "last"
) -> stat.Panel:
    chosen = common.ReduceDataOptions().calcs([calc]).fields(f"/^{column}$/")
    panel = stat.Panel().title(title).description(about).targets(list(queries)).span(4).height(4)
    panel.graph_mode(BigValueGraphMode.NONE).text_mode(BigValueTextMode.VALUE)
    return panel.reduce_options(chosen)


def _with_defaults(panel: Any, **settings: Any) -> Any:
    """Set field options from the plain form that overrides take, so each is written once."""
    vars(panel.overrides([]).build().field_config.defaults).update(settings)
    return panel
