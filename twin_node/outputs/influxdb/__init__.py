"""Sends a state's records to InfluxDB, and the dashboards to Grafana. See docs/dashboards.md."""
