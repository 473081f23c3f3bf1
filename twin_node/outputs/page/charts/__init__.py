"""The page's charts, as data that charts.js draws with Plotly.js."""

from twin_node.outputs.page.charts.chart import Chart
from twin_node.outputs.page.charts.joint import JointCharts, joint_charts
from twin_node.outputs.page.charts.snapshots import spectrum

__all__ = ["Chart", "JointCharts", "joint_charts", "spectrum"]
