"""What is stored of a twin as a whole, and of the parts that keep little."""

from twin_node.common.signals import Array
from twin_node.state.schema.agreement import AgreementState
from twin_node.state.schema.backlash import BacklashState, ServoLoopsState
from twin_node.state.schema.dynamics import DynamicsState
from twin_node.state.schema.encoder import LearnedState
from twin_node.state.schema.health import AlertsState, HealthState, UsageState
from twin_node.state.schema.sensors import VibrationState
from twin_node.state.schema.stored import Stored
from twin_node.state.schema.symptoms import SymptomsState


class StreamState(Stored):
    earlier_spans: Array  # (spans, 2): the starts and ends of the data that was taken.
    last_span: Array  # Apart, since it alone changes from second to second.
    newest: float
    chunk_times: dict[str, list[float]]  # By sensor: of the last two.


class JointGaitState(Stored):
    moments: Array  # Of the fit that contact is estimated from.
    steps: float


class GaitState(Stored):
    joints: dict[str, JointGaitState]


class BackOffState(Stored):
    gain: float
    calm: float
    shaken: float
    returning: bool


class CompensatorState(Stored):
    joints: dict[str, BackOffState]


class RobotState(Stored):
    time: float  # Of the newest sample.
    joints: tuple[str, ...]  # Those that were configured. The parts keep earlier ones too.
    motors: tuple[tuple[float, ...], ...] = ()  # Each one's `Motor.makeup`, if it is coupled.
    floating_base: bool = False  # Format 1 did not keep it, nor any friction with it.
    pose: tuple[float | None, ...] = ()  # Each one's newest position.


class TwinState(Stored):
    """Each field is stored apart, and written only when it has changed."""

    robot: RobotState
    stream: StreamState
    gait: GaitState
    agreement: AgreementState
    dynamics: DynamicsState
    symptoms: SymptomsState
    backlash: BacklashState
    servo_loops: ServoLoopsState
    vibration: VibrationState
    learned: LearnedState
    usage: UsageState
    health: HealthState
    compensator: CompensatorState
    alerts: AlertsState
