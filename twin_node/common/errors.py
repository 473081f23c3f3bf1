"""Errors that a user can put right. The command line prints them plainly and exits 2."""


class TwinError(Exception):
    """Bad input or configuration. The message names the file, the cause and the remedy."""


class ConfigError(TwinError):
    """`robot.yaml`, or the URDF that it names, cannot be used."""


class RecordingError(TwinError):
    """A recording cannot be read, or holds nothing that is configured."""


class StateError(TwinError):
    """The state folder cannot be used, or refuses the data offered to it."""


def needs_extra(what: str, extra: str) -> str:
    """The message for an optional dependency that is not installed."""
    return f"{what} needs an extra: pip install '.[{extra}]' in the clone, or 'WHEEL[{extra}]'"
