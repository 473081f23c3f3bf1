"""Every joint's model side by side, whichever chain it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.chain import ChainEstimator
from twin_node.core.dynamics.edits import Scales
from twin_node.core.dynamics.ekf import Ekf
from twin_node.core.dynamics.joint_model import COUNT, SHIFT, Parameters
from twin_node.state.schema import CarriedState, HealthyLawState

RUN_TO_RUN = 0.025
"""How much a healthy joint's friction differs between runs, however long each is watched."""

PARTING = 0.35
"""Per unit of shift, how far wear moves dry or viscous friction from the whole. The EKF holds
the two together, so as to tell them from cold, and their sds must allow for that."""


@dataclass(frozen=True)
class Fit:
    """Arrays over all joints. A joint that is not `known` has NaN."""

    known: Mask
    now: Parameters
    identified: Parameters  # As the baseline gave them, before later motion refined them.
    speed: Array  # These six are the baseline's.
    friction: Array
    temperature: Array
    observed: Array
    noise: Array
    carried_sd: Array
    recovered: Array  # The share of a planted shift that came back; NaN until it has been tested.
    gait_error: Array  # Nm, as at baseline.
    warmed: Array  # K between the lowest and the highest temperature that it has been watched at.
    shift: Array  # Of the whole friction, then of its lubricant part and of its dry part.
    shift_sd: Array
    damping: Array
    damping_sd: Array
    breakaway: Array
    breakaway_sd: Array

    @property
    def then(self) -> Parameters:
        """The joints as at baseline."""
        return Parameters(*self.now[:SHIFT], *[0 * self.shift] * (COUNT - SHIFT))

    def carried(self, j: int, scales: Scales) -> CarriedState:
        """All that a known joint's next model would need of this one."""
        own, warmth = np.array(self.then)[:, j], (self.temperature[j], self.observed[j])
        law = HealthyLawState(own, *warmth, self.noise[j], self.carried_sd[j], scales)
        return CarriedState(self.shift[j], self.shift_sd[j], law)

    @classmethod
    def of(cls, chains: Sequence[ChainEstimator], joints: int) -> "Fit":
        table = np.full((2 * COUNT + len(fields(cls)) - 3, joints), np.nan)
        for chain in chains:
            if chain.ekf:
                table[:, chain.chain.columns] = np.where(
                    chain.known, _rows(chain, chain.ekf), np.nan
                )
        now, identified, rest = np.split(table, [COUNT, 2 * COUNT])
        return cls(np.isfinite(now[0]), Parameters(*now), Parameters(*identified), *rest)


def _rows(chain: ChainEstimator, ekf: Ekf) -> Array:
    ref = ekf.baseline
    rows = [*ekf.parameters, *ref.own]
    rows += [ref.speed, ref.friction, ref.temperature, ref.observed, ref.noise, ref.carried_sd]
    rows += [
        chain.self_test.recovered,
        ekf.gait_error(ref.noise),
        ekf.explored[1] - ekf.explored[0],
    ]
    between_runs = np.hypot(RUN_TO_RUN, chain.misfit_sd)
    shift, sd = ekf.shift(np.array([share := ref.lubricant_share, 1 + 0 * share, 0 * share]))
    parting = PARTING * np.outer([0, 1, 1], ekf.parameters.shift)
    sd = np.sqrt(sd**2 + parting**2 + ref.carried_sd**2 + (between_runs * (1 + shift)) ** 2)
    sd = ref.constants.widened(shift, sd, ref.speed, ref.friction)
    return np.vstack([rows, np.hstack([shift, sd]).reshape(6, -1)])
