"""Raw messages in, the controller's torque out, while faults come and go on a moving robot."""

from dataclasses import replace

import numpy as np
import pytest
from bagging import joint_state, serialized, types
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from twin_node.client import CorrectionGate
from twin_node.core.compensation.model import CorrectionModel, EffortChannel
from twin_node.ros.responder import Responder

JOINTS, DT, EPOCH = ("a", "b"), 0.01, 1_750_000_000.0
GUIDED, SENSED, SLEW = 8.0, 4.0, 150.0
# The twin's limit binds on one joint and the controller's on the other, so neither hides the other.
TWIN_LIMIT, OWN_LIMIT = np.array([5.0, 12.0]), np.array([9.0, 6.0])
_SIGN = np.outer([-1, 1], [1, 1])
EFFORT = EffortChannel(
    1e-4 * _SIGN,
    GUIDED * _SIGN,
    SENSED * _SIGN,
    TWIN_LIMIT,
    *np.outer([SLEW, 0.02, 0, 0, 0], [1, 1]),
)
MODELS = {
    None: CorrectionModel(EFFORT).to_bytes(),
    "unsure": CorrectionModel(replace(EFFORT, limit=np.zeros(2))).to_bytes(),
}
DEAD_BAND = 0.005  # rad/s
BACK_AFTER = 2.2  # Seconds: a doubt that was on its way, its proof, and the fade.

# For each place, its faults, and the seconds after which the controller must have exactly zero.
FAULTS = {
    "driver": {
        "hung": 0.6,
        "position stuck": 0.6,
        "position missing": 0.12,
        "velocity reversed": 0.6,
        "velocity tenfold": 0.6,
        "velocity stuck": 0.6,
    },
    "clock": {"stamps stuck": 0.12},
    "reference": {"stuck": 0.6, "reversed": 0.6, "silent": None, "unstamped, then silent": None},
    "twin": {"unsure": 0.07, "switched off": 0.07, "estimator dead": 3.07},
    "link": {"lost": 0.1, "late": 0.1},
}
EVERY_FAULT = [(place, fault) for place, faults in FAULTS.items() for fault in faults]
SPEEDS = [sign * speed for speed in (0.4, 0.001, 0.008, 0.03, 0.08, 3.0) for sign in (1, -1)]


class Cell:
    """A driver, a controller and the fast loop, on a middleware that gives no arrival times."""

    def __init__(self, speed):
        self.responder = Responder(JOINTS)
        self.gate = CorrectionGate(dict(zip(JOINTS, OWN_LIMIT, strict=True)))
        self.cycle, self.speed, self.position = 0, speed, np.zeros(2)
        self.faults, self.struck, self.changed = dict.fromkeys(FAULTS), np.ones(2, bool), 0
        self.stamp, self.reply, self.torque = EPOCH, np.zeros(2), np.zeros(2)
        self.run(1.1)
        assert (self.torque == np.sign(speed) * np.array([5, 6])).all()

    def move(self, speed):
        self.speed, self.changed = speed, self.cycle

    def set(self, place, fault, struck=(True, True)):
        self.faults[place], self.changed = fault, self.cycle
        if place == "driver":
            self.struck = np.array(struck)
        if fault == "unstamped, then silent":
            self._refer(0, self.position, np.full(2, self.speed))

    def run(self, seconds):
        for _ in range(round(seconds / DT)):
            self.cycle += 1
            self.position = self.position + self.speed * DT
            self._exchange(self.cycle * DT)
            self._judge((self.cycle - self.changed) * DT)

    def _refer(self, stamp, position, velocity):
        self.responder.references.add(serialized(joint_state(stamp, JOINTS, position, velocity)), 0)

    def _state(self):
        position, velocity = truth = np.array([self.position, np.full(2, self.speed)])
        if not self.faults["driver"]:
            self.last_state = truth
        sent = {
            None: truth,
            "hung": self.last_state,
            "position stuck": (self.last_state[0], velocity),
            "position missing": (np.nan * position, velocity),
            "velocity reversed": (position, -velocity),
            "velocity tenfold": (position, 10 * velocity),
            "velocity stuck": (position, self.last_state[1]),
        }
        return np.where(self.struck, sent[self.faults["driver"]], truth)

    def _exchange(self, now):
        faults, corrector = self.faults, self.responder.corrector
        step = DT
        if not faults["clock"]:
            if EPOCH + now - self.stamp < 0.065:  # A stamp may repeat a few times, and catch up.
                step = EPOCH + now - self.stamp
            self.stamp = EPOCH + now
        if not faults["reference"]:
            self.last_reference = self.position, np.full(2, self.speed)
        if faults["reference"] in (None, "stuck"):
            self._refer(self.stamp, *self.last_reference)
        elif faults["reference"] == "reversed":
            self._refer(self.stamp, -self.position, np.full(2, -self.speed))
        corrector.enabled = faults["twin"] != "switched off"
        due = self.cycle % 50 == 0 or self.cycle == self.changed + 1
        if due and faults["twin"] != "estimator dead":
            model = MODELS.get(faults["twin"], MODELS[None])
            corrector.receive(model, now)

        self.sent = self._state()
        raw = self.responder.answer(serialized(joint_state(self.stamp, JOINTS, *self.sent)), 0, now)
        reply = types().deserialize_cdr(raw, "sensor_msgs/msg/JointState")
        answered = reply.header.stamp.sec + reply.header.stamp.nanosec / 1e9
        assert abs(answered - self.stamp) < 1e-5
        assert (abs(reply.effort) <= TWIN_LIMIT).all()
        assert (abs(reply.effort - self.reply) <= SLEW * step * 1.001).all()
        if faults["link"] != "lost":
            late = 0.2 * (faults["link"] == "late")
            self.gate.receive(now, answered - late, reply.name, reply.effort)
        self.reply, self.torque = reply.effort, self.gate.torque(now, self.stamp)
        assert (abs(self.torque) <= OWN_LIMIT).all()

    def _judge(self, seconds):
        """By the truth about the robot, `seconds` after anything last changed."""
        guided = self.faults["reference"] is None
        # Without new stamps or replies, the last torque holds for a moment whatever else happens.
        held = max(FAULTS[place].get(self.faults[place], 0) for place in ("clock", "link"))
        zero, sound = np.zeros(2, bool), np.ones(2, bool)
        for place, fault in self.faults.items():
            if fault and (deadline := FAULTS[place][fault]):
                struck = self.struck if place == "driver" else np.ones(2, bool)
                sound &= ~struck
                if fault.startswith("velocity"):  # Unless it is about right, or is not used.
                    ratio = self.sent[1] / self.speed
                    unused = guided & (abs(self.sent[1]) <= DEAD_BAND)
                    struck = struck & ((ratio < 0.25) | (ratio > 4)) & ~unused
                zero |= struck & (seconds >= max(deadline, held))
        assert not self.torque[zero].any(), f"{self.torque} Nm {seconds} s into {self.faults}"
        # A creep within the dead band cannot clear a measured velocity that was in doubt.
        if seconds >= BACK_AFTER and abs(self.speed) > DEAD_BAND:
            size = GUIDED if guided else SENSED
            right = np.sign(self.speed) * np.minimum(size, np.minimum(TWIN_LIMIT, OWN_LIMIT))
            assert (self.torque == right)[sound].all(), f"{self.torque} Nm with {self.faults}"


class FaultyRobot(RuleBasedStateMachine):
    """`Cell.run` checks every cycle: the limits, the slew rate, zero in doubt, and help without."""

    lasting = st.sampled_from([0.7, 0.02, 0.2, BACK_AFTER + 0.1])

    @initialize(speed=st.sampled_from(SPEEDS), fault=st.sampled_from([None, *EVERY_FAULT]))
    def start(self, speed, fault):
        self.cell = Cell(speed)
        if fault:
            self.cell.set(*fault)
            self.cell.run(0.7)

    @rule(speed=st.sampled_from(SPEEDS), seconds=lasting)
    def move(self, speed, seconds):
        self.cell.move(speed)
        self.cell.run(seconds)

    @rule(
        fault=st.sampled_from(EVERY_FAULT),
        struck=st.sampled_from([(True, True), (True, False), (False, True)]),
        seconds=lasting,
    )
    def inject(self, fault, struck, seconds):
        self.cell.set(*fault, struck)
        self.cell.run(seconds)

    @rule(seconds=lasting)
    def mend(self, seconds):
        for place in FAULTS:
            self.cell.set(place, None)
        self.cell.run(seconds)

    @rule()
    def wait(self):
        self.cell.run(3.2)

    @rule(junk=st.binary(max_size=60))
    def receive_junk(self, junk):
        self.cell.responder.references.add(junk, 0)
        assert self.cell.responder.answer(junk, 0, self.cell.cycle * DT) is None


TestFaultyRobot = FaultyRobot.TestCase
# Shrinking takes minutes, and ten steps are few enough to read.
TestFaultyRobot.settings = settings(
    max_examples=60, stateful_step_count=10, phases=[Phase.generate]
)


@pytest.mark.parametrize(("place", "fault"), EVERY_FAULT)
def test_each_fault_alone_and_the_way_back(place, fault):
    cell = Cell(0.4)
    cell.set(place, fault)
    cell.move(-0.4)
    cell.run(3.2)
    assert cell.torque.tolist() == ([0, 0] if FAULTS[place][fault] else [-SENSED, -SENSED])
    cell.set(place, None)
    cell.run(BACK_AFTER)
    assert cell.torque.tolist() == [-5, -6]


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize("reference", [None, "silent"])
def test_one_joint_hangs_at_any_speed_and_the_other_keeps_its_help(speed, reference):
    cell = Cell(speed)
    cell.set("reference", reference)
    cell.run(0.1)
    before = cell.torque
    cell.set("driver", "hung", (True, False))
    cell.run(0.7)
    assert cell.torque.tolist() == [0, before[1]]


def test_a_stuck_reference_is_dropped_even_while_the_joint_goes_its_way():
    cell = Cell(0.4)
    cell.set("reference", "stuck")
    cell.run(0.15)
    assert not cell.torque.any()


def test_stamps_that_stood_still_and_catch_up_do_not_skip_the_fade():
    cell = Cell(0.4)
    cell.set("clock", "stamps stuck")
    cell.run(0.4)
    cell.set("clock", None)
    cell.run(DT)
    assert cell.reply == pytest.approx(np.array([5, 8]) * DT)


def test_the_log_says_why_but_not_again_at_once(caplog):
    cell = Cell(0.4)
    cell.responder.log_doubts(0.0)
    cell.set("driver", "velocity reversed", (False, True))
    cell.run(0.5)
    for now in (1.0, 2.0):
        cell.responder.log_doubts(now)
    assert caplog.messages == [
        "b gets no correction while its position does not bear out its velocity"
    ]


def test_states_with_neither_stamp_nor_arrival_are_timed_by_the_loop():
    responder = Responder(JOINTS)
    responder.corrector.receive(CorrectionModel(EFFORT).to_bytes(), 0.0)
    for t in np.arange(0, 1.2, DT):
        raw = responder.answer(serialized(joint_state(0, JOINTS, [t, t], [1, 1])), 0, t)
    assert np.frombuffer(raw[-16:]).tolist() == [SENSED, SENSED]
