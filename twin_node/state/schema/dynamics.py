"""What is stored of the dynamics: each chain's baseline and EKF, and each joint's friction."""

from twin_node.common.signals import Array, Mask
from twin_node.state.schema.stored import Stored


class BodyState(Stored):
    """What a chain's baseline was identified with. See `LoadModel`."""

    effort_scales: list[tuple[float, float | None]]  # Torque per effort, and per ampere.
    nominal: Array
    geometry: Array
    attachments: Array


class CollectorState(Stored):
    stride: int
    seconds: Array
    bins: dict[str, Array] | None  # The columns of `Bins`.
    load: Array | None


class BaselineState(Stored):
    inertial: Array
    own: Array
    covariance: Array
    low: Array
    high: Array
    known: Mask
    noise: Array
    speed: Array
    friction: Array
    lubricant_share: Array
    line: Array
    temperature: Array
    observed: Array
    carried_sd: Array
    load: Array
    parts_sd: Array
    inertial_sd: Array
    law: Array
    servo: Array


class EkfState(Stored):
    baseline: BaselineState
    mean: Array
    covariance: Array
    noise: Array
    time: float | None
    doubt: float
    explored: Array
    settled: Array
    steps: Array
    novel: float
    slid: Array
    cooled: bool


class SelfTestState(Stored):
    recovered: Array
    wait: float


class ChainState(Stored):
    joints: tuple[str, ...]
    body: BodyState | str  # Format 1 kept only a hash of it.
    collector: CollectorState
    ekf: EkfState | None
    self_test: SelfTestState
    misfit_sd: Array
    hall_known: bool


class CycleState(Stored):
    joints: tuple[str, ...]
    rest_speed: Array  # The keys are in units of it.
    keys: Array
    direction: Array
    born: Array
    met: Array
    channels: dict[str, Array]


class PolarityState(Stored):
    lowest: float
    sums: Array


class ThermalState(Stored):
    time: float
    assumed_torque: float
    winding: float
    housing: float


class HealthyLawState(Stored):
    own: Array  # The joint's parameters with no shift. The next three are its baseline's.
    temperature: float
    observed: float
    noise: float
    sd: float  # Of its level, if it was itself carried over.
    effort_scales: tuple[float, float | None]


class CarriedState(Stored):
    shift: float  # As last estimated.
    sd: float
    law: HealthyLawState | None  # Format 1 did not keep the scale of its torques.


class JointDynamicsState(Stored):
    thermal: ThermalState
    seconds: dict[str, float]  # By what became of the samples.
    typical_load: float
    link_inertia: float
    measured_temperature: float
    friction: CarriedState | None  # It outlasts the chain's model.
    polarity: PolarityState
    rejected: float = 0.0


class DynamicsState(Stored):
    chains: list[ChainState]
    joints: dict[str, JointDynamicsState]
    trusted: bool
    cycles: list[CycleState]
