"""Reads what somebody measured by hand and typed, and refuses what is likely in another unit.

A bare number is SI, and must be usual for the joint. With its unit it need only be possible.
"""

import math
import re
from dataclasses import dataclass

from twin_node.common.errors import TwinError
from twin_node.common.records import Quantity
from twin_node.common.signals import Estimate
from twin_node.model.joint import Joint

USUAL_SD: dict[Quantity, float] = {"backlash": 0.05, "stiffness": 0.1}
"""As shares: a dial gauge on a lever, and for stiffness a known weight besides."""

FINEST = {True: 1e-5, False: 2e-6}
"""rad for a rotary joint, m for a linear one: the least sd of a backlash, unless one is given."""

SURPRISING = 10.0
"""The factor from what is known of a joint, beyond which a bare number is in doubt. Degrees for
radians are 57 times too many."""

_DEGREE = math.pi / 180
_ANGLES = {"rad": 1.0, "mrad": 1e-3, "µrad": 1e-6, "deg": _DEGREE}
_ANGLES |= {"arcmin": _DEGREE / 60, "arcsec": _DEGREE / 3600}
_LENGTHS = {"m": 1.0, "mm": 1e-3, "µm": 1e-6}
_SPELLINGS = {"°": "deg", "'": "arcmin", "′": "arcmin", '"': "arcsec", "″": "arcsec"}
_SPELLINGS |= {"u": "µ", "μ": "µ", " ": "", "·": "", "*": ""}
_TYPED = re.compile(r"\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)([^\d,.]*)", re.IGNORECASE)


@dataclass(frozen=True)
class _Scale:
    units: dict[str, float]  # The size of each, SI first.
    shown: str
    usual: tuple[float, float]
    possible: tuple[float, float]


def _per(loads: tuple[str, str], moves: dict[str, float]) -> dict[str, float]:
    sizes = zip(loads, (1.0, 1e3), strict=True)
    return {f"{load}/{move}": a / b for load, a in sizes for move, b in moves.items()}


_SCALES = {  # From a hobby servo or a belt, to the largest cycloidal gear or ball screw.
    ("backlash", True): _Scale(_ANGLES, "mrad", (0.0, 0.035), (0.0, 0.2)),
    ("backlash", False): _Scale(_LENGTHS, "mm", (0.0, 0.002), (0.0, 0.02)),
    ("stiffness", True): _Scale(_per(("Nm", "kNm"), _ANGLES), "kNm/rad", (1e3, 1e8), (1.0, 1e9)),
    ("stiffness", False): _Scale(_per(("N", "kN"), _LENGTHS), "N/µm", (1e4, 1e10), (1e2, 1e11)),
}


def reading(
    joint: Joint, quantity: Quantity, typed: str, typed_sd: str | None, known: float | None
) -> Estimate:
    """`known` is the joint's value so far, if any. Raises `TwinError`."""
    scale, option = _SCALES[quantity, joint.rotary], f"--{quantity}"
    value, bare = _parsed(typed, scale.units, option)
    si, (least, most) = next(iter(scale.units)), scale.possible
    units = f"Write its unit after the number: {_examples(scale)}"
    if not least <= value <= most:
        raise TwinError(f"{option}: {value:g} {si} is not within {least:g} to {most:g}. {units}")
    if bare and (doubt := _doubt(joint, quantity, value, known)):
        raise TwinError(f"{option}: {value:g} {si} is {doubt}. {units}")
    rated = joint.config.ratings.stiffness if quantity == "stiffness" else None
    if rated and not SURPRISING**-2 <= value / rated[1] <= SURPRISING**2:
        raise TwinError(
            f"{option}: {value:g} {si} is over a hundred times off the {rated[1]:g} of "
            "`ratings.stiffness`; check the unit of both"
        )

    usual = max(USUAL_SD[quantity] * value, FINEST[joint.rotary] * (quantity == "backlash"))
    if typed_sd is None:
        return Estimate(value, usual)
    sd, _ = _parsed(typed_sd, scale.units | {"%": value / 100}, f"{option}-sd")
    if not usual / 1000 <= sd <= (value or scale.usual[1]):
        fault = "too small to be true" if sd < usual else "more than the value"
        raise TwinError(f"{option}-sd: {sd:g} {si} is {fault}. {units}, or %")
    return Estimate(value, sd)


def described(joint: Joint, quantity: Quantity, value: Estimate) -> str:
    """Such as "backlash 1.2 ± 0.06 mrad"."""
    scale = _SCALES[quantity, joint.rotary]
    size = scale.units[scale.shown]
    return (
        f"{quantity} {value.value / size:.4g} ± {float(f'{value.sd / size:.2g}'):g} {scale.shown}"
    )


def _parsed(typed: str, units: dict[str, float], option: str) -> tuple[float, bool]:
    """In SI, and whether it came without a unit."""
    if not (parts := _TYPED.fullmatch(typed)):
        raise TwinError(f"{option}: {typed!r} is not a number like 1.5 or 2.1e4, with any unit")
    if not (unit := parts[2].translate(str.maketrans(_SPELLINGS))):
        return float(parts[1]), True
    for name, size in units.items():
        if name.lower() == unit.lower():
            return float(parts[1]) * size, False
    raise TwinError(f"{option}: {parts[2].strip()!r} is not one of {', '.join(units)}")


def _doubt(joint: Joint, quantity: Quantity, value: float, known: float | None) -> str | None:
    rated = joint.config.ratings.stiffness
    if quantity == "stiffness" and (known := known or (rated and rated[1])):
        near = known / SURPRISING <= value <= known * SURPRISING
        return None if near else f"far from the {known:.3g} that is known of {joint.name}"
    if quantity == "backlash" and (known := max(known or 0, joint.config.max_backlash or 0)):
        near = value <= known * SURPRISING
        return None if near else f"far over the {known:.3g} that {joint.name} has or may have"
    least, most = _SCALES[quantity, joint.rotary].usual
    return None if least <= value <= most else "unusual for a joint"


def _examples(scale: _Scale) -> str:
    return ", ".join(unit for unit in scale.units if unit[0] != "k" or unit == scale.shown)
