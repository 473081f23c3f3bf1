"""Fits stiffness to measured tool positions. docs/corrections.md is the manual."""

from twin_node.tools.stiffness.calibration import Calibration, calibrate
from twin_node.tools.stiffness.readings import read_readings
from twin_node.tools.stiffness.settings import settings_of
from twin_node.tools.stiffness.setup import setup_of

__all__ = ["Calibration", "calibrate", "read_readings", "settings_of", "setup_of"]
