"""The fixed base's load model, against Pinocchio's Newton-Euler and mass-matrix algorithms."""

import numpy as np
import pinocchio
import pytest
from humanoid import Humanoid
from numpy.testing import assert_allclose

from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot
from twin_node.sim import URDF, robot_document


def test_the_regressor_gives_the_torque_and_inertia_of_an_arm_with_a_payload():
    (chain,) = describe_robot(parse_config(robot_document())).chains
    model, centre = pinocchio.buildModelFromUrdf(str(URDF)), np.array([0.02, -0.01, 0.05])
    tool = model.frames[model.getFrameId("tool")]
    model.appendBodyToJoint(6, pinocchio.Inertia(3.0, centre, np.zeros((3, 3))), tool.placement)
    q, v, a = np.random.default_rng(0).uniform(-1, 1, (3, 1, 6))

    body = chain.body
    inertial = body.nominal + body.attachments @ np.r_[3.0, 3.0 * centre]
    # A payload has no second moments of its own, which here are under 0.01 kg·m².
    torque = pinocchio.rnea(model, model.createData(), q[0], v[0], a[0])
    assert_allclose(body.regressor(q, v, a)[0] @ inertial, torque, atol=0.03)
    mass_matrix = pinocchio.crba(model, model.createData(), q[0])
    assert_allclose(body.inertia(q[0], inertial), np.diag(mass_matrix), atol=0.01)


@pytest.mark.parametrize("walking", [False, True])
def test_the_torque_is_the_regressors_for_any_links_and_with_inputs_missing(tmp_path, walking):
    """A filter's π need not be possible: a mass may be negative, or zero with a first moment."""
    rng = np.random.default_rng(0)
    for chain in describe_robot(Humanoid(tmp_path, walking=walking).config()).chains:
        body, motion = chain.body, rng.normal(size=(3, 4, len(chain.inputs)))
        inertial, base = rng.normal(size=len(body.nominal)), rng.normal(size=(4, 9))
        inertial[0], motion[1, 1, -1] = 0, np.nan
        expected = body.regressor(*motion, base) @ inertial
        assert_allclose(body.torque(inertial, *motion, base), expected, atol=1e-4)
        for pose, diagonal in zip(motion[0], body.inertia(motion[0], inertial), strict=True):
            pushes = np.eye(len(pose))[[chain.inputs.index(j) for j in chain.columns]]
            q, still = pose + 0 * pushes, 0 * pushes
            matrix = (body.regressor(q, still, pushes) - body.regressor(q, still, still)) @ inertial
            assert_allclose(diagonal, np.diag(matrix), atol=1e-4)
