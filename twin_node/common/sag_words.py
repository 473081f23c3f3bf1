"""A tool's sag as people read it, from its entry in the status or in `twin check --json`."""

from collections.abc import Mapping
from typing import Any


def sentence(tool: str, sag: Mapping[str, Any]) -> str:
    """All of it in one."""
    if sag["value"] is None:
        return f"Sag at {tool} {amount(sag)}."
    lacking = omissions(sag)
    return f"Sag at {tool}: {amount(sag)} ({shares(sag)}){lacking and ', without '}{lacking}."


def amount(sag: Mapping[str, Any]) -> str:
    """Such as "1.20 mm ± 0.15 from backlash"."""
    if sag["value"] is None:
        return f"unknown: {sag['reason']}"
    loose = "" if sag["uncertainty"] is None else f" ± {sag['uncertainty']:.2f} from backlash"
    return f"{sag['value']:.2f} mm{loose}"


def shares(sag: Mapping[str, Any]) -> str:
    """Such as "gears 0.80, backlash ?, bearings 0.15, links 0.30 mm"."""
    parts = "gears", "backlash", "bearings", "links"
    return (
        ", ".join(f"{p} {'?' if sag[p] is None else format(sag[p], '.2f')}" for p in parts) + " mm"
    )


def omissions(sag: Mapping[str, Any]) -> str:
    """Such as "the stiffness and backlash of elbow; the mass of forearm". Empty if none."""
    lacks: dict[str, list[str]] = {}
    for lacking, names in sag.get("left_out", {}).items():
        lacks.setdefault(", ".join(names), []).append(lacking.replace("_", " "))
    return "; ".join(f"the {' and '.join(values)} of {names}" for names, values in lacks.items())
