"""Reads `robot.yaml` into a validated `Config`."""

import os
import re
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from twin_node.common.errors import ConfigError
from twin_node.model.config.robot import Config

MOST_BYTES, MOST_VALUES, DEEPEST = 4 * 2**20, 100_000, 32
"""Several times what the most joints and sensors take, with every key set and commented."""

MOST_PROBLEMS, LONGEST_PROBLEM = 20, 2000
"""The lines of an error message, and the characters of each."""


class _Loader(yaml.SafeLoader):
    """Refuses what PyYAML would misread, such as a repeated key, or not come to the end of."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """Count an alias as all that it stands for, since the schema checks each copy."""
        event, before = self.peek_event(), self._values  # type: ignore[no-untyped-call]
        if self._depth >= DEEPEST:
            raise _refusal(f"it is nested over {DEEPEST} deep", event)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._sizes[node] = self._values - before + 1
        elif node not in self._sizes:
            raise _refusal(f"the alias `*{event.anchor}` is a part of itself", event)
        self._values = before + self._sizes[node]
        if self._values > MOST_VALUES:
            raise _refusal(f"it has over {MOST_VALUES:,} values, with its aliases expanded", event)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _refusal(f"the key `{key.value}` is given twice", key)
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
        try:
            return super().construct_object(node, deep)
        except (KeyError, TypeError, ValueError):
            raise _refusal(f"this is not a valid {node.tag.rpartition(':')[2]}", node) from None


def _refusal(problem: str, at: Any) -> yaml.MarkedYAMLError:
    """`at` is an event or a node."""
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)


def load_config(path: Path) -> Config:
    """Read a configuration file. Raises `ConfigError`, naming the file and the key or line."""
    try:
        with path.open("rb") as file:
            if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise ConfigError(f"{path}: over {MOST_BYTES >> 20} MiB; is it a configuration?")
        document = yaml.load(data, _Loader)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, text = (f", line {mark.line + 1}", mark.buffer or "") if mark else ("", "")
        raise ConfigError(f"{path}{line}: {_unquoted(error)}{_invisible(text)}") from None
    except yaml.YAMLError as error:
        raise ConfigError(f"{path}: not text in UTF-8 or UTF-16 ({error})") from None
    except (ValueError, OverflowError) as error:  # Such as an escape that is no character.
        raise ConfigError(f"{path}: not valid YAML: {error}") from None
    return parse_config(document, path)


def parse_config(document: object, source: Path = Path("robot.yaml")) -> Config:
    """Validate a parsed configuration. The files that it names are taken relative to `source`."""
    try:
        config = Config.model_validate(document)
    except ValidationError as invalid:
        problems = [_brief(_describe(error)) for error in invalid.errors()[:MOST_PROBLEMS]]
        if (more := invalid.error_count() - MOST_PROBLEMS) > 0:
            problems.append(f"and {more:,} more")
        raise ConfigError("\n".join(f"{source}: {problem}" for problem in problems)) from None
    if config.influxdb:
        config = config.model_copy(update={"influxdb": config.influxdb.beside(source.parent)})
    if config.notify:
        receivers = tuple(each.beside(source.parent) for each in config.notify)
        config = config.model_copy(update={"notify": receivers})
    if config.urdf is None:
        return config
    urdf = source.parent.absolute() / os.path.expanduser(config.urdf)  # noqa: PTH111
    if not os.path.isfile(urdf):  # noqa: PTH113  Unlike pathlib's, these two never raise.
        raise ConfigError(f"{source}: urdf: there is no file {_brief(str(urdf))}")
    return config.model_copy(update={"urdf": urdf})


def _brief(text: str) -> str:
    return text if len(text) <= LONGEST_PROBLEM else f"{text[:LONGEST_PROBLEM]}…"


def _unquoted(error: yaml.MarkedYAMLError) -> str:
    """PyYAML repeats a value that begins with * or !, and that may be a secret."""
    problem, named = re.subn(r"(alias|anchor|tag|handle) ['\"].*", r"\1", error.problem or "")
    braced = problem.endswith("but got '{'")
    return problem + "; put a value with *, ! or ${…} in quotes" * bool(named or braced)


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
    elif error["type"] == "tuple_type":
        problem = "should be a list, in [brackets]"
    elif error["type"] == "string_pattern_mismatch":
        problem = f"{given!r} is not a ROS topic name"
    else:
        problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        secret = error["loc"][:1] == ("notify",)
        if not (secret or isinstance(given, dict | list)):
            problem += f" (got {given!r})"
    return f"{key}: {problem}" if key else problem
