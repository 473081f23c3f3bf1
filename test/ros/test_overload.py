"""An estimator that falls behind: its queues are bounded, its losses counted, its analysis shed."""

import time

from bagging import joint_state
from live import stack, until
from plant import EPOCH, JOINTS

from twin_node.ros.mailbox import Mailbox
from twin_node.ros.watchdog import Watchdog


def test_five_seconds_wait_and_older_states_are_counted_as_dropped(commissioned):
    from sensor_msgs.msg import JointState

    from twin_node.ros.inputs import STATES_HELD, Inputs
    from twin_node.ros.transport import connected

    def send(count):
        for i in range(count):
            side.send("joint_states", joint_state(EPOCH + i, JOINTS, [1, 2, 3]))
            time.sleep(1e-4)
        time.sleep(0.5)
        return inputs.take().joints

    with stack() as side, connected("behind", namespace=side.namespace) as transport:
        side.publisher(JointState, "joint_states")
        inputs = Inputs(transport, commissioned.config)
        until(lambda: len(send(1)))
        rows = send(STATES_HELD + 300)
        assert (len(rows), rows.t[-1]) == (STATES_HELD, EPOCH + STATES_HELD + 299)
        assert inputs.figures()["dropped on joint_states"] == "300"
        assert inputs.lag > 0.5


def test_lasting_lag_sheds_analysis_until_well_after_it_is_over():
    watchdog = Watchdog(Mailbox())
    assert [watchdog.shedding(lag, 0) for lag in (2.0, 0.1)] == [True, False]
    assert not watchdog.findings()
    for now in (1, 2, 3):
        watchdog.shedding(2.0, now)
    assert [finding.kind for finding in watchdog.findings()] == ["overload"]
    assert [watchdog.shedding(0.1, now) for now in (12, 14)] == [True, False]


def test_a_half_written_letter_is_not_read():
    box = Mailbox()
    assert box.read() is None
    box.post(b"whole")
    assert Mailbox(box.descriptor).read() == b"whole"
    with open(box.descriptor, "r+b", closefd=False) as memory:
        memory.seek(17)
        memory.write(b"?")
    assert box.read() is None
