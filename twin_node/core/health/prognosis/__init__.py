"""Wear phase and remaining useful life (RUL), from condition against use. See docs/design.md."""

from twin_node.core.health.prognosis.forecast import Forecast, Rul
from twin_node.core.health.prognosis.joint import Prognosis

__all__ = ["Forecast", "Prognosis", "Rul"]
