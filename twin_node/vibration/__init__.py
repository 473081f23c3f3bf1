"""Accelerometer chunks and joint motion in; indicators, a named fault and findings out.

docs/vibration.md is the manual. `monitor` cuts chunks into frames and checks them, and
`condition` analyses the sound ones.
"""

from twin_node.vibration.captures import Capture
from twin_node.vibration.diagnosis import OrderSpectrum
from twin_node.vibration.monitor import SensorMonitor
from twin_node.vibration.reading import SensorReading
from twin_node.vibration.record import Examination, examine

__all__ = ["Capture", "Examination", "OrderSpectrum", "SensorMonitor", "SensorReading", "examine"]
