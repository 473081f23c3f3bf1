"""Gathers what the page shows, most urgent first, and fills in page.html.j2."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twin_node.common.actions import worded
from twin_node.common.files import written
from twin_node.common.records import Maintenance
from twin_node.model.config import Config
from twin_node.outputs.page.charts import JointCharts, joint_charts
from twin_node.outputs.page.templates import rendered
from twin_node.outputs.verdict import Document, JointVerdict, judge
from twin_node.state.reader import Reader

EARLIER_ALERTS = 20


@dataclass(frozen=True)
class _JointView:
    verdict: JointVerdict
    anchor: str
    status: Document
    sensors: dict[str, Document]
    events: Sequence[Maintenance]
    charts: JointCharts | None


def write_report(config: Config, folder: Path, out: Path) -> None:
    """Raises `TwinError`."""
    with Reader(folder, config.robot) as reader:
        page = render(reader.status(), reader)
    with written(out) as file:
        file.write(page)


def render(status: Document, reader: Reader | None, charts: bool = True, **live: Any) -> str:
    """Without a `reader`, it shows only what the status holds. `live` is for the template."""
    now = time.time()
    verdict, events = judge(status, now), reader.maintenance() if reader else []
    details = reader.details() if reader and charts else {"joints": {}}
    anchors = {name: f"joint-{number}" for number, name in enumerate(status["joints"], 1)}

    def view(joint: JointVerdict) -> _JointView:
        name, drawn = joint.name, None
        own = [event for event in events if event.joint == name]
        if reader and name in details["joints"]:
            drawn = joint_charts(reader, dict(status), details, name, own, now)
        sensors = {key: each for key, each in status["sensors"].items() if each["joint"] == name}
        return _JointView(joint, anchors[name], status["joints"][name], sensors, own, drawn)

    cleared = [alert for alert in status["alerts"] if alert["cleared"] is not None]
    cleared.sort(key=lambda alert: -alert["cleared"])
    return rendered(
        "page.html.j2",
        status=status,
        verdict=verdict,
        joints=[view(joint) for joint in verdict.joints],
        past=[worded(alert, status) for alert in cleared[:EARLIER_ALERTS]],
        simulated=reader.simulated if reader else status["simulated"],
        now=now,
        **{"writable": False, **live},
    )
