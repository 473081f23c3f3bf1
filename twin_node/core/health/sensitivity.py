"""The smallest wear that a joint would be alerted for, and whether it can be seen at all."""

import math

from twin_node.common.signals import Unknown
from twin_node.core.dynamics.fit import Fit
from twin_node.core.health.friction import SURE
from twin_node.model.config.robot import Limits

LEAST_RECOVERED = 0.4
"""Of the self-test's planted friction, under which the estimate is mostly the prior's."""

USUAL_END = Limits().friction_end_of_life
"""The default end of life. A lower one that is configured makes no joint blind."""

WARM_UP = 4.0
"""K that a joint must have been watched over, for its answer to heat to be its own."""


def sensitivity(fit: Fit, j: int, limits: Limits) -> float | Unknown:
    """Of a tracked joint: the true shift whose reading would just be alerted."""
    if math.isnan(fit.recovered[j]):
        return Unknown("its self-test needs more motion")
    return blindness(fit, j, limits) or _least_seen(fit, j, limits.friction_warning)


def blindness(fit: Fit, j: int, limits: Limits) -> Unknown | None:
    """Why a tracked joint could wear out unseen, if it could."""
    if fit.recovered[j] < LEAST_RECOVERED:
        found = (
            f"only {max(fit.recovered[j], 0):.0%} of the friction that a self-test added came back"
        )
    elif _least_seen(fit, j, 0.0) > max(limits.friction_end_of_life, USUAL_END):
        found = "its shift is too uncertain to show wear in time"
    else:
        return None
    cure = (
        "walk for longer and at several paces. Without an IMU, or under 200 Hz, less shows"
        if fit.gait_error[j]
        else "pass the same poses both ways, as in `twin excite`, and to have a URDF"
    )
    why = "this motion does not part its friction from its load and noise"
    return Unknown(f"{found}: {why}. It helps to {cure}")


def provisional(fit: Fit, j: int) -> str | None:
    """What a tracked joint's baseline still lacks."""
    lacking = fit.warmed[j] < WARM_UP
    return "no warm-up has been watched yet, so the effect of heat is assumed" if lacking else None


def _least_seen(fit: Fit, j: int, warning: float) -> float:
    """The sd grows with friction, so a reading s is sure from s = margin·(1 + s) on."""
    recovered = 1.0 if math.isnan(fit.recovered[j]) else min(fit.recovered[j], 1.0)
    margin = SURE * fit.shift_sd[j] / (1 + max(fit.shift[j], 0))
    return float(max(warning, margin / (1 - margin)) / recovered) if margin < 1 else math.inf
