"""What is stored of the gears' backlash and stiffness, and of the servo loops."""

from twin_node.common.signals import Array
from twin_node.state.schema.stored import Stored


class MeasurementsState(Stored):
    baseline: Array  # Rows of time, value, standard deviation and load.
    recent: Array
    reason: str


class GearState(Stored):
    methods: dict[str, MeasurementsState]
    output_encoder: bool
    obstacle: str | None
    by_hand: dict[str, list[tuple[float, float, float]]] = {}  # Time, value, standard deviation.
    moved: float = 0.0  # When it was last in motion.


class BacklashState(Stored):
    time: float
    joints: dict[str, GearState]


class LoopState(Stored):
    readings: list[MeasurementsState]  # Of compliance, washout and droop.
    applied: bool


class ServoLoopsState(Stored):
    time: float
    joints: dict[str, LoopState]
