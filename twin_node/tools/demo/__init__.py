"""A simulated arm ages in front of the real twin: months replayed, then live over ROS 2."""

from twin_node.tools.demo.story import tell

__all__ = ["tell"]
