"""ROS 2 bags (MCAP and SQLite) and ROS 1 bags, read without ROS."""

from __future__ import annotations

from pathlib import Path

from twin_node.inputs.recordings.bags.files import is_bag
from twin_node.inputs.recordings.recording import Recording
from twin_node.model.config import Config

__all__ = ["is_bag", "open_bag"]


def open_bag(path: Path, config: Config, start: float | None = None) -> Recording:
    """Open a bag's folder, or one of its files.

    Raises RecordingError if it cannot be read or dated, or holds nothing that is configured.
    """
    from twin_node.inputs.recordings.bags.bag import Bag  # Tables should not pay for its imports.

    return Bag(path, config, start)
