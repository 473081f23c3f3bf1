"""`twin check`."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, stored_twin
from twin_node.common import sag_words
from twin_node.common.errors import TwinError
from twin_node.common.words import duration, printable

if TYPE_CHECKING:
    from twin_node.common.signals import Unknown
    from twin_node.model.joint import Joint
    from twin_node.tools.check import Verdict, WorstSag

HEAVIEST = 1e4
"""kg. No robot carries more."""


def check(
    recording: Annotated[Path, typer.Argument(help="A planned or recorded trajectory.")],
    payload: Annotated[
        float, typer.Option(metavar="KG", help="A further mass at each tool link.")
    ] = 0.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Say whether a program, repeated, would hurt the robot. Exits 1 if it passes a rating."""
    from twin_node.tools.check import duty_of, judge, worst_sag

    if not 0 <= payload <= HEAVIEST:
        raise TwinError(f"--payload: {payload:g} is not a mass from 0 to {HEAVIEST:,.0f} kg")
    twin = stored_twin(config, state)
    if payload and not any(chain.body.tools for chain in twin.robot.chains):
        raise TwinError("--payload needs a URDF, and a tool link that is not a foot")
    duty = duty_of(twin, recording, payload)
    verdicts = judge(twin, duty)
    sags = {tool: _sag(worst) for tool, worst in worst_sag(twin, duty, payload).items()}
    passed = [f"{name}'s {what}" for name, each in verdicts.items() for what in each.passed]
    if as_json:
        joints = {name: asdict(each) for name, each in verdicts.items()}
        print(json.dumps({"joints": joints, "sag_mm": sags}, indent=2))
    else:
        legs = {j for leg in twin.robot.legs for j in leg.joints}
        for j, joint in enumerate(twin.robot.joints):
            print(printable(joint.name))
            for label, text in _lines(verdicts[joint.name], joint, j in legs):
                print(printable(f"  {label:<12} {text}"))
        for tool, sag in sags.items():
            print(printable(tool))
            for label, text in _sag_lines(sag):
                print(
                    textwrap.fill(
                        printable(f"  {label:<12} {text}"), 100, subsequent_indent=" " * 15
                    )
                )
        print(printable(f"Exceeded: {', '.join(passed)}." if passed else "No rating is exceeded."))
        if unknown := [name for name, each in verdicts.items() if each.peak_torque is None]:
            print(printable(f"Not checked for torque: {', '.join(unknown)}."))
    raise typer.Exit(1 if passed else 0)


def _sag(worst: "WorstSag | Unknown") -> dict[str, Any]:
    from twin_node.core.sag import in_mm
    from twin_node.tools.check import WorstSag

    if isinstance(worst, WorstSag):
        return in_mm(worst.sag) | {"time": worst.time, "pose": worst.pose}
    return in_mm(worst)


def _sag_lines(sag: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if sag["value"] is None:
        yield "sag", sag_words.amount(sag)
        return
    yield "sag", f"up to {sag_words.amount(sag)}, at {sag['time']:.1f} s"
    yield "of which", sag_words.shares(sag)
    yield "where", ", ".join(f"{joint} {position:+.2f}" for joint, position in sag["pose"].items())
    if lacking := sag_words.omissions(sag):
        yield "left out", lacking


def _lines(said: "Verdict", joint: "Joint", on_leg: bool) -> Iterator[tuple[str, str]]:
    unit, place = ("Nm", "rad") if joint.rotary else ("N", "m")
    massless = f"the URDF has no masses for {', '.join(joint.massless)}"
    if joint.motor:
        yield "of", joint.motor.label
    if said.peak_torque is None:
        cause = "it needs its motion, and its effort, a baseline or a URDF"
        if joint.weightless:
            cause = f"{massless}; it needs their <inertial>, its effort or a baseline"
        if on_leg:
            cause = "the ground's force is not in the plan; check a recording with its effort"
        yield "torque", f"unknown: {joint.unmodelled or cause}"
        return
    torque = f"{said.peak_torque:.1f} {unit} peak, {said.rms_torque:.1f} RMS"
    if not said.with_friction:
        torque += ", without friction, as there is no baseline"
    elif said.ideal_peak_torque is not None:
        torque += f" (the ideal model: {said.ideal_peak_torque:.1f}, {said.ideal_rms_torque:.1f})"
    yield "torque", torque
    if joint.weightless:
        yield "masses", f"{massless}, so there is no ideal model"
    elif joint.massless:
        lacking = "the ideal model leaves" if said.with_friction else "these figures leave"
        yield "masses", f"{massless}, which {lacking} out"
    margins = {
        "continuous torque": said.continuous_margin,
        "envelope": said.envelope_margin,
        "speed": said.speed_margin,
    }
    words = (f"{k} {'not rated' if m is None else format(m, '+.0%')}" for k, m in margins.items())
    yield "margins", ", ".join(words)
    if said.near_peak_share is not None:
        longest = f", up to {said.longest_near_peak_seconds:.2f} s at once"
        yield (
            "near peak",
            f"{said.near_peak_share:.1%} of the time{longest * bool(said.near_peak_share)}",
        )
    if said.seconds_to_derating is not None:
        yield "heat", f"derates after about {duration(said.seconds_to_derating / 3600)}"
    elif said.settled_temperature is not None:
        yield "heat", f"settles near {said.settled_temperature:.0f} °C"
    if said.wind_up is None:
        yield "wind-up", "unknown: stiffness is neither rated nor measured"
    else:
        zone = f", in stiffness zone {said.stiffness_zone}" if said.stiffness_zone else ""
        yield "wind-up", f"{1e3 * said.wind_up:.2f} m{place}{zone}"
    life = said.catalogue_life_hours
    yield "life", f"{life:,.0f} h (L10) at this duty" if life else "not rated, or not in motion"
    for move in said.costliest_moves:
        path = f"{move.start_position:+.2f} to {move.end_position:+.2f} {place}"
        yield "", f"{move.life_share:.0%} goes to {move.start:.1f}–{move.end:.1f} s, {path}"
