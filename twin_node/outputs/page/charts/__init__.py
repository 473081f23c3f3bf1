"""The page's charts, as data that charts.js draws with Plotly.js."""

from twin_node.outputs.page.charts.chart import Chart
from twin_node.outputs.page.charts.joint import JointCharts, joint_charts
from twin_node.outputs.page.charts.library import library
from twin_node.outputs.page.charts.snapshots import spectrum
from twin_node.outputs.page.charts.trends import PHASES

__all__ = ["PHASES", "Chart", "JointCharts", "joint_charts", "library", "spectrum"]
