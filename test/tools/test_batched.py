"""The temporal encoder inside a training loop."""

from dataclasses import replace

import numpy as np
import pytest

from twin_node import BatchedEncoder, TwinError
from twin_node.core.encoder.windows import FINE
from twin_node.model.physics.arrays import library, like
from twin_node.sim import STRAIN_WAVE, Actuator, Population

DT, INERTIA, SPEED, SHAPE = 0.002, 1.5, 0.5, (3, 2)
LOOSE = replace(STRAIN_WAVE, ageing=replace(STRAIN_WAVE.ageing, play=5e-3))


def pair(**how):
    actuator = Actuator(
        LOOSE, SHAPE, DT, time_compression=0, usual_speed=SPEED, usual_load=0, **how
    )
    return actuator, BatchedEncoder(actuator, SPEED)


def sweep(actuator, encoder, seconds):
    """Free links under PD control. Returns the last latent and its confidence, as arrays."""
    q = v = 0 * actuator.age
    pace, reading = like([2.0, 2.6], q), actuator.read()
    for t in np.arange(round(seconds / DT)) * DT:
        goal, speed = 0.3 * (1 - library(q).cos(pace * t)), 0.3 * pace * library(q).sin(pace * t)
        command = 2500 * (goal - reading.position) + 90 * (speed - reading.velocity)
        v = v + DT * actuator.step(command, q, v, INERTIA) / INERTIA
        q, reading = q + DT * v, actuator.read()
        found = encoder.step(reading, INERTIA, reference_position=goal)
    return map(np.asarray, found)


@pytest.mark.parametrize("device", [None, "cpu"])
def test_it_reads_each_joints_own_wear_on_arrays_and_on_tensors(device):
    actuator, encoder = pair(device=device)
    with encoder.baseline():
        sweep(actuator, encoder, 5)
    actuator.reset(age=[[0.0], [0.9], [1.0]])
    encoder.reset()
    latent, confidence = sweep(actuator, encoder, 5)
    true = np.asarray(actuator.latent().true)
    assert true[2, :, [0, 4]].min() > 1
    assert latent[..., 0] == pytest.approx(true[..., 0], abs=0.25)
    assert latent[..., 4] == pytest.approx(true[..., 4], abs=0.5)
    assert confidence[..., 0].min() > 0.5


def test_a_reset_clears_its_rows_alone_and_new_units_lose_their_baseline():
    actuator, encoder = pair(population=Population(ages=(0.9, 1.0)))
    with encoder.baseline():
        sweep(actuator, encoder, 1)
    actuator.reset([0])
    encoder.reset([0], forget=False)
    assert encoder._counts[:, 0].tolist() == [0, 0, 2, 2, 2, 2]
    encoder.reset()
    actuator.reset()
    encoder.reset()
    latent, confidence = sweep(actuator, encoder, 3)
    assert latent[..., 0] == pytest.approx(actuator.latent().true[..., 0], abs=0.4)
    assert confidence[..., 4].max() < 0.5
    encoder.reset([1])
    latent, _ = encoder.step(actuator.read(), INERTIA)
    assert latent.any(axis=(1, 2)).tolist() == [True, False, True]


def test_a_reset_just_before_a_window_ends_is_not_read_as_a_reversal():
    actuator, encoder = pair()
    sweep(actuator, encoder, 0.99)
    actuator.reset()
    encoder.reset((0, 1))
    seen, take = [], encoder._take
    encoder._take = lambda windows: (seen.append(windows), take(windows))
    sweep(actuator, encoder, 0.51)
    jump = np.nan_to_num(abs(seen[-1].fine[:, FINE.index("travel")])).max(axis=1)
    assert (jump > 50).tolist() == 4 * [False] + 2 * [True]


def test_bad_arguments_are_named():
    actuator, encoder = pair()
    with pytest.raises(TwinError, match="usual speed"):
        BatchedEncoder(actuator, 0.0)
    with pytest.raises(TwinError, match="link_inertia"):
        encoder.step(actuator.read(), [1.0, 2.0, 3.0])
    with pytest.raises(TwinError):
        encoder.reset([9])
    for _ in range(249):
        encoder.step(actuator.read(), np.inf)
    with pytest.raises(TwinError, match="real inertia"):
        encoder.step(actuator.read(), np.inf)
    for age in (-1, np.nan, np.inf):
        with pytest.raises(TwinError, match="share of life"):
            actuator.reset(age=age)
    with pytest.raises(TwinError, match="50 samples"):
        BatchedEncoder(Actuator(STRAIN_WAVE, SHAPE, 0.05), SPEED)
