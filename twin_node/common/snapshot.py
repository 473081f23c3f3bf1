"""Takes back what an attempt has changed."""

from copy import copy

import numpy as np


class Snapshot:
    """The attributes of some objects, with copies of those that are arrays or lists."""

    def __init__(self, *objects: object) -> None:
        self._kept = [
            (own, {k: copy(v) if isinstance(v, np.ndarray | list) else v for k, v in own.items()})
            for own in map(vars, objects)
        ]

    def restore(self) -> None:
        for attributes, before in self._kept:
            attributes.update(before)
