"""The temporal encoder: a joint's recent history in, its latent impedance shift out.

    samples → windows ─┬─ curves (fixed averages) ──┬─ summaries ─ readout → latent
                       └─ trunk (a convolution) ────┘  at baseline, and of the last 0.5 to 30 s

The same code runs on NumPy here, and on PyTorch in training. docs/policy.md says what the latent
means, and models/README.md how far to trust it.
"""
