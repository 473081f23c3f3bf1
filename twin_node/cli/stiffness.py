"""`twin stiffness`."""

import json
import math
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, stored_twin
from twin_node.common.errors import TwinError
from twin_node.common.words import printable

if TYPE_CHECKING:
    from twin_node.tools.stiffness import Calibration

FURTHEST = 5.0
"""Metres from the tool link, beyond which a point was given in millimetres."""


def _point(meaning: str) -> Any:
    return typer.Option(metavar="X,Y,Z", help=f"{meaning}, in m in the tool link's frame.")


def stiffness(
    readings: Annotated[
        Path, typer.Argument(help="Joint positions, payloads and the tool's place.")
    ],
    centre: Annotated[str, _point("The payload's centre of mass")] = "0,0,0",
    marker: Annotated[
        str | None, _point("What was measured. A tracker's is found if not given")
    ] = None,
    tool: Annotated[str | None, typer.Option(metavar="LINK", help="If there are several.")] = None,
    keep: Annotated[bool, typer.Option("--keep", help="Fit only what is not configured.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Fit gear, bearing and link stiffness to measured tool positions. Exits 1 if none fits."""
    import yaml

    from twin_node.tools.stiffness import calibrate, read_readings, settings_of, setup_of

    places = _parsed(centre, "--centre"), _parsed(marker, "--marker") if marker else None
    twin = stored_twin(config, state)
    setup, gears = setup_of(twin, tool, *places, keep), twin.sag().gears
    table = read_readings(readings, twin.robot.joints, setup.joints)
    found = calibrate(twin.config, twin.robot, gears, table, setup)
    keys = settings_of(found, twin.config, gears) if found.explains else None
    if as_json:
        print(json.dumps(_document(found) | {"settings": keys}, indent=2))
    else:
        for line in _report(found, centre):
            print(textwrap.fill(printable(line), 100, subsequent_indent="    "))
        if keys:
            print("\n# For robot.yaml, together, and in place of all that is listed above:")
            print(yaml.safe_dump(keys, sort_keys=False, default_flow_style=None), end="")
    raise typer.Exit(0 if found.explains else 1)


def _parsed(text: str, option: str) -> tuple[float, ...]:
    try:
        point = tuple(map(float, text.split(",")))
    except ValueError:
        point = ()
    if len(point) != 3 or not all(abs(each) <= FURTHEST for each in point):
        raise TwinError(f"{option}: {text!r} is not three numbers in metres, like 0,0,0.05")
    return point


def _document(found: "Calibration") -> dict[str, Any]:
    def finite(value: float) -> float | None:
        return value if math.isfinite(value) else None

    values = [
        {"of": name, "kind": kind, "low": own.least, "high": finite(own.most)}
        | {"value": finite(own.value), "determined": own.determined}
        | {"rival": own.rival and {"of": own.rival.name, "kind": own.rival.kind}}
        for (kind, name), own in found.elements.items()
    ]
    return asdict(found) | {"elements": values}


def _report(found: "Calibration", centre: str) -> Iterator[str]:
    marker = ",".join(f"{each:.4f}" for each in found.marker)
    yield f"{found.poses} poses, with the marker at {marker} and the payload's centre at {centre}."
    if found.unpaired:
        yield f"Left out, as of a pose with one payload only: {_lines(found.unpaired)}."
    for lines in found.outliers:
        yield f"Left out, as far from all the rest: {_lines(lines)}."
    yield "RMS error in how far the payload moves the tool:"
    yield f"  a rigid robot           {1e3 * found.rigid_error:.3f} mm"
    if found.configured_error is not None:
        yield f"  as configured           {1e3 * found.configured_error:.3f} mm"
    yield f"  fitted, held-out poses  {1e3 * found.held_out_error:.3f} mm"
    if not found.explains:
        yield (
            "Stiffness does not explain these readings. Check their signs and units, the payload "
            "and --centre, or measure with a heavier payload."
        )
        return
    yield ""
    yield "With 95% ranges, in Nm/rad for a joint and N·m² for a link:"
    for (kind, name), own in found.elements.items():
        span = (
            f"{own.least:.3g} to {own.most:.3g}" if own.most < math.inf else f"over {own.least:.3g}"
        )
        if not own.least:
            verdict = "unknown: the payload hardly loads it, or the marker does not show it"
        elif own.determined:
            verdict = f"{own.value:.3g} ({span})"
        elif own.rival:
            verdict = f"{span}: it cannot be parted from {own.rival.name} {own.rival.kind}"
        else:
            verdict = f"{span}: too little of it shows above the noise"
        yield f"  {f'{name} {kind}':<24} {verdict}"
    if found.housings:
        yield f"Short links count as part of their joints: {', '.join(found.housings)}."
    if found.straight:
        yield f"Without `ends`, taken to run from joint to joint: {', '.join(found.straight)}."
    if found.unread:
        yield f"Nothing was read along {' or '.join(found.unread)}, so sag there is a guess."


def _lines(numbers: list[int]) -> str:
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
