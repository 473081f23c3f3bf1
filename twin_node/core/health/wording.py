"""What a wear alert says: what was seen, how sure that is, and what to do by when."""

from twin_node.common.signals import Estimate, Finding
from twin_node.common.words import date, duration
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.health.prognosis import Forecast
from twin_node.core.health.symmetry import Asymmetry


def friction_finding(
    joint: str, shift: Estimate, spent: bool, advice: str, asymmetry: Asymmetry | None
) -> Finding:
    seen = (
        f"Friction is {shift.value:.0%} ± {shift.sd:.0%} above its baseline, at equal speed, load "
        f"and temperature.{_beside_mirror(asymmetry)}"
    )
    if spent:
        message = f"{seen} That is its end of life: stop, and inspect or replace the gear."
        return Finding("wear", "friction", "critical", message, joint)
    message = f"{seen} Regrease and inspect the gear.{advice}"
    return Finding("wear", "friction", "warning", message, joint)


def backlash_finding(
    joint: str, backlash: Estimate, limit: float, rotary: bool, advice: str
) -> Finding:
    unit = "mrad" if rotary else "mm"
    seen = f"Backlash is {1e3 * backlash.value:.2g} ± {1e3 * backlash.sd:.1g} {unit}"
    if isinstance(backlash, ByHand):
        seen = f"Backlash was {1e3 * backlash.value:.3g} {unit} by hand on {date(backlash.time)}"
    message = f"{seen}, of {1e3 * limit:.2g} allowed. Inspect the gear and its couplings.{advice}"
    return Finding(
        "wear", "backlash", "critical" if backlash.value >= limit else "warning", message, joint
    )


def replacement_advice(forecast: Forecast, now: float) -> str:
    """A sentence to append, or nothing while no end can be foreseen."""
    if (left := forecast.remaining) is None:
        return ""
    if left.high < 1 / 60:
        return " The forecast gives it no more life: plan a replacement now."
    low, median, high = map(duration, (left.low, left.median, left.high))
    rul = f"Its remaining useful life is about {median} (80% interval: {low} to {high})."
    return f" {rul} Plan a replacement by {date(now + 3600 * left.low)}."


def _beside_mirror(asymmetry: Asymmetry | None) -> str:
    if not asymmetry or not isinstance(difference := asymmetry.difference, Estimate):
        return ""
    if difference.value > 2 * difference.sd:
        return f" Its mirror image, {asymmetry.mirror}, has not risen as far."
    return f" Its mirror image, {asymmetry.mirror}, has risen too: did the gait or ground change?"
