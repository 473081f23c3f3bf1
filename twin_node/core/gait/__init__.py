"""A walking robot's base motion, and when each of its feet is on the ground."""

from twin_node.core.gait.gait import Gait, Impacts

__all__ = ["Gait", "Impacts"]
