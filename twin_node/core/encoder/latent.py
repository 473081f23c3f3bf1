"""What the latent vector means."""

SHIFTS = ("friction", "breakaway", "damping", "stiffness", "backlash")
"""The latent's dimensions. Each is a change since baseline, in units of its entry in `SCALES`."""

SCALES = (0.25, 0.3, 0.35, 0.25, 1.5)
"""About the standard deviation of each change over the simulated joints.

The first four changes are ln(now / baseline). The last is asinh(added backlash / (usual speed ×
`CROSSING_TIME`)), since the network sees speeds only in units of the usual speed.
"""

CROSSING_TIME = 0.002
"""Seconds: backlash that is crossed faster than this hides between samples."""

NINETY_PERCENT = 1.645
"""Standard deviations each way. The network is calibrated so that this interval holds."""
