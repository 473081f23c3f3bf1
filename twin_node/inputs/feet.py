"""Contacts come by the names of feet, and `JointBlock.contact` has them by joint."""

from collections.abc import Collection, Mapping
from itertools import islice

import numpy as np

from twin_node.common.signals import Array

MOST_NAMED = 8
"""Links in one message."""


def by_joint(contacts: Mapping[str, Array], feet: Mapping[str, int], joints: int) -> Array:
    """From the samples of one or more `feet`. A heel and a toe share their leg's column."""
    columns = np.full((len(next(iter(contacts.values()))), joints), np.nan)
    for foot, values in contacts.items():
        columns[:, feet[foot]] = np.fmax(columns[:, feet[foot]], values)
    return columns


def no_feet(names: Collection[str], feet: Collection[str]) -> str:
    """The cause and its remedy, for contacts of links with these `names`."""
    quoted = ", ".join(f"`{name}`" for name in islice(names, MOST_NAMED))
    quoted += " and more" * (len(names) > MOST_NAMED)
    which = f"{quoted} is not a foot" if len(names) == 1 else f"{quoted} are not feet"
    if feet:
        return f"{which}; those are {', '.join(feet)}, unless `feet` in robot.yaml names others"
    return f"{which}; a walking robot needs `urdf` and `floating_base: true` in robot.yaml"
