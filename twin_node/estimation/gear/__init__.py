"""Backlash and stiffness, where the signals show them. docs/backlash.md gives the methods."""

from twin_node.estimation.gear.observer import GearObserver

__all__ = ["GearObserver"]
