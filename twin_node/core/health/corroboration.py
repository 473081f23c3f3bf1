"""Warns sooner where a joint's vibration and its drive agree, though neither is over its limit.

Every source is put on one scale, its share of the way to its own warning. It is elevated once

    share − max(median of the other joints' shares, 0) ≥ ELEVATED,  and  ≥ AGREED · sd

have held for as long as friction must. The cold, a payload or a faster program lifts the other
joints too, and so does shaking that comes through the arm. Elevated sources count only if they
are independent, so a joint without a sensor is never warned of here.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import compress, groupby
from operator import itemgetter
from statistics import median
from typing import NamedTuple

import numpy as np

from twin_node.common.lifecycle import Reset
from twin_node.common.signals import Array, Finding, Motion
from twin_node.core.health.alerts import mends_source
from twin_node.core.health.debouncer import Debouncer
from twin_node.core.health.friction import HOLD, HYSTERESIS, RELEASE, SURE
from twin_node.core.health.joining import independent, joins
from twin_node.core.symptoms import KINDS, SymptomWatch
from twin_node.core.vibration.monitors import VibrationMonitors
from twin_node.model.config import Config
from twin_node.model.joint import Joint
from twin_node.state.schema import Debounced

ELEVATED = 0.5
"""Of the way to a source's own warning: two such make a whole."""

AGREED = SURE / math.sqrt(2)
"""Standard deviations. By Stouffer's method, two independent sources at this are `SURE`."""

_DRIVE = "friction", *(name for name, kind in KINDS.items() if kind.category == "wear")


class _Source(NamedTuple):
    kind: str
    sensor: str | None = None

    @property
    def name(self) -> str:
        """In the stored state."""
        return f"{self.kind} {self.sensor}" if self.sensor else self.kind


_Shares = dict[_Source, tuple[float, float]]
"""Of one joint's sources that can tell: each one's share, and the sd of that."""

_UNKNOWN = math.nan, math.nan


class Corroboration:
    """Debounces each source of each joint that has a sensor."""

    def __init__(
        self,
        config: Config,
        joints: Sequence[Joint],
        symptoms: SymptomWatch,
        vibration: VibrationMonitors,
    ) -> None:
        self._names, self._limit = config.joint_names, config.limits.friction_warning
        self._symptoms, self._vibration = symptoms, vibration
        self._rest_speed = np.array([joint.rest_speed for joint in joints])
        self._sources: dict[int, list[_Source]] = {}
        for name, sensor in config.vibration.items():
            own = self._sources.setdefault(self._names.index(sensor.joint), [*map(_Source, _DRIVE)])
            own.append(_Source("vibration", name))
        self._watched = [(j, source) for j, own in self._sources.items() for source in own]
        self._joint = np.array([j for j, _ in self._watched], int)
        self._elevated = Debouncer(len(self._watched), HOLD, RELEASE)  # One for each of those.
        self._shares: list[_Shares] = [{} for _ in joints]

    @property
    def calm(self) -> bool:
        return self._elevated.calm

    def update(
        self,
        motion: Motion,
        shift: Array,
        sd: Array,
        regreased: Callable[[int], bool],
        share: float,
    ) -> None:
        """`shift` and `sd` are of friction, or NaN, and stand for the motion's last `share`."""
        if not self._sources:
            return
        moving = motion.dt @ (abs(motion.velocity) > self._rest_speed)
        friction = (np.array([shift, sd]).T / self._limit).tolist()
        failing = {
            f.sensor
            for f in self._vibration.findings()
            if f.category == "data" and f.level != "info"
        }
        self._shares = [
            self._read(j, tuple(own), failing, regreased(j)) for j, own in enumerate(friction)
        ]
        shares = np.array([self._shares[j].get(each, _UNKNOWN)[0] for j, each in self._watched])
        on = shares >= ELEVATED
        for i in on.nonzero()[0].tolist():
            on[i] = self._stands_out(*self._watched[i])
        seconds = moving[self._joint] * np.isfinite(shares)
        self._elevated.update(on, shares < HYSTERESIS * ELEVATED, seconds, share)

    def findings(self, own: Sequence[Finding]) -> list[Finding]:
        """The elevated sources that another agrees with, given what each has found on its `own`."""
        found, raised = [], compress(self._watched, self._elevated.set.tolist())
        for j, sources in groupby(raised, key=itemgetter(0)):
            elevated = [self._finding(*each) for each in sources]
            warnings = [each for each in own if each.joint == self._names[j] and joins(each)]
            if independent(elevated + warnings):
                found += elevated
        return found

    def reset(self, reset: Reset) -> None:
        for j in reset.indices("regrease", "bearing", "replace", "baseline"):
            for i, source in self._of(j):
                if mends_source(reset.reason, *source):
                    self._elevated.reset(i)

    def state(self, j: int) -> dict[str, Debounced]:
        return {source.name: self._elevated.state(i) for i, source in self._of(j)}

    def load(self, j: int, state: Mapping[str, Debounced]) -> None:
        for i, source in self._of(j):
            if source.name in state:
                self._elevated.load(i, state[source.name])

    def _of(self, joint: int) -> list[tuple[int, _Source]]:
        """A joint's sources, each with its place in the debouncer."""
        return [(i, source) for i, (j, source) in enumerate(self._watched) if j == joint]

    def _read(
        self, j: int, friction: tuple[float, float], failing: set[str | None], regreased: bool
    ) -> _Shares:
        gauges = self._symptoms.gauges(j).items()
        shares = {_Source(kind): (own.severity, own.sd / own.limit) for kind, own in gauges}
        if math.isfinite(friction[0]) and not regreased:
            shares[_Source("friction")] = friction
        for source in self._sources.get(j, ()):
            if source.sensor and source.sensor not in failing:
                suspicion = self._vibration.monitors[source.sensor].suspicion
                if suspicion is not None:
                    shares[source] = suspicion, 0.0  # It allows for its own noise.
        return shares

    def _stands_out(self, j: int, source: _Source) -> bool:
        share, sd = self._shares[j][source]
        peers = [
            other
            for i, own in enumerate(self._shares)
            for each, (other, _) in own.items()
            if i != j and each.kind == source.kind
        ]
        # With nothing to compare with, it must be as sure as for a warning of its own.
        excess = share - max(median(peers), 0) if peers else share
        return excess >= max(ELEVATED, (AGREED if peers else SURE) * sd)

    def _finding(self, j: int, source: _Source) -> Finding:
        share, _ = self._shares[j].get(source, _UNKNOWN)
        fading = not share >= ELEVATED
        what = source.kind.replace("_", " ").capitalize()
        what += f" at sensor {source.sensor}" if source.sensor else ""
        far = "is at its own limit" if share >= 1 else "is raised"
        if ELEVATED <= share < 1:
            far = f"is {share:.0%} of the way to its own warning"
        where = self._names[j], source.sensor
        return Finding("wear", source.kind, "warning", f"{what} {far}.", *where, fading, True)
