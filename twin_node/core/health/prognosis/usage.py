"""How fast a joint is being used, and how much that has varied."""

from dataclasses import dataclass

import numpy as np

from twin_node.core.health.prognosis.history import Cells

WEEK = 7 * 86400.0

RECENT_SHARE, MOST_WEEKS = 0.15, 4
"""The recent past is this share of the record, in whole weeks so that weekends count fairly."""

USUAL_SD, WIDEST_SD = 0.15, 0.6
"""Log-sd of the coming rate of use when the record is too short to tell, and at most: a shutdown
in the past must not make every forecast useless."""


@dataclass(frozen=True)
class UsageRate:
    t: float
    exposure: float
    rate: float  # Exposure per second of the clock.
    sd: float  # Log-sd of the rate to come.


def recent_usage(cells: Cells) -> UsageRate:
    t, exposure = cells["t"], cells["exposure"]
    span = t[-1] - t[0]
    if span <= 0:
        return UsageRate(t[-1], exposure[-1], 0.0, USUAL_SD)
    window = min(WEEK * np.clip(round(RECENT_SHARE * span / WEEK), 1, MOST_WEEKS), span)
    edges = t[-1] - window * np.arange(min(int(span / window), 6) + 1)
    rates = -np.diff(np.interp(edges, t, exposure)) / window
    changes = np.diff(np.log(rates[rates > 0]))
    sd = np.sqrt(np.mean(np.append(changes, USUAL_SD) ** 2))
    return UsageRate(t[-1], exposure[-1], float(rates[0]), min(float(sd), WIDEST_SD))
