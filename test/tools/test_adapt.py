"""`twin train`."""

from dataclasses import replace

import numpy as np
import pytest
from encoder_rig import CONFIG, run, save

from twin_node.common.errors import RecordingError, StateError, TwinError
from twin_node.state.session import Session
from twin_node.tools.adapt import adapt
from twin_node.tools.replay import replay

pytest.importorskip("torch")


def commissioned(folder, **how):
    path = save(run(0, seconds=60, **how), folder / "baseline.csv")
    return path, replay(CONFIG, folder / "state", [path], baseline=True)


def error_on(day, folder):
    block = run(day, ripple=1.0, seconds=10)
    path = save(replace(block, effort=block.effort * np.nan), folder / "blind.csv")
    replay(CONFIG, folder / "state", [path], trace=folder / "trace.csv")
    expected = np.loadtxt(folder / "trace.csv", delimiter=",", skiprows=1)[:, 1]
    return np.std((expected - block.effort[:, 0])[abs(block.velocity[:, 0]) > 0.02])


def test_ripple_is_learned_and_nothing_ages(tmp_path):
    path, _ = commissioned(tmp_path, ripple=1.0)
    before = error_on(1, tmp_path)
    with Session(CONFIG, tmp_path / "state") as session:
        untrained = session.save()

    (outcome,) = adapt(CONFIG, tmp_path / "state", [path])
    assert outcome.kept
    with Session(CONFIG, tmp_path / "state") as session:
        trained = session.save()
    assert trained["encoder"].startswith(untrained["encoder"] + "+")
    untrained["joints"]["joint"]["encoder"]["adapted"] = True
    assert trained["joints"] == untrained["joints"]
    assert error_on(2, tmp_path) < before / 2

    renewed = replay(CONFIG, tmp_path / "state", [path], baseline=True)
    assert renewed["encoder"] == untrained["encoder"]


def test_what_does_not_hold_later_is_not_kept(tmp_path):
    _, status = commissioned(tmp_path)
    days = (1, 0.3, 40), (2, -0.3, 12)
    paths = [save(run(d, ripple=r, seconds=s), tmp_path / f"{d}.csv") for d, r, s in days]
    (outcome,) = adapt(CONFIG, tmp_path / "state", paths)
    assert outcome.after > outcome.before
    with Session(CONFIG, tmp_path / "state") as session:
        assert session.save()["encoder"] == status["encoder"]


def test_long_recordings_are_thinned_and_still_teach(tmp_path, monkeypatch):
    path, _ = commissioned(tmp_path, ripple=1.0)
    monkeypatch.setattr("twin_node.tools.adapt.MOST", 4000)
    assert adapt(CONFIG, tmp_path / "state", [path])[0].kept


def test_what_is_lacking_is_named(tmp_path, monkeypatch):
    short = save(run(1, seconds=3), tmp_path / "short.csv")
    with pytest.raises(StateError, match="no baseline"):
        adapt(CONFIG, tmp_path / "state", [short])
    commissioned(tmp_path)
    with pytest.raises(RecordingError, match=r"short\.csv: too little"):
        adapt(CONFIG, tmp_path / "state", [short])
    monkeypatch.setattr("twin_node.tools.adapt.find_spec", lambda _: None)
    with pytest.raises(TwinError, match=r"\.\[train\]"):
        adapt(CONFIG, tmp_path / "state", [short])
