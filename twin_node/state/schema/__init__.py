"""All that a twin stores, and so the disk format. docs/state.md says how to change it.

The core's parts give and take these, and name their own attributes as they like. What belongs to
a joint is under `joints`, by its name, or names it in `joint`: renaming relies on that. Units are
those of `common.signals`.
"""

from twin_node.state.schema.agreement import (
    AgreementState,
    BalanceState,
    EpisodeState,
    JointAgreementState,
)
from twin_node.state.schema.backlash import (
    BacklashState,
    GearState,
    LoopState,
    MeasurementsState,
    ServoLoopsState,
)
from twin_node.state.schema.dynamics import (
    BaselineState,
    BodyState,
    CarriedState,
    ChainState,
    CollectorState,
    CycleState,
    DynamicsState,
    EkfState,
    HealthyLawState,
    JointDynamicsState,
    PolarityState,
    SelfTestState,
    ThermalState,
)
from twin_node.state.schema.encoder import (
    JointLearnedState,
    LearnedState,
    ResidualState,
    SummariesState,
)
from twin_node.state.schema.health import (
    AlertsState,
    AlertState,
    FrictionWatchState,
    HealthState,
    JointHealthState,
    JointUsageState,
    Measured,
    PrognosisState,
    ReadingsState,
    SeriesState,
    StressState,
    SurroundingsState,
    UsageState,
)
from twin_node.state.schema.sensors import VibrationState
from twin_node.state.schema.stored import Debounced, Stored
from twin_node.state.schema.symptoms import (
    JointSymptomsState,
    LevelState,
    ModelFreeState,
    SymptomsState,
)
from twin_node.state.schema.twin import (
    BackOffState,
    CompensatorState,
    GaitState,
    JointGaitState,
    RobotState,
    StreamState,
    TwinState,
)

__all__ = [
    "AgreementState",
    "AlertState",
    "AlertsState",
    "BackOffState",
    "BacklashState",
    "BalanceState",
    "BaselineState",
    "BodyState",
    "CarriedState",
    "ChainState",
    "CollectorState",
    "CompensatorState",
    "CycleState",
    "Debounced",
    "DynamicsState",
    "EkfState",
    "EpisodeState",
    "FrictionWatchState",
    "GaitState",
    "GearState",
    "HealthState",
    "HealthyLawState",
    "JointAgreementState",
    "JointDynamicsState",
    "JointGaitState",
    "JointHealthState",
    "JointLearnedState",
    "JointSymptomsState",
    "JointUsageState",
    "LearnedState",
    "LevelState",
    "LoopState",
    "Measured",
    "MeasurementsState",
    "ModelFreeState",
    "PolarityState",
    "PrognosisState",
    "ReadingsState",
    "ResidualState",
    "RobotState",
    "SelfTestState",
    "SeriesState",
    "ServoLoopsState",
    "Stored",
    "StreamState",
    "StressState",
    "SummariesState",
    "SurroundingsState",
    "SymptomsState",
    "ThermalState",
    "TwinState",
    "UsageState",
    "VibrationState",
]
