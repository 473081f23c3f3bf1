"""The wear curve of one quantity against one measure of use.

    y(x) = offset + slope·x + break-in(x) + steps(x) + size·growth(x) + noise

Every coefficient is integrated out exactly; the growth's onset and time scale are summed over a
grid, in which "no growth" and "a step instead" are rivals.
"""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.health.prognosis import shapes
from twin_node.core.health.prognosis.break_in import break_in_probability
from twin_node.core.health.prognosis.paths import Paths, deviates, shares
from twin_node.core.health.prognosis.regression import Regression, log_normal_cdf, normalised

NOTICEABLE = 0.12
"""Share of the limit that growth must have added to count as acceleration. With the default
friction limit it is 0.06, more than seasons and programs move a healthy joint."""

QUICKENING = 2.0
"""How many times its steady rate wear must have reached to count as accelerated."""

SURE_STEP, MOST_STEPS = 7.0, 3
"""Log Bayes factor above which a step is taken as a fact, and how many may be. Sixty places are
tried, so the bar is high."""


@dataclass(frozen=True)
class Curve:
    """The posterior. It is summed up in `paths`, whose draws all weigh the same."""

    log_evidence: float
    break_in: float  # The probability that it is going on now.
    accelerated: float
    slope: Array  # The steady one, by draw. Unlike that of `paths` it may be negative.
    rise: Array  # Over the later half of the record, steps and break-in aside, by draw.
    paths: Paths


def fit_curve(
    x: Array, y: Array, whitener: Array, greasing: Array, break_in_sign: float, seconds: float
) -> Curve:
    """Fit y, a share of the limit. The record spans `seconds` of the clock."""
    growth = shapes.growth_grid()[0]
    now, (rivals, prior) = growth.now, shapes.rivals(x)
    grows = np.arange(len(rivals)) < len(now)

    known = shapes.regreasings(x, greasing)
    early = shapes.break_ins(x)[:5:2] / 2  # Half size, as there are three.
    for found in range(MOST_STEPS + 1):
        terms = np.vstack([shapes.line(x), known, early])
        regression = Regression(y, whitener, terms)
        weighed = regression.weigh(rivals)
        upwards = np.log(2) + log_normal_cdf(weighed.size / weighed.size_sd)
        log_weight = weighed.log_evidence + np.log(prior) + grows * upwards
        best = int(np.argmax(log_weight))
        step = _sure_step(y, whitener, np.vstack([terms, grows[best] * rivals[best]]))
        if step is None or found == MOST_STEPS:
            break
        known = np.vstack([known, step])

    weight = normalised(log_weight)
    drawn = np.minimum(np.searchsorted(np.cumsum(weight), shares(3)), len(weight) - 1)
    size = weighed.size[drawn] + weighed.size_sd[drawn] * deviates(4)[:, 0]
    size = np.where(grows[drawn], abs(size), size)
    added = size[:, None] * rivals[drawn]
    draws = weighed.misfit[drawn, None] * deviates(5, len(terms))
    coefficients = regression.coefficients(added, draws)
    level = coefficients @ terms[:, -1] + grows[drawn] * added[:, -1]
    slope = shapes.SLOPE_SIZE * coefficients[:, shapes.SLOPE]

    term = np.minimum(drawn, len(now) - 1)
    grown = shapes.GROWTH_SIZE * size * grows[drawn]
    drawn_growth = shapes.Growth(growth.onset[term], growth.e_fold[term], growth.smooth[term])
    paths = Paths(level, np.maximum(slope, 0), grown / now[term], drawn_growth)
    beside = np.vstack([known, rivals[best]])
    return Curve(
        log_evidence=float(log_weight[best] - np.log(weight[best]) + regression.log_occam),
        break_in=break_in_probability(x, y, whitener, beside, break_in_sign, seconds),
        accelerated=_accelerated_probability(paths, slope, x[-2]),
        slope=slope,
        rise=np.minimum(slope, 0) / 2 + paths.level - paths.after(np.array([-0.5]))[:, 0],
        paths=paths,
    )


def _sure_step(y: Array, whitener: Array, terms: Array) -> Array | None:
    """The step in the residual of a fit of `terms`, if there is one beyond doubt."""
    steps = shapes.steps(len(y))[:-1]  # One reading does not make a step.
    evidence = Regression(y, whitener, terms).weigh(np.vstack([steps, 0 * y])).log_evidence
    best = int(np.argmax(evidence))
    return steps[best] if evidence[best] - evidence[-1] > SURE_STEP else None


def _accelerated_probability(paths: Paths, slope: Array, last_but_one: float) -> float:
    nudge = 1e-4
    rate = (paths.after(np.array([nudge]))[:, 0] - paths.level) / nudge
    # The newest reading alone proves nothing, so growth is measured at the one before.
    grown = paths.size * paths.growth.at(np.array([last_but_one]))[:, 0]
    # Growth that only makes up for a falling line is the end of a fall, not a rise.
    risen = grown + np.minimum(slope, 0) * (1 - paths.growth.onset)
    return float(np.mean((risen > NOTICEABLE) & (rate > QUICKENING * paths.slope)))
