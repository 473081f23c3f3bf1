"""The page on a robot: as one file that fetches nothing, or live. See docs/dashboards.md."""
