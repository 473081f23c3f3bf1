"""The daemon, from outside."""

import json
import math
import os
import shutil
import signal
import time
from urllib.request import urlopen

import numpy as np
import pytest
from bagging import joint_state, point_cloud, temperature
from live import daemon, member, stack, until
from numpy.testing import assert_allclose
from plant import JOINTS, Robot, work, write_csv
from ur10e import JOINTS as UR_JOINTS
from ur10e import commission, load

from twin_node.client import CorrectionClient
from twin_node.core.compensation.model import CorrectionModel

WORN = {"shift": [0, 0.3, 0], "celsius": 30}


def states(robot_side, topic="joint_states", qos=1000):
    from sensor_msgs.msg import JointState

    return robot_side.publisher(JointState, topic, qos)


def entries(message):
    return {entry.name: entry for entry in message.status}


def values(entry):
    return {pair.key: pair.value for pair in entry.values}


def test_states_and_vibration_in_and_everything_out(worn):
    from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
    from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
    from sensor_msgs.msg import PointCloud2, Temperature
    from std_msgs.msg import Float32MultiArray

    worn.configure(vibration={"accel": {"joint": "lift", "topic": "shake", "rate_hz": 10_000}})
    block, rng, before = work(6, 5, **WORN), np.random.default_rng(0), worn.status()
    with stack() as side, daemon(worn, side.namespace, "-r", "joint_states:=arm") as process:
        states(side, "arm", qos_profile_sensor_data)
        sensor = side.publisher(PointCloud2, "shake")
        side.publisher(Temperature, "joint_temperatures")
        side.listen(DiagnosticArray, "diagnostics")
        side.listen(Float32MultiArray, "twin/latent")
        side.listen(Float32MultiArray, "twin/latent_confidence")
        side.listen(Float32MultiArray, "twin/sparing")
        until(sensor.get_subscription_count)
        side.answered("arm")

        def others(i):
            if i % 10 == 9:
                side.send("shake", point_cloud(block.t[i - 9], rng.normal(size=(1000, 3))))
                side.send("joint_temperatures", temperature(block.t[i], "lift", 30.0))

        side.play(JOINTS, block, "arm", each=others)
        working = entries(side.heard["diagnostics"][-1])
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        side.listen(DiagnosticArray, "twin/alerts", latched)
        assert "lift: wear/friction" in entries(until(lambda: side.heard["twin/alerts"])[0])
        address = process.stdout.readline().split()[-1]
        with urlopen(address) as page, urlopen(address + "status.json") as document:
            assert b"<h1>Regrease and inspect lift" in page.read()
            assert json.load(document)["robot"] == "three"
        stale = DiagnosticStatus.STALE
        until(lambda: entries(side.heard["diagnostics"][-1])["twin: joint yaw"].level == stale)
        stamps = [m.header.stamp for m in side.heard["twin/residual"]]
        residuals, latent = side.residuals(), side.heard["twin/latent"][-1]
        confidence = np.reshape(side.heard["twin/latent_confidence"][-1].data, (3, 5))
        latents_a_report = len(side.heard["twin/latent"]) / len(side.heard["diagnostics"])

    assert process.returncode == 0
    assert_allclose([s.sec + s.nanosec / 1e9 for s in stamps], block.t, rtol=0, atol=1e-5)
    assert np.median(residuals[300:, 1] * np.sign(block.velocity[300:, 1])) > 3
    assert abs(residuals[:, [0, 2]]).max() < 1
    assert working["twin: joint lift"].level == DiagnosticStatus.WARN
    assert working["twin: joint yaw"].level == DiagnosticStatus.OK
    assert values(working["twin: joint lift"])["temperature.celsius"] == "30"
    assert int(values(working["twin: daemon"])["fast_loop.median_us"]) > 0
    assert [latent.layout.dim[0].size, latent.layout.dim[0].stride] == [3, len(latent.data)]
    assert np.reshape(latent.data, (3, 5))[1, 0] > 0.5 < confidence[1, 0] <= 1
    assert latents_a_report > 5  # It does not wait for the estimator's steps, two to a report.
    assert list(side.heard["twin/sparing"][-1].data[:4]) == [1, 1, 1, 0]
    after = worn.status()
    assert after["sensors"]["accel"]["samples"] == 50_000
    hours = [status["joints"]["yaw"]["operating_hours"] for status in (before, after)]
    assert np.diff(hours)[0] * 3600 == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("public", ["", "1"], ids=["internals", "public API"])
def test_the_reference_guides_the_correction_and_a_push_does_not(worn, public):
    from sensor_msgs.msg import JointState

    # The joints follow a steady reference in fits and starts, stopping once a second.
    t = np.arange(300)[:, None] / 100 * np.ones(3)
    turn = math.tau * t
    lurch = np.sin(turn) / math.tau - t, np.cos(turn) - 1, -math.tau * np.sin(turn)
    block = work(6, 3, path=[0.4 * each for each in lurch], **WORN)
    env = os.environ | {"TWIN_PUBLIC_RCLPY": public}
    with stack() as side, daemon(worn, side.namespace, env=env):
        states(side)
        guide = side.publisher(JointState, "twin/reference")
        until(lambda: guide.get_subscription_count() == 2)
        side.answered()
        block.effort[200:] += 30

        def reference(i):
            side.send("twin/reference", joint_state(block.t[i], JOINTS, -0.4 * t[i], [-0.4] * 3))

        side.play(JOINTS, block, each=reference)
        until(lambda: len(side.heard["twin/residual"]) == len(block))
    late = side.residuals()[150:, 1]
    assert late.max() < -3
    assert np.ptp(late) < 0.1 * abs(late).mean()


def test_the_switch_outlasts_a_restart_and_every_death_ends_in_zero(worn):
    from std_msgs.msg import UInt8MultiArray
    from std_srvs.srv import SetBool

    def correction(seconds=2.0):
        """At the end of some more motion."""
        day = next(days)
        side.play(JOINTS, work(day, seconds, **WORN), each=lambda _: client.torque())
        return abs(client.torque()[0])

    def switch(on):
        until(service.service_is_ready)
        time.sleep(0.5)
        until(service.call_async(SetBool.Request(data=on)).done)

    def kill(name):
        os.kill(old := member(process, name), signal.SIGKILL)
        return lambda: member(process, name) not in (old, None)

    days = iter(range(6, 999))
    with stack() as side, daemon(worn, side.namespace) as process:
        states(side)
        client = CorrectionClient(side.node, {"lift": 2.0, "absent": 1.0})
        service = side.node.create_client(SetBool, "twin/enable_corrections")
        side.listen(UInt8MultiArray, "twin/model")
        models = side.heard["twin/model"]
        side.answered()
        assert correction() == 2.0
        assert tuple(each.label for each in models[-1].layout.dim) == JOINTS
        assert CorrectionModel.from_bytes(bytes(models[-1].data)).effort.limit[1] > 2

        switch(False)
        assert correction(0.5) == 0
        until(lambda: not models[-1].data)
        until(kill("fast_loop"))
        side.heard["twin/residual"].clear()
        until(lambda: correction(0.5) != 0 or len(side.heard["twin/residual"]) > 150)
        assert not side.residuals().any()
        assert not models[-1].data

        # The dead node's service lingers in the graph, and a request may go to it.
        until(lambda: service.call_async(SetBool.Request(data=True)) and correction() == 2.0)
        side.play(JOINTS, block := work(next(days), 11, **WORN))
        os.kill(member(process, "estimator"), signal.SIGSTOP)
        assert worn.status()["time"] > block.t[-1] - 10
        correction(1.0)
        models.clear()
        assert correction(2.5) == 0
        assert not models
        until(kill("estimator"))
        until(lambda: correction() == 2.0)

        stored = worn.status()["time"]
        os.kill(member(process, "run"), signal.SIGKILL)
        until(lambda: not (member(process, "fast_loop") or member(process, "estimator")))
        assert correction(0.2) == 0
    assert worn.status()["time"] >= stored


def test_a_second_daemon_is_refused_before_it_answers_anything(worn):
    with stack() as side, daemon(worn, side.namespace):
        states(side)
        side.answered()
        with daemon(worn, side.namespace) as second:
            while second.poll() is None:
                assert side.node.count_publishers("twin/residual") == 1
                time.sleep(0.02)
        assert second.returncode == 2


def test_simulated_time_stamps_unstamped_states_and_spares_real_state(worn, tmp_path):
    from builtin_interfaces.msg import Time
    from rosgraph_msgs.msg import Clock

    simulated, block = Robot(tmp_path / "simulated").configure(), work(0, 2)
    with stack() as side:
        with daemon(worn, side.namespace, "-p", "use_sim_time:=true") as refused:
            assert refused.wait(90) == 2
        with daemon(simulated, side.namespace, "-p", "use_sim_time:=true"):
            states(side)
            clock = side.node.create_publisher(Clock, "/clock", 10)
            until(clock.get_subscription_count)
            side.answered()
            for i, row in enumerate(zip(block.position, block.velocity, block.effort, strict=True)):
                clock.publish(Clock(clock=Time(sec=500 + i // 100, nanosec=i % 100 * 10**7)))
                time.sleep(0.01)
                side.send("joint_states", joint_state(0, JOINTS, *row))
    assert simulated.status()["time"] == pytest.approx(502, abs=0.5)


def test_a_real_run_played_live_ends_as_its_replay_does(measured, tmp_path):
    live, runs = commission(measured, tmp_path / "live")
    replayed, block = (
        Robot(shutil.copytree(live.folder, tmp_path / "replayed")),
        load(runs["later"][0], 10),
    )
    replayed("replay", write_csv(tmp_path / "run.csv", block, UR_JOINTS))
    with stack() as side, daemon(live, side.namespace):
        states(side)
        side.answered()
        side.play(UR_JOINTS, block, speed=4)
    shifts = [
        [joint["friction_shift"]["value"] for joint in robot.status()["joints"].values()]
        for robot in (live, replayed)
    ]
    assert live.status()["time"] == pytest.approx(block.t[-1], abs=0.1)
    assert_allclose(*shifts, atol=0.002)
