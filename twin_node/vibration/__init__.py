"""Accelerometer chunks and joint motion in; indicators, a named fault and findings out."""

from twin_node.vibration.captures import Capture
from twin_node.vibration.diagnosis import OrderSpectrum
from twin_node.vibration.monitor import SensorMonitor, SensorReading

__all__ = ["Capture", "OrderSpectrum", "SensorMonitor", "SensorReading"]
