"""The temporal encoder: a joint's recent history in, its latent impedance shift out.

    samples → windows ─┬─ curves (fixed averages) ──┬─ summaries ─ readout → latent
                       └─ trunk (a convolution) ────┘  at baseline, and of the last 0.5 to 30 s

The same code runs on NumPy here, and on PyTorch in training. docs/policy.md says what the latent
means, and models/README.md how far to trust it.
"""

from twin_node.core.encoder.layer import LearnedLayer
from twin_node.core.encoder.residual import ResidualNetwork
from twin_node.core.encoder.runtime import TemporalEncoder
from twin_node.model.latent import SHIFTS

__all__ = ["SHIFTS", "LearnedLayer", "ResidualNetwork", "TemporalEncoder"]
