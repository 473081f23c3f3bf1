"""The identified joints as the simulator's `Spec`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from twin_node.common.errors import StateError, TwinError
from twin_node.common.signals import Unknown
from twin_node.core.condition import JointCondition, value_of
from twin_node.core.dynamics.identified import JointModel
from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config
from twin_node.model.physics.heat import REFERENCE_TEMPERATURE
from twin_node.sim.backend import map_leaves
from twin_node.sim.presets import HOBBY_SERVO, PLANETARY, STRAIN_WAVE
from twin_node.sim.spec import FRICTION_TERMS, Spec
from twin_node.state.reader import Reader

LOW_RATIO = 30.0
"""Strain-wave gears are made from this ratio up, so a lower one is taken for a planetary gear."""


def identified_spec(
    config_path: Path, folder: Path, joints: Sequence[str] | None, like: Spec | None
) -> Spec:
    """See `Spec.from_state`. Changes nothing, and works while the daemon runs."""
    config = load_config(config_path)
    with Reader(folder, config.robot) as reader:
        state = reader.state(config)
    found = TwinCore(config, state).condition().joints
    names = [joints] if isinstance(joints, str) else list(found if joints is None else joints)
    if not names or not set(names) <= set(found):
        raise TwinError(f"`joints` must be some of {', '.join(found)}, not {names}")
    temperatures = {
        name: celsius
        for chain in (state.dynamics.chains if state else ())
        if chain.ekf
        for name, celsius in zip(chain.joints, chain.ekf.baseline.temperature, strict=True)
        if math.isfinite(celsius)
    }
    kinds = [None if like is None else _column(like, j, len(names)) for j in range(len(names))]
    specs = [
        _joint(found[name], kind, temperatures.get(name, REFERENCE_TEMPERATURE))
        for name, kind in zip(names, kinds, strict=True)
    ]
    return map_leaves(lambda *leaves: np.array(leaves, float), *specs)


def _column(like: Spec, j: int, count: int) -> Spec:
    try:
        return map_leaves(lambda leaf: np.broadcast_to(leaf, count)[j], like)
    except (TypeError, ValueError):
        raise TwinError(f"`like` must be a Spec of one joint, or of all {count}") from None


def _joint(own: JointCondition, like: Spec | None, celsius: float) -> Spec:
    """One joint, whose baseline was made at `celsius`."""
    model, shift, joint = own.model, own.estimates.friction, own.joint
    if not joint.rotary or joint.motor:
        raise TwinError(f"{joint.name} is linear or shares a motor, which no Spec can describe")
    if model is None:
        raise StateError(f"{joint.name} has no baseline yet; see `twin status`, or name `joints`")
    kind = _driven(own, model, like or _usual_kind(own, model), celsius)

    # The law holds as it is now. Where the shift is unknown, the joint counts as at its baseline.
    grown = 1 + (0.0 if isinstance(shift, Unknown) else shift.value)
    unit = replace(model.law, **dict.fromkeys(FRICTION_TERMS, 1.0))
    warm = vars(replace(kind, friction=unit).friction_at(np.float64(celsius)))
    terms = {name: vars(model.law)[name] / warm[name] / grown for name in FRICTION_TERMS}
    new = replace(
        kind,
        gear_ratio=joint.config.gear_ratio if joint.config.gear_ratio != 1 else kind.gear_ratio,
        # A rotor that the motion has not shown may have been fitted as nothing, which cannot run.
        rotor_inertia=model.armature if model.armature > model.armature_sd else kind.rotor_inertia,
        friction=replace(model.law, **terms, load_bias=model.load_bias),
    )
    backlash = value_of(own.estimates.backlash)
    return new.measured(grown - 1, backlash and max(backlash, 0.0), value_of(own.stiffness))


def _usual_kind(own: JointCondition, model: JointModel) -> Spec:
    """The nearest preset, as strong as the joint or else with as much friction."""
    geared = not 1 < own.joint.config.gear_ratio < LOW_RATIO
    kind = HOBBY_SERVO if model.servo else STRAIN_WAVE if geared else PLANETARY
    if peak := own.joint.peak_torque:
        return kind.scaled(peak / (kind.motor.torque_constant * kind.motor.peak_current))
    return kind.scaled(model.friction / kind.friction.torque(np.float64(model.speed), 0.0, 1.0))


def _driven(own: JointCondition, model: JointModel, kind: Spec, celsius: float) -> Spec:
    """`kind` with the motor of a voltage-driven servo, if the joint is one."""
    if model.servo is None:
        return kind
    if isinstance(gain := model.servo.torque_per_volt, Unknown):
        raise StateError(f"{own.joint.name} has no torque in Nm: {gain.reason}")
    sheet = own.joint.config.servo
    volts = own.joint.config.supply_voltage or (sheet and sheet.voltage) or kind.drive.voltage
    warm = replace(kind.motor, torque_constant=1.0, resistance=1.0).at(celsius, celsius)
    kt = model.servo.back_emf.value
    ohms = kt / gain.value / warm.resistance
    motor = replace(
        kind.motor,
        torque_constant=kt / warm.torque_constant,
        resistance=ohms,
        peak_current=2 * volts / ohms,  # It has no current loop to limit it.
    )
    return replace(kind, motor=motor, drive=replace(kind.drive, voltage=volts))
