"""What the configuration shares with the signals, apart so that `twin status` loads no NumPy."""

from typing import Literal, TypeAlias

Category: TypeAlias = Literal["wear", "thermal", "load", "power", "data"]
Level: TypeAlias = Literal["info", "warning", "critical"]

ROBOT_SIGNALS = ("bus_voltage", "ambient_temperature")
"""The signals of which a sample has one value, rather than one for each joint."""

COLDEST_AIR, HOTTEST_AIR = -60.0, 100.0
"""°C between which a robot may work. Any air in kelvin is above, and a sensor's −127 below."""
