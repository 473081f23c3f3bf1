"""The tables that need no mapping: the plain form, UR's RTDE recorder and PlotJuggler's export.

Each function gives None for a header that is not of its form.
"""

import re

from twin_node.common.terms import ROBOT_SIGNALS
from twin_node.inputs.feet import no_feet
from twin_node.inputs.recordings.tables.layout import Header, Layout, Source
from twin_node.inputs.recordings.tables.problems import TableError, listed, quoted
from twin_node.model.config import Config
from twin_node.model.config.table import IMU_AXES, JOINT_SIGNALS, TELLING_SIGNALS, conversion
from twin_node.model.legs import contact_columns

_WITH_UNIT = re.compile(r"(.*\S)\s?[\[(]([^\[\]()]*)[\])]")

_IMU_COLUMNS = "imu.gx", "imu.gy", "imu.gz", "imu.ax", "imu.ay", "imu.az"

UR_JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
_RTDE_FIELDS = {
    "actual_q": "position",
    "actual_qd": "velocity",
    "joint_temperatures": "temperature",
    "target_q": "reference_position",
    "target_qd": "reference_velocity",
}

_JOINT_STATE_FIELDS = {  # By the topic's key under `topics`.
    "joint_states": {"position": "position", "velocity": "velocity", "effort": "effort"},
    "reference": {
        "position": "reference_position",
        "velocity": "reference_velocity",
        "effort": "command",
    },
    "motor_currents": {"effort": "current"},
    "output_states": {"position": "output_position"},
    "motor_pwm": {"effort": "pwm"},
    "motors_enabled": {"effort": "enabled"},
}
_IMU_FIELDS = [
    f"{part}/{axis}" for part in ("angular_velocity", "linear_acceleration") for axis in "xyz"
]


def plain(header: Header, config: Config) -> Layout | None:
    """`time`, `<joint>.<signal>`, `<foot>.contact`, `imu.<axis>` and `ROBOT_SIGNALS`.

    They are in SI unless a `[unit]` follows the name.
    """
    bare = without_units(header)
    time = bare.find("time")
    places: list[tuple[int | None, str, int | None]] = [
        (bare.find(f"{name}.{signal}"), signal, joint)
        for joint, name in enumerate(config.joints)
        for signal in JOINT_SIGNALS
    ]
    if time is None or all(column is None for column, _, _ in places):
        return None
    places += [(bare.find(signal), signal, None) for signal in ROBOT_SIGNALS]
    places += [(bare.find(_IMU_COLUMNS[a]), s, a) for s, axes in IMU_AXES.items() for a in axes]
    contacts, assumptions = _contacts(bare, config)
    places += [(column, "contact", joint) for column, joint in contacts.items()]

    def to_si(column: int, signal: str) -> tuple[float, float]:
        try:
            return conversion(signal, bare.units[column]) if bare.units[column] else (1.0, 0.0)
        except ValueError as error:
            raise TableError(f"column {quoted(bare.names[column])}: {error}") from None

    sources = tuple(
        Source(column, "imu" if signal in IMU_AXES else signal, joint, *to_si(column, signal))
        for column, signal, joint in places
        if column is not None
    )
    return Layout(sources, time, to_si(time, "time")[0] if bare.units[time] else None, assumptions)


def _contacts(header: Header, config: Config) -> tuple[dict[int, int], tuple[str, ...]]:
    """The joint of each foot's column, and a remark on the contacts of other links."""
    parts = (name.rpartition(".") for name in header.names)
    links = {c: link for c, (link, _, end) in enumerate(parts) if link and end.lower() == "contact"}
    feet = contact_columns(config) if links else {}
    found = {c: j for foot, j in feet.items() if (c := header.find(f"{foot}.contact")) is not None}
    others = [link for column, link in links.items() if column not in found]
    return found, (f"Contacts were left out: {no_feet(others, feet)}",) if others else ()


def looks_plain(header: Header) -> bool:
    """Whether some column is `<joint>.<signal>`, for whichever robot."""
    endings = tuple(f".{signal}" for signal in TELLING_SIGNALS)
    return any(name.casefold().endswith(endings) for name in without_units(header).names)


def without_units(header: Header) -> Header:
    """With any unit that follows a name, as in `x [mm]`, moved to `units`."""
    names, units = [], []
    for column, name in enumerate(header.names):
        below = header.units[column].strip("[]()-") if column < len(header.units) else ""
        parts = _WITH_UNIT.fullmatch(name)
        names.append(parts[1] if parts else name)
        units.append(parts[2] if parts else below)
    return Header(names, units)


def rtde(header: Header, config: Config) -> Layout | None:
    """`timestamp` in seconds since the controller started, and `<field>_0` to `<field>_5`."""
    time = header.find("timestamp")
    if time is None or all(header.find(f"{f}_0") is None for f in ("actual_q", "actual_current")):
        return None
    sources, assumptions = [], set()
    for axis, joint in _ur_axes(config.joint_names).items():
        gains = config.joints[config.joint_names[joint]]
        amperes = "current" if gains.torque_per_ampere else "effort"
        for field, signal in {**_RTDE_FIELDS, "actual_current": amperes}.items():
            if (column := header.find(f"{field}_{axis}")) is not None:
                sources.append(Source(column, signal, joint))
                if signal == "effort" and gains.torque_per_effort == 1:
                    assumptions.add("One ampere was taken as 1 Nm; set `torque_per_ampere`")
    if (column := header.find("actual_robot_voltage")) is not None:
        sources.append(Source(column, "bus_voltage", None))
    return Layout(tuple(sources), time, 1.0, tuple(assumptions))


def _ur_axes(joints: tuple[str, ...]) -> dict[int, int]:
    """The configured joint of each axis: by UR's names, or else six joints from base to tool."""
    pairs = [
        (axis, joint)
        for axis, ur_name in enumerate(UR_JOINTS)
        for joint, name in enumerate(joints)
        if ur_name in name.casefold()
    ]
    by_name = dict(pairs)
    if len(by_name) == len(pairs) >= min(len(joints), len(UR_JOINTS)):
        return by_name
    if len(joints) == len(UR_JOINTS):
        return {axis: axis for axis in range(len(joints))}
    raise TableError(
        f"this RTDE log has six axes, and which of {listed(joints)} they are is unclear; "
        "name their columns under `table` in robot.yaml"
    )


def plotjuggler(header: Header, config: Config) -> Layout | None:
    """`__time` in seconds, and `<topic>/<joint>/<field>` for the topics under `topics`."""
    time = header.find("__time")
    if time is None:
        return None
    namespace, topics = _namespace(header, config), config.input_topics
    topics |= {"imu": config.imu.topic} if config.imu else {}

    def series(key: str, field: str) -> int | None:
        if not (topic := topics.get(key)):
            return None
        places = [""] if topic.startswith("/") else [namespace, ""]
        found = (header.find(f"{place}/{topic.lstrip('/')}/{field}") for place in places)
        return next((column for column in found if column is not None), None)

    sources = [
        Source(column, signal, joint)
        for key, fields in _JOINT_STATE_FIELDS.items()
        for joint, name in enumerate(config.joints)
        for field, signal in fields.items()
        if (column := series(key, f"{name}/{field}")) is not None
    ]
    if not sources:
        example = f"/{config.topics.joint_states.lstrip('/')}/{config.joint_names[0]}/position"
        raise TableError(
            f"this PlotJuggler export has {listed(header.names)}, but no series like "
            f"`{example}`; check `joints` and `topics` in robot.yaml"
        )
    if (column := series("battery_state", "voltage")) is not None:
        sources.append(Source(column, "bus_voltage", None))
    if (column := series("ambient_temperature", "temperature")) is not None:
        sources.append(Source(column, "ambient_temperature", None))
    for axis, field in enumerate(_IMU_FIELDS):
        if (column := series("imu", field)) is not None:
            sources.append(Source(column, "imu", axis))
    for foot, joint in contact_columns(config).items():
        if (column := series("foot_contacts", f"{foot}/effort")) is not None:
            sources.append(Source(column, "contact", joint))
    return Layout(tuple(sources), time, 1.0)


def _namespace(header: Header, config: Config) -> str:
    """The root if the robot's joint states are there, or else the one namespace that has them."""
    topic = config.topics.joint_states
    if topic.startswith("/"):
        return topic.rpartition("/")[0]
    found = {
        name.partition(series)[0]
        for series in (f"/{topic}/{joint}/" for joint in config.joints)
        for name in header.names
        if series in name
    }
    if "" not in found and len(found) > 1:
        places = listed(sorted(found))
        raise TableError(f"`{topic}` is in each of {places}; give its full name under `topics`")
    return min(found, default="")
