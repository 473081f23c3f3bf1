"""The health index: how far the levels have risen over the reference, and for how long."""

import math
from dataclasses import dataclass

import numpy as np

from twin_node.signals import Array, Estimate, Snapshot
from twin_node.vibration.indicators import OCTAVES
from twin_node.vibration.kinematics import Tone
from twin_node.vibration.memory import Remembering
from twin_node.vibration.reference import Reference
from twin_node.vibration.shaft import Turning

SPELL = 15.0  # s of the clock whose frames make one observation: about a robot's cycle.
RECENT = 5  # Observations whose median is the level now. Two may be knocks or passing noise.
SETTLED = 30  # Observations whose median the reference may fall to.
DEEPEST_FALL = math.log(2)  # Break-in halves a level at most; more is a change of mounting.
DETACHED = math.log(8)  # A fall of a whole axis that no running gear explains.
REPEATABILITY = 0.05  # Of a healthy level from run to run, with temperature and grease.


@dataclass(frozen=True)
class Rise:
    """The levels now, over the reference."""

    index: Estimate
    tone: Tone | None  # The gear tone that sets the index, if one does.


class Trend(Remembering):
    """Compares frames with the reference, and keeps the last few observations of the excess."""

    KEPT = ("_declared", "_spell", "_frames", "_past", "_fall")

    def __init__(self, tones: list[Tone]) -> None:
        self._tones = tones
        self._reference = Reference()
        self._declared = False  # A baseline is being recorded.
        self._spell: int | None = None
        self._frames: list[Array] = []  # The excess of each frame of this spell.
        self._past: list[Array] = []  # The median excess of each earlier spell.
        self._fall: Array = np.zeros(1)  # How far each level has fallen since the reference.

    @property
    def spells(self) -> int:
        return len(self._past)

    def begin_baseline(self) -> None:
        self._declared = True

    def close_baseline(self) -> None:
        self._declared = False
        self._reference.close()

    def add(self, t: float, turning: Turning, levels: Array) -> bool:
        """Take a frame's ln levels: each axis's bands, then the tones. False if it is too quiet."""
        if (spell := int(t // SPELL)) != self._spell:
            self._close_spell()
            self._spell = spell
        excess = None if self._declared else self._reference.excess(turning, levels)
        if excess is None:
            # A speed or load first met on a worn joint must not make that wear the norm.
            known = np.median(self._past[-RECENT:], axis=0) if len(self._past) >= RECENT else 0
            self._reference.learn(turning, levels - known)
        elif np.median(self._bands(excess), axis=1).min() < -DETACHED:
            return False
        else:
            self._frames.append(excess.astype(np.float32))
        return True

    def rise(self) -> Rise | None:
        recent = np.array(self._observations()[-RECENT:])
        if len(recent) < RECENT // 2 + 1:
            return None
        excess = recent - self._fall
        each = np.log([self._index(row)[0] for row in excess])
        scatter = 1.48 * np.median(np.abs(each - np.median(each))) / math.sqrt(len(each))
        index, tone = self._index(np.median(excess, axis=0))
        return Rise(Estimate(index, index * math.hypot(scatter, REPEATABILITY)), tone)

    def snapshot(self) -> Snapshot:
        rows = {"_frames": np.array(self._frames), "_past": np.array(self._past)}
        return {**super().snapshot(), **rows, "reference": self._reference.snapshot()}

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        self._frames, self._past = list(self._frames), list(self._past)
        self._reference.restore(snapshot["reference"])

    def _observations(self) -> list[Array]:
        return [*self._past, np.median(self._frames, axis=0)] if self._frames else self._past

    def _close_spell(self) -> None:
        self._past, self._frames = self._observations()[-SETTLED:], []
        if len(self._past) == SETTLED:
            settled = np.median(self._past, axis=0)
            self._fall = np.maximum(np.minimum(self._fall, settled), -DEEPEST_FALL)

    def _bands(self, levels: Array) -> Array:
        return levels[: len(levels) - len(self._tones)].reshape(-1, OCTAVES)

    def _index(self, excess: Array) -> tuple[float, Tone | None]:
        ratios = np.exp(2 * excess)
        return float(np.sqrt(self._bands(ratios).mean(axis=1).max())), None
