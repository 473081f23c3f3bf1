"""The status as a person reads it in a terminal, and a progress bar."""

import json
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twin_node.common import clock_words, sag_words
from twin_node.common.actions import sources
from twin_node.common.words import ago, date, printable, when
from twin_node.outputs.verdict import REGREASED, Verdict, judge

_WIDTH = 100
_COLUMNS = "joint", "verdict", "hours", "friction", "sensitivity", "backlash", "phase"


def print_status(status: dict[str, Any], as_json: bool = False) -> None:
    if as_json:
        print(json.dumps(status, indent=2))
        return
    verdict = judge(status, time.time())
    said = textwrap.wrap(f"{verdict.headline}. {verdict.detail}", _WIDTH)
    body = *_joints(status, verdict), *_sag(status), *_sensors(status), *_alerts(verdict)
    for line in (_heading(status, verdict), *said, "", *body):
        print(printable(line).rstrip())


@contextmanager
def progress_bar() -> Iterator[Callable[[Path, float], None]]:
    """Yields a function of the file in hand and the share done. Draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda path, done: bar.update(
            task, description=escape(printable(path.name)), completed=done
        )


def _heading(status: dict[str, Any], verdict: Verdict) -> str:
    age = verdict.freshness.age
    since = "no data yet" if status["time"] is None else f"as of {when(status['time'])}"
    since += "" if age is None else f" ({ago(age)})"
    mass = status["payload_kg"]
    payload = (
        f", payload {round(mass['value'], 1) + 0.0:+.1f} ± {mass['sd']:.1f} kg"
        if "sd" in mass
        else ""
    )
    return f"{status['robot']}, {since}{payload}"


def _joints(status: dict[str, Any], verdict: Verdict) -> Iterator[str]:
    rows = [(*_COLUMNS, "remaining useful life")]
    verdicts = {joint.name: joint for joint in verdict.joints}
    remarks: dict[str, list[str]] = {}
    for name, joint in status["joints"].items():
        shift, backlash = joint["friction_shift"], joint["backlash"]
        own, unit = verdicts[name], "mrad" if joint["rotary"] else "mm"
        least, symptoms = joint["sensitivity"]["value"], joint["symptoms"].items()
        watched = ", ".join(kind.replace("_", " ") for kind, each in symptoms if "sd" in each)
        rows.append(
            (
                name,
                own.state,
                f"{joint['operating_hours']:.2f}",
                f"{round(100 * shift['value']):+d}% ± {shift['sd']:.0%}" if "sd" in shift else "?",
                "?" if least is None else f"{least:.0%}",
                f"{1e3 * backlash['value']:.2f} {unit}" if "sd" in backlash else "?",
                "?" if own.state == "blind" else joint["phase"].replace("_", "-"),
                own.life,
            )
        )
        for remark in (
            own.state in ("unconfirmed", "forecast", "learning") and own.summary,
            own.state == "partial" and "sd" in shift and own.summary,
            own.summary.endswith(REGREASED) and own.state != "unconfirmed" and REGREASED,
            "reason" in shift and f"Friction unknown: {shift['reason']}",
            "reason" in shift and watched and f"Watched all the same: {watched}",
            joint["provisional"] and f"Provisional: {joint['provisional']}",
            "reason" in backlash and f"Backlash unknown: {backlash['reason']}",
            *(
                f"{key.capitalize()} is as measured by hand on {date(joint[key]['by_hand'])}"
                for key in ("backlash", "stiffness")
                if "by_hand" in joint[key]
            ),
            *_offset(joint.get("offset")),
            joint.get("motor") and f"Its figures are those of the motor {joint['motor']['name']}",
            joint["note"] and f"Note: {joint['note']}",
        ):
            if remark:
                remarks.setdefault(remark, []).append(name)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
    yield ""
    for remark, names in remarks.items():
        who = "all joints" if len(names) == len(rows) - 1 > 1 else ", ".join(names)
        yield from textwrap.wrap(f"{remark} ({who}).", _WIDTH, subsequent_indent="  ")


def _offset(offset: dict[str, Any] | None) -> Iterator[str]:
    """Only where offsets are on."""
    if offset and offset["limit"]:
        if offset["withheld"]:
            yield f"No offset: {offset['withheld']}"
            return
        yield f"Offsets are on, and {'seen' if offset['applied'] else 'not seen'} to be applied"
        for part, why in offset["lacking"].items():
            yield f"The offset leaves out {part.replace('_', '-')}: {why}"


def _sag(status: dict[str, Any]) -> Iterator[str]:
    for tool, sag in status.get("sag_mm", {}).items():  # An earlier release stored none.
        yield from textwrap.wrap(sag_words.sentence(tool, sag), _WIDTH, subsequent_indent="  ")


def _sensors(status: dict[str, Any]) -> Iterator[str]:
    for name, sensor in status["sensors"].items():
        index = sensor["health_index"]
        level = f"{index['value']:.1f} × baseline" if "sd" in index else index["reason"]
        yield f"Vibration at {name}: {level}; fault: {sensor['fault'].replace('_', ' ')}."
        if clock := sensor.get("clock"):  # An earlier release stored none.
            said = f"Clock of {name}: {clock_words.phrase(clock)}."
            yield from textwrap.wrap(said, _WIDTH, subsequent_indent="  ")


def _alerts(verdict: Verdict) -> Iterator[str]:
    if not verdict.alerts:
        yield from ("", "No open alerts.")
    for alert in verdict.alerts:
        where = alert["joint"] if alert["category"] == "wear" else alert["sensor"] or alert["joint"]
        number = f" {alert['id']}" if alert["id"] else ""
        seen = ", acknowledged" if alert["acknowledged"] else ""
        worsened = alert["critical"] not in (None, alert["raised"])
        critical = f", critical since {when(alert['critical'])}" if worsened else ""
        kinds = ", ".join(dict.fromkeys(source["kind"] for source in sources(alert)))
        yield ""
        yield (
            f"Alert{number}, {alert['level']}: {alert['category']}/{kinds} on "
            f"{where or verdict.robot}, since {when(alert['raised'])}{critical}{seen}"
        )
        yield from textwrap.wrap(
            alert["message"], _WIDTH, initial_indent="  ", subsequent_indent="  "
        )
