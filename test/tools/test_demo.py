"""The quadruped's story in brief, without ROS. test_wheel.py runs the arm's in full."""

import re
import signal
import sys
from dataclasses import replace
from urllib.request import urlopen

import pytest
from plant import DAY, Robot, command

from twin_node.cli.demo import demo
from twin_node.common.errors import TwinError
from twin_node.outputs.verdict import judge
from twin_node.sim.quadruped import QuadrupedLife
from twin_node.tools.demo import ROBOTS, tell
from twin_node.tools.demo.live import _twin
from twin_node.tools.demo.story import findings


def test_the_quadrupeds_worn_knee_is_found_and_corrected(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    (tmp_path / "robot.yaml").write_text(
        "# A simulated arm, written by `twin demo`.\nrobot: simulated_arm\njoints: {a: {}}\n"
    )
    (tmp_path / "arm.urdf").touch()
    # A fixed date: where the bins fall in so few strides moves the shift by a standard deviation.
    life = QuadrupedLife(1_750_000_000.0, days=11, seconds=8)
    seen = {}

    def visit_and_press_ctrl_c():
        said = seen["said"] = capsys.readouterr().out
        with urlopen(re.search(r"Live page: (\S+)", said)[1]) as page:
            seen["page"] = page.read().decode()
        assert (tmp_path / "report.html").exists()
        raise KeyboardInterrupt

    monkeypatch.setattr(signal, "pause", visit_and_press_ctrl_c)
    tell(replace(ROBOTS["quadruped"], life=lambda _: life), tmp_path, 4, stay=True)

    joints = Robot(tmp_path).status()["joints"]
    found = seen["said"].partition("What the twin found")[2]
    assert all(name in found and name in seen["page"] for name in joints)
    assert "backlash" not in found.lower()
    shifts = {name: own["friction_shift"]["value"] or 0 for name, own in joints.items()}
    assert max(shifts, key=shifts.get) == "rh_knee"
    new, worn, corrected = map(float, re.findall(r"([\d.]+) mrad\n", seen["said"]))
    assert abs(corrected - new) < (worn - new) / 2
    left = {path.name for path in tmp_path.iterdir()}
    assert left == {"robot.yaml", "quadruped.urdf", "state", "report.html"}


@pytest.mark.parametrize(("seconds", "stays"), [(None, True), (5, False)])
def test_it_stays_unless_it_is_given_a_time(tmp_path, monkeypatch, seconds, stays):
    asked = []
    monkeypatch.setattr("twin_node.tools.demo.tell", lambda *how: asked.extend(how))
    demo(seconds=seconds, out=tmp_path)
    assert asked[2:] == [seconds or 20, stays]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="PYTHONSAFEPATH came with Python 3.11")
def test_its_twin_is_the_installed_one_also_in_a_clone(tmp_path, monkeypatch):
    (tmp_path / "twin_node").mkdir()
    (tmp_path / "twin_node/__init__.py").write_text("raise SystemExit('the unbuilt source')")
    monkeypatch.chdir(tmp_path)
    with _twin(tmp_path, ("--help",)) as twin:
        assert "Run the twin beside a robot" in twin.stdout.read()


def test_the_findings_hide_no_alert_and_no_old_data(worn):
    status = worn.status()
    (wear,) = [alert for alert in status["alerts"] if alert["category"] == "wear"]
    notice = {"category": "data", "level": "info", "joint": "yaw", "message": "It is noisy."}
    status["alerts"].append({key: wear[key] for key in wear if key != "evidence"} | notice)
    old, worn_gear, noisy, *_ = findings(judge(status, status["time"] + 30 * DAY))
    assert old == "The recordings ended 30 days ago."
    assert worn_gear.startswith("Regrease and inspect lift's gear")
    assert noisy == "yaw: It is noisy."


def test_a_file_that_is_not_the_demos_is_kept(tmp_path):
    (tmp_path / "quadruped.urdf").write_text("mine")
    with pytest.raises(TwinError, match=r"quadruped\.urdf is not the demo's"):
        tell(ROBOTS["quadruped"], tmp_path, 0)
    assert (tmp_path / "quadruped.urdf").read_text() == "mine"


def test_without_mujoco_the_quadruped_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    done = command("demo", "--robot", "quadruped", "--out", tmp_path)
    assert (done.code, list(tmp_path.iterdir())) == (2, [])
    assert "pip install mujoco" in done.err
