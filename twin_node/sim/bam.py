"""Reads the parameter files of Rhoban's BAM (github.com/Rhoban/bam), models m1 to m6.

BAM's friction depends on the motor's torque as well as on the load, and has more terms than ours.
So our law is fitted to it in steady sliding, by non-negative least squares, and the misfit is told.
"""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.model.physics.friction import Friction
from twin_node.sim.presets import HOBBY_SERVO, STRAIN_WAVE, XL330
from twin_node.sim.servo import CurrentLoop, Loop, VoltageLoop
from twin_node.sim.spec import Spec

BUS_SERVOS = {
    "xl330": (XL330, 7.5),
    "xl320": (XL330, 7.5),
    "mx64": (HOBBY_SERVO, 15.0),
    "mx106": (HOBBY_SERVO, 15.0),
    "sts3215": (HOBBY_SERVO, 7.4),
}
"""The preset that fills in what a file lacks, and the volts at which BAM runs the servo."""

EROBS = {"erob80_100": (100.0, 2.0), "erob80_50": (50.0, 1.0)}
"""The gear ratio, and the derivative gain of BAM's controller over the root of its P gain."""

EROB_AMPERES, EROB_OHMS = 12.0, 2.0
"""BAM's limit on the current, and the resistance that it takes for a file that has none."""

_STRIBECK = ("friction_stribeck", "dtheta_stribeck", "alpha")
_SIDES = ("load_friction_motor", "load_friction_external")
_DIRECTIONAL = (*_STRIBECK, *_SIDES, *(f"{side}_stribeck" for side in _SIDES))
TERMS = {
    "m1": (),
    "m2": _STRIBECK,
    "m3": ("load_friction_base",),
    "m4": (*_STRIBECK, "load_friction_base", "load_friction_stribeck"),
    "m5": _DIRECTIONAL,
    "m6": (*_DIRECTIONAL, *(f"{side}_quad" for side in _SIDES)),
}
"""The keys that each model has beyond Coulomb and viscous friction."""

WORKING_SPEED, WORKING_LOAD = 0.5, 1 / 3
"""Shares of the no-load speed and of the peak torque up to which the law is fitted."""


class BamServo(NamedTuple):
    """What a parameter file gives."""

    spec: Spec
    servo: Loop | None  # None for an eRob without a P gain.
    misfit: float  # RMS relative error of the friction, over the working range
    ignored: tuple[str, ...]  # The file's keys that have no counterpart.


def read_bam(path: str | PathLike[str], p_gain: float | None = None) -> BamServo:
    """The actuator in a parameter file. `p_gain` is BAM's `kp`, by default the servo's usual one.

    Backlash, stiffness, heat and wear are not in the file: they are a preset's, scaled to the
    peak torque. Raises `TwinError` for a file that cannot be read, or of an unknown actuator.
    """
    document = _document(Path(path))
    name = document["actuator"]
    if p_gain is not None and not 0 <= p_gain < math.inf:
        raise TwinError(f"a P gain must be 0 or more, not {p_gain}")
    usual = {"R": EROB_OHMS} if name in EROBS else {"error_gain_ratio": 1.0}
    keys = "kt", "R", "armature", "friction_base", "friction_viscous", *TERMS[document["model"]]
    optional = ("command_delay",) if "command_delay" in document else ()
    given = {key: _number(path, usual | document, key) for key in (*keys, *usual, *optional)}
    kt, ohms = given["kt"], given["R"]

    loop: Loop | None = None
    if name in EROBS:
        (ratio, damping), peak, most = EROBS[name], EROB_AMPERES, EROB_AMPERES
        like = replace(STRAIN_WAVE, gear_ratio=ratio)
        volts = like.drive.voltage
        if p_gain is not None:
            loop = CurrentLoop(kt * p_gain, kt * damping * math.sqrt(p_gain))
    else:
        like, volts = BUS_SERVOS[name]
        peak, most = volts / ohms, 2 * volts / ohms  # No limit: the most flows in reversing.
        firmware = VoltageLoop.of(name, p_gain)
        loop = replace(firmware, gain=firmware.gain * given["error_gain_ratio"])

    friction, misfit = _fit(given, WORKING_SPEED * volts / kt, WORKING_LOAD * kt * peak)
    if not misfit < 1:
        raise TwinError(f"{path}: its friction grows faster than the torque that drives it")
    like = like.scaled(kt * peak / _peak_torque(like))
    spec = replace(
        like,
        rotor_inertia=given["armature"],
        friction=friction,
        motor=replace(like.motor, torque_constant=kt, resistance=ohms, peak_current=most),
        drive=replace(
            like.drive, voltage=volts, delay=given.get("command_delay", like.drive.delay)
        ),
    )
    ignored = tuple(key for key in document if key not in (*given, "model", "actuator"))
    return BamServo(spec, loop, misfit, ignored)


def _peak_torque(spec: Spec) -> float:
    motor = spec.motor
    stall = spec.drive.voltage / motor.resistance
    return float(motor.torque_constant * min(motor.peak_current, stall))


def _document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise TwinError(f"{path} cannot be read as a BAM parameter file: {error}") from None
    for key, known in (("model", [*TERMS]), ("actuator", [*BUS_SERVOS, *EROBS])):
        found = document.get(key) if isinstance(document, dict) else None
        if found not in known:
            raise TwinError(f"{path}: `{key}` is {found!r}, and not one of {', '.join(known)}")
    return dict(document)


def _number(path: object, document: Mapping[str, Any], key: str) -> float:
    value, positive = document.get(key), key in ("kt", "R", "armature", "dtheta_stribeck")
    if not isinstance(value, int | float) or not 0 <= value < math.inf or (positive and not value):
        least = "above 0" if positive else "of 0 or more"
        raise TwinError(f"{path}: `{key}` must be a number {least}, not {value!r}")
    return float(value)


def _steady_drag(given: Mapping[str, float], speed: Array, load: Array) -> Array:
    """The torque that BAM's friction takes from a motor that turns forwards against `load`."""
    k = defaultdict(float, given)
    hump = np.exp(-((speed / given.get("dtheta_stribeck", 1.0)) ** k["alpha"]))
    plain = k["load_friction_base"] + hump * k["load_friction_stribeck"]
    free = k["friction_base"] + hump * k["friction_stribeck"] + k["friction_viscous"] * speed
    drag = free
    for _ in range(200):  # The motor's torque includes the drag, and adds to it.
        motor = load + drag
        sliding, sticking = (
            abs(k[_SIDES[0] + end] * motor + k[_SIDES[1] + end] * load) for end in ("", "_stribeck")
        )
        of_load, of_motor = k[f"{_SIDES[1]}_quad"] * load**2, k[f"{_SIDES[0]}_quad"] * motor**2
        squared = np.where(abs(load) < abs(motor), of_load, of_motor) * (motor * load > 0)
        drag = (drag + free + plain * abs(motor + load) + sliding + hump * (sticking + squared)) / 2
    return drag


def _fit(given: Mapping[str, float], top_speed: float, top_load: float) -> tuple[Friction, float]:
    """Our nearest law, and its misfit."""
    from scipy.optimize import nnls  # Slow to import, and no simulation needs it.

    speeds, loads = top_speed * np.linspace(1e-3, 1, 24), top_load * np.linspace(-1, 1, 21)
    speed, load = (grid.ravel() for grid in np.meshgrid(speeds, loads))
    drag, nothing = _steady_drag(given, speed, load), Friction(0.0, 0.0, 1.0, 0.0, 0.0)
    if not (drag < 1e3 * top_load).all():
        return nothing, math.inf
    # Errors count in proportion, or heavy loads would make the unloaded joint far too sticky.
    scale = drag + 1e-6 * top_load

    def fitted(width: float) -> tuple[Friction, float]:
        terms: list[dict[str, float]] = [
            {"coulomb": 1.0},
            {"viscous": 1.0},
            {"stribeck": float("friction_stribeck" in given), "stribeck_speed": width},
            {"load_factor": 0.5, "load_bias": 1.0},  # Only while it drives the load,
            {"load_factor": 0.5, "load_bias": -1.0},  # and only while the load drives it.
        ]
        columns = [replace(nothing, **term).torque(speed, load, 1.0) for term in terms]
        weights, norm = nnls(np.transpose(columns / scale), drag / scale)
        coulomb, viscous, stribeck, driving, driven = weights.round(12).tolist()
        bias = (driving - driven) / (driving + driven or 1)
        law = Friction(coulomb, stribeck, width, (driving + driven) / 2, viscous, load_bias=bias)
        return law, float(norm / math.sqrt(drag.size))

    widths = given.get("dtheta_stribeck", 1.0) * 2 ** np.linspace(-2, 1, 13)
    return min(map(fitted, widths.tolist()), key=lambda pair: pair[1])
