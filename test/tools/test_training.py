"""The training pipeline in miniature."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from twin_node.tools.training import examples, fitting  # noqa: E402
from twin_node.tools.training.calibration import Calibrated  # noqa: E402
from twin_node.tools.training.network import Trunk  # noqa: E402


def test_no_step_of_the_convolution_sees_a_later_one():
    layers = Trunk().layers
    steps = torch.randn(25, 3, layers[0].in_features)
    assert torch.allclose(layers(steps)[:12], layers(steps[:12]), atol=1e-5)


def test_a_short_training_learns_friction_and_is_fixed_by_its_seed(monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr(examples, "RATES", {100: 2e-3})
    for module in (examples, fitting):
        monkeypatch.setattr(module, "MOST_WINDOWS", 4)
    data = examples.simulate(300, np.random.default_rng(0))
    seen, held_out = data[np.arange(200)], data[np.arange(200, 300)]

    def trained(updates):
        torch.manual_seed(0)
        return fitting.fit(seen, updates)

    assert torch.equal(trained(2)[2], trained(2)[2])
    trunk, readout, _ = trained(60)
    calibrated = Calibrated(trunk, readout, held_out)
    mean = calibrated(*fitting.pooled(*fitting.summarise_all(trunk, held_out)))[0]
    assert np.corrcoef(mean[:, 0], held_out.truth[:, 0])[0, 1] > 0.5
