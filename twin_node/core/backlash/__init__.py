"""Backlash and stiffness, where the signals show them. docs/design.md gives the methods."""

from twin_node.core.backlash.observer import GearObserver

__all__ = ["GearObserver"]
