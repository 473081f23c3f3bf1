"""Takes all chains through a step's bins side by side, since they learn from each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.chain import USES, ChainEstimator
from twin_node.core.dynamics.cycles import CycleMemory, Visit
from twin_node.core.dynamics.ekf import DEBOUNCE_TIME
from twin_node.core.dynamics.hall import Hall
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.dynamics.unexplained import Unexplained


@dataclass(frozen=True)
class Evidence:
    """What one step has shown."""

    bins: Bins
    visit: Visit
    unexplained: Unexplained
    steps: ShortSteps  # Of the bins.


class Learner:
    """Hands the hall's temperature from chain to chain, and keeps what is healthy in memory."""

    def __init__(self, chains: Sequence[ChainEstimator], memories: Sequence[CycleMemory]) -> None:
        self._chains = chains
        self._hall: Hall | None = None  # As the chain that learned last has it.
        arms = ([c for c in chains if c.chain.inputs == memory.columns] for memory in memories)
        self._arms = [arm for arm in arms if len(arm) > 1]  # Of joints without a URDF.

    def update(
        self, evidence: Evidence, steps: ShortSteps, hall_known: Sequence[bool], suspect: Mask
    ) -> Array:
        """Fill in what is unexplained. Nothing of `suspect` joints is remembered as healthy.

        Returns (`USES`, short steps, joints): the seconds that went to each.
        """
        visit, out = evidence.visit, evidence.unexplained
        work = [(each, each.sort(evidence.bins, steps, visit)) for each in self._chains]
        for k, measured in enumerate(hall_known):
            for each, own in work:
                if (hall := each.learn(own, k, measured, self._hall)) and len(work) > 1:
                    self._hall = hall
            self._allow_for_payload()
        uses = np.zeros((len(USES), len(steps), len(suspect)))
        for each, own in work:
            uses[..., each.chain.columns] = each.finish(own, out)
        healthy = np.where(suspect, np.nan, out.worth_keeping)
        visit.keep("misfit_sd", out.misfit_sd + 0 * healthy)
        visit.keep("residual", healthy)
        visit.keep("load", out.relearned)
        return uses

    def _allow_for_payload(self) -> None:
        """Without a URDF, a payload is told from friction by surprising several joints at once."""
        for arm in self._arms:
            filters = [each.ekf for each in arm if each.ekf]
            doubts = sorted(each.doubt for each in filters)
            if len(doubts) > 1 and doubts[-1] >= DEBOUNCE_TIME and doubts[-2] >= DEBOUNCE_TIME / 2:
                for each in filters:
                    each.expect_load()
