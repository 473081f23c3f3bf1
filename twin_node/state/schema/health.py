"""What is stored of the joints' usage, health and prognosis, and of the alerts."""

from twin_node.common.signals import Array, Category, Level
from twin_node.state.schema.stored import Debounced, Stored

Measured = tuple[float, float]
"""A value and its standard deviation."""


class JointUsageState(Stored):
    direction: float
    moved: float
    seconds: float
    exposure: float
    travel: float
    reversals: float
    sensed_seconds: float
    squared_torque: float
    near_peak_seconds: float
    catalogue_share: float
    touch_downs: float = 0.0
    impact_exposure: float = 0.0


class UsageState(Stored):
    joints: dict[str, JointUsageState]


class SeriesState(Stored):
    cells: Array
    waiting: list[float] | None
    run_start: float


class ReadingsState(Stored):
    time: float | None
    alerted: bool
    rungs: tuple[tuple[float, int], ...]
    climbed: bool
    series: dict[str, SeriesState]
    symptomatic: bool


class PrognosisState(Stored):
    greasing: int
    phase: str
    run_in: bool
    before: ReadingsState  # Without the open minute.
    latest: ReadingsState
    by_hand: tuple[tuple[float, ...], ...] = ()  # Backlash: time, exposure, value and its sd.


class StressState(Stored):
    mean_square: float
    temperature: float
    rise: float
    hot: Debounced
    overloaded: Debounced


class FrictionWatchState(Stored):
    settled: float
    common_step: float
    warning: Debounced
    spent: Debounced
    common: Debounced
    greased: float


class JointHealthState(Stored):
    prognosis: PrognosisState
    first_backlash: float
    stress: StressState
    friction: FrictionWatchState
    loose: Debounced
    elevated: dict[str, Debounced] = {}  # By source.


class SurroundingsState(Stored):
    debounced: dict[str, Debounced]
    usual_voltage: float | None
    lowest_voltage: float
    payloads: dict[str, Measured]


class HealthState(Stored):
    joints: dict[str, JointHealthState]
    surroundings: SurroundingsState
    forecast_time: float
    clock_offset: float


class AlertState(Stored):
    """One source of an alert. Those of one alert share its `id`."""

    id: int
    category: Category
    kind: str
    level: Level
    joint: str | None
    sensor: str | None
    raised: float
    cleared: float | None
    message: str
    acknowledged: float | None
    critical: float | None
    serviced: bool
    joined: int | None = None
    supporting: bool = False


class AlertsState(Stored):
    count: int
    alerts: list[AlertState]
