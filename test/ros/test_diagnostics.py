"""Where the diagnostics go, and under which names."""

import pytest
from live import stack, until


@pytest.mark.parametrize(
    ("namespace", "remaps", "expected"),
    [
        ("/", [], {"/diagnostics": "twin"}),
        ("/a/left", [], {"/a/left/diagnostics": "twin", "/diagnostics": "twin: a/left"}),
        ("/right", ["-r", "diagnostics:=/diagnostics"], {"/diagnostics": "twin"}),
    ],
    ids=["in the root", "in a namespace", "remapped to the root"],
)
def test_the_aggregator_hears_each_entry_once(commissioned, namespace, remaps, expected):
    from diagnostic_msgs.msg import DiagnosticArray

    from twin_node.ros.outputs import Outputs
    from twin_node.ros.transport import connected

    def heard(topic):
        own = (each for each in side.heard[topic] if each.status[0].hardware_id == namespace)
        return {tuple(entry.name for entry in each.status) for each in own}

    def reported():
        outputs.report(status, [], None, {}, False)
        return all(map(heard, expected))

    status = commissioned.status() | {"robot": namespace}
    with stack() as side, connected("twin", ["--ros-args", *remaps], namespace=namespace) as twin:
        outputs = Outputs(twin.node)
        for topic in expected:
            side.listen(DiagnosticArray, topic)
        until(reported)
        topics = [publisher.topic_name for publisher in twin.node.publishers]
    assert [topic for topic in topics if topic.endswith("diagnostics")] == list(expected)
    for topic, prefix in expected.items():
        names = "daemon", "joint yaw", "joint lift", "joint bend"
        assert heard(topic) == {tuple(f"{prefix}: {name}" for name in names)}
