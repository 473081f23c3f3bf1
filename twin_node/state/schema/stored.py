"""The base of all that is stored, and what several parts share."""

from msgspec import Struct

Debounced = tuple[bool, float]
"""Whether it is set, and the seconds of evidence for the opposite."""


class Stored(Struct, forbid_unknown_fields=True):
    """It may share arrays with the part that gave it."""
