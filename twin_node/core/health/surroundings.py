"""What goes on around the joints: the supply, the payload, and signals that stop or mislead."""

import math
from collections.abc import Mapping

import numpy as np

from twin_node.common.signals import Array, Estimate, Finding, Indices, Mask, Motion
from twin_node.core.dynamics.chain import USES
from twin_node.core.health.debouncer import Debouncer
from twin_node.model.config import Config
from twin_node.state.schema import SurroundingsState

SAG = 0.85
"""Of the usual bus voltage, where no minimum is configured. Top speed falls in proportion."""

USUAL_TIME = 600.0
"""Seconds over which the usual voltage is learned, and a battery's slow fall is accepted."""

SURE = 5.0
"""Standard deviations by which a payload must differ from the baseline's."""

CONTACT, LEARNED = USES.index("contact"), USES.index("learned")


class Surroundings:
    """Findings about the robot as a whole, and about joints whose data has stopped."""

    def __init__(self, config: Config) -> None:
        self._names, self._minimum = config.joint_names, config.min_bus_voltage
        self._debouncers = {
            "sag": Debouncer(1, hold=1, release=60),
            "payload": Debouncer(1, hold=30, release=30),  # Longer than any part is carried.
            "misfit": Debouncer(1, hold=30, release=10),  # Longer than anyone leans on a robot.
        }
        self._usual: float | None = None
        self._lowest = 0.0
        self.voltage = math.nan  # The lowest in the last half second that had any.
        self._payloads: Mapping[str, Estimate] = {}
        self._absent, self._effortless = (Debouncer(len(self._names), 5, 1) for _ in range(2))
        self._had_effort = np.zeros(len(self._names), bool)

    @property
    def misfit(self) -> bool:
        """Whether the torques have stopped following the model altogether."""
        return bool(self._debouncers["misfit"].set[0])

    @property
    def calm(self) -> bool:
        debouncers = self._absent, self._effortless, *self._debouncers.values()
        return all(each.calm for each in debouncers)

    def expect_effort(self, joints: Mask) -> None:
        """As of those with a baseline, though it came before a restart."""
        self._had_effort |= joints

    def update(
        self,
        motion: Motion,
        edges: Indices,
        uses: Array,
        payloads: Mapping[str, Estimate],
        withheld: Mask,
    ) -> None:
        """`edges` are those of the half seconds, and `uses` is as `Estimator.stepwise`."""
        seconds = np.add.reduceat(motion.dt, starts := edges[:-1])
        self._follow_signals(motion, starts, seconds, withheld)
        self._follow_voltage(motion.bus_voltage, starts, seconds)

        contact, learned = uses[[CONTACT, LEARNED]].max(axis=2, keepdims=True)
        misfit, tried = self._debouncers["misfit"], np.maximum(contact, learned)
        misfit.follow(contact > learned, learned > contact, tried)
        sigmas = max((abs(each.value) / each.sd for each in payloads.values()), default=0.0)
        if sigmas > SURE or not self._payloads:  # So that the alert's last words are still true.
            self._payloads = payloads
        on, off = np.array([[sigmas > SURE], [sigmas < SURE / 2]])
        self._debouncers["payload"].update(on, off, float(learned.sum()), 1 / len(starts))

    def findings(self) -> list[Finding]:
        found, raised = [], {name: each.set[0] for name, each in self._debouncers.items()}
        if raised["sag"]:
            message = (
                f"The bus voltage sagged to {self._lowest:.1f} V, which costs the joints speed and "
                "torque. Charge the battery, or check the supply and its wiring."
            )
            found.append(Finding("power", "voltage_sag", "warning", message))
        if raised["payload"] and self._payloads:
            masses = ", ".join(
                f"{mass.value:+.1f} ± {mass.sd:.1f} kg at {tool}"
                for tool, mass in self._payloads.items()
            )
            message = f"The payload differs from the baseline's: {masses}. It is allowed for."
            found.append(Finding("load", "payload", "info", message))
        if raised["misfit"]:
            message = (
                "The torques do not fit the baseline with any friction or payload, so nothing is "
                "learned or corrected. Look for lasting contact, or a driver whose unit of effort "
                "or gravity compensation changed; then correct `torque_per_effort` or "
                "`gravity_compensated`, or make a new baseline."
            )
            found.append(Finding("data", "unexplained_torque", "warning", message))
        for kind, debouncer, message in (
            ("stale", self._absent, "The joint states lack this joint. Check its driver and name."),
            ("effort_lost", self._effortless, "Its effort has stopped coming. Check the driver."),
        ):
            joints = (self._names[j] for j in debouncer.shown.nonzero()[0])
            found += [Finding("data", kind, "warning", message, joint) for joint in joints]
        return found

    def state(self) -> SurroundingsState:
        debounced = {name: each.state(0) for name, each in self._debouncers.items()}
        masses = {tool: (mass.value, mass.sd) for tool, mass in self._payloads.items()}
        return SurroundingsState(debounced, self._usual, self._lowest, masses)

    def load(self, state: SurroundingsState) -> None:
        for name, debounced in state.debounced.items():
            self._debouncers[name].load(0, debounced)
        self._usual, self._lowest = state.usual_voltage, state.lowest_voltage
        self._payloads = {tool: Estimate(*mass) for tool, mass in state.payloads.items()}

    def _follow_signals(
        self, motion: Motion, starts: Indices, seconds: Array, withheld: Mask
    ) -> None:
        moved = np.isfinite(motion.position) | np.isfinite(motion.velocity)
        present = np.logical_or.reduceat(moved, starts) | withheld
        effort = np.logical_or.reduceat(np.isfinite(motion.torque), starts)
        had_effort = self._had_effort | np.logical_or.accumulate(effort)
        self._had_effort, effort = had_effort[-1], effort | withheld
        self._absent.follow(~present, present, seconds)
        self._effortless.follow(had_effort & present & ~effort, effort | ~present, seconds)

    def _follow_voltage(self, volts: Array, starts: Indices, seconds: Array) -> None:
        sag = self._debouncers["sag"]
        if not (known := np.isfinite(volts)).any():
            sag.calm = True
            return
        counts = np.add.reduceat(known, starts, dtype=int)
        told = counts > 0
        means = np.add.reduceat(np.where(known, volts, 0.0), starts)[told] / counts[told]
        lows = np.minimum.reduceat(np.where(known, volts, np.inf), starts)[told]
        seconds = seconds[told]
        least = np.empty_like(lows)
        for i, mean in enumerate(means.tolist()):
            usual = self._usual or mean
            self._usual = usual + (mean - usual) * float(seconds[i]) / USUAL_TIME
            least[i] = self._minimum or SAG * usual
        sag.follow((lows < least)[:, None], (lows > 1.02 * least)[:, None], seconds)
        self.voltage = float(lows[-1])
        if len(sagged := lows[lows < least]):
            self._lowest = float(sagged[-1])
