"""One page on a robot, made from its state folder: no scripts, and nothing to fetch."""

from twin_node.outputs.page.page import render, write_report
from twin_node.outputs.page.server import serving

__all__ = ["render", "serving", "write_report"]
