"""Turns the joints' condition into the offset channel: what each link lacks of its healthy path."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from twin_node.common.signals import Array, Mask, Motion, Unknown, zeroed
from twin_node.core.compensation import curves
from twin_node.core.compensation.compensator import HELP_AFTER, WORKING_SPEED
from twin_node.core.compensation.gears import Gears
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.compensation.model import OffsetChannel
from twin_node.core.compensation.persistence import Persistence
from twin_node.core.servo_loops import ServoLoop
from twin_node.model.config import Config
from twin_node.model.joint import Joint
from twin_node.model.linkage import LARGEST
from twin_node.model.physics.friction import Friction

RATE = 10.0
"""Rest speeds at which an offset changes, unless configured: 0.2 rad/s crosses a degree of backlash
in under 0.1 s, and is a small part of any speed limit."""

OUTPUT_SHARE = 0.15
"""Of a new joint's dry friction: what its output bearing and seal take, give or take half;
or all, where that friction is itself a guess."""

LOAD_ERROR = 0.05
"""Of the typical load: how far the model's may be off. The flank is in doubt within that."""

CLEAR = 2.0
"""Standard deviations that a gear's change must exceed, since each is tested on several numbers."""

_NO_FRICTION = Friction(0.0, 0.0, 1.0, 0.0, 0.0)


@dataclass(frozen=True)
class OffsetInputs:
    """Each is over the configured joints."""

    friction: CompensatorInputs
    loops: Sequence[ServoLoop | Unknown]
    gears: Sequence[Gears]
    unloaded: Sequence[str | None]  # Why the load through a gear is not known, if so.


class OffsetPlanner:
    """In `restore` it cancels what has changed since the baseline, and in `ideal` all."""

    def __init__(self, joints: Sequence[Joint], config: Config) -> None:
        self._joints, self._ideal = joints, config.correction.mode == "ideal"
        self._end_of_life = config.limits.friction_end_of_life
        self._rest = np.array([joint.rest_speed for joint in joints])
        self._speeds = curves.speeds(self._rest)
        self.limit = np.array([joint.config.max_offset for joint in joints])
        self._slew = np.array([j.config.max_offset_rate or RATE * j.rest_speed for j in joints])
        ends = np.array([(joint.declared.lower, joint.declared.upper) for joint in joints], float)
        self._range = np.where(np.isnan(ends), [-LARGEST, LARGEST], ends).T
        self._friction, self._gear = Persistence(HELP_AFTER), Persistence(HELP_AFTER)
        self._moved = np.zeros(len(joints))  # Seconds in motion since the last plan.

    def update(self, motion: Motion) -> None:
        self._moved += motion.dt @ (abs(motion.velocity) > self._rest)

    @np.errstate(all="ignore")
    def plan(self, inputs: OffsetInputs, gain: Array) -> OffsetChannel:
        """The next channel, at the oscillation guard's `gain`, of what has lasted."""
        known, loaded = inputs.friction.known, _loaded(inputs)
        friction = gain * self._lasting(self._friction, self._lag(inputs), known)
        friction *= np.sign(self._speeds)
        backlash, *zones = gain * self._lasting(self._gear, self._twist(inputs), loaded)
        self._moved = np.zeros_like(self._moved)
        output_friction, width = self._flanks(inputs)
        first_knee, second_knee = np.transpose([each.now.knees for each in inputs.gears])
        return OffsetChannel(
            friction=curves.at_reference(friction, self._speeds, self._rest),
            limit=self.limit,
            slew=self._slew,
            lower=self._range[0],
            upper=self._range[1],
            backlash=backlash,
            flank_width=np.maximum(width, 1e-6),
            output_friction=output_friction,
            first_knee=first_knee,
            second_knee=second_knee,
            lower_zone=zones[0],
            middle_zone=zones[1],
            upper_zone=zones[2],
            washout=np.array([0.0 if isinstance(x, Unknown) else x.washout for x in inputs.loops]),
        )

    @np.errstate(all="ignore")
    def preview(self, inputs: OffsetInputs) -> Array:
        """The rad that each would get at its top working speed and twice its typical load."""
        friction = self._lag(inputs) * inputs.friction.known
        backlash, *zones = self._twist(inputs) * _loaded(inputs)
        working = abs(self._speeds) <= WORKING_SPEED * inputs.friction.speed
        first, second = np.array([each.now.knees for each in inputs.gears]).T
        load = 2 * self._load(inputs)
        shares = np.diff(np.minimum([0 * load, first, second, load], load), axis=0)
        twist = backlash / 2 + (shares * zones).sum(axis=0)
        return np.asarray(abs(friction * working).max(axis=0) + abs(twist))

    def lacking(self, inputs: OffsetInputs, j: int) -> dict[str, str]:
        """The parts that a joint's offset leaves out, each with the reason."""
        loop, gears, found = inputs.loops[j], inputs.gears[j], {}
        if isinstance(loop, Unknown):
            found["friction"] = f"the servo's stiffness is unknown: {loop.reason}"
        elif not inputs.friction.known[j]:
            found["friction"] = "its friction is unknown or in doubt"
        now, then = ((x.backlash.value, x.compliance[0]) for x in (gears.now, gears.baseline))
        for part, value, before in zip(("backlash", "wind_up"), now, then, strict=True):
            if why := inputs.unloaded[j]:
                found[part] = why
            elif np.isnan(value):
                found[part] = "it is not measured; `twin maintenance measure` takes it by hand"
            elif np.isnan(before) and not self._ideal:
                found[part] = "there is no like measurement from its baseline to restore it to"
        if self._ideal and isinstance(loop, ServoLoop) and not (loop.droops or loop.washout):
            found["droop"] = "it is not seen to yield to all of its load; some may be fed forward"
        return found

    def _lasting(self, memory: Persistence, wanted: Array, known: Mask) -> Array:
        sizes = np.vstack([wanted, -wanted]).clip(0, LARGEST)
        more, less = np.split(memory.update(sizes, self._moved, known), 2)
        return np.asarray((more - less) * known)

    def _lag(self, inputs: OffsetInputs) -> Array:
        """Friction over the servo's stiffness, at each knot's speed."""
        own = inputs.friction
        compliance = [0.0 if isinstance(x, Unknown) else x.compliance.value for x in inputs.loops]
        if not any(compliance):
            return np.zeros_like(self._speeds)
        excess = curves.excess(own, _NO_FRICTION if self._ideal else own.baseline, self._speeds)
        excess = curves.significant(own, excess)
        if not self._ideal:  # A gear that takes more than ends its life is left to fall behind.
            speed = np.maximum(abs(self._speeds), WORKING_SPEED * own.speed)
            most = self._end_of_life * curves.sliding(own.baseline, speed, own.load)
            excess = np.clip(excess, -most, most)
        return zeroed(excess * compliance)

    def _twist(self, inputs: OffsetInputs) -> Array:
        """A row of backlash, and one of compliance for each zone, with the servo's droop."""
        rows = []
        for loop, gears in zip(inputs.loops, inputs.gears, strict=True):
            droop = loop.compliance.value * loop.droops if isinstance(loop, ServoLoop) else 0.0
            backlash, zones = self._to_cancel(gears)
            rows.append([backlash, *(zones + self._ideal * droop)])
        return np.transpose(rows)

    def _to_cancel(self, gears: Gears) -> tuple[float, Array]:
        now, then = gears.now, gears.baseline
        if self._ideal:
            return max(float(zeroed(now.backlash.value)), 0.0), zeroed(now.compliance)
        gap = np.array(now.backlash.value - then.backlash.value)
        gap_sd = np.hypot(now.backlash.sd, then.backlash.sd)
        sds = np.hypot(now.compliance * now.compliance_sd, then.compliance * then.compliance_sd)
        return float(_significant(gap, gap_sd)), _significant(now.compliance - then.compliance, sds)

    def _flanks(self, inputs: OffsetInputs) -> tuple[Array, Array]:
        """The Nm beyond each gear, from what is usual and any measurement; and the load's error.

        A motor that changes flank early pushes the link, while one that is late leaves it coasting.
        So a measured friction, which brings the change forward, is taken less that error.
        """
        dry = zeroed(inputs.friction.baseline.coulomb)
        usual = OUTPUT_SHARE * np.where(dry > 0, dry, [j.usual_friction for j in self._joints])
        usual_sd = usual * np.where(dry > 0, 0.5, 1.0)
        seen, sd = np.transpose([astuple(each.output_friction) for each in inputs.gears])
        weight = zeroed(1 / (1 + (sd / usual_sd) ** 2))
        width = np.hypot(LOAD_ERROR * self._load(inputs), usual_sd * np.sqrt(1 - weight))
        return (usual + weight * zeroed(seen - width - usual)).clip(0), width

    def _load(self, inputs: OffsetInputs) -> Array:
        """Typical Nm: as seen, or without a baseline half the continuous rating."""
        rated = np.array([joint.continuous_torque or 0.0 for joint in self._joints]) / 2
        return np.where(inputs.friction.load > 0, inputs.friction.load, rated)


def _loaded(inputs: OffsetInputs) -> Mask:
    return np.array([not why for why in inputs.unloaded])


def _significant(change: Array, sd: Array) -> Array:
    """As for friction: nothing within `CLEAR` standard deviations, and nearly all far beyond."""
    return zeroed(change * np.clip(1 - (CLEAR * sd / change) ** 2, 0, 1))
