"""Which of a file's columns are vibration, and which clock each has."""

import re
from dataclasses import dataclass

import numpy as np

from twin_node.inputs.recordings.tables.problems import TableError, listed, quoted
from twin_node.inputs.recordings.tables.samples import Samples, pieces
from twin_node.inputs.recordings.waveforms.clock import (
    FEWEST_SAMPLES,
    Clock,
    clock_in,
    clock_of,
    is_clock,
)
from twin_node.inputs.recordings.waveforms.column import Column, Contents, unit_in
from twin_node.model.ringing import NEEDED_RATE

FEWEST_FALLS = 0.01
"""Share of its steps in which a vibration falls, at least. A clock or counter only ever wraps."""

_TOO_SHORT = f"no column has {FEWEST_SAMPLES} samples; record for longer, with one sample a row"
# Not `rate`, which in bearing data is often the shaft's.
_RATE = re.compile(r"(.*\.)?(fs|sr|rate_hz|sampl(e|ing)_?(rate|freq(uency)?))", re.IGNORECASE)
_FAMILY = re.compile(r"^[^(\[]*[./]")  # A structure or a group, but not a unit like `(m/s²)`.


@dataclass(frozen=True)
class Channel:
    """A column that is no clock."""

    name: str
    samples: Samples
    unit: str  # As the file spells it; empty if it does not.
    clock: Clock | None

    @property
    def too_slow(self) -> bool:
        return self.clock is not None and self.clock.too_slow

    def vibrates(self) -> bool:
        """Reads no further than it takes to tell."""
        falls = 0
        for piece in pieces(self.samples, overlap=1) if len(self.samples) >= FEWEST_SAMPLES else ():
            falls += int(np.count_nonzero(piece[1:] < piece[:-1]))
            if falls > FEWEST_FALLS * len(self.samples):
                return True
        return False


def channels_of(contents: Contents) -> list[Channel]:
    """Raises `TableError` if there are none."""
    scalars = [each for each in contents.columns if len(each.samples) == 1]
    columns = [each for each in contents.columns if len(each.samples) > 1]
    if contents.others and not columns:
        raise TableError(
            f"it has no time history, only spectra or the like: {listed(contents.others)}. "
            "Impacts are found in the raw signal, so export that"
        )
    timing = [each for each in columns if is_clock(each)]
    clocks = [(each, clock) for each in timing if (clock := clock_in(each))]
    for each in scalars:
        if _RATE.fullmatch(each.name) and 0 < (rate := float(each.samples[:][0])) < np.inf:
            clocks.append((each, Clock(rate)))
    times = {each.name for each in timing}
    channels = [
        Channel(each.name, each.samples, each.unit or unit_in(each.name), _clock(each, clocks))
        for each in columns
        if each.name not in times
    ]
    if not channels:
        raise TableError("it has times, but no signal" if timing else _TOO_SHORT)
    return channels


def vibrating(channels: list[Channel]) -> list[Channel]:
    """Raises `TableError` if none does. Beside timed channels, one with no clock is no signal."""
    if max(len(each.samples) for each in channels) < FEWEST_SAMPLES:
        raise TableError(_TOO_SHORT)
    if not (found := [each for each in channels if each.vibrates()]):
        names = listed([each.name for each in channels])
        raise TableError(f"nothing vibrates: {names} only count or stay constant")
    return [each for each in found if each.clock] or found


def too_slow(clock: Clock) -> str:
    """All that there is to say of such a record."""
    guess = f", if {quoted(clock.column)} is in {clock.guessed}" if clock.guessed else ""
    return (
        f"too slow to show bearing or gear damage: {clock.rate_hz:.3g} samples a second{guess}. "
        f"Record at least {NEEDED_RATE:,.0f} a second, and better 10,000 or more"
    )


def _clock(column: Column, clocks: list[tuple[Column, Clock]]) -> Clock | None:
    """Its own, or else that of the nearest relative: in its structure or group, and as long."""
    if column.times:
        return clock_of(column.times)
    if column.rate_hz:
        return Clock(column.rate_hz, column.start)

    def kinship(pair: tuple[Column, Clock]) -> tuple[bool, bool, bool]:
        other, clock = pair
        family = _FAMILY.findall(column.name) == _FAMILY.findall(other.name)
        return family, len(other.samples) == len(column.samples), not clock.guessed

    if not clocks:
        return None
    _, clock = max(clocks, key=kinship)
    if clock.times and len(clock.times.values) < len(column.samples):
        return Clock(clock.rate_hz, clock.start, None, clock.column, clock.even, clock.guessed)
    return clock
