"""Reads `robot.yaml` into a validated `Config`."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from twin_node.common.errors import ConfigError
from twin_node.model.config.robot import Config


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key `{key.value}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Leave numbers and dates as text for the schema, unless they read back as written.

        YAML 1.1 would take the ratio `50:1` for 3001, `010` for 8 and the name `1.10` for `1.1`.
        """
        if isinstance(node, yaml.ScalarNode) and node.tag.endswith((":int", ":float", "timestamp")):
            for kind in (int, float):
                with suppress(ValueError):
                    if str(kind(node.value)) == node.value:
                        return kind(node.value)
            return node.value
        return super().construct_object(node, deep)


def load_config(path: Path) -> Config:
    """Read a configuration file. Raises `ConfigError`, naming the file and the key or line."""
    try:
        document = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, text = (f", line {mark.line + 1}", mark.buffer or "") if mark else ("", "")
        raise ConfigError(f"{path}{line}: {error.problem}{_invisible(text)}") from None
    except yaml.YAMLError as error:
        raise ConfigError(f"{path}: not text in UTF-8 or UTF-16 ({error})") from None
    return parse_config(document, path)


def parse_config(document: object, source: Path = Path("robot.yaml")) -> Config:
    """Validate a parsed configuration. The files that it names are taken relative to `source`."""
    try:
        config = Config.model_validate(document)
    except ValidationError as invalid:
        problems = (f"{source}: {_describe(error)}" for error in invalid.errors())
        raise ConfigError("\n".join(problems)) from None
    if config.influxdb:
        config = config.model_copy(update={"influxdb": config.influxdb.beside(source.parent)})
    if config.urdf is None:
        return config
    urdf = (source.parent / config.urdf.expanduser()).absolute()
    if not urdf.is_file():
        raise ConfigError(f"{source}: urdf: there is no file {urdf}")
    return config.model_copy(update={"urdf": urdf})


def _invisible(text: str) -> str:
    """A hint at white space that YAML refuses and an editor does not show."""
    for number, line in enumerate(text.splitlines(), 1):
        for character, name in (("\t", "tab"), ("\u00a0", "no-break space")):
            if character in line.partition("#")[0]:
                return f"; line {number} has a {name}, where YAML needs plain spaces"
    return ""


def _describe(error: ErrorDetails) -> str:
    key, given = ".".join(map(str, error["loc"])), error["input"]
    if error["type"] == "missing":
        problem = "is required"
    elif error["type"] in ("model_type", "dict_type"):
        problem = "should be a mapping of `key: value` lines"
    elif error["type"] == "string_pattern_mismatch":
        problem = f"{given!r} is not a ROS topic name"
    else:
        problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if not isinstance(given, dict | list):
            problem += f" (got {given!r})"
    return f"{key}: {problem}" if key else problem
