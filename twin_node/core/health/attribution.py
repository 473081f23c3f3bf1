"""Names the motor in a finding, where the joint that it is listed under shares its motors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from twin_node.common.signals import Finding
from twin_node.model.joint import Joint


def attributed(findings: Iterable[Finding], joints: Sequence[Joint]) -> Iterator[Finding]:
    """A finding about data stays the joint's, since data comes by the joint."""
    motors = {joint.name: joint.motor for joint in joints}
    for finding in findings:
        if finding.joint and finding.category != "data" and (motor := motors.get(finding.joint)):
            yield replace(finding, message=f"At {motor.label}: {finding.message}")
        else:
            yield finding
