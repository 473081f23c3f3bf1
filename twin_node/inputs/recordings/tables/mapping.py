"""Decides how a table is read: as one of the known forms, or through the `table` section."""

from collections.abc import Callable, Sequence

from twin_node.common.errors import ConfigError
from twin_node.inputs.feet import no_feet
from twin_node.inputs.recordings.tables import forms
from twin_node.inputs.recordings.tables.layout import Header, Layout, Source
from twin_node.inputs.recordings.tables.problems import NoJointsError, TableError, listed, quoted
from twin_node.model.config import Config
from twin_node.model.config.table import IMU_AXES, Column
from twin_node.model.legs import contact_columns

Form = Callable[[Header, Config], Layout | None]
_Wanted = list[tuple[str, int | None, Column]]  # Signal, joint and column.


def choose_layout(
    headers: Sequence[Header], width: int, config: Config, *own_forms: Form
) -> tuple[Layout, int | None]:
    """A table's layout, and which of the candidate `headers` it comes from, if any.

    Column numbers fit almost any table, so they are tried last, and never on a file in the plain
    form. Raises `TableError`, with what was found and what was expected.
    """
    wanted = _wanted(config)
    names = [column.column for _, _, column in wanted if isinstance(column.column, str)]

    def by_name(header: Header, config: Config) -> Layout | None:
        fits = names and all(header.find(name) is not None for name in names)
        return _mapped(wanted, header, len(header.names), config) if fits else None

    for form in (forms.plain, by_name, *own_forms, forms.rtde, forms.plotjuggler):
        for index, header in enumerate(headers):
            if layout := form(header, config):
                return layout, index
    if wanted and not names and not any(map(forms.looks_plain, headers)):
        return _mapped(wanted, Header(()), width, config), None

    header = max(headers, key=lambda h: sum(map(bool, h.names)), default=Header(()))
    found = f"the columns {listed(header.names)}" if header.names else f"{width} unnamed columns"
    if names:
        absent = [name for name in names if header.find(name) is None]
        raise NoJointsError(f"found {found}, but not {listed(absent)} of `table` in robot.yaml")
    expected = listed([f"{joint}.position" for joint in config.joints])
    raise NoJointsError(
        f"nothing configured is in it: found {found}; expected `time` and some of {expected}. "
        "Check `joints` in robot.yaml, or map the columns there under `table`"
    )


def maps_by_name(config: Config) -> bool:
    """Whether `table` names any column."""
    return any(isinstance(column.column, str) for _, _, column in _wanted(config))


def maps_one_column(config: Config) -> bool:
    """Whether `table` asks for the first column alone."""
    return [column.column for _, _, column in _wanted(config)] == [1]


def _wanted(config: Config) -> _Wanted:
    if not (table := config.table):
        return []
    wanted: _Wanted = [("time", None, table.time)] if table.time else []
    for signal, columns in table.joint_signals.items():
        try:
            by_joint = columns.by_joint(config.joint_names)
        except ValueError as error:
            raise ConfigError(f"robot.yaml: table.{signal}: {error}") from None
        wanted += [(signal, config.joint_names.index(j), column) for j, column in by_joint.items()]
    for sensor, axes in IMU_AXES.items():
        if given := getattr(table, sensor):
            wanted += [(sensor, axis, each) for axis, each in zip(axes, given.axes, strict=True)]
    feet = contact_columns(config) if table.contact else {}
    for foot, column in table.contact.items():
        if foot not in feet:
            raise ConfigError(f"robot.yaml: table.contact: {no_feet([foot], feet)}")
        wanted.append(("contact", feet[foot], column))
    return wanted + [(signal, None, column) for signal, column in table.robot_signals.items()]


def _mapped(wanted: _Wanted, header: Header, width: int, config: Config) -> Layout:
    sources, time = [], None
    tick = 1 / config.table.rate_hz if config.table and config.table.rate_hz else None
    for signal, joint, column in wanted:
        place = column.column
        index = header.find(place) if isinstance(place, str) else place - 1
        if index is None or index >= width:
            asked = f"`table.{signal}` in robot.yaml asks for column {quoted(str(place))}"
            raise TableError(f"{asked}, but there are only {width}")
        scale, offset = column.to_si(signal)
        if signal == "time":
            time, tick = index, scale if column.unit or scale != 1 else None
        else:
            field, above = "imu" if signal in IMU_AXES else signal, getattr(column, "above", None)
            register = column.signed_bits, column.sign_bit
            sources.append(Source(index, field, joint, scale, offset, *register, above))
    return Layout(tuple(sources), time, tick)
