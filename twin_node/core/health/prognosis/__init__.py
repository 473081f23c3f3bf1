"""Wear phase and remaining life, from measured condition against use. See docs/wear.md."""

from twin_node.core.health.prognosis.joint import Prognosis
from twin_node.core.health.prognosis.outlook import Outlook, Remaining

__all__ = ["Outlook", "Prognosis", "Remaining"]
