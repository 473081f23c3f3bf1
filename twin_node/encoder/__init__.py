"""The temporal encoder: 500 ms of a joint's history in, its latent impedance shift out.

This runs on ONNX Runtime. Only `network` and `training` import PyTorch. models/README.md says what
the latent means and how far to trust it.
"""

from twin_node.encoder.latent import SHIFTS
from twin_node.encoder.runtime import Encoder

__all__ = ["SHIFTS", "Encoder"]
