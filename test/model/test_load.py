"""The fixed base's load model, against Pinocchio's Newton-Euler and mass-matrix algorithms."""

import numpy as np
import pinocchio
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
