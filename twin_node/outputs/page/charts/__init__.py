"""The page's charts, as data that charts.js draws with Plotly.js."""

from twin_node.outputs.page.charts.library import library
from twin_node.outputs.page.plots import PHASES

__all__ = ["PHASES", "library"]
