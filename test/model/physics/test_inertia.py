import numpy as np
import pinocchio
import pytest

from twin_node.model.physics.inertia import (
    attachment,
    from_pseudo_inertia,
    pseudo_inertia,
)


def test_point_masses_have_the_parameters_that_pinocchio_gives_them():
    points = np.random.default_rng(0).normal(size=(5, 3))
    bodies = [pinocchio.Inertia(1.0, point, np.zeros((3, 3))) for point in points]
    expected = sum(body.toDynamicParameters() for body in bodies)
    homogeneous = np.column_stack([points, np.ones(5)])
    assert from_pseudo_inertia(homogeneous.T @ homogeneous) == pytest.approx(expected)
    assert pseudo_inertia(expected) == pytest.approx(homogeneous.T @ homogeneous)


def test_a_payload_at_the_tool_is_a_point_mass_on_its_link():
    tool = pinocchio.SE3(pinocchio.rpy.rpyToMatrix(0.3, 0.2, 1.0), np.array([0.1, 0.2, 0.5]))
    expected = pinocchio.Inertia(2.0, tool.translation, np.zeros((3, 3))).toDynamicParameters()
    assert attachment(tool.homogeneous) @ [2.0, 0, 0, 0] == pytest.approx(expected)
