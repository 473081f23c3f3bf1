"""Terms and bounds that all layers share. It loads no NumPy, so that `twin status` starts fast."""

from typing import Literal, TypeAlias, get_args

Category: TypeAlias = Literal["wear", "thermal", "load", "power", "data"]
Level: TypeAlias = Literal["info", "warning", "critical"]
RANK = {level: rank for rank, level in enumerate(get_args(Level))}

EARLIEST = 946_684_800.0
"""The year 2000. Smaller stamps count from a simulator's start, or from a computer's."""

AHEAD = 86_400.0
"""Seconds by which a recording may be dated ahead: more than a mistaken time zone."""

ROBOT_SIGNALS = ("bus_voltage", "ambient_temperature")
"""The signals of which a sample has one value, rather than one for each joint."""

COLDEST_AIR, HOTTEST_AIR = -60.0, 100.0
"""°C between which a robot may work. Any air in kelvin is above, and a sensor's −127 below."""
