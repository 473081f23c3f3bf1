"""The training pipeline in miniature."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from twin_node.core.encoder import readout, trunk  # noqa: E402
from twin_node.core.encoder.summaries import remember  # noqa: E402
from twin_node.tools.training import examples, histories  # noqa: E402
from twin_node.tools.training.fit_readout import calibrate, fit_readout  # noqa: E402
from twin_node.tools.training.fit_trunk import fit_trunk  # noqa: E402


@pytest.fixture(scope="module")
def data():
    torch.set_num_threads(1)
    return examples.joined(list(examples.simulate(20, 4, np.random.default_rng(0))))


def trained(data):
    torch.manual_seed(0)
    return fit_trunk(data, 2)


@pytest.fixture(scope="module")
def records(data):
    return histories.Histories.of(trained(data), data)


def test_the_trunk_is_fixed_by_its_seed_and_reads_arrays_as_it_does_tensors(data):
    weights, again = trained(data), trained(data)
    assert all(torch.equal(weights[name], again[name]) for name in weights)
    inputs = data.fine[:, 0, 0].astype(np.float32), data.constants[:, 0]
    arrays = trunk.read({name: x.numpy() for name, x in weights.items()}, *inputs)
    for ours, theirs in zip(
        arrays, trunk.read(weights, *map(torch.from_numpy, inputs)), strict=True
    ):
        assert ours == pytest.approx(theirs.numpy(), rel=0.01, abs=1e-3)


def test_training_pools_windows_as_a_running_twin_does(records):
    states = histories.settled(records)
    means, counts = np.zeros_like(states.summaries[:, 1:]), np.zeros_like(states.counts[:, 1:])
    for k in range(4):
        taken = records.usable[:, 1, k, None] & ~(
            records.disturbed[:, 1, k, None] & (np.arange(4) == 3)
        )
        means, counts = remember(means, counts, records.summaries[:, 1, k], taken)
    assert counts == pytest.approx(states.counts[:, 1:].numpy(), abs=1e-4)
    assert means == pytest.approx(states.summaries[:, 1:].numpy(), abs=1e-3)


def test_a_short_training_learns_friction(records):
    order = np.random.default_rng(0).permutation(len(records))
    seen, held_out = records[order[:170]], records[order[170:]]
    states = histories.settled(held_out)
    found = readout.read(calibrate(fit_readout(seen, 60), seen), states.summaries, states.counts)[0]
    assert np.corrcoef(found.mean[:, 0], states.truth[:, 0])[0, 1] > 0.5
