"""The network and its files, apart from the twin."""

import shutil
from dataclasses import fields, replace

import numpy as np
import pytest
from storing import stored

from twin_node.common.errors import TwinError
from twin_node.common.resources import shipped
from twin_node.common.signals import Residuals
from twin_node.core.encoder import ResidualNetwork, TemporalEncoder
from twin_node.core.encoder.features import MotionFeatures
from twin_node.core.encoder.weights import READOUT, RESIDUAL, TRUNK
from twin_node.core.encoder.windows import CHANNELS, STEPS, resample
from twin_node.model.transmission import Transmission

ALL, NO_VIBRATION = np.array([True]), np.array([np.nan])


def signals(start=0.0, seconds=0.5, rate=200, shift=0.0):
    t = start + np.arange(round(seconds * rate)) / rate
    v, rng = 1.3 * np.sin(2.1 * t)[:, None], np.random.default_rng(round(2 * start))
    friction, load = 0.6 * np.sign(v) + 0.4 * v, 0.3 * np.cos(2.1 * t)[:, None]
    excess = shift * friction + rng.normal(0, 0.02, v.shape)
    return Residuals(t, v, friction, load, excess, 0.1 * excess, 1e-3 * friction, 30 + 0 * v)


def fed(spoil=lambda window: window):
    encoder = TemporalEncoder(1)
    for k in range(24):
        encoder.add_baseline(spoil(signals(k / 2)), ALL)
        encoder.update(spoil(signals(100 + k / 2, shift=0.3)), NO_VIBRATION, ALL)
    encoder.flush()
    return encoder


@pytest.mark.parametrize("rate", [50, 125, 1000])
def test_a_window_is_the_same_at_any_rate(rate):
    velocity = resample(signals(rate=rate), NO_VIBRATION)[0, CHANNELS.index("velocity")]
    centres = (np.arange(STEPS) + 0.5) / 100
    assert velocity[:-2] == pytest.approx(1.3 * np.sin(2.1 * centres[:-2]), abs=0.01)


@pytest.mark.parametrize("name", ["load", "command_error", "position_error", "temperature"])
def test_friction_is_read_with_an_input_missing(name):
    encoder = fed(lambda window: replace(window, **{name: np.nan * window.velocity}))
    assert np.expm1(0.25 * encoder.reading.mean[0, 0]) == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("wild", [np.inf, 1e30, np.nan])
@pytest.mark.parametrize("name", [field.name for field in fields(Residuals)[1:]])
def test_a_wild_sample_poisons_nothing(name, wild):
    encoder, window = TemporalEncoder(1), signals()
    getattr(window, name)[40] = wild
    encoder.update(window, NO_VIBRATION, ALL)
    assert encoder.state(0).counts[1] == 1
    assert all(np.isfinite(part).all() for part in vars(encoder.reading).values())


def test_input_unlike_the_training_lowers_the_weight():
    def shaken(window):
        tone = np.sin(2 * np.pi * 12 * window.t)[:, None]
        return replace(window, velocity=20 + 15 * tone, excess=-30 * tone)

    assert fed().reading.weight == 1
    strange = fed(shaken)
    assert strange.reading.weight < 0.3
    assert "unlike" in strange.reason(0)


def test_other_weights_take_over_no_summary_but_keep_the_baseline():
    first, same, other = fed(), TemporalEncoder(1), TemporalEncoder(1)
    saved = stored(first.state(0))
    same.load(0, saved)
    assert (same.latent == first.latent).all()
    assert same.latent.any()
    saved.weights, saved.summaries = "base-000000", saved.summaries + 1
    other.load(0, saved)
    assert not other.latent.any()
    assert other.state(0).counts.tolist() == [first.state(0).counts[0], 0]
    assert other.state(0).summaries[0] == pytest.approx(first.state(0).summaries[0], abs=1e-4)


def test_the_history_does_not_depend_on_how_a_stream_is_cut():
    block, history = signals(seconds=2), MotionFeatures()
    dt = np.diff(block.t, prepend=0)
    pieces = [history.features(block[rows], dt[rows]) for rows in (slice(77), slice(77, None))]
    assert np.concatenate(pieces) == pytest.approx(MotionFeatures().features(block, dt))


def test_the_shipped_weights_are_small():
    assert sum((shipped("models") / n).stat().st_size for n in (TRUNK, READOUT, RESIDUAL)) < 1e6


@pytest.mark.parametrize("name", [TRUNK, READOUT, RESIDUAL])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_a_missing_or_damaged_file_is_named(tmp_path, name, harm):
    folder = shutil.copytree(shipped("models"), tmp_path / "models")
    harm(folder / name)
    with pytest.raises(TwinError, match=name):
        ResidualNetwork(Transmission(np.eye(1)), TemporalEncoder(1, folder).folder)


def test_pickled_weights_are_refused(tmp_path):
    np.savez(tmp_path / RESIDUAL, first=np.array([{}]))
    with pytest.raises(TwinError, match="pickle"):
        ResidualNetwork(Transmission(np.eye(1)), tmp_path)
