"""Gathers what the twin's parts know into each joint's condition, record and situation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.records import Record
from twin_node.common.signals import Array, Estimate, Unknown
from twin_node.core.backlash import GearObserver
from twin_node.core.compensation.curves import sliding
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.encoder import ResidualNetwork, TemporalEncoder, estimates
from twin_node.core.health.health import Health, JointEstimates
from twin_node.core.health.prognosis.forecast import Forecast
from twin_node.core.vibration.monitors import VibrationMonitors


def conditions(
    estimator: Estimator, gear: GearObserver, encoder: TemporalEncoder, sensors: VibrationMonitors
) -> list[JointEstimates]:
    fit, reading, found = estimator.fit, encoder.reading, []
    shifts = [fit.shift, fit.shift_sd, fit.damping, fit.damping_sd, fit.breakaway, fit.breakaway_sd]
    for j, (own, index) in enumerate(
        zip(np.array(shifts).T.tolist(), sensors.index(), strict=True)
    ):
        obstacle = estimator.obstacle(j)
        friction, damping, breakaway = (obstacle or Estimate(*own[i : i + 2]) for i in (0, 2, 4))
        stiffness, backlash = gear.stiffness_shift(j), gear.backlash(j)
        if isinstance(damping, Estimate) and isinstance(breakaway, Estimate):
            damping = estimates.damping(reading, j, damping)
            breakaway = estimates.breakaway(reading, j, breakaway)
            stiffness = estimates.stiffness(reading, j, stiffness)
            backlash = estimates.backlash(reading, j, float(fit.speed[j]), backlash)
        evidence = known(index), estimates.wear_odds(reading, j)
        found.append(JointEstimates(friction, damping, breakaway, stiffness, backlash, *evidence))
    return found


def outlook(j: int, joints: Sequence[JointEstimates], health: Health) -> Forecast:
    """The trend's outlook for a joint, with the encoder's evidence on its phase."""
    trend, odds = health.prognoses[j].outlook, joints[j].wear_odds
    if not trend.probabilities or odds == 1:
        return trend
    weights = trend.probabilities | {"accelerated": odds * trend.probabilities["accelerated"]}
    chances = {phase: weight / sum(weights.values()) for phase, weight in weights.items()}
    return replace(trend, phase=max(chances, key=chances.__getitem__), probabilities=chances)


def situation(
    joints: Sequence[JointEstimates], estimator: Estimator, health: Health
) -> CompensatorInputs:
    fit, (now, baseline) = estimator.fit, estimator.laws()
    phases = [outlook(j, joints, health).phase for j in range(len(joints))]
    return CompensatorInputs(
        known=np.array([isinstance(each.friction, Estimate) and health.trusted for each in joints]),
        now=now,
        baseline=baseline,
        load=estimator.typical_load,
        friction=fit.friction,
        speed=fit.speed,
        inertia=fit.now.rotor_inertia + np.nan_to_num(estimator.link_inertia),
        shift=fit.shift,
        shift_sd=fit.shift_sd,
        backlash=np.array([_value(each.backlash) for each in joints], float),
        backlash_baseline=health.first_backlash,
        temperature=estimator.credible_temperature,
        accelerated=np.array(phases) == "accelerated",
        bus_voltage=health.bus_voltage,
    )


def with_residual(
    joints: CompensatorInputs, residual: ResidualNetwork, encoder: TemporalEncoder
) -> CompensatorInputs:
    """Let the correction include the friction that wear has brought and the law has no term for."""
    latent, unit = encoder.latent, joints.friction

    def learned(velocity: Array) -> Array:
        friction = sliding(joints.baseline, velocity, joints.load) / unit
        return unit * residual.change(velocity / joints.speed, friction, joints.load / unit, latent)

    return replace(joints, learned=learned) if latent.any() else joints


def records(
    times: Array,
    joints: Sequence[JointEstimates],
    estimator: Estimator,
    health: Health,
    sizes: Array,
) -> list[Record]:
    """A record for each joint whose time is not NaN. `sizes` are the corrections'."""
    made, carried = [], _value(payload(estimator))
    for j in map(int, np.flatnonzero(np.isfinite(times))):
        condition, ahead, usage = joints[j], outlook(j, joints, health), health.usage.totals(j)
        shift, left = condition.friction, ahead.remaining
        record = Record(
            time=float(times[j]),
            joint=estimator.joints[j].name,
            friction_shift=_value(shift),
            friction_shift_sd=shift.sd if isinstance(shift, Estimate) else None,
            phase=ahead.phase,
            remaining_hours_low=left.low if left else None,
            remaining_hours_median=left.median if left else None,
            remaining_hours_high=left.high if left else None,
            backlash=_value(condition.backlash),
            vibration_index=condition.vibration,
            temperature=known(estimator.temperature[j]),
            rms_torque=float(health.stress.rms_torque[j]) if usage.sensed_seconds else None,
            correction=known(sizes[j]) if isinstance(shift, Estimate) else None,
            payload_kg=carried,
            operating_hours=usage.seconds / 3600,
            archard_exposure=usage.exposure,
        )
        made.append(record)
    return made


def payload(estimator: Estimator) -> Estimate | Unknown:
    """The mass on all tools together, beyond the baseline's."""
    if tools := estimator.payloads().values():
        return Estimate(sum(each.value for each in tools), math.hypot(*(each.sd for each in tools)))
    if any(each.chain.body.tools for each in estimator.chains):
        return Unknown("not enough motion for a baseline yet")
    return Unknown("needs a URDF with a fixed base")


def known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _value(estimate: Estimate | Unknown) -> float | None:
    return estimate.value if isinstance(estimate, Estimate) else None
