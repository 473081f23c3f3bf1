"""The running check that position, velocity, effort, description and clock agree."""

from twin_node.core.agreement.agreement import Agreement, InputCondition

__all__ = ["Agreement", "InputCondition"]
