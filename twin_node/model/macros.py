"""Expands a xacro file, with the arguments of `xacro_args`."""

from collections.abc import Mapping
from pathlib import Path

from twin_node.common.errors import ConfigError


class _Arguments(dict[str, str]):
    """Notes what xacro asks for, since it ignores a misspelt argument and takes the default."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.asked: set[str] = set()
        self.missing: str | None = None

    def __contains__(self, name: object) -> bool:
        self.asked.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        if name not in self:
            self.missing = name
        return super().__getitem__(name)


def expand(path: Path, source: str, given: Mapping[str, object]) -> str:
    """The URDF's text. `source` is the file's, as standard XML. Raises `ConfigError`."""
    import xacro

    arguments = _Arguments({name: _spelt(value) for name, value in given.items()})
    try:
        xacro.init_stacks(str(path))  # Includes are relative to it.
        xacro.process_doc(document := xacro.parse(source), mappings=arguments)
        text: str = document.toprettyxml(indent="  ")
    except Exception as error:  # A xacro file is a program, and fails in a program's many ways.
        raise ConfigError(f"{path}: {_cause(error, arguments.missing)}") from None
    if unknown := [name for name in given if name not in arguments.asked]:
        known = ", ".join(sorted(arguments.asked)) or "none"
        raise ConfigError(f"{path}: xacro_args: it has no argument `{unknown[0]}`; it has {known}")
    return text


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _cause(error: Exception, missing: str | None) -> str:
    if missing:
        return (
            f"the xacro argument `{missing}` has no value. Give it under `xacro_args` in the "
            f"configuration, or to `twin init` as --xacro-arg {missing}:=VALUE"
        )
    if "maximum recursion depth" in str(error):  # xacro wraps some errors in its own.
        return "xacro failed: a macro or an include calls itself without end"
    return (
        f"xacro failed: {str(error).strip()}. If it needs arguments, set `xacro_args`. If it needs "
        "other packages, source their workspace, or run `twin init` beside the robot to take "
        "/robot_description"
    )
