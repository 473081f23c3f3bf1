"""A wear-aware digital twin and predictive-maintenance daemon for robots.

The public surface is the `twin` command, `robot.yaml`, the topics and the status document.
Every module below this one is private and may change in any release.
"""

__all__: list[str] = []
