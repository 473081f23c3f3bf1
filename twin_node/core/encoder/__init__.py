"""The temporal encoder: 500 ms of a joint's history in, its latent impedance shift out.

This runs on ONNX Runtime and NumPy. Only `training` imports PyTorch. docs/encoder.md says what
the latent means, and models/README.md how far to trust it.
"""

from twin_node.core.encoder.layer import LearnedLayer
from twin_node.core.encoder.residual import ResidualNetwork
from twin_node.core.encoder.runtime import TemporalEncoder
from twin_node.model.latent import SHIFTS

__all__ = ["SHIFTS", "LearnedLayer", "ResidualNetwork", "TemporalEncoder"]
