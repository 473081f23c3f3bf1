"""An estimator that falls behind: its queues are bounded, and its losses counted."""

import time

from bagging import joint_state
from live import stack, until
from plant import EPOCH, JOINTS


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
