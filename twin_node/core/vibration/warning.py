"""When vibration is wear: the evidence that opens a warning, and the quiet that ends it.

A disturbance passes and damage stays, so any rise warns once it has lasted. Only what little else
can cause warns at once: a named part, or a sudden rise in half the octaves of every axis.
"""

import numpy as np

from twin_node.common.signals import Level
from twin_node.core.vibration.diagnosis import FAINT, MOST_P_VALUE, Diagnosis
from twin_node.core.vibration.harmonics import Sighting
from twin_node.core.vibration.trend import REPEATABILITY, SPELL, Rise
from twin_node.state.schema.vibration import WearWarningState

# `benchmarks/bearing_lives.py` chooses these two from measured lives.
WARNING = 2.0  # 6 dB of amplitude. Two signs together need 3 dB each, and a warning ends under it.
JUMP = 1.15  # Of the broadband level, over the highs of the minutes before.

LASTING = 3600.0  # s of running. A warm-up is shorter, and so are most jobs nearby.
CRITICAL = 6.0  # Health index. Bearings on rigs end at 6 to 20.
LOUDER = 1 + 3 * REPEATABILITY
UNSUPPORTED = 0.75  # Of a warning: harmonics alone, which friction or ripple may yet bear out.
PERSISTENCE = 30.0  # Motor turns for which a named part's harmonics must go on standing out.
BASELINE_TURNS = 100.0  # Of spectrum, before it is taken as the baseline unasked.
QUIET_SPELLS = 20  # That end a warning: five minutes of running.
QUIET_SPELLS_NAMED = round(LASTING / SPELL)  # A pit does not heal, but a slow program may hide it.

_KNOWN = ". It was so in the baseline too, and will warn if it grows"
_YOUNG = ". That may be a disturbance, and will warn if it stays"


class WearWarning:
    """One sensor's `wear` finding. `level` is None while there is none."""

    def __init__(self, threshold: float = WARNING, jump: float = JUMP) -> None:
        self._whole, self._half, self._jump = threshold, threshold**0.5, jump
        self.level: Level | None = None
        self.kind, self.reason = "vibration", ""
        self.healthy: dict[str, list[float]] = {}  # Each sighting's strengths at baseline.
        self._lasted: float | None = None  # The evidence that has stayed; 1 warns.
        self._t: float | None = None  # Of the last verdict.
        self._named_since: float | None = None  # Total turns.
        self._jumped_since: float | None = None
        self._resumed: float | None = None  # After a long stop, until the level is usual again.
        self._quiet = 0

    @property
    def suspicion(self) -> float | None:
        """0 for no lasting evidence of damage and 1 at a warning; None with nothing to compare."""
        return max(self._lasted or 0, 1.0) if self._warned else self._lasted

    @property
    def _warned(self) -> bool:
        return self.level in ("warning", "critical")

    def learn_harmonics(self, diagnosis: Diagnosis) -> None:
        self.healthy = {seen.name: seen.strengths.tolist() for seen in diagnosis.sightings}

    def judge(
        self, t: float, turns: float, diagnosis: Diagnosis, rise: Rise | None, declared: bool
    ) -> None:
        """Weigh the evidence at `t`, after `turns` in all. A `declared` baseline never warns."""
        before, self._t = t if self._t is None else self._t, t
        named = not declared and self._newly_named(diagnosis)
        faint, growth = self._grown_harmonics(diagnosis, rise)
        new = faint if growth >= 1 else None
        if rise:
            self._follow(rise, growth, abs(t - before))
        self._note_stop(t, before, rise)
        self._named_since = _since(named, self._named_since, turns)
        self._jumped_since = _since(bool(rise and rise.jump >= self._jump), self._jumped_since, t)

        raised = max(rise.index.value, rise.ratios.kurtosis) if rise else 0.0
        persistent = self._named_since is not None and turns - self._named_since >= PERSISTENCE
        urgent = rise and self._urgent(t, rise, diagnosis.named)
        lasting = (self._lasted or 0) >= 1 and (raised >= self._whole or new)
        upheld = self._warned and (raised >= self._half or named or new)
        if persistent or urgent or lasting or upheld:
            self._warn(diagnosis, new, rise)
        elif self._warned:
            self._count_quiet(t // SPELL != before // SPELL)
        elif diagnosis.named and not named:
            self._inform(diagnosis.fault, diagnosis.evidence + _KNOWN)
        elif new or (rise and rise.index.value >= self._whole):
            self._inform("vibration", self._describe(diagnosis, new, rise) + _YOUNG)
        elif raised < self._half if self.kind == "vibration" else diagnosis.fault == "none":
            self.level = None

        sound = not (declared or diagnosis.named or self.level)
        if sound and not self.healthy and turns >= BASELINE_TURNS:
            self.learn_harmonics(diagnosis)

    def state(self) -> WearWarningState:
        spell = int((self._t or 0) // SPELL)
        evidence = self.healthy, self._named_since, self._quiet, spell
        lasting = self._t, self._lasted, self._jumped_since, self._resumed
        return WearWarningState(self.level, self.kind, self.reason, *evidence, *lasting)

    def load(self, state: WearWarningState) -> None:
        self.level, self.kind, self.reason = state.level, state.kind, state.reason
        self.healthy, self._named_since, self._quiet = state.healthy, state.since, state.quiet
        self._t, self._lasted, self._jumped_since = state.time, state.lasted, state.jumped
        self._resumed = state.resumed

    def carry(self, state: WearWarningState) -> None:
        """With other fault frequencies, a warning stands unnamed until it is judged anew."""
        self._lasted = state.lasted
        if state.level != "info":
            self.level, self.reason = state.level, state.reason

    def _warn(self, diagnosis: Diagnosis, new: Sighting | None, rise: Rise | None) -> None:
        """A warning keeps the name of its part while the spectrum names none."""
        index = rise.index.value if rise else 0.0
        critical = index >= CRITICAL / (self._half if self.level == "critical" else 1)
        if diagnosis.named or not self._warned:
            self.kind = diagnosis.fault if diagnosis.named else "vibration"
        self.level, self._quiet = "critical" if critical else "warning", 0
        self.reason = self._describe(diagnosis, new, rise)

    def _count_quiet(self, new_spell: bool) -> None:
        self._quiet += new_spell
        if self._quiet >= (QUIET_SPELLS if self.kind == "vibration" else QUIET_SPELLS_NAMED):
            self.level = None

    def _inform(self, kind: str, reason: str) -> None:
        self.level, self.kind, self.reason = "info", kind, reason

    def _note_stop(self, t: float, before: float, rise: Rise | None) -> None:
        if rise and rise.latest[-1].broadband < self._half:
            self._resumed = None
        elif abs(t - before) > LASTING / 2:
            self._resumed = t

    def _follow(self, rise: Rise, growth: float, seconds: float) -> None:
        """A running median: it moves towards the last two observations, by one in `LASTING`.

        A gap counts for half of that at most, so that it takes three observations to warn.
        """
        spiky = min(each.kurtosis for each in rise.latest)  # One stray click makes a burst so.
        sizes = (max(each.index, spiky) for each in rise.latest)
        evidence = [max((size - 1) / (self._whole - 1), growth, 0) for size in sizes]
        lasted, step = self._lasted or 0.0, min(seconds / LASTING, 0.5)
        target = sorted([lasted, *evidence])[1]
        self._lasted = min(max(target, lasted - step), lasted + step, 1.0)

    def _urgent(self, t: float, rise: Rise, named: bool) -> bool:
        """Whether all the spectrum or a named gear's tone has risen, or a race has just spalled.

        A smooth signal that has been loud ever since a stop may be of cold grease, and must last.
        A spall is a step that holds, after which the signal is both louder and spikier.
        """
        ratios = rise.ratios
        cold = self._resumed is not None and abs(t - self._resumed) < LASTING
        cold = cold and ratios.kurtosis < self._half and rise.index.value < CRITICAL
        if max(ratios.broadband * (not cold), named * ratios.tones.max(initial=0)) >= self._whole:
            return True
        held = self._jumped_since is not None and t - self._jumped_since >= SPELL
        spikier = max(each.kurtosis for each in rise.latest)
        return held and min(rise.latest[-1].index, spikier) >= self._half

    def _newly_named(self, diagnosis: Diagnosis) -> bool:
        """Whether the named part's harmonics are 3 dB over those of the baseline."""
        seen = diagnosis.leading if diagnosis.named else None
        return bool(seen and seen.strength >= self._whole * max(self.healthy.get(seen.name, [0])))

    def _grown_harmonics(
        self, diagnosis: Diagnosis, rise: Rise | None
    ) -> tuple[Sighting | None, float]:
        """The fault harmonics that have grown most, and how far: 1 for 6 dB over the baseline.

        They also grow when a faster program lifts them out of the sensor's noise. So to warn, they
        need support from the levels, which are compared at equal speed and load.
        """
        best: tuple[Sighting | None, float] = None, 0.0
        for seen in diagnosis.sightings:
            if rise and (healthy := self.healthy.get(seen.name)):
                usual = np.array(healthy)
                needed = np.maximum(FAINT, self._whole**2 * usual)
                # Demodulation bands are the octaves from the top down, and then all of those.
                octaves = np.resize(rise.ratios.bands.max(axis=0)[::-1], len(usual) - 1)
                louder = np.append(octaves, octaves.max()) >= LOUDER
                most = np.where(louder | (rise.ratios.kurtosis >= self._half), np.inf, UNSUPPORTED)
                grown = np.minimum((seen.strengths - usual) / (needed - usual), most)
                growth = float(grown.max(initial=0, where=seen.p_values < MOST_P_VALUE))
                best = (seen, growth) if growth > best[1] else best
        return best

    def _describe(self, diagnosis: Diagnosis, new: Sighting | None, rise: Rise | None) -> str:
        seen = diagnosis.evidence if diagnosis.named else new and f"new {new.describe()}"
        level = spikes = ""
        if rise:
            level = f"vibration at {rise.index.value:.1f} ± {rise.index.sd:.1f} times its baseline"
            if self._jumped_since is not None and rise.index.value < self._half:
                level = f"a sudden rise to {rise.latest[-1].index:.1f} times its baseline"
            if rise.ratios.kurtosis >= self._half:
                spikes = f"kurtosis at {rise.ratios.kurtosis:.1f} times its baseline"
        return "; ".join(part for part in (seen, level, spikes) if part)


def _since(holds: bool, since: float | None, now: float) -> float | None:
    return None if not holds else now if since is None else since
