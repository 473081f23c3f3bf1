"""Saving and restoring the state of the parts of a sensor's monitor."""

from copy import deepcopy
from typing import ClassVar

from twin_node.common.signals import Snapshot


class Remembering:
    """A part whose whole state is the attributes named in `KEPT`: JSON values and arrays."""

    KEPT: ClassVar[tuple[str, ...]]

    def snapshot(self) -> Snapshot:
        return {name: deepcopy(getattr(self, name)) for name in self.KEPT}

    def restore(self, snapshot: Snapshot) -> None:
        for name in self.KEPT:
            setattr(self, name, deepcopy(snapshot[name]))
