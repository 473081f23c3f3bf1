"""A simulated robot ages in front of the real twin: weeks replayed, then live over ROS 2."""

from twin_node.tools.demo.robots import ROBOTS
from twin_node.tools.demo.story import tell

__all__ = ["ROBOTS", "tell"]
