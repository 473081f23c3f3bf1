"""Gathers a robot's transmission from `transmissions`, the URDF's tags and the gear ratios."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.config import Config
from twin_node.model.config.transmission import TransmissionConfig
from twin_node.model.joint import Joint
from twin_node.model.transmission import Motor, Transmission
from twin_node.model.transmission_tags import UnknownCoupling

_NO_MATRIX = "give its matrix in `transmissions`"


@dataclass(frozen=True)
class Gearing:
    transmission: Transmission
    motors: Mapping[str, str | None]  # By each joint that has a matrix: its motor's name, if any.
    obstacles: Mapping[str, str]  # By each joint that is coupled and has none.


def gearing_of(
    config: Config, declared: Iterable[TransmissionConfig | UnknownCoupling] = ()
) -> Gearing:
    """The configuration's entries go before those `declared` in the robot's description."""
    entries, names = list(config.transmissions), config.joint_names
    alone = f"coupled to another joint, so its effort is not its own torque; {_NO_MATRIX}"
    obstacles = {name: alone for name, own in config.joints.items() if own.coupled}
    for each in declared:
        configured, taken = set(each.joints) & set(names), {n for e in entries for n in e.joints}
        if len(configured) < min(len(each.joints), 2):  # The others are taken as fixed.
            continue
        if isinstance(each, UnknownCoupling):
            obstacles |= dict.fromkeys(configured, f"{each.reason}; {_NO_MATRIX}")
        elif configured & taken or len(configured) < len(each.joints):
            clash = f"only a part of its transmission in the URDF can be used; {_NO_MATRIX}"
            obstacles |= dict.fromkeys(configured, clash)
        else:
            entries.append(each)

    matrix = np.diag([own.gear_ratio for own in config.joints.values()])
    motors: dict[str, str | None] = {}
    for entry in entries:
        columns = [names.index(name) for name in entry.joints]
        for j, (name, row) in zip(columns, entry.rows.items(), strict=True):
            matrix[j, columns] = entry.matrix[row]
            # A URDF's reductions are often left at 1, where the drive counts behind its gear.
            if "gear_ratio" in config.joints[name].model_fields_set:
                matrix[j] *= config.joints[name].gear_ratio / abs(matrix[j, j])
            motors[name] = entry.motors[row] if entry.motors else None
    own = [names.index(name) for e in entries if e.effort == "motor" for name in e.joints]
    obstacles = {name: why for name, why in obstacles.items() if name not in motors}
    return Gearing(Transmission(matrix, own), motors, obstacles)


def geared(joints: Sequence[Joint], gearing: Gearing) -> tuple[Joint, ...]:
    """The joints with their ratios, and the coupled ones with their motors.

    Raises `ConfigError` if coupled joints differ in what their efforts stand for.
    """
    transmission = gearing.transmission
    joints = [
        replace(
            joint,
            config=joint.config.model_copy(update={"gear_ratio": ratio}),
            unmodelled=joint.unmodelled or gearing.obstacles.get(joint.name),
        )
        for joint, ratio in zip(joints, transmission.ratios.tolist(), strict=True)
    ]
    made = list(joints)
    for group in transmission.groups:
        members = [joints[j] for j in group]
        for key in ("gravity_compensated", "torque_sensor"):
            if len({getattr(each.config, key) for each in members}) > 1:
                names = " and ".join(each.name for each in members)
                raise ConfigError(f"joints: {names} share their motors, and need the same `{key}`")
        unknown = (f"coupled to {m.name}: {m.unmodelled}" for m in members if m.unmodelled)
        obstacle = next(unknown, None)
        for j in group:
            unmodelled = joints[j].unmodelled or obstacle
            made[j] = replace(joints[j], motor=_motor(joints, j, gearing), unmodelled=unmodelled)
    return tuple(made)


def _motor(joints: Sequence[Joint], j: int, gearing: Gearing) -> Motor:
    transmission, name = gearing.transmission, joints[j].name
    turns, shares = transmission.coupling[j], transmission.inverse[:, j]
    scales = np.array([joint.config.torque_per_effort for joint in joints])
    efforts = transmission.of_efforts[j] * scales / scales[j]
    return Motor(
        name=gearing.motors[name] or f"{name}_motor",
        drives=tuple(joint.name for joint, turn in zip(joints, turns, strict=True) if turn),
        effort_limit=_most(shares, [joint.declared.effort_limit for joint in joints]),
        velocity_limit=_most(turns, [joint.declared.velocity_limit for joint in joints]),
        makeup=tuple(round(x, 6) for row in (turns, efforts) for x in sorted(row.tolist()) if x),
    )


def _most(factors: Array, limits: Sequence[float | None]) -> float | None:
    return float(abs(factors * [limit or 0.0 for limit in limits]).max()) or None
