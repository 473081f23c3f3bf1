"""Sends a state's records to InfluxDB, and the dashboards to Grafana. See docs/dashboards.md."""

from twin_node.outputs.influxdb.background import syncing

__all__ = ["syncing"]
