"""Elastostatic calibration, from how the tool moves when the payload changes in one pose.

That shift is linear in the compliances. It holds nothing of the kinematic errors, the tracker's
origin or the links' own weight, which would each swamp the sag in a position.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.compensation.gears import Gear
from twin_node.inputs.recordings.tables.problems import TableError, naming
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription
from twin_node.model.structure import Element
from twin_node.tools.stiffness.effects import Statics
from twin_node.tools.stiffness.readings import Readings
from twin_node.tools.stiffness.registration import register
from twin_node.tools.stiffness.setup import Setup, with_unit_springs
from twin_node.tools.stiffness.shifts import Shifts, poses_of

PLAUSIBLE = "gear", "tilt", "bending", "torsion", "backlash"
"""Where two would explain the readings alike, the earlier is kept."""

FLANK_WIDTH = 0.02
"""Of a gear's largest torque: within this of zero, the URDF cannot tell which flank it is on."""

SQUARE_ON, CROSSED = 0.05, 0.25
"""The least share of the payload's weight that must turn a gear, and of its gap that must be
crossed. Noise would now and then pass for a very soft gear, or a very wide gap, under less."""

OVERLOAD = 3.0
"""Times a joint's peak torque, from which a payload cannot have been in kilograms."""

DETERMINED = 1.5
"""The ratio between the ends of a range, under which a value is known: about ±20%."""

EXPLAINED = 0.5
"""Of the rigid model's error: what a fit must stay under on poses that it has not seen."""


@dataclass(frozen=True)
class Fitted:
    """A stiffness in Nm/rad or N·m², with its 95% range. A gear's is that of its first zone."""

    value: float  # Infinite if the others account for the readings without it.
    least: float  # Zero if the readings say nothing of it.
    most: float
    rival: Element | None  # What it cannot be parted from.

    @property
    def determined(self) -> bool:
        return self.most < DETERMINED * self.least and self.value < np.inf


@dataclass(frozen=True)
class Calibration:
    """Errors are RMS, in m, of the tool's shift from a pose's lightest payload to each other."""

    elements: dict[Element, Fitted]
    housings: list[str]  # The short links, whose give is in the joints' values.
    straight: list[str]  # The fitted links that have no `ends`.
    unread: list[str]  # The base's axes along which no gauge read.
    marker: list[float]
    poses: int
    unpaired: list[int]  # Lines whose pose was measured with one payload only.
    outliers: list[list[int]]  # The lines of each pose that was left out as misread.
    rigid_error: float
    configured_error: float | None
    held_out_error: float

    @property
    def explains(self) -> bool:
        return self.held_out_error < EXPLAINED * self.rigid_error


def calibrate(
    config: Config, robot: RobotDescription, gears: Sequence[Gear], readings: Readings, setup: Setup
) -> Calibration:
    """`gears` are as the twin has them now. Raises `RecordingError`."""
    assert robot.structure
    trial, housings = with_unit_springs(config, robot, setup.tool)
    unit, given = (Statics.of(each, readings, setup) for each in (trial, robot.structure))
    with naming(readings.path):
        pose = poses_of(readings)
        _refuse_overload(unit, readings, robot)
        moved, marker = _beyond_rigid(unit, readings, setup)
        columns, known = _gear_effects(unit, marker, robot, gears)
        columns, known = columns | unit.springs(marker), known | given.springs(marker)
        free = [each for each, effect in columns.items() if effect.any() and each not in setup.held]
        free.sort(key=lambda element: PLAUSIBLE.index(element.kind))
        held = sum((known[each] for each in setup.held & known.keys()), np.zeros_like(moved))
        design = np.reshape([columns[each] for each in free], (len(free), *moved.shape))
        floors = _faintest(unit, marker, robot, readings)
        faintest = np.array([floors.get(each, 0.0) for each in free])
        shifts = Shifts(pose, readings.payload, np.moveaxis(design, 0, -1), moved - held, faintest)
        paired = shifts.paired(moved, sum(body.length for body in trial.bodies.values()))

    inliers, lines = shifts.inliers(paired), readings.lines
    whole, elements = shifts.regression(inliers), {}
    for i, (element, compliance) in enumerate(zip(free, whole.sparse(), strict=True)):
        if element.kind != "backlash":
            found = whole.range(i)
            stiffness = (float(1 / c) if c else np.inf for c in (compliance, found.high, found.low))
            value, least, most = stiffness
            rival = None if found.rival is None else free[found.rival]
            elements[element] = Fitted(value, least, most, rival)
    return Calibration(
        elements=elements,
        housings=housings,
        straight=[
            name
            for kind, name in elements
            if kind == "bending" and not (name in config.links and config.links[name].ends)
        ],
        unread=[a for a, read in zip("xyz", readings.tool.T, strict=True) if np.isnan(read).all()],
        marker=marker.tolist(),
        poses=len(set(pose[inliers])),
        unpaired=lines[~paired].tolist(),
        outliers=[lines[pose == each].tolist() for each in np.unique(pose[paired & ~inliers])],
        rigid_error=shifts.error(moved, inliers),
        configured_error=shifts.error(moved - sum(known.values()), inliers) if known else None,
        held_out_error=shifts.error(shifts.held_out(inliers), inliers),
    )


def _refuse_overload(statics: Statics, readings: Readings, robot: RobotDescription) -> None:
    torques = statics.loads @ statics.structure.gears(robot.transmission)
    peaks = np.array([joint.peak_torque or np.inf for joint in robot.joints])
    for i, j in np.argwhere(abs(torques) > OVERLOAD * peaks):
        raise TableError(
            f"line {readings.lines[i]}: the payload is {readings.payload[i]:g} kg, far more than "
            f"{robot.joints[j].name} can hold there; for grams, name the column `payload [g]`"
        )


def _beyond_rigid(statics: Statics, readings: Readings, setup: Setup) -> tuple[Array, Array]:
    """The readings in the base's axes, less the rigid robot's; and the marker."""
    marker, read = None if setup.marker is None else np.array(setup.marker), readings.tool
    if readings.gauge:
        marker = np.zeros(3) if marker is None else marker
    else:
        turn, marker = register(statics.placements, read, marker)
        read = read @ turn
    return read - statics.rigid(marker), marker


def _faintest(
    statics: Statics, marker: Array, robot: RobotDescription, readings: Readings
) -> dict[Element, float]:
    """The least effect of each gear's compliance and backlash that is fitted."""
    levers = np.linalg.norm(statics.gears(marker, robot.transmission)[1], axis=2)
    weight = readings.payload.std() * np.linalg.norm(statics.structure.linkage.gravity)
    floors = {}
    for joint, lever in zip(robot.joints, levers.T, strict=True):
        floors[Element("gear", joint.name)] = float(SQUARE_ON * weight * np.linalg.norm(lever**2))
        floors[Element("backlash", joint.name)] = float(CROSSED * lever.mean())
    return floors


def _gear_effects(
    statics: Statics, marker: Array, robot: RobotDescription, gears: Sequence[Gear]
) -> tuple[dict[Element, Array], dict[Element, Array]]:
    """The marker's shift per unit of compliance and of backlash, and by those that are known."""
    (torques, levers), unit, known = statics.gears(marker, robot.transmission), {}, {}
    for j, (joint, gear) in enumerate(zip(robot.joints, gears, strict=True)):
        torque, first = torques[:, j, None], gear.compliance[0]
        shape = gear.wind_up(torque) / first if np.isfinite(first) else torque
        flank = np.tanh(torque / (FLANK_WIDTH * abs(torque).max() + 1e-6)) / 2
        elements = Element("gear", joint.name), Element("backlash", joint.name)
        for element, twist, size in zip(
            elements, (shape, flank), (first, gear.backlash.value), strict=True
        ):
            unit[element] = levers[:, j] * twist
            if np.isfinite(size):
                known[element] = size * unit[element]
    return unit, known
