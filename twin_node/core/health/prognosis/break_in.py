"""Whether a record began during break-in, and whether that is still going on."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.health.prognosis import shapes
from twin_node.core.health.prognosis.regression import Regression, log_normal_cdf, normalised

PRIOR = 0.3
"""Probability that a record begins during break-in. Many robots are run in when a twin arrives."""

LENGTH = 3.0
"""Time scales after which break-in is over: 95% of it is then done."""

SLOWEST = 45 * 86400.0
"""Seconds. What fades much more slowly than this is a season, not break-in."""

STRAIGHT = SLOWEST / 2
"""Seconds for which a break-in may go on without visibly slowing."""

YEAR = 365 * 86400.0

USUAL, UNUSUAL = (0.97, YEAR, 1.0), (0.03, 0.0, 0.8)
"""Two kinds of joint: the prior probability of each, the seconds that its steady wear takes to
show, and the probability that its break-in goes the usual way. Backlash that opens within weeks of
the start is therefore taken for break-in, until it has gone on too straight for too long."""


def break_in_probability(
    x: Array, y: Array, whitener: Array, beside: Array, sign: float, seconds: float
) -> float:
    """`beside` holds the terms other than the line, and `sign` is the usual way of break-in."""
    scales = np.array(shapes.BREAK_IN_SCALES)
    rivals = np.vstack([shapes.break_ins(x), shapes.SLOPE_SIZE * x, 0 * x])
    bending = PRIOR / len(scales) / (1 + (scales * seconds / SLOWEST) ** 4)
    # A record much shorter than break-in sees only its straight beginning.
    possible = np.append(bending, PRIOR / (1 + (seconds / STRAIGHT) ** 4))
    log_weights = []
    for share, slowness, usual_way in (USUAL, UNUSUAL):
        terms = np.vstack([shapes.line(x * seconds / max(seconds, slowness)), beside])
        regression = Regression(y, whitener, terms)
        weighed = regression.weigh(rivals)
        usual = np.exp(log_normal_cdf(sign * weighed.size / weighed.size_sd))[:-1]
        signed = 2 * (usual_way * usual + (1 - usual_way) * (1 - usual)) + 1e-300
        prior = share * np.append(signed * possible, 1 - PRIOR)
        # Steady wear never lowers anything, so a lasting fall speaks for break-in.
        slope = regression.coefficients(weighed.size[:, None] * rivals)[:, shapes.SLOPE]
        slope_sd = regression.coefficient_sd[shapes.SLOPE] * weighed.misfit
        rising = log_normal_cdf(slope / slope_sd)
        log_weights.append(weighed.log_evidence + regression.log_occam + np.log(prior) + rising)
    weight = normalised(np.array(log_weights)).sum(axis=0)
    return float(weight[:-1] @ np.append(LENGTH * scales > 1, True))
