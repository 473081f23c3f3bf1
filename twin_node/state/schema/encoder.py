"""What is stored of the temporal encoder and the learned residual."""

from twin_node.common.signals import Array
from twin_node.state.schema.stored import Stored


class SummariesState(Stored):
    weights: str  # The name of those that made the summaries.
    summaries: Array  # (the baseline and each memory, sums and weights, averages)
    counts: Array
    seen: float
    baseline_windows: Array  # From which other weights can read the gear again.
    baseline_constants: Array


class ResidualState(Stored):
    gear_ratio: float | None
    layers: dict[str, Array]


class JointLearnedState(Stored):
    encoder: SummariesState
    residual: ResidualState | None


class LearnedState(Stored):
    joints: dict[str, JointLearnedState]
