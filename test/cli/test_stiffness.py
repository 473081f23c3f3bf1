"""`twin stiffness`, on readings from a MuJoCo arm that is not quite as its URDF says."""

import json
from dataclasses import replace

import elastic_arm as rig
import numpy as np
import pytest
import yaml
from plant import command

from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config

CENTRE = ",".join(map(str, rig.CENTRE))


@pytest.fixture(scope="module")
def arm():
    return rig.as_built(np.random.default_rng(0))


@pytest.fixture(scope="module")
def rows(arm):
    return rig.tracked(arm, np.random.default_rng(1), 60)


@pytest.fixture
def fit(tmp_path):
    def run(rows, *flags, axes="xyz", edit=str, springs=False):
        config = rig.configure(tmp_path, springs=springs)
        path = rig.write_readings(tmp_path / "readings.csv", rows, axes)
        path.write_text(edit(path.read_text()))
        places = "--config", config, "--state", tmp_path / "state"
        return command("stiffness", path, "--centre", CENTRE, *flags, *places)

    return run


def test_the_printed_keys_predict_the_sag_in_other_poses(fit, arm, rows, tmp_path):
    done, path = fit(rows), tmp_path / "robot.yaml"
    keys = yaml.safe_load(done.out[done.out.index("# For robot.yaml") :])
    keys["joints"] = dict.fromkeys(rig.NAMES) | keys["joints"]
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys))
    twin, tight = TwinCore(load_config(path)), rig.ElasticArm(rig.tight(arm.axes))
    order = [rig.NAMES.index(name) for name in twin.config.joints]
    models, true, said = [replace(twin.sag(), payload=mass) for mass in (0, 5)], [], []
    for pose in rig.poses(np.random.default_rng(2), 20):
        true.append(tight.settled(pose, 5.0) - tight.settled(pose))
        bare, laden = (each.at_rest(pose[order])["tool"].deflection for each in models)
        said.append(laden - bare)
    assert np.linalg.norm(np.subtract(said, true)) < 0.07 * np.linalg.norm(true)
    assert "cannot be parted from" in done.out


def test_it_says_which_values_the_readings_tell(fit, rows):
    found = json.loads(fit(rows, "--json").out)
    values = {(each["of"], each["kind"]): each for each in found["elements"]}
    assert found["marker"] == pytest.approx(rig.MARKER, abs=0.003)
    assert found["held_out_error"] < 0.15 * found["rigid_error"]
    wrist, base, shoulder = (values[name, "gear"] for name in ("wrist_1", "base", "shoulder"))
    assert wrist["determined"]
    assert all(wrist["low"] < each < wrist["high"] for each in (rig.SMALL[0][0], wrist["value"]))
    assert (base["value"], base["low"], base["high"]) == (None, 0, None)  # No weight turns it.
    assert (shoulder["determined"], bool(shoulder["rival"])) == (False, True)
    assert shoulder["low"] < rig.BIG[0][0] < shoulder["high"]


def test_a_dial_gauge_finds_what_the_data_sheets_leave(fit, arm):
    rows = rig.gauged(rig.ElasticArm(rig.tight(arm.axes)), np.random.default_rng(3), 40)
    found = json.loads(fit(rows, "--keep", "--json", axes=["dz"]).out)
    assert "gear" not in {each["kind"] for each in found["elements"]}
    assert found["held_out_error"] < 0.1 * found["configured_error"]
    assert found["unread"] == ["x", "y"]


def test_with_all_kept_it_checks_the_configuration(fit, arm):
    rows = rig.tracked(rig.ElasticArm(rig.tight(arm.axes)), np.random.default_rng(4), 15)
    found = json.loads(fit(rows, "--keep", "--json", springs=True).out)
    assert found["elements"] == []
    assert found["configured_error"] < 0.1 * found["rigid_error"]


def test_a_misread_pose_and_a_lone_one_are_left_out_by_line(fit, rows):
    spoiled = rows[:-1].copy()
    spoiled[7, 8] += 0.01
    found = json.loads(fit(spoiled, "--json").out)
    assert (found["outliers"], found["unpaired"], found["poses"]) == ([[8, 9]], [120], 58)
    assert found["held_out_error"] < 0.15 * found["rigid_error"]


def test_a_spreadsheets_units_and_commas_give_the_same(fit, rows):
    def as_saved(text):
        named = text.replace("position", "position [deg]").replace("x,y,z", "X (mm),Y (mm),Z (mm)")
        head, body = named.replace(",", ";").split("\n", 1)
        return f"Tracker run 3\n\n{head}\n{body.replace('.', ',')}"

    scaled = rows * [*[180 / np.pi] * 6, 1, *[1e3] * 3]
    plain, saved = (
        json.loads(each.out) for each in (fit(rows, "--json"), fit(scaled, "--json", edit=as_saved))
    )
    assert saved["held_out_error"] == pytest.approx(plain["held_out_error"], rel=0.01)


def test_readings_that_no_stiffness_explains_give_no_keys(fit, arm):
    upside_down = rig.gauged(arm, np.random.default_rng(3), 40) * [*[1] * 7, -1]
    done = fit(upside_down, axes=["dz"])
    assert (done.code, "does not explain" in done.out, "joints:" in done.out) == (1, True, False)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda rows: rows * [*[1] * 7, 1e3, 1e3, 1e3], "name them like `x [mm]`"),
        (lambda rows: rows * [*[1] * 7, 1, 1, -1], "right-handed"),
        (lambda rows: rows * [*[57.3] * 6, 1, 1, 1, 1], "`base.position [deg]`"),
        (lambda rows: rows * [*[1] * 6, -1, 1, 1, 1], "line 3: the payload is negative"),
        (lambda rows: rows * [*[1] * 6, 1e3, 1, 1, 1], "line 3: the payload is 5000 kg"),
        (lambda rows: rows[::2], "two payloads or more, and has 0"),
        (lambda rows: rows[:2], "two payloads or more, and has 1"),
        (lambda rows: rows[:0], "no rows of data"),
    ],
)
def test_readings_that_will_not_do_are_refused_with_the_cause(fit, rows, change, named):
    done = fit(change(rows[:30]))
    assert (done.code, named in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("payload", "mass", "no column `payload`"),
        ("x,y,z", "x,y,dz", "either all of a tracker's"),
        ("x,y,z", "x [kg],y,z", "`kg` is not a unit of `x`"),
        ("5.0000000", "five", "line 3: `five` under `payload` is not a number"),
        ("z\n", "z\n#REF!,0,0,0,0,0,0,0,0,0\n", "line 2: `#REF!` under `base.position`"),
        ("5.0000000", "", "line 3: `payload` is empty"),
        (",5.0000000", "", "line 3 has 9 cells, not 10"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place(fit, rows, old, new, named):
    done = fit(rows[:30], edit=lambda text: text.replace(old, new))
    assert (done.code, named in done.err) == (2, True), done.err


def test_a_gear_that_the_payload_hardly_turns_gets_no_value(fit, rows, monkeypatch):
    """On a floor that slopes, noise would now and then pass for a very soft first joint."""
    configure = rig.configure
    monkeypatch.setattr(
        rig, "configure", lambda *a, **k: configure(*a, **k, gravity=[0.1, 0, -9.81])
    )
    base = json.loads(fit(rows, "--json").out)["elements"][0]
    assert (base["of"], base["value"], base["low"]) == ("base", None, 0)
