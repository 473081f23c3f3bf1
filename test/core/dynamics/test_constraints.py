"""The cutting planes, against a general optimiser."""

import numpy as np
import pinocchio
import pytest
from scipy.optimize import minimize

from twin_node.core.dynamics.constraints import most_probable
from twin_node.model.physics.inertia import pseudo_inertia

LINK = pinocchio.Inertia(3.0, np.array([0.1, -0.2, 0.3]), np.diag([0.2, 0.3, 0.4]))


@pytest.mark.parametrize("seed", range(4))
def test_the_answer_is_a_possible_link_within_bounds_and_none_is_more_probable(seed):
    rng = np.random.default_rng(seed)
    possible = np.append(LINK.toDynamicParameters(), [0.5, 0.5])
    mean, root = possible + rng.normal(0, 1, 12), np.eye(12) + rng.normal(0, 0.15, (12, 12))
    low, high = np.repeat([[-np.inf, 0], [np.inf, 1]], [10, 2], axis=1)

    def cost(point):
        return np.sum(np.linalg.solve(root, point - mean) ** 2)

    def least_moment(point):
        return np.linalg.eigvalsh(pseudo_inertia(point[:10]))[0]

    found = most_probable(mean, root @ root.T, low, high, links=1)
    assert least_moment(mean) < 0 < least_moment(found)
    assert (np.clip(found, low, high) == found).all()
    rule = {"type": "ineq", "fun": least_moment}
    rival = minimize(cost, possible, bounds=np.transpose([low, high]), constraints=rule)
    assert cost(found) < 1.05 * rival.fun
