import numpy as np
import pytest
from scipy.linalg import expm

from twin_node.model.physics.heat import Thermal, derating, resistance_ratio, torque_constant_ratio

NETWORK = Thermal(
    winding_capacity=60.0, winding_resistance=0.8, housing_capacity=900.0, housing_resistance=0.7
)


@pytest.mark.parametrize("dt", [1e-3, 1.0, 300.0, 1e6])
def test_a_step_of_any_length_matches_the_matrix_exponential(dt):
    copper, friction, ambient = 20.0, 8.0, 18.0
    system = np.zeros((3, 3))
    system[0] = np.array([-1 / 0.8, 1 / 0.8, copper]) / 60
    system[1] = np.array([1 / 0.8, -1 / 0.8 - 1 / 0.7, friction + ambient / 0.7]) / 900
    expected = (expm(system * dt) @ [70.0, 30.0, 1.0])[:2]
    assert NETWORK.step(70.0, 30.0, copper, friction, ambient, dt) == pytest.approx(expected)


def test_tensors_give_what_arrays_give():
    torch = pytest.importorskip("torch")
    winding, housing = np.array([70.0, 20.0]), np.array([30.0, 25.0])
    tensors = NETWORK.step(torch.tensor(winding), torch.tensor(housing), 20.0, 8.0, 18.0, 5.0)
    np.testing.assert_allclose(torch.stack(tensors), NETWORK.step(winding, housing, 20, 8, 18, 5))


def test_a_hot_motor_has_more_resistance_and_less_torque():
    assert resistance_ratio(125.0) == pytest.approx(1.39)
    assert torque_constant_ratio(125.0) == pytest.approx(0.9)


def test_derating_falls_in_a_line_from_onset_to_limit():
    winding = np.array([20.0, 100.0, 115.0, 120.0, 200.0])
    assert derating(winding, 100.0, 120.0) == pytest.approx([1, 1, 0.25, 0, 0])
