"""Chooses, for each joint, the most direct method that has something to say."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.records import Quantity
from twin_node.common.signals import Array, Estimate, Motion, Unknown, zeroed
from twin_node.core.backlash.by_hand import ByHand, HandReadings
from twin_node.core.backlash.measurements import SAME_DAY, Measurements
from twin_node.core.backlash.motor import MotorSide, look
from twin_node.core.backlash.output import OutputEncoder
from twin_node.core.backlash.trace import Samples
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.joint import Joint
from twin_node.model.legs import Leg
from twin_node.state.schema import BacklashState, GearState

STRETCH = 2.0
"""Seconds of motor signals that are looked at together: long beside the overlap that they need."""

OVERLAP = 0.45
"""Seconds that are kept for the next stretch, so that little falls between two spectra."""

_NO_OUTPUT = Unknown("no output encoder; the motor's signals cannot tell backlash from friction")


class GearObserver:
    """Backlash and stiffness of every joint. `j` is a joint's place in the configuration."""

    def __init__(self, joints: Sequence[Joint], legs: Sequence[Leg] = ()) -> None:
        self._joints, self._in_leg = joints, {j for leg in legs for j in leg.joints}
        self._outputs = [OutputEncoder(joint) for joint in joints]
        self._motors = [MotorSide(joint, j in self._in_leg) for j, joint in enumerate(joints)]
        self._hands = [{name: HandReadings(name) for name in get_args(Quantity)} for _ in joints]
        self._rest_speed = np.array([joint.rest_speed for joint in joints])
        self._moved = np.zeros(len(joints))  # When each was last in motion.
        self._waiting: list[Samples] = []
        self._now = self._since = 0.0

    def update(
        self, motion: Motion, load: Array, excess: Array, inertia: tuple[Array, Array]
    ) -> None:
        """Take the next step, of any number of half seconds.

        `load` is the rigid-body torque through each gear and `excess` the measured torque less the
        expected one, both worked out with `motion.acceleration`. `inertia` holds the rotors' and
        the links', as each joint feels them at the step's end. Any of these may be NaN.
        """
        if not len(motion):
            return
        edges = step_edges(motion.t)
        ends, self._now = motion.t[edges[1:] - 1], float(motion.t[-1])
        moving = np.logical_or.reduceat(abs(motion.velocity) > self._rest_speed, edges[:-1])
        self._moved = np.where(moving.any(axis=0), ends[-1 - moving[::-1].argmax(0)], self._moved)
        if motion.dt[0] == 0:
            self._waiting, self._since = [], float(motion.t[0])
            for output in self._outputs:
                output.interrupt()

        rotor, link = inertia
        for j in np.flatnonzero(np.isfinite(motion.output_position).any(axis=0)).tolist():
            self._outputs[j].inertia = float(zeroed(link[j]))
            # Without a URDF the link has no inertia, and its load is only a fitted unbalance.
            self._outputs[j].add(motion, load[:, j] * (np.nan if link[j] == 0 else 1.0), j, edges)

        before = self._waiting[-1].link[-1] if self._waiting else link
        links = (before[:, None] + np.outer(link - before, np.linspace(0, 1, len(motion)))).T
        signals = motion.velocity, motion.acceleration, load, excess
        self._waiting.append(Samples(motion.t, *signals, links))
        for end in ends.tolist():
            if end - self._since >= STRETCH - 0.1:
                self._look_at_motors(end, rotor)

    def backlash(self, j: int) -> Estimate | Unknown:
        """From flank to flank, in rad."""
        output, now = self._outputs[j], self._clock(j, "backlash")
        by_hand = self._hands[j]["backlash"].estimate(self._moved[j])
        if not output.seen:
            return by_hand or _NO_OUTPUT
        return self._first(j, output.twist.estimate(now), output.pushed.estimate(now), by_hand)

    def lost_motion(self, j: int) -> tuple[Estimate, Estimate] | None:
        """The step in the twist between the flanks, now and at first, whatever makes it.

        None also if a reading by hand goes further back, and so is the better baseline.
        """
        kept = self._outputs[j].lost_motion
        now, first = kept.estimate(self._clock(j, "backlash")), kept.first()
        older = any(x.time < kept.since - SAME_DAY for x in self._hands[j]["backlash"].readings)
        return (now, first) if first and isinstance(now, Estimate) and not older else None

    def stiffness(self, j: int) -> Estimate | Unknown:
        """In Nm/rad, at the loads that the joint has lately carried."""
        sources = self._outputs[j].stiffness, self._motors[j].stiffness
        sensed = (source.estimate(self._clock(j, "stiffness")) for source in sources)
        return self._first(j, *sensed, self._hands[j]["stiffness"].estimate(self._moved[j]))

    def output_friction(self, j: int) -> Estimate | Unknown:
        """The Nm that the link's own bearing and seal take, and so pass through the gear."""
        return self._outputs[j].output_friction.estimate(self._now)

    def stiffness_load(self, j: int) -> float:
        """The RMS Nm at which a twist's stiffness was measured; 0 if none was."""
        return self._outputs[j].stiffness.load_of(self._clock(j, "stiffness"))

    def stiffness_shift(self, j: int) -> Estimate | Unknown:
        """Stiffness now over stiffness at baseline, minus 1, by one method and at like loads."""
        sources = self._outputs[j].stiffness, self._motors[j].stiffness
        sensed = (source.shift(self._clock(j, "stiffness")) for source in sources)
        by_hand = self._hands[j]["stiffness"].shift(self._moved[j])
        found = self._first(j, *sensed, by_hand)
        return found if isinstance(found, Estimate) else by_hand or found

    def by_hand(self, j: int) -> dict[Quantity, tuple[ByHand, ...]]:
        """The readings by hand in this life, oldest first."""
        return {name: tuple(kept.readings) for name, kept in self._hands[j].items()}

    def measured(self, j: int, quantity: Quantity, reading: ByHand) -> None:
        self._hands[j][quantity].add(reading)

    def replaced(self, j: int, time: float) -> None:
        """What was measured by hand until then is of another gear."""
        for kept in self._hands[j].values():
            kept.forget(time)

    def reset(self, reset: Reset) -> None:
        """A joint's next readings become its baseline. Those by hand last as long as its gear."""
        for j in reset.indices("replace"):
            self.replaced(j, reset.time)
        for j in reset.indices("replace", "baseline", "transmission"):
            joint = self._joints[j]
            self._outputs[j], self._motors[j] = (
                OutputEncoder(joint),
                MotorSide(joint, j in self._in_leg),
            )
        for j in reset.indices("effort_scale"):
            self._outputs[j].stiffness.forget()
            self._outputs[j].output_friction.forget()
            self._motors[j].stiffness.forget()

    def state(self) -> BacklashState:
        joints = {}
        for j, motor in enumerate(self._motors):
            methods = {name: kept.state() for name, kept in self._methods(j).items()}
            hands = self.by_hand(j).items()
            by_hand = {str(name): [(x.time, x.value, x.sd) for x in kept] for name, kept in hands}
            joints[self._joints[j].name] = GearState(
                methods, self._outputs[j].seen, motor.obstacle, by_hand, float(self._moved[j])
            )
        return BacklashState(self._now, joints)

    def load(self, state: BacklashState) -> None:
        self._now = state.time
        for j, own in stored([joint.name for joint in self._joints], state.joints):
            for name, kept in own.methods.items():
                self._methods(j)[name].load(kept)
            self._outputs[j].seen, self._motors[j].obstacle = own.output_encoder, own.obstacle
            for name, hand in self._hands[j].items():
                hand.readings = [ByHand(x, sd, t) for t, x, sd in own.by_hand.get(name, ())]
            self._moved[j] = own.moved or state.time

    def _look_at_motors(self, end: float, rotor: Array) -> None:
        """At what has been waiting, up to the `end` of a stretch."""
        samples = Samples.join(self._waiting) if len(self._waiting) > 1 else self._waiting[0]
        overlap, rows = samples.t.searchsorted(end - OVERLAP), samples.t.searchsorted(end) + 1
        alone = {j: motor for j, motor in enumerate(self._motors) if not self._outputs[j].seen}
        look(alone, samples[:rows], rotor, self._since)
        self._waiting, self._since = [samples[max(int(overlap) - 1, 0) :]], end

    def _clock(self, j: int, quantity: Quantity) -> float:
        """A reading by hand shows that time has passed, so that sensed ones expire without data."""
        return max(self._now, self._hands[j][quantity].time)

    def _first(self, j: int, *answers: Estimate | Unknown | None) -> Estimate | Unknown:
        """The first estimate; failing that, the reason of the method that this joint relies on."""
        reasons = []
        for answer in filter(None, answers):
            if isinstance(answer, Estimate):
                return answer
            reasons.append(answer.reason)
        if self._outputs[j].seen:
            return Unknown(reasons[0])
        return Unknown(f"no output encoder, and {self._motors[j].obstacle or reasons[-1]}")

    def _methods(self, j: int) -> dict[str, Measurements]:
        """By the names that they are stored under."""
        output, motor = self._outputs[j], self._motors[j]
        return {
            "twist_backlash": output.twist,
            "pushed_backlash": output.pushed,
            "lost_motion": output.lost_motion,
            "output_friction": output.output_friction,
            "twist_stiffness": output.stiffness,
            "ringing_stiffness": motor.stiffness,
        }
