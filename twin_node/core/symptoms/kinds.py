"""The symptoms, what each means, and what to do about it."""

from dataclasses import dataclass
from typing import NamedTuple

from twin_node.common.signals import Category, Finding, Level
from twin_node.model.joint import Joint


class Symptom(NamedTuple):
    """How much of one symptom a joint shows."""

    value: float
    sd: float
    limit: float  # From which it is alerted.
    at: float = float("nan")  # The joint's position there, or for motor ripple the order.

    @property
    def severity(self) -> float:
        return self.value / self.limit


@dataclass(frozen=True)
class Kind:
    category: Category
    message: str  # With the fields that `finding` gives.


KINDS = {
    "tight_spot": Kind(
        "wear",
        "It needs {torque} more, in both directions, near {position}: a tight spot. Look for "
        "debris or a damaged tooth or raceway there, and for a misaligned shaft.",
    ),
    "joint_ripple": Kind(
        "wear",
        "Its torque has gained a ripple of {torque} that is locked to the joint's angle, most "
        "near {position}. Inspect the output gear, its bearing, and any belt or pulley.",
    ),
    "motor_ripple": Kind(
        "wear",
        "Its torque has gained a ripple of {torque} at {at:.0f} × the motor's angle. Twice a turn "
        "points at a strain-wave gear's wave generator or flexspline, and once at the motor's "
        "shaft, coupling or brake. Inspect them.",
    ),
    "binding": Kind(
        "wear",
        "It binds {value:.1f} times a minute: brief surges of resistance at no fixed place. Look "
        "for debris or pitting in the gear, and sample its grease for iron.",
    ),
    "drag": Kind(
        "wear",
        "It drags by {torque} at all speeds alike, which bad grease would not. Check that the "
        "brake opens fully, and that no seal or cover rubs.",
    ),
    "effort_rise": Kind(
        "wear",
        "The same motion takes {share} more current than at baseline. Unless its load has grown, "
        "regrease and inspect it.",
    ),
    "following_error": Kind(
        "wear",
        "Friction's part of its following error is {share} above that of the same motion at "
        "baseline. Unless its gains were changed, regrease it, and inspect it for friction and "
        "backlash.",
    ),
    "effort_drop": Kind(
        "load",
        "The same motion takes {share} less effort to overcome friction than it did. Look for "
        "lost preload or a slipping belt or coupling. If it was regreased, record that.",
    ),
    "outside_force": Kind(
        "load",
        "Something outside the gear pulls on it by up to {torque}, whichever way it turns, most "
        "near {position}. Check its cables, hoses and balancer. If they or the tool were changed "
        "on purpose, make a new baseline.",
    ),
}


def finding(kind: str, symptom: Symptom, joint: Joint, spent: bool) -> Finding:
    value, sd, limit, at = symptom
    message = KINDS[kind].message.format(
        value=value,
        at=at,
        torque=f"{value:.3g} ± {sd:.2g} {joint.torque_unit}",
        share=f"{value:.0%} ± {sd:.0%}",
        position=f"{at:.2f} rad" if joint.rotary else f"{at:.3f} m",
    )
    level: Level = "critical" if spent else "warning"
    return Finding(KINDS[kind].category, kind, level, message, joint.name, fading=value < limit)
