"""Charts of how things are now, against speed, angle and order. Each is None without data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twin_node.outputs.page.charts.chart import Axis, Chart, Mark, Series, short

HARMONICS = 3
"""Of the damaged part's fault order that are marked, and of the highest that are in view."""


def friction_curve(joint: str, curve: Mapping[str, Any] | None, rotary: bool) -> Chart | None:
    if not curve or not curve["speed"][-1]:
        return None
    torque, speed = ("Nm", "rad/s") if rotary else ("N", "m/s")
    key = [("baseline", "baseline"), ("measured", "now")]
    return Chart(
        joint,
        "friction curve",
        f"Friction, {torque}, against speed, {speed}",
        Axis("speed", speed),
        torque,
        [Series(name, style, curve["speed"], curve[name]) for style, name in key],
        view=(0, curve["speed"][-1]),
        include=[0],
        key=key,
    )


def residual(
    joint: str, stored: Mapping[str, Any] | None, alerted: Mapping[str, float], rotary: bool
) -> Chart | None:
    """Residual torque against the joint's position each way, with the places `alerted` by kind."""
    if not stored:
        return None
    torque, x = ("Nm", Axis("angle", "rad")) if rotary else ("N", Axis("position", "m"))
    limit, places = stored["limit"], short(stored["cell"] / 100 * np.array(stored["position"]))
    gaps = (np.flatnonzero(np.diff(places) > 2.5 * stored["cell"]) + 1).tolist()
    key = [("measured", "forwards"), ("backwards", "backwards")]
    series = [
        Series(name, style, places, short(limit / 100 * np.array(stored[name])), gaps=gaps)
        for style, name in key
    ]
    marks = [Mark(at, "critical", kind.replace("_", " ")) for kind, at in alerted.items()]
    ends = [*places, *alerted.values()]
    return Chart(
        joint,
        "residual",
        f"Residual {'torque' if rotary else 'force'}, {torque}, against {x.name}, {x.unit}",
        x,
        torque,
        series,
        view=(min(ends), max(ends)),
        include=(-limit, limit),
        levels=(Mark(limit, "warning", "limit"), Mark(-limit, "warning", "")),
        marks=marks,
        key=key,
    )


def spectrum(sensor: str, found: Mapping[str, Any] | None, title: str) -> Chart | None:
    """An envelope order spectrum, with each part's fault order and the damaged part's harmonics."""
    if not found or len(found["orders"]) < 2:
        return None
    orders, parts = np.asarray(found["orders"]), found["lines"]
    reach = float(min(orders[-1], 1.1 * HARMONICS * max(parts.values(), default=orders[-1])))
    shown = orders <= reach
    marks, key = [], []
    for part, order in parts.items():
        name, damaged = part.replace("_", " "), part == found["fault"]
        initials = "".join(word[0] for word in name.upper().split())
        style = "critical" if damaged else "event"
        marks.append(Mark(float(order), style, initials))
        if damaged:
            marks += [Mark(float(n * order), style, f"×{n}") for n in range(2, HARMONICS + 1)]
        key.append(("", f"{initials} {name} {order:.3g}"))
    heights = np.asarray(found["prominence"])[shown].round(1).tolist()
    return Chart(
        sensor,
        "spectrum",
        title,
        Axis("order", "per motor turn"),
        "× noise",
        [Series("power", "spectrum", short(orders[shown]), heights)],
        view=(0, reach),
        include=(0, 5),
        marks=marks,
        key=key,
    )
