"""The network and its files, apart from the twin."""

import shutil
from dataclasses import fields, replace

import numpy as np
import pytest
from storing import stored

from twin_node.common.errors import TwinError
from twin_node.common.resources import shipped
from twin_node.common.signals import Residuals
from twin_node.core.encoder.features import MotionFeatures
from twin_node.core.encoder.runtime import TemporalEncoder
from twin_node.core.encoder.summaries import FRICTION, GEAR
from twin_node.core.encoder.weights import NETWORK
from twin_node.core.encoder.windows import COARSE_STEPS, FINE, FINE_STEPS, PERIOD, Windower

ALL, NO_VIBRATION = np.array([True]), np.array([np.nan])


def signals(start=0.0, seconds=0.5, rate=200, shift=0.0):
    t = start + np.arange(round(seconds * rate)) / rate
    v, rng = 1.3 * np.sin(2.1 * t)[:, None], np.random.default_rng(round(2 * start))
    q, a = -1.3 / 2.1 * np.cos(2.1 * t)[:, None], 1.3 * 2.1 * np.cos(2.1 * t)[:, None]
    friction, outside, each = 0.6 * np.sign(v) + 0.4 * v, 0.2 * q, np.ones_like(v)
    load, excess = outside + 0.04 * a, shift * friction + rng.normal(0, 0.02, v.shape)
    torques = friction, load, outside, excess + load + 0.05 * a, excess
    angles = 1e-3 * friction, np.nan * v
    return Residuals(t, q, v, *torques, *angles, each < 0, 0.05 * each, 0.04 * each)


def update(encoder, step, vibration, usable, undisturbed):
    encoder.finish(encoder.begin(step, vibration, ALL), usable, undisturbed)


def fed(spoil=lambda window: window):
    encoder = TemporalEncoder(1)
    encoder.set_baseline([spoil(signals(k / 2)) for k in range(24)], ALL)
    for k in range(24):
        update(encoder, spoil(signals(100 + k / 2, shift=0.3)), NO_VIBRATION, ALL, ALL)
    return encoder


def friction_shift(reading):
    return np.expm1(0.25 * reading.latent[0, 0])


@pytest.mark.parametrize("rate", [50, 100, 500, 1000])
def test_a_window_is_the_same_at_any_rate_and_begins_in_the_step_before(rate):
    windower = Windower()
    first, second = (windower.update(signals(start, rate=rate)) for start in (1.0, 1.5))
    centres = 1.5 + (np.arange(COARSE_STEPS) + 0.5) / 100
    assert second.coarse[0, 0, :-2] == pytest.approx(1.3 * np.sin(2.1 * centres[:-2]), abs=0.01)
    velocity = 1.3 * np.sin(2.1 * (2.0 - PERIOD * np.arange(FINE_STEPS, 0, -1)))
    for name in ("velocity", "travel"):
        assert second.fine[0, FINE.index(name)] == pytest.approx(velocity, abs=4 / rate)
    heading, moving = second.fine[0, FINE.index("heading")], abs(velocity) > 0.1
    assert (heading[moving] == np.sign(velocity[moving])).all()
    assert np.isnan(first.fine[0, 0, :100]).all()


@pytest.mark.parametrize("rate", [100, 1000])
def test_a_long_step_is_read_as_its_half_seconds_are(rate):
    """Friction rises, and there are a push, saturation, lost samples and a sparse half second."""
    steps = [signals(112 + k / 2, rate=rate, shift=0.3 if k < 12 else 0.8) for k in range(20)]
    steps[3], steps[7], steps[9] = steps[3][5:], steps[7][:: rate // 20], steps[9][: rate // 5]
    steps[15].passed[10:20] = np.nan
    usable, undisturbed = (np.arange(20)[:, None] != k for k in (5, 17))
    short, long = fed(), fed()
    for step, *masks in zip(steps, usable, undisturbed, strict=True):
        update(short, step, NO_VIBRATION, *masks)
    update(long, Residuals.join(steps), NO_VIBRATION, usable, undisturbed)
    assert long.state(0).counts == pytest.approx(short.state(0).counts)
    assert long.state(0).summaries == pytest.approx(short.state(0).summaries, rel=1e-3, abs=1e-5)
    assert friction_shift(long.prompt) > 0.6


def test_a_lost_sample_does_not_double_the_travel():
    travel = Windower().update(signals(0.5)[np.arange(100) != 40]).fine[0, FINE.index("travel")]
    assert np.nanmax(travel) == pytest.approx(1.3, abs=0.03)


@pytest.mark.parametrize("name", ["link", "position_error"])
def test_friction_is_read_with_an_input_missing(name):
    encoder = fed(lambda window: replace(window, **{name: np.nan * window.velocity}))
    assert friction_shift(encoder.prompt) == pytest.approx(0.3, abs=0.08)


def test_what_may_be_a_contact_reaches_the_latent_but_not_what_corrections_rest_on():
    encoder = fed()
    before = friction_shift(encoder.steady)
    for k in range(24, 30):
        update(encoder, signals(100 + k / 2, shift=0.8), NO_VIBRATION, ALL, ~ALL)
    assert friction_shift(encoder.prompt) > 0.6
    assert friction_shift(encoder.steady) == before


@pytest.mark.parametrize("wild", [np.inf, 1e30, np.nan])
@pytest.mark.parametrize("name", [f.name for f in fields(Residuals)[1:] if f.name != "stance"])
def test_a_wild_sample_poisons_nothing(name, wild):
    encoder, window = TemporalEncoder(1), signals()
    getattr(window, name)[40] = wild
    for each in (window, signals(0.5)):
        update(encoder, each, NO_VIBRATION, ALL, ALL)
    assert encoder.state(0).counts[-1] == pytest.approx(2, abs=0.05)
    assert all(np.isfinite(part).all() for part in encoder.prompt)


def test_input_unlike_the_training_lowers_the_confidence_and_the_weight():
    def shaken(window):
        tone = np.sin(2 * np.pi * 12 * window.t)[:, None]
        return replace(window, velocity=20 + 15 * tone, excess=-30 * tone)

    def wavy(window):
        return replace(window, excess=9 * np.sin(3.7 * np.log(abs(window.velocity) + 1e-9)))

    assert fed().prompt.weight == 1
    for strange in (fed(shaken), fed(wavy)):
        assert strange.prompt.confidence.max() - 1e-6 <= strange.prompt.weight < 0.3
        assert "unlike" in strange.reason(0)


def test_other_weights_keep_the_friction_and_read_the_baseline_of_the_gear_again():
    first, same, other = fed(), TemporalEncoder(1), TemporalEncoder(1)
    saved = stored(first.state(0))
    same.load(0, saved)
    assert (same.prompt.latent == first.prompt.latent).all()
    right, saved.weights = saved.summaries.copy(), "base-000000"
    saved.summaries[..., GEAR] += 1
    other.load(0, saved)
    moved = other.state(0).summaries
    assert (moved[..., FRICTION] == right[..., FRICTION]).all()
    assert moved[0, :, GEAR] == pytest.approx(right[0, :, GEAR], rel=0.05)
    assert not moved[1:, :, GEAR].any()
    assert friction_shift(other.prompt) == pytest.approx(0.3, abs=0.08)


def test_the_history_does_not_depend_on_how_a_stream_is_cut():
    block, history = signals(seconds=2), MotionFeatures()
    dt = np.diff(block.t, prepend=0)
    pieces = [history.features(block[rows], dt[rows]) for rows in (slice(77), slice(77, None))]
    assert np.concatenate(pieces) == pytest.approx(MotionFeatures().features(block, dt))


def test_the_shipped_weights_are_small():
    assert (shipped("models") / NETWORK).stat().st_size < 1e6


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_a_missing_or_damaged_file_is_named(tmp_path, harm):
    folder = shutil.copytree(shipped("models"), tmp_path / "models")
    harm(folder / NETWORK)
    with pytest.raises(TwinError, match=NETWORK):
        TemporalEncoder(1, folder)


def test_weights_of_another_network_are_refused(tmp_path):
    np.savez(tmp_path / NETWORK, trunk0=np.zeros((3, 3)))
    with pytest.raises(TwinError, match="another network"):
        TemporalEncoder(1, tmp_path)


def test_pickled_weights_are_refused(tmp_path):
    np.savez(tmp_path / NETWORK, first=np.array([{}]))
    with pytest.raises(TwinError, match="pickle"):
        TemporalEncoder(1, tmp_path)
