"""The evidence in a wear alert: what was seen, and how sure that is."""

from twin_node.common.signals import Estimate, Finding
from twin_node.common.words import date
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.health.symmetry import Asymmetry


def friction_finding(
    joint: str, shift: Estimate, spent: bool, asymmetry: Asymmetry | None
) -> Finding:
    seen = (
        f"Friction is {shift.value:.0%} ± {shift.sd:.0%} above its baseline, at equal speed, load "
        f"and temperature.{_beside_mirror(asymmetry)}"
    )
    if spent:
        return Finding("wear", "friction", "critical", f"{seen} That is its end of life.", joint)
    return Finding("wear", "friction", "warning", seen, joint)


def backlash_finding(joint: str, backlash: Estimate, limit: float, rotary: bool) -> Finding:
    unit = "mrad" if rotary else "mm"
    seen = f"Backlash is {1e3 * backlash.value:.2g} ± {1e3 * backlash.sd:.1g} {unit}"
    if isinstance(backlash, ByHand):
        seen = f"Backlash was {1e3 * backlash.value:.3g} {unit} by hand on {date(backlash.time)}"
    message = f"{seen}, of {1e3 * limit:.2g} allowed."
    return Finding(
        "wear", "backlash", "critical" if backlash.value >= limit else "warning", message, joint
    )


def _beside_mirror(asymmetry: Asymmetry | None) -> str:
    if not asymmetry or not isinstance(difference := asymmetry.difference, Estimate):
        return ""
    if difference.value > 2 * difference.sd:
        return f" Its mirror image, {asymmetry.mirror}, has not risen as far."
    return f" Its mirror image, {asymmetry.mirror}, has risen too: did the gait or ground change?"
