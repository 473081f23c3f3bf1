"""What the latent vector means, and how the evidence of many windows becomes one."""

from twin_node.physics.arrays import Values

SHIFTS = ("friction", "breakaway", "damping", "stiffness", "backlash")
"""The latent's dimensions. Each is a change since baseline, in units of its entry in `SCALES`."""

SCALES = (0.25, 0.3, 0.35, 0.25, 1.0)
"""About the standard deviation of each change over the simulated joints.

The first four changes are ln(now / baseline). The last is asinh(added play / (reference speed ×
`CROSSING_TIME`)), since the network sees speeds only beside the reference speed.
"""

CROSSING_TIME = 0.005
"""Seconds: play that is crossed faster than this hides between samples."""


def pool(evidence: Values, precision: Values) -> tuple[Values, Values]:
    """The latent and its standard deviation, from the network's outputs averaged over windows.

    This is the posterior under a unit normal prior, given one measurement evidence/precision. The
    windows are averaged, not summed, because they share the errors of one baseline model: more of
    them add no certainty. With no evidence the latent is zero.
    """
    return evidence / (1 + precision), (1 + precision) ** -0.5
