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
from twin_node.core.dynamics.bins import BIN, Bins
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
    step: Indices  # (bins,): the short step that each is of.
    _recalled: dict[Channel, Array] = field(default_factory=dict)

    @classmethod
    def of(
        cls, memories: Sequence["CycleMemory"], bins: Bins, step: Indices | None = None
    ) -> "Visit":
        """Without `step`, the bins are of one short step."""
        alike, repeated = np.zeros((2, *bins.direction.shape), bool)
        places = []
        for memory in memories:
            found, earlier = memory.visit(bins.of(memory.inputs))
            alike[:, memory.columns] = memory.alike(found, bins.direction[:, memory.columns])
            repeated[:, memory.columns] = earlier[:, None]
            places.append((memory, found))
        step = np.zeros(len(bins), int) if step is None else step
        return cls(places, alike, alike & repeated, step)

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
        """Those that are not NaN, where nothing was kept before their short step."""
        for memory, places in self.places:
            if len(kept := memory.channels[channel]):
                own, empty = values[:, memory.columns], np.isnan(kept[places])
                row, joint = np.nonzero(self.alike[:, memory.columns] & empty & ~np.isnan(own))
                order = np.argsort(-self.step[row], kind="stable")  # What is written last stays.
                row, joint = row[order], joint[order]
                kept[places[row], joint] = own[row, joint]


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
        moving = np.asarray(bins.direction.any(axis=1) & np.isfinite(bins.position).any(axis=1))
        places, repeated = np.full(len(bins), -1), np.zeros(len(bins), bool)
        at_once = round(SAME_PASS / BIN)  # None of so many bins can be an earlier pass of another.
        for first in range(0, len(bins), at_once):
            if len(rows := first + moving[first : first + at_once].nonzero()[0]):
                own = keys[rows], bins.t[rows], bins.direction[rows]
                now = float(bins.t[first : first + at_once][-1])
                places[rows], repeated[rows] = self._visit(*own, now)
        return places, repeated

    def keep_baseline(self, bins: Bins, **channels: Array) -> None:
        """Keep these values at the places that the same bins visited earlier."""
        keys, bins = self._keys_of(bins.position, bins.velocity), bins.of(self._own)
        places, distance = np.full(len(bins), -1), np.full(len(bins), np.inf)
        for rows in np.array_split(np.arange(len(bins)), len(bins) // 500 + 1):
            places[rows], distance[rows] = _nearest(self._distances(keys[rows]))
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
        distances = self._distances(keys)
        for j in range(len(self.names)) if len(kept) else ():
            backwards = np.outer(bins.direction[:, j], self._direction[:, j]) < 0
            allowed = backwards & np.isfinite(kept[:, j])
            places, distance = _nearest(np.where(allowed, distances, np.inf))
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

    def _visit(self, keys: Array, t: Array, direction: Array, now: float) -> tuple[Indices, Mask]:
        distances, born = self._distances(keys), self._born
        recent = np.flatnonzero((born >= t[0] - SAME_PASS) & (born <= t[-1] + SAME_PASS))
        row, column = np.nonzero(abs(t[:, None] - born[recent]) <= SAME_PASS)
        distances[row, recent[column]] = np.inf
        places, distance = _nearest(distances)
        repeated = distance < 1
        self._met[places[repeated]] = now
        places[~repeated] = -1
        if len(new := np.flatnonzero(~repeated)):
            free = self._make_room(len(new), now)
            new = new[: len(free)]
            places[new], self._keys[free], self._direction[free] = free, keys[new], direction[new]
            self._born[free], self._met[free] = t[new], np.nan
            for kept in self.channels.values():
                kept[free] = np.nan
        return places, repeated

    def _distances(self, keys: Array) -> Array:
        """(keys, places), squared. |a − b|² = |a|² − 2·a·b + |b|² makes it one matrix product."""
        ours = np.ones((len(keys), keys.shape[1] + 2))
        theirs = np.ones((keys.shape[1] + 2, len(self._keys)))
        ours[:, 2:], theirs[2:] = -2 * keys, self._keys.T
        ours[:, 0], theirs[1] = (keys**2).sum(axis=1), np.einsum("kp,kp->p", theirs[2:], theirs[2:])
        return ours @ theirs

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


def _nearest(distances: Array) -> tuple[Indices, Array]:
    """The place of each row's least, and that; infinite if there is no place."""
    if not distances.size:
        return np.zeros(len(distances), int), np.full(len(distances), np.inf)
    places = distances.argmin(axis=1)
    return places, distances[np.arange(len(places)), places]


def memories_of(robot: RobotDescription) -> list[CycleMemory]:
    """One for each chain, or arm of learned loads; and one for the joints that are in none."""
    groups = {tuple(c.columns if c.body.links else c.inputs): c.inputs for c in robot.chains}
    if rest := [j for j in range(len(robot.joints)) if not any(j in group for group in groups)]:
        groups[tuple(rest)] = rest
    return [CycleMemory(robot.joints, list(group), inputs) for group, inputs in groups.items()]
