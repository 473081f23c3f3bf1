"""Adds the position offsets to a planned trajectory, for a controller that takes nothing live."""

from twin_node.tools.compensate.offsets import Outcome, compensate

__all__ = ["Outcome", "compensate"]
