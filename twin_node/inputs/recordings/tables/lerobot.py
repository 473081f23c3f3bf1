"""What LeRobot's Parquet columns hold: their names are in `meta/info.json`, their units nowhere."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from twin_node.inputs.recordings.tables.layout import Header, Layout, Source
from twin_node.inputs.recordings.tables.problems import TableError, listed
from twin_node.model.config import Config

INFO = Path("meta", "info.json")
STATE = "observation.state"

MOST_RADIANS = 7.0
"""The largest position that is taken for radians: a turn, and a little."""

DEGREES = (100.5, 400.0)
"""Between which the largest position shows degrees: normalised ones end at 100, counts go on."""

_SUFFIXES = {
    **dict.fromkeys(["pos", "q", "position"], "position"),
    **dict.fromkeys(["vel", "dq", "velocity"], "velocity"),
    **dict.fromkeys(["torque", "tau", "effort"], "effort"),
}
_BESIDE = {"observation.velocity": "velocity", "observation.effort": "effort"}


def is_dataset(path: Path) -> bool:
    return (path / INFO).is_file()


def data_files(dataset: Path) -> list[Path]:
    """In the order of their episodes, which is that of their zero-padded names."""
    files = sorted(f for f in (dataset / "data").rglob("*.parquet") if not f.name.startswith("."))
    if not files:
        raise TableError("this LeRobot dataset has no Parquet files under `data`")
    return files


def feature_names(path: Path) -> dict[str, list[str]]:
    """The names of each feature's elements, for a dataset or a file in its `data/<chunk>`."""
    path = path.absolute()
    if not (dataset := next(filter(is_dataset, [path, *path.parents[:3]]), None)):
        return {}
    try:
        features = json.loads((dataset / INFO).read_bytes())["features"]
        read = features.keys() & {STATE, *_BESIDE}
        return {key: _flat(features[key].get("names")) for key in read}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TableError(f"{INFO} does not list LeRobot's features ({error})") from None


def _flat(names: Any) -> list[str]:
    """Of a list, of groups such as {"motors": [...]}, or of {name: index}."""
    if isinstance(names, dict):
        indexed = all(isinstance(each, int) for each in names.values())
        names = sorted(names, key=names.__getitem__) if indexed else list(names.values())
    if isinstance(names, list):
        return [name for each in names for name in _flat(each)]
    return [] if names is None else [str(names)]


def joints_of(names: dict[str, list[str]]) -> list[str]:
    """Those whose positions the state holds."""
    parts = map(_joint_and_signal, names.get(STATE, []))
    return [joint for joint, signal in parts if signal == "position"]


def _joint_and_signal(name: str) -> tuple[str, str]:
    joint, _, suffix = name.rpartition(".")
    return (joint, _SUFFIXES[suffix]) if joint and suffix in _SUFFIXES else (name, "position")


def layout_of(
    header: Header,
    config: Config,
    names: dict[str, list[str]],
    largest: Callable[[Sequence[int]], float],
) -> Layout | None:
    """None for other tables. `largest` gives the greatest magnitude in some columns."""
    time, state = header.find("timestamp"), _elements(header, STATE)
    if time is None or not state:
        return None
    assumptions, labels = [], names.get(STATE)
    if not labels and len(state) == len(config.joints):
        labels = list(config.joints)
        assumptions.append(f"`{STATE}` has no names, and was taken as the joints in their order")
    if not labels or len(labels) != len(state):
        raise TableError(
            f"`{STATE}` has {len(state)} values, and no {INFO} names that many; give the "
            f"dataset's folder, or map columns like `{STATE}(1)` under `table` in robot.yaml"
        )
    places = {_joint_and_signal(label): column for label, column in zip(labels, state, strict=True)}
    for feature, signal in _BESIDE.items():
        columns = _elements(header, feature)
        if len(own := names.get(feature) or labels) == len(columns):
            for label, column in zip(own, columns, strict=True):
                places.setdefault((_joint_and_signal(label)[0], signal), column)
    index = {name.casefold(): joint for joint, name in enumerate(config.joints)}
    sources = [
        Source(column, signal, index[name.casefold()])
        for (name, signal), column in places.items()
        if name.casefold() in index
    ]
    if not sources:
        raise TableError(
            f"it has none of the configured joints ({listed(config.joint_names)}). Its state is "
            f"{listed(labels)}; name those joints under `joints` in robot.yaml"
        )
    return _in_radians(Layout(tuple(sources), time, 1.0, tuple(assumptions)), config, largest)


def _elements(header: Header, feature: str) -> list[int]:
    element = re.compile(rf"{re.escape(feature)}(\(\d+\))?")
    return [column for column, name in enumerate(header.names) if element.fullmatch(name)]


def _in_radians(
    layout: Layout, config: Config, largest: Callable[[Sequence[int]], float]
) -> Layout:
    rotary = [n for n, own in enumerate(config.joints.values()) if own.type != "prismatic"]
    angular = [s for s in layout.sources if s.joint in rotary and s.signal != "effort"]
    unit, assumptions = config.table.angle_unit if config.table else None, [*layout.assumptions]
    if angular and not unit:
        peak = largest([s.column for s in angular if s.signal == "position"])
        if peak > MOST_RADIANS and not DEGREES[0] < peak <= DEGREES[1]:
            raise TableError(
                f"LeRobot stores no units, and positions up to {peak:.4g} may be degrees, counts "
                "or its normalised −100 to 100. For degrees, set `table: {angle_unit: deg}` in "
                f"robot.yaml; otherwise map columns like `{STATE}(1)` there, each with its `scale`"
            )
        unit = "deg" if peak > MOST_RADIANS else "rad"
        assumptions.append(f"Angles up to {peak:.4g} were taken as {unit}; set `table.angle_unit`")
    if unit != "deg":
        return replace(layout, assumptions=tuple(assumptions))
    if any("gripper" in config.joint_names[s.joint or 0].casefold() for s in angular):
        assumptions.append("A gripper was taken as in degrees too, but is often 0 to 100")
    sources = (replace(s, scale=math.pi / 180) if s in angular else s for s in layout.sources)
    return replace(layout, sources=tuple(sources), assumptions=tuple(assumptions))
