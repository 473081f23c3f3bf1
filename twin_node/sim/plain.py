"""A `Spec` or `Population` as plain data, for a framework's configuration, and back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_type_hints

import numpy as np

from twin_node.common.errors import TwinError


def plain(value: Any) -> Any:
    """A `Spec` or `Population` as nested dicts of Python numbers.

    The frameworks write into every part of a configuration, which a frozen dataclass refuses.
    """
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value.tolist() if hasattr(value, "tolist") else value


def restored(kind: Any, value: Any) -> Any:
    """The inverse of `plain`, for a value of this dataclass."""
    if isinstance(value, kind):
        return value
    if not isinstance(value, Mapping):
        raise TwinError(f"an ageing actuator needs a {kind.__name__}, not {value!r}")
    hints, parts = get_type_hints(kind), {}
    for name, part in value.items():
        inner = [x for x in (hints.get(name), *get_args(hints.get(name))) if is_dataclass(x)]
        if inner and part is not None:
            part = restored(inner[0], part)
        parts[name] = np.array(part) if isinstance(part, list) else part
    try:
        return kind(**parts)
    except TypeError as error:
        raise TwinError(f"these are not the fields of a {kind.__name__}: {error}") from error
