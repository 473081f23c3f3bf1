"""What the twin knows at one moment. This is all that the outside sees of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from twin_node.common.records import Quantity, Record
from twin_node.common.signals import Array, Estimate, Unknown
from twin_node.core.agreement import InputCondition
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.compensation.derating import Advice
from twin_node.core.dynamics.identified import JointModel, LinkModel
from twin_node.core.health.alerts import Alert
from twin_node.core.health.health import JointEstimates
from twin_node.core.health.prognosis import Forecast
from twin_node.core.health.symmetry import Asymmetry
from twin_node.core.health.usage import Totals
from twin_node.core.sag import Sag
from twin_node.core.symptoms import Symptom
from twin_node.core.symptoms.angle_map import ResidualProfile
from twin_node.core.vibration import OrderSpectrum, SensorReading
from twin_node.model.config import Config
from twin_node.model.joint import Joint


@dataclass(frozen=True)
class EncoderReading:
    """What the temporal encoder makes of one joint."""

    latent: tuple[float, ...]
    sd: tuple[float, ...]
    confidence: tuple[float, ...]
    blind: dict[str, str]  # Why, by the name of each dimension of which it can tell nothing.
    weight: float  # From 0, not used, to 1.
    reason: str | None  # Why it is under 1.
    adapted: bool  # By `twin train`.


@dataclass(frozen=True)
class OffsetCondition:
    """One joint's position offset, whether or not it has a `max_offset`."""

    preview: float  # rad that it would get at its top working speed and twice its typical load.
    lacking: Mapping[str, str]  # Why "friction", "backlash", "wind_up" or "droop" is left out.
    doubt: str | None  # What withheld it at the newest sample.
    applied: bool  # Whether its following error shows that the offset reaches it.
    servo_stiffness: Estimate | Unknown  # Nm/rad

    @property
    def withheld(self) -> str | None:
        """Why it gets none at all, if that is for want of evidence."""
        none = {"friction", "backlash", "wind_up"} <= self.lacking.keys()
        return "; ".join(dict.fromkeys(self.lacking.values())) if none else self.doubt


@dataclass(frozen=True)
class JointCondition:
    """NaN is not known."""

    joint: Joint
    arriving: bool  # Whether its samples are.
    inputs: InputCondition
    estimates: JointEstimates
    sensitivity: float | Unknown  # The smallest friction shift that would be alerted.
    provisional: str | None  # What its baseline still lacks.
    baseline_progress: float | None  # From 0 to 1, while motion is all that a baseline lacks.
    regreased: bool  # Too lately for its friction to be known.
    asymmetry: Asymmetry | None  # None unless it has a mirror image.
    symptoms: Mapping[str, Symptom | Unknown]
    residual: ResidualProfile | None  # Against its angle.
    carried: bool  # Its friction shift is from before an edit, and its model has yet to be remade.
    roughly_carried: bool  # Its model is remade, but the shift could not be measured across that.
    stiffness: Estimate | Unknown  # Nm/rad
    first_backlash: float  # As first measured in this life.
    by_hand: Mapping[Quantity, tuple[ByHand, ...]]  # This life's readings, oldest first.
    temperature: float  # °C
    temperature_measured: bool
    encoder: EncoderReading
    forecast: Forecast
    usage: Totals
    moved: float  # When it was last in motion.
    rms_torque: float  # Over about a minute.
    seconds: Mapping[str, float]  # What became of its samples since its baseline began.
    correction: float  # Nm that it would get at most, whether or not it is applied.
    doubt: str | None  # Why it gets none, if that is for want of evidence.
    offset: OffsetCondition
    derating: Advice | None
    model: JointModel | None
    link: LinkModel | None


@dataclass(frozen=True)
class SensorCondition:
    reading: SensorReading
    spectrum: OrderSpectrum | None


@dataclass(frozen=True)
class Condition:
    """One robot."""

    config: Config
    time: float  # Of the newest sample; minus infinity before the first.
    joints: Mapping[str, JointCondition]  # In the configuration's order.
    sensors: Mapping[str, SensorCondition]
    payload: Estimate | Unknown  # kg on all tools together, beyond the baseline's.
    tools: Mapping[str, Estimate]
    sag: Mapping[str, Sag | Unknown]  # By tool, at rest in the newest pose.
    encoder: str  # The name of its weights.
    alerts: tuple[Alert, ...]  # The open ones, and those cleared last.

    def records(self, times: Array) -> list[Record]:
        """The history's row for each joint whose time is not NaN."""
        pairs = zip(times.tolist(), self.joints.values(), strict=True)
        return [_record(t, joint, self.payload) for t, joint in pairs if math.isfinite(t)]


def _record(time: float, own: JointCondition, payload: Estimate | Unknown) -> Record:
    shift, rul = own.estimates.friction, own.forecast.remaining
    return Record(
        time=time,
        joint=own.joint.name,
        friction_shift=value_of(shift),
        friction_shift_sd=shift.sd if isinstance(shift, Estimate) else None,
        phase=own.forecast.phase,
        remaining_hours_low=rul.low if rul else None,
        remaining_hours_median=rul.median if rul else None,
        remaining_hours_high=rul.high if rul else None,
        backlash=value_of(own.estimates.backlash),
        vibration_index=own.estimates.vibration,
        temperature=known(own.temperature),
        rms_torque=own.rms_torque if own.usage.sensed_seconds else None,
        correction=known(own.correction) if isinstance(shift, Estimate) else None,
        payload_kg=value_of(payload),
        operating_hours=own.usage.seconds / 3600,
        archard_exposure=own.usage.exposure,
        sensitivity=None if isinstance(own.sensitivity, Unknown) else own.sensitivity,
        **{kind: value_of(symptom) for kind, symptom in own.symptoms.items()},
    )


def known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def value_of(estimate: Estimate | Symptom | Unknown) -> float | None:
    return None if isinstance(estimate, Unknown) else estimate.value
