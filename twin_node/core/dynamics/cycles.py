"""What the robot did the last time that it was here: a nearest-neighbour memory of its cycles.

A production robot comes back to the same positions and speeds thousands of times, and whatever a
model misses there, it misses every time. Taking out what was seen on an earlier pass leaves only
what has changed, and needs no model at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, cast, get_args

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, zeroed
from twin_node.core.dynamics.bins import Bins
from twin_node.model.joint import Joint
from twin_node.model.robot import RobotDescription
from twin_node.state.schema import CycleState

Channel = Literal["residual", "misfit_sd", "load", "effort", "effort_backwards", "following_error"]
"""What is kept of each joint at each place. Each is written once, by the part that reads it."""

OF_MODEL: tuple[Channel, ...] = "residual", "misfit_sd", "load"
"""Those that hold for one model only."""

NEAR = 3.5
"""Times a joint's rest speed, in seconds: 0.07 rad. Poses within this, as an RMS, are one."""

NEAR_SPEED, SLOW = 0.12, 20.0
"""Likewise speeds within this share, or within this share of so many times the rest speed."""

SAME_PASS = 5.0
"""Seconds within which a place is not yet an earlier pass."""

MOST_PLACES = 4000
"""Some three minutes of motion that does not repeat itself."""

UNUSED, UNREPEATED = 30 * 86_400.0, 3600.0
"""Seconds after which a place makes room for a new one: since it was last met, or if never."""


@dataclass(frozen=True)
class Visit:
    """Some bins, each with its place in the memory of each group of joints."""

    places: list[tuple["CycleMemory", Indices]]  # -1 where there is none.
    alike: Mask  # (bins, joints): the joint slides, and the way that it did there.
    repeated: Mask  # And the place is from an earlier pass.
    _recalled: dict[Channel, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, memories: Sequence["CycleMemory"], bins: Bins) -> "Visit":
        alike, repeated = np.zeros((2, *bins.direction.shape), bool)
        places = []
        for memory in memories:
            found, earlier = memory.visit(bins.of(memory.inputs))
            alike[:, memory.columns] = memory.alike(found, bins.direction[:, memory.columns])
            repeated[:, memory.columns] = earlier[:, None]
            places.append((memory, found))
        return cls(places, alike, alike & repeated)

    def recall(self, channel: Channel) -> Array:
        """NaN unless the joint was here before, and this was kept then."""
        if channel not in self._recalled:
            values = np.full(self.alike.shape, np.nan)
            for memory, places in self.places:
                if len(kept := memory.channels[channel]):
                    values[:, memory.columns] = kept[places]
            self._recalled[channel] = np.where(self.repeated, values, np.nan)
        return self._recalled[channel]

    def opposite(self, bins: Bins, channel: Channel) -> Array:
        """What was kept nearest to where the robot would be, were it moving backwards."""
        values = np.full(self.alike.shape, np.nan)
        for memory, _ in self.places:
            values[:, memory.columns] = memory.opposite(bins.of(memory.inputs), channel)
        return values

    def keep(self, channel: Channel, values: Array) -> None:
        """Those that are not NaN, where nothing is kept yet."""
        for memory, places in self.places:
            kept, own = memory.channels[channel], values[:, memory.columns]
            row, joint = np.nonzero(self.alike[:, memory.columns])
            empty = np.isnan(kept[places[row], joint])
            kept[places[row[empty]], joint[empty]] = own[row[empty], joint[empty]]


class CycleMemory:
    """Of the joints at these `columns`. A place is a pose and speed of the `inputs` that load them.

    Its methods take the bins of those inputs, and all else by its own joints.
    """

    def __init__(self, joints: Sequence[Joint], columns: list[int], inputs: list[int]) -> None:
        self.columns, self.inputs, self._own = columns, inputs, [inputs.index(j) for j in columns]
        self.names = tuple(joints[j].name for j in columns)
        self._rest_speed = np.array([joints[j].rest_speed for j in inputs])
        self._clear()

    def _clear(self) -> None:
        empty = np.empty((0, len(self.names)), np.float32)
        self._keys: Array = np.empty((0, 2 * len(self.inputs)), np.float32)
        self._direction: Array = empty
        self._born: Array = np.empty(0)
        self._met: Array = np.empty(0)
        self.channels: dict[Channel, Array] = dict.fromkeys(get_args(Channel), empty)

    def visit(self, bins: Bins) -> tuple[Indices, Mask]:
        """The places of these bins, and which are from an earlier pass. The others are added."""
        keys, bins = self._keys_of(bins.position, bins.velocity), bins.of(self._own)
        moving = bins.direction.any(axis=1) & np.isfinite(bins.position).any(axis=1)
        places, distance = self._nearest(keys, abs(bins.t[:, None] - self._born) > SAME_PASS)
        repeated = moving & (distance < 1)
        self._met[places[repeated]] = bins.t[-1]
        places[~repeated] = -1
        new = np.flatnonzero(moving & ~repeated)
        free = self._make_room(len(new), float(bins.t[-1]))
        new = new[: len(free)]
        places[new], self._keys[free], self._direction[free] = free, keys[new], bins.direction[new]
        self._born[free], self._met[free] = bins.t[new], np.nan
        for kept in self.channels.values():
            kept[free] = np.nan
        return places, repeated

    def keep_baseline(self, bins: Bins, **channels: Array) -> None:
        """Keep these values at the places that the same bins visited earlier."""
        keys, bins = self._keys_of(bins.position, bins.velocity), bins.of(self._own)
        places, distance = np.full(len(bins), -1), np.full(len(bins), np.inf)
        for rows in np.array_split(np.arange(len(bins)), len(bins) // 500 + 1):
            places[rows], distance[rows] = self._nearest(keys[rows], np.array(True))
        places[distance >= 1] = -1
        self._met[places[places >= 0]] = bins.t.max()
        for name, values in channels.items():
            row, joint = np.nonzero(self.alike(places, bins.direction) & np.isfinite(values))
            sums, counts = np.zeros((2, *self._direction.shape))
            np.add.at(sums, (places[row], joint), values[row, joint])
            np.add.at(counts, (places[row], joint), 1)
            kept = self.channels[cast(Channel, name)]
            kept[counts > 0] = sums[counts > 0] / counts[counts > 0]

    def alike(self, places: Indices, direction: Array) -> Mask:
        if not len(self._born):
            return np.zeros(direction.shape, bool)
        return np.asarray((self._direction[places] * direction > 0) & (places >= 0)[:, None])

    def opposite(self, bins: Bins, channel: Channel) -> Array:
        keys, bins = self._keys_of(bins.position, -bins.velocity), bins.of(self._own)
        kept, found = self.channels[channel], np.full(bins.direction.shape, np.nan)
        for j in range(len(self.names)) if len(kept) else ():
            backwards = np.outer(bins.direction[:, j], self._direction[:, j]) < 0
            places, distance = self._nearest(keys, backwards & np.isfinite(kept[:, j]))
            found[:, j] = np.where(np.isfinite(distance), kept[places, j], np.nan)
        return found

    def forget(self, joints: Mask, *channels: Channel) -> None:
        """These channels of these joints, or else all of them."""
        if joints.all() and not channels:
            self._clear()
        for channel in channels or self.channels:
            self.channels[channel][:, joints] = np.nan

    def state(self) -> CycleState:
        channels: dict[str, Array] = {name: kept.copy() for name, kept in self.channels.items()}
        places = self._keys.copy(), self._direction.copy(), self._born.copy(), self._met.copy()
        return CycleState(self.names, self._rest_speed, *places, channels)

    def load(self, states: Sequence[CycleState]) -> None:
        for state in states:
            if state.joints == self.names and np.array_equal(state.rest_speed, self._rest_speed):
                places = state.keys, state.direction, state.born, state.met
                self._keys, self._direction, self._born, self._met = (x.copy() for x in places)
                self.channels = {name: state.channels[name].copy() for name in self.channels}

    def _keys_of(self, position: Array, velocity: Array) -> Array:
        """Coordinates in which places that are one lie under 1 apart."""
        speed = np.arcsinh(velocity / (SLOW * self._rest_speed)) / NEAR_SPEED
        keys = np.hstack([position / (NEAR * self._rest_speed), speed])
        return np.asarray(zeroed(keys) / np.sqrt(len(self.inputs)))

    def _nearest(self, keys: Array, allowed: Mask) -> tuple[Indices, Array]:
        from scipy.spatial.distance import cdist

        distances = np.full((len(keys), len(self._keys) + 1), np.inf)
        distances[:, :-1] = np.where(allowed, cdist(keys, self._keys), np.inf)
        return distances.argmin(axis=1), distances.min(axis=1)

    def _make_room(self, wanted: int, now: float) -> Indices:
        """Up to so many places to write to: new ones, then those that have fallen out of use."""
        count = len(self._born)
        if more := min(wanted, MOST_PLACES - count):

            def longer(table: Array) -> Array:
                return np.concatenate([table, np.zeros((more, *table.shape[1:]), table.dtype)])

            places = self._keys, self._direction, self._born, self._met
            self._keys, self._direction, self._born, self._met = map(longer, places)
            self.channels = {name: longer(kept) for name, kept in self.channels.items()}
        if more == wanted:
            return np.arange(count, count + more)
        expiry = np.where(np.isnan(self._met), self._born + UNREPEATED, self._met + UNUSED)[:count]
        return np.append(np.arange(count, count + more), np.flatnonzero(expiry < now))[:wanted]


def memories_of(robot: RobotDescription) -> list[CycleMemory]:
    """One for each chain, or arm of learned loads; and one for the joints that are in none."""
    groups = {tuple(c.columns if c.body.links else c.inputs): c.inputs for c in robot.chains}
    if rest := [j for j in range(len(robot.joints)) if not any(j in group for group in groups)]:
        groups[tuple(rest)] = rest
    return [CycleMemory(robot.joints, list(group), inputs) for group, inputs in groups.items()]
