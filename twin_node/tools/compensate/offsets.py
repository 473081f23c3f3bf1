"""From a plan to its offsets, and to what became of each joint's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.compensation.model import CorrectionModel, OffsetChannel
from twin_node.core.compensation.offsetter import Offsetter
from twin_node.core.condition import JointCondition
from twin_node.core.twin import TwinCore
from twin_node.inputs.recordings.tables.plan import RESOLUTION, Plan, PlanFile
from twin_node.inputs.recordings.tables.problems import TableError, naming
from twin_node.model.joint import Joint
from twin_node.model.linkage import NONE
from twin_node.tools.compensate.kinematics import SPARSE, kinematics
from twin_node.tools.compensate.limiting import Limited, limited

TOO_FAST = 3.0
"""Times a joint's top speed. A plan that is mostly faster is in another unit."""

_UNITS = "If it is not in SI units, name the columns like `{}.position [deg]` and `time [ms]`"


@dataclass(frozen=True)
class Outcome:
    """What one joint got."""

    joint: Joint
    largest: float  # rad or m, like the next; zero if it got none.
    last: float
    remarks: tuple[str, ...]  # Why it got none, or less than it needs.


def compensate(
    twin: TwinCore, path: Path, out: Path, on_progress: Callable[[Path, float], None]
) -> tuple[list[Outcome], list[str]]:
    """Write the plan at `path` with its offsets. Returns remarks on the whole plan too.

    The twin learns nothing from it. Raises `TwinError`, leaving `out` as it was.
    """
    joints, model = twin.robot.joints, twin.correction()
    channel = model.offset or OffsetChannel.none(model.effort.velocity.shape)
    with naming(path):
        file = PlanFile(path, twin.config)
        if out.exists() and out.samefile(path):
            raise RecordingError(f"{out}: --out would overwrite the plan itself")
        whole = file.read()
        _, distinct, rows = np.unique(whole.t, return_index=True, return_inverse=True)
        plan = whole[distinct]
        absent = np.isnan(plan.position[0])
        motion, remarks = _motion(plan, joints)

        wanted, offsetter = np.zeros_like(plan.position), Offsetter(len(joints))
        offsetter.load(model)
        for row, dt in enumerate(np.diff(plan.t, prepend=0.0) if channel.limit.any() else ()):
            wanted[row] = offsetter.planned(motion[row], float(dt))
            if not row % 4096:
                on_progress(path, row / len(plan))

        outcomes, offsets, needs = [], np.zeros_like(wanted), _needs(twin, model)
        for j, own in enumerate(twin.condition().joints.values()):
            missing = [joints[i].name for i in np.flatnonzero(absent & needs[j])]
            if obstacle := _obstacle(own, missing):
                outcomes.append(Outcome(own.joint, 0.0, 0.0, (obstacle,)))
                continue
            position = plan.position[:, j]
            room = np.array([position - channel.lower[j], channel.upper[j] - position])
            result = limited(plan.t, wanted[:, j], channel.limit[j], channel.slew[j], room)
            offsets[:, j] = result.offsets
            outcomes.append(_outcome(own, result, abs(wanted[:, j]).max()))
        file.copy(out, whole, offsets[rows])
    return outcomes, remarks


def _motion(plan: Plan, joints: Sequence[Joint]) -> tuple[Array, list[str]]:
    """(rows, 3, joints) of position, velocity and acceleration, and any remarks on them."""
    motion, remarks, ignored = np.zeros((len(plan), 3, len(joints))), list[str](), []
    motion[:, 0] = zeroed(plan.position)
    for j in np.flatnonzero(np.isfinite(plan.position[0])).tolist():
        joint, position, given = joints[j], plan.position[:, j], plan.velocity[:, j]
        remarks += _beyond_limits(plan, position, joint)
        motion[:, 1, j], motion[:, 2, j], used = kinematics(plan.t, position, given, joint)
        if not used and np.isfinite(given).any():
            ignored.append(joint.name)
        speeds = abs(motion[:, 1, j])
        speeds, top = speeds[speeds > joint.rest_speed], joint.declared.velocity_limit
        if top and len(speeds) and (usual := np.median(speeds)) > TOO_FAST * top:
            raise TableError(
                f"{joint.name} would move at {usual:.3g} a second, where its limit is {top:g}. "
                + _UNITS.format(joint.name)
            )
    motion[-1, 1:] = 0.0  # The robot stays where the plan ends.
    if ignored:
        remarks.append(
            f"The velocities of {', '.join(ignored)} have gaps or disagree with the positions, so "
            "the offsets go by the positions alone."
        )
    steps = np.diff(plan.t)[np.diff(motion[:, 0], axis=0).any(axis=1)]
    if (steps > SPARSE).any():
        remarks.append(
            f"It moves between rows that are up to {steps.max():.2g} s apart. There the motion is "
            "a guess, and no offset can follow the load: sample the plan at 50 Hz or more."
        )
    return motion, remarks


def _beyond_limits(plan: Plan, position: Array, joint: Joint) -> Iterator[str]:
    """Raises `TableError` for a position that is a whole range of travel beyond them."""
    lower, upper = joint.declared.position_limits
    beyond = np.maximum(lower - position, position - upper)
    if beyond[row := beyond.argmax()] > 0:
        where = f"{joint.name} is at {position[row]:g}, beyond its limits of {lower:g} to {upper:g}"
        if beyond[row] > upper - lower:
            raise TableError(f"line {plan.line[row]}: {where}. {_UNITS.format(joint.name)}")
        yield f"On line {plan.line[row]} {where}. No offset takes it further."


def _needs(twin: TwinCore, model: CorrectionModel) -> Mask:
    """Row j has the joints whose motion joint j's offset depends on: its tree and its motors'."""
    tree = np.arange(model.joints) - model.joints
    if linkage := model.linkage:
        roots: list[int] = []
        for node, parent in enumerate(linkage.parent.tolist()):
            roots.append(node if parent == NONE else roots[parent])
        moved = linkage.joint != NONE
        tree[linkage.joint[moved]] = np.array(roots)[moved]
    return twin.robot.transmission.shared(tree[:, None] == tree)


def _obstacle(own: JointCondition, missing: list[str]) -> str | None:
    if own.joint.name in missing:
        return "the plan has no position for it"
    if not own.joint.config.max_offset:
        return "it has no `max_offset`"
    if missing:
        return f"its load depends on {', '.join(missing)}, which the plan lacks"
    return None


def _outcome(own: JointCondition, result: Limited, needed: float) -> Outcome:
    unit = "mrad" if own.joint.rotary else "mm"
    limits = {
        f"clipped by `max_offset` on {{}}; it needs {1e3 * needed:.3g} {unit}": result.by_size,
        "slowed by `max_offset_rate` on {}": result.by_slew,
        "cut short by the joint's limits on {}": result.by_range,
    }
    remarks = [text.format(_rows(share)) for text, share in limits.items() if share]
    if needed < RESOLUTION:
        remarks.append("too little is known of it" if own.offset.withheld else "none is due")
    reasons = own.offset.lacking
    for why in dict.fromkeys(reasons.values()):
        parts = (part.replace("_", "-") for part in reasons if reasons[part] == why)
        remarks.append(f"{' and '.join(parts)} left out: {why}")
    largest = float(abs(result.offsets).max())
    return Outcome(own.joint, largest * (largest >= RESOLUTION), result.offsets[-1], tuple(remarks))


def _rows(share: float) -> str:
    return f"{share:.0%} of the rows" if share >= 0.01 else "under 1% of the rows"
