"""The life cycle that all parts of the twin share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from twin_node.common.records import Action
from twin_node.common.signals import Mask

_State = TypeVar("_State")

Reason: TypeAlias = Action | Literal["effort_scale", "transmission"]
"""What was done to a joint, that its torques come in another scale, or that its motor is coupled
to the joints in another way."""


@dataclass(frozen=True)
class Reset:
    """Some joints are no longer as they were. Each part knows what that takes from it."""

    joints: Mask
    reason: Reason
    time: float

    def indices(self, *reasons: Reason) -> list[int]:
        """The joints' places in the configuration, if the reason is one of these."""
        return np.flatnonzero(self.joints).tolist() if self.reason in reasons else []


class Part(Protocol[_State]):
    """A stage of the twin. It also has an `update`, whose arguments say what it depends on."""

    def reset(self, reset: Reset) -> None:
        """Forget what this makes untrue."""

    def state(self) -> _State:
        """All that it needs to go on after a restart, as a type of `state.schema`."""

    def load(self, state: _State) -> None:
        """Go on from there, in a new part. The configuration may have been edited since."""


def stored(names: Sequence[str], joints: Mapping[str, _State]) -> Iterator[tuple[int, _State]]:
    """The place and the state of each configured joint that has one."""
    return ((j, joints[name]) for j, name in enumerate(names) if name in joints)
