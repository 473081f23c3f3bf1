"""A wear-aware digital twin and predictive-maintenance daemon for robots.

Public are the names here, and those that `twin_node.client` and `twin_node.sim` export, with
`sim.gym`, `sim.isaaclab` and `sim.mjlab`. Every other module is private, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from twin_node.common.errors import TwinError

if TYPE_CHECKING:
    from twin_node.api import Twin, read_condition, read_status
    from twin_node.live.twin import LiveTwin
    from twin_node.tools.batched import BatchedEncoder

__all__ = ["BatchedEncoder", "LiveTwin", "Twin", "TwinError", "read_condition", "read_status"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that the command line and the client start fast."""
    if name not in __all__:
        raise AttributeError(f"module 'twin_node' has no attribute {name!r}")
    module = {"BatchedEncoder": "tools.batched", "LiveTwin": "live.twin"}.get(name, "api")
    return getattr(import_module(f"twin_node.{module}"), name)
