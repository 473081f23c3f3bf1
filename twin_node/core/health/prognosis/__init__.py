"""Wear phase and remaining life, from measured condition against use. See docs/wear.md."""

from twin_node.core.health.prognosis.forecast import Forecast, Rul
from twin_node.core.health.prognosis.joint import Prognosis

__all__ = ["Forecast", "Prognosis", "Rul"]
