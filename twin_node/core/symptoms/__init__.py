"""Faults other than a rise in friction: found, told apart and located. See docs/design.md."""

from twin_node.core.symptoms.kinds import KINDS, Symptom
from twin_node.core.symptoms.watch import SymptomWatch

__all__ = ["KINDS", "Symptom", "SymptomWatch"]
