"""One joint's prognosis: keeps the readings, and refits only when they have moved on."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from twin_node.common.signals import Estimate
from twin_node.core.health.prognosis.forecast import Forecast, fan_of, first_end
from twin_node.core.health.prognosis.history import Cells, History
from twin_node.core.health.prognosis.inspections import FEWEST_INSPECTIONS, Inspections
from twin_node.core.health.prognosis.phase import Phase
from twin_node.core.health.prognosis.trend import FEWEST_CELLS, Trend
from twin_node.core.health.prognosis.usage import UsageRate, recent_usage
from twin_node.core.health.prognosis.vibration_rul import VibrationRul
from twin_node.state.schema import PrognosisState, ReadingsState

QUANTITIES = ("usage", "friction", "backlash", "vibration", "symptom")

GREASED = ("friction", "symptom")
"""Those that a regreasing may move."""

FINEST = 1e-3
"""No reading is believed to better than this share of its limit, whatever its sd says."""

VIBRATION_RANGE, VIBRATION_SD = math.log(20), 0.15
"""The log of the health index near the end of a life, and its scatter on a healthy joint."""

ALERTED_FLOOR, UNALERTED_CEILING = 0.9, 0.4
"""The least probability of accelerated wear under a vibration alert, and the most that vibration
gives without one. The alert knows of loose sensors and unfamiliar speeds, so it decides."""

BACKLASH_RANGE = 3.0
"""Without a limit, backlash is judged against this multiple of its first reading."""

_NO_CELLS = Cells()


@dataclass(frozen=True)
class _Record:
    """All that is known after some minute."""

    t: float | None = None
    alerted: bool = False  # By vibration.
    rise: VibrationRul = field(default_factory=VibrationRul)
    histories: dict[str, History] = field(
        default_factory=lambda: dict.fromkeys(QUANTITIES, History())
    )
    symptomatic: bool = False  # The worst symptom of wear is alerted.

    def regreased(self, t: float) -> "_Record":
        stepped = {name: self.histories[name].regreased(t) for name in GREASED}
        return replace(self, histories=self.histories | stepped)

    def quiet(self) -> "_Record":
        histories = self.histories | {"vibration": History()}
        return replace(self, alerted=False, rise=VibrationRul(), histories=histories)

    def state(self) -> ReadingsState:
        series = {name: history.state() for name, history in self.histories.items()}
        return ReadingsState(
            self.t, self.alerted, self.rise.rungs, self.rise.seen, series, self.symptomatic
        )

    @staticmethod
    def of(state: ReadingsState) -> "_Record":
        histories = {name: History.of(series) for name, series in state.series.items()}
        return _Record(
            state.time,
            state.alerted,
            VibrationRul(state.rungs, state.climbed),
            histories,
            state.symptomatic,
        )


class Prognosis:
    """Phase and RUL of one joint. The limits are a friction shift and radians."""

    def __init__(self, friction_limit: float, backlash_limit: float | None) -> None:
        self._friction_limit, self._backlash_limit = friction_limit, backlash_limit
        self._greasing, self._phase = 0, Phase()
        self._before = self._record = _Record()
        self._forecast: Forecast | None = None
        self._trends: dict[str, tuple[object, Trend | None]] = {}
        self._inspections = Inspections()
        self._judged: tuple[object, Forecast] = (None, Forecast())

    def add(
        self,
        t: float,
        exposure: float,
        friction: Estimate | None,
        backlash: Estimate | None,
        vibration: float | None,
        vibration_alert: bool,
        symptom: Estimate | None = None,
        symptom_alert: bool = False,
    ) -> None:
        """Take a minute's readings. They replace any given before for the same minute.

        `exposure` is cumulative, `vibration` the health index, and `symptom` the worst one, as a
        share of where it ends the life. A reading that is not finite counts as missing, and a
        minute from before the newest is ignored.
        """
        newest = -math.inf if self._record.t is None else self._record.t // 60
        if not math.isfinite(t + exposure) or t // 60 < newest:
            return
        if t // 60 > newest:
            self._before = self._record
        readings = {"usage": Estimate(0.0, 1.0), "friction": friction, "backlash": backlash}
        readings["symptom"], rise = symptom, self._before.rise
        if vibration is not None and 0 < vibration < math.inf:
            rise = rise.plus(t, vibration)
            readings["vibration"] = Estimate(math.log(vibration), VIBRATION_SD)
        histories = dict(self._before.histories)
        for name, reading in readings.items():
            if reading is not None and math.isfinite(reading.value + reading.sd):
                sd = max(reading.sd, FINEST * self._range(name, reading.value, reading.sd))
                greasing = self._greasing if name in GREASED else 0
                sure = Estimate(reading.value, sd)
                histories[name] = histories[name].plus(t, exposure, sure, greasing)
        self._record = _Record(t, vibration_alert, rise, histories, symptom_alert)
        self._forecast = None

    def regreased(self, t: float = math.inf) -> None:
        """Let friction step at `t`, or now. Its history is kept, and so is the steady wear rate."""
        self._greasing += 1
        self._before, self._record = self._before.regreased(t), self._record.regreased(t)
        self._phase = replace(self._phase, name="unknown")
        self._forecast = None

    def forget_vibration(self) -> None:
        """As for a new bearing. The gear's own trends go on."""
        self._before, self._record = self._before.quiet(), self._record.quiet()
        self._phase, self._forecast = replace(self._phase, name="unknown"), None

    @property
    def inspections(self) -> Inspections:
        """The readings of backlash by hand."""
        return self._inspections

    @inspections.setter
    def inspections(self, inspections: Inspections) -> None:
        self._inspections, self._forecast = inspections, None

    @property
    def first_sensed(self) -> float:
        """The time of the first backlash that was not by hand; infinity without one."""
        cells = self._record.histories["backlash"].cells
        return cells.cell(0).first if len(cells) else math.inf

    def exposure_at(self, t: float, now: float) -> float:
        """What the exposure was at a time, given what it is `now`."""
        cells = self._record.histories["usage"].cells
        return float(np.interp(t, cells["t"], cells["exposure"], right=now)) if len(cells) else now

    @property
    def forecast(self) -> Forecast:
        if self._forecast is None:
            self._forecast = self._look_ahead()
        return self._forecast

    def at(self, t: float) -> tuple[Estimate | None, Estimate | None]:
        """The friction shift and the backlash that are forecast for a time, for an export."""
        found: list[Estimate | None] = [None, None]
        for i, name in enumerate(("friction", "backlash")):
            if trend := self._trend(name):
                usage = self._usage()
                draws = trend.after(np.array([max(t - usage.t, 0.0)]), usage)
                ceiling = 2 * self._range(name, trend.level.value, trend.level.sd)
                low, median, high = np.percentile(np.minimum(draws, ceiling), (16, 50, 84))
                found[i] = Estimate(float(median), max(float(high - low) / 2, trend.level.sd))
        return found[0], found[1]

    def state(self) -> PrognosisState:
        readings = self._before.state(), self._record.state()
        phase = self._phase.name, self._phase.run_in
        return PrognosisState(self._greasing, *phase, *readings, self._inspections.rows)

    def load(self, state: PrognosisState) -> None:
        self._greasing, self._phase = state.greasing, Phase(state.phase, state.run_in)
        self._before, self._record = _Record.of(state.before), _Record.of(state.latest)
        self.inspections = Inspections(state.by_hand)

    def _look_ahead(self) -> Forecast:
        record = self._record
        if record.t is None and not self._inspections.rows:
            return Forecast()
        now = max(-math.inf if record.t is None else record.t, self._inspections.newest)
        # Under an alert the end may be minutes away, so every minute is judged afresh.
        minute = (record.t, record.rise) if record.alerted else None
        basis = (
            [history.cells for history in record.histories.values()],
            self._inspections,
            self._greasing,
            minute,
            record.symptomatic,
        )
        if basis != self._judged[0]:
            self._judged = (basis, self._judge(now))
        forecast = self._judged[1]
        if forecast.remaining is None or minute:
            return forecast
        cells = record.histories["usage"].cells
        judged = max(cells.cell(-1).t if len(cells) else -math.inf, self._inspections.newest)
        return replace(forecast, remaining=forecast.remaining.later(now - judged))

    def _usage(self) -> UsageRate:
        """As of the newest reading of any kind."""
        cells = self._record.histories["usage"].cells
        usage = recent_usage(cells if len(cells) else self._inspections.cells)
        return replace(usage, t=max(usage.t, self._inspections.newest))

    def _judge(self, now: float) -> Forecast:
        friction, backlash, vibration = map(self._trend, QUANTITIES[1:4])
        # The largest of many noisy readings creeps up by itself, so it needs its alert.
        symptom = self._trend("symptom") if self._record.symptomatic or not friction else None
        histories, alerted = self._record.histories, self._record.alerted
        accelerated = [trend.accelerated for trend in (friction, backlash, symptom) if trend]
        if alerted:
            accelerated.append(max(vibration.accelerated if vibration else 0, ALERTED_FLOOR))
        elif vibration:
            accelerated.append(min(vibration.accelerated, UNALERTED_CEILING))
        if not accelerated:
            return Forecast()
        break_in = [trend.break_in for trend in (friction, backlash, vibration) if trend]
        probabilities = self._phase.probabilities(max(break_in, default=0.0), max(accelerated))
        cells = max(len(histories[name].cells) for name in QUANTITIES[1:])
        cells = max(cells, len(self._inspections.cells))
        self._phase = self._phase.after(probabilities, cells)

        usage = self._usage()
        limited = {"friction": friction, "backlash": backlash if self._backlash_limit else None}
        limited["symptom"] = symptom
        ends = {n: tr.seconds_left(usage) for n, tr in limited.items() if tr and tr.foresees_end}
        if alerted:
            ends = {name: (left - (now - usage.t)).clip(0) for name, left in ends.items()}
            start = histories["usage"].cells.cell(0).first
            if (damaged := self._record.rise.seconds_left(start, now)) is not None:
                ends["vibration"] = damaged
        remaining = first_end(ends)
        ahead = 3600 * remaining.high if remaining and "friction" in ends else 0
        settled = self._phase.name in ("steady", "accelerated")
        return Forecast(
            phase=self._phase.name,
            probabilities=probabilities,
            remaining=remaining,
            friction=friction.level if friction else None,
            backlash=backlash.level if backlash else None,
            wear_rate=friction.wear_rate if friction and settled else None,
            fan=fan_of(friction, usage, ahead, 2 * self._friction_limit)
            if friction and ahead
            else (),
        )

    def _trend(self, name: str) -> Trend | None:
        cells = self._record.histories[name].cells
        if name in GREASED and len(cells) and cells.cell(-1).greasing != self._greasing:
            return None
        basis = cells, self._inspections.cells if name == "backlash" else _NO_CELLS
        if name not in self._trends or self._trends[name][0] != basis:
            self._trends[name] = (basis, self._fit(name, *basis))
        return self._trends[name][1]

    def _fit(self, name: str, sensed: Cells, by_hand: Cells) -> Trend | None:
        cells = sensed.merged(by_hand) if len(by_hand) else sensed
        if len(cells) < FEWEST_CELLS and len(by_hand) < FEWEST_INSPECTIONS:
            return None
        oldest = cells.cell(0)
        limit = self._range(name, oldest.value, math.sqrt(oldest.variance))
        ends_by_hand = bool(len(by_hand)) and by_hand.cell(-1).last >= cells.cell(-1).last
        # Break-in lowers friction and vibration, and opens backlash.
        return Trend(cells, limit, 1 if name == "backlash" else -1, ends_by_hand)

    def _range(self, name: str, value: float, sd: float) -> float:
        """The limit of a quantity, or what stands in for one, given a reading of it."""
        if name == "backlash":
            return self._backlash_limit or max(BACKLASH_RANGE * abs(value), 50 * sd, 1e-6)
        return {"friction": self._friction_limit, "vibration": VIBRATION_RANGE}.get(name, 1.0)
