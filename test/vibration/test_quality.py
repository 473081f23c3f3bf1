"""A sensor's own faults are `data`, and never wear."""

from dataclasses import replace

import numpy as np
import pytest
from vibration_rig import Rig, knocks, steady


def kinds(rig):
    assert {category for category, _, _ in rig.found} <= {"data"}
    return {kind.removeprefix("vibration_") for _, kind, _ in rig.found}


@pytest.mark.parametrize(
    ("kind", "sound"),
    [
        ("clipping", lambda noise, _: np.clip(20 * noise, -30, 30)),
        ("flat", lambda noise, _: 0 * noise + 9.81),
        ("detached", lambda noise, _: noise / 20),
        ("invalid", lambda noise, _: noise * np.nan),
        ("invalid", lambda noise, _: noise * 1e30),
        ("axes", lambda noise, _: np.vstack([noise, 5 * noise])),
    ],
)
def test_a_flaw_is_reported_and_ends(kind, sound):
    rig = Rig().baseline()
    rig.visit(6, sound=sound)
    assert kinds(rig) == {kind}
    assert rig.visit(19).health_index.value == pytest.approx(1, abs=0.1)
    assert not rig.open


def test_a_configured_range_finds_rails_that_are_not_flat():
    rig = Rig(range=20.0)
    rig.run(2, sound=lambda noise, _: np.clip(15 * noise, -20, 20) + 0.01 * noise[:, ::-1])
    assert kinds(rig) == {"clipping"}


def test_a_coarse_converter_neither_clips_nor_is_flat_at_rest():
    rig = Rig()
    rig.run(2, sound=lambda noise, _: noise.round())
    rig.run(2, steady(0), lambda noise, _: 0 * noise)
    assert not rig.found


def test_lost_chunks_are_counted_and_the_part_is_still_named():
    rig = Rig()
    reading = rig.run(
        8,
        sound=lambda noise, turns: noise + knocks(turns, 3.585),
        chunks=lambda chunks: [chunk for i, chunk in enumerate(chunks) if i % 8 != 7],
    )
    assert (reading.fault, reading.samples) == ("outer_race", 70_000)
    assert ("data", "vibration_lost", "warning") in rig.found


def test_a_wrong_rate_is_stated_and_names_no_part():
    rig = Rig(rate=12_000, rate_hz=10_000)
    reading = rig.run(6, sound=lambda noise, turns: noise + knocks(turns, 3.585, rate=12_000))
    assert reading.fault == "unclear"
    assert kinds(rig) == {"rate"}
    assert "12000 samples a second" in rig.monitor.findings()[0].message


def test_jittered_and_repeated_chunks_are_no_flaw():
    def spoil(chunks):
        late = np.random.default_rng(0).uniform(0, 0.004, len(chunks))
        jittered = [replace(c, t=c.t + s) for c, s in zip(chunks, late, strict=True)]
        return [chunk for chunk in jittered for _ in range(2)]

    rig = Rig()
    assert rig.run(5, chunk=0.02, chunks=spoil).samples == 50_000
    assert not rig.found


def test_stamps_from_another_clock_are_reported():
    rig = Rig()
    rig.run(4, chunks=lambda chunks: [replace(c, t=c.t - 3600) for c in chunks])
    assert kinds(rig) == {"unmatched"}


def test_under_overload_samples_are_only_counted():
    rig = Rig()
    rig.monitor.shed(True)
    reading = rig.run(2)
    assert (reading.samples, reading.rms) == (20_000, None)
    rig.monitor.shed(False)
    assert rig.run(2).rms == pytest.approx(1, rel=0.05)
