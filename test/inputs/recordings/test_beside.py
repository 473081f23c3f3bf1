"""Vibration files replayed beside a joint log."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
import yaml
from analyser_files import BEGAN, mat73, tdms, timed, wav
from bagging import joint_state, point_cloud, write_bag
from plant import command
from vibration_rig import BEARING, RATE, RATIO, knocks, to_and_fro

import twin_node
from twin_node.common.errors import TwinError
from twin_node.inputs.recordings import open_recording
from twin_node.inputs.recordings.playlist import Playlist
from twin_node.model.config import load_config

SECONDS = 8
T = np.arange(SECONDS * RATE) / RATE
SOUND = np.random.default_rng(0).normal(size=len(T))
PITTED = SOUND + knocks(to_and_fro(T), BEARING["outer_race"])
SHORT = SOUND[:RATE] / 10
G = 9.80665


class Bench:
    """One joint with one sensor, and its log."""

    def __init__(self, folder):
        self.folder, self.yaml = folder, folder / "robot.yaml"
        self.configure()
        self.log = self.record("log.csv", BEGAN)

    def configure(self, *names, table=None, **keys):
        own = {"joint": "elbow", "rate_hz": RATE, "bearing": BEARING} | keys
        sensors = {name: own | {"topic": f"/{name}"} for name in names or ["accel"]}
        robot = {"robot": "bench", "joints": {"elbow": {"gear_ratio": RATIO}}, "vibration": sensors}
        self.yaml.write_text(yaml.safe_dump(robot | ({"table": table} if table else {})))

    def record(self, name, start, spoil=list):
        t = np.arange(SECONDS * 200 + 1) / 200
        angles = 2 * np.pi * to_and_fro(t) / RATIO
        rows = spoil([f"{a:.4f},{b:.7f}\n" for a, b in zip(start + t, angles, strict=True)])
        (self.folder / name).write_text("time,elbow.position\n" + "".join(rows))
        return self.folder / name

    def wav(self, x=SHORT, rate=RATE, name="a.wav"):
        (self.folder / name).write_bytes(wav(x, rate, subtype="FLOAT"))
        return self.folder / name

    def csv(self, t, x=SHORT, header="time,x"):
        np.savetxt(path := self.folder / "a.csv", np.c_[t, x], "%.7f", ",", header=header)
        return path

    def __call__(self, *arguments):
        return command(*arguments, "--config", self.yaml, "--state", self.folder / "state")

    def sensor(self):
        status = json.loads(self("status", "--json").out)
        return status["sensors"]["accel"]

    def chunks(self, *vibration, logs=None, start=None):
        """What the twin would be given."""
        with ExitStack() as held:
            playlist = Playlist(load_config(self.yaml), logs or [self.log], vibration, start, held)
            read = (batch for log in playlist.recordings for batch in log.batches())
            batches = [each for batch in read for each in playlist.with_vibration(batch, -np.inf)]
            playlist.finish()
        return [chunk for batch in batches for chunk in batch.chunks]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_vibration_that_is_named_as_a_log_is_pointed_to_its_option(bench):
    for path in (mat73(bench.folder / "a.mat", {"x": SHORT}), bench.csv(BEGAN + T[:RATE])):
        done = bench("replay", bench.log, path)
        assert done.code == 2
        assert f"{path}: " in done.err
        assert "--vibration accel=FILE" in done.err


def joined(chunks):
    return np.concatenate([chunk.samples for chunk in chunks])


def test_a_fault_is_named_once_and_can_be_undone(bench, caplog):
    healthy = tdms(bench.folder / "new.tdms", {"a/x": (SOUND / G, timed(RATE))})
    assert bench("replay", bench.log, healthy, "--baseline").code == 0
    before = bench.sensor()
    assert (before["fault"], before["samples"]) == ("none", len(T))
    assert before["rms"] == pytest.approx(1, rel=0.05)

    later = bench.record("later.csv", BEGAN + 3600)
    pair = "replay", later, "--vibration", f"accel={bench.wav(PITTED / 50)},scale=50"
    assert bench(*pair).code == 0
    after = bench.sensor()
    assert (after["fault"], after["samples"]) == ("outer_race", 2 * len(T))
    alerts = json.loads(bench("status", "--json").out)["alerts"]
    assert [each["category"] for each in alerts if each.get("sensor")] == ["wear"]

    assert bench(*pair).code == 0
    assert bench.sensor() == after
    assert "8.0 s were skipped" in caplog.text
    assert bench("undo").code == 0
    assert bench.sensor() == before

    assert bench("replay", bench.log, healthy, "--baseline").code == 0  # Seen, and used again.
    assert bench.sensor()["fault"] == "none"


def test_a_file_from_another_time_stores_nothing(bench):
    file = tdms(bench.folder / "a.tdms", {"a/x": (SHORT, timed(RATE, start=BEGAN + 3600))})
    result = bench("replay", bench.log, "--vibration", file)
    assert result.code == 2
    for part in ("a.tdms", "from 2026-03-14 10:26:53", "from 2026-03-14 09:26:53", "start="):
        assert part in result.err
    assert bench("replay", bench.log, "--vibration", f"{file},start=+1").code == 0
    assert bench.sensor()["samples"] == RATE
    assert "overwrite" in bench("replay", bench.log, "--vibration", file, "--trace", file).err


def test_from_python(bench):
    file = {"file": mat73(bench.folder / "a.mat", {"x": PITTED / G}), "unit": "g", "start": BEGAN}
    with twin_node.Twin(bench.yaml, bench.folder / "state") as twin:
        twin.replay(bench.log, vibration=[file])
    assert bench.sensor()["fault"] == "outer_race"
    with pytest.raises(TwinError, match="nothing is stored"):  # noqa: PT012, SIM117
        with twin_node.Twin(bench.yaml, bench.folder / "state") as twin:
            with pytest.raises(TwinError, match="no joint samples"):
                twin.replay(bench.record("later.csv", BEGAN + 60), vibration=file)


@pytest.mark.parametrize(
    ("log_begins", "file_begins", "option", "after"),
    [
        (BEGAN, BEGAN + 2, "", 2),  # Its own date.
        (500, 503, "", 3),  # The log's own clock.
        (0, 1, "", 1),
        (BEGAN, 77, "", 0),  # A clock of its own.
        (BEGAN, BEGAN + 2, ",start=+4.5", 4.5),
        (500, 0, ",start=2026-03-14T09:26:55Z", 1.75),
    ],
)
def test_when_a_file_began(bench, log_begins, file_begins, option, after):
    log, file = bench.record("b.csv", log_begins), bench.csv(file_begins + T[:RATE])
    chunks = bench.chunks(f"{file}{option}", logs=[log], start=BEGAN)
    np.testing.assert_allclose([c.t - BEGAN for c in chunks], after + T[:RATE:1000], atol=1e-5)
    np.testing.assert_allclose(joined(chunks)[:, 0], SHORT, atol=1e-6)


def test_a_file_on_the_boot_clock_of_a_bag(bench):
    states = [
        (BEGAN + t, "/joint_states", joint_state(500 + t, ["elbow"], [t])) for t in T[:40_000:200]
    ]
    file, log = bench.csv(502 + T[:RATE]), write_bag(bench.folder / "bag", states)
    assert bench.chunks(file, logs=[log])[0].t - BEGAN == pytest.approx(2, abs=1e-4)
    states.insert(130, (BEGAN + 2.59, "/accel", point_cloud(502.5, SHORT[:900, None])))
    with pytest.raises(TwinError, match="the bag has samples of accel"):
        bench.chunks(file, logs=[write_bag(bench.folder / "both", states)])


def test_dates_without_a_zone_are_in_that_of_the_tables(bench):
    rows = [f"2026-03-14 10:26:{54 + t:.4f},{x}\n" for t, x in zip(T, SHORT, strict=False)]
    (file := bench.folder / "a.csv").write_text("date,x\n" + "".join(rows))
    with pytest.raises(TwinError, match=r"taken as UTC \(see `table.time_zone`"):
        bench.chunks(file)
    bench.configure(table={"time_zone": "Europe/Berlin"})
    assert bench.chunks(file)[0].t == BEGAN + 0.75


def test_bursts_keep_their_times(bench):
    t = (T[:2500] + np.c_[[0.0, 2, 3.5, 7]]).ravel()
    chunks = bench.chunks(bench.csv(BEGAN + t))
    rebuilt = np.concatenate([c.t - BEGAN + T[: len(c.samples)] for c in chunks])
    np.testing.assert_allclose(rebuilt, t, atol=1e-5)


def test_one_long_file_serves_several_logs_and_a_stray_stamp_takes_none_of_it(bench, caplog):
    stray = f"{BEGAN + 25},0\n"
    first = bench.record("1.csv", BEGAN, lambda rows: [*rows[:99], stray, *rows[99:]])
    logs = [bench.record("2.csv", BEGAN + 20), first]
    count = np.arange(30 * RATE)
    file = tdms(bench.folder / "a.tdms", {"a/n": (count, timed(RATE, "m/s^2", BEGAN - 0.95))})
    expected = np.r_[RATE : 9 * RATE, 21 * RATE : 29 * RATE]
    assert np.array_equal(joined(bench.chunks(f"{file},channel=n", logs=logs))[:, 0], expected)
    assert "47% of it has no joint samples" in caplog.text
    with pytest.raises(TwinError, match="any of these recordings"):
        bench.chunks(f"{bench.wav()},scale=1", logs=logs)


def test_several_sensors_and_files(bench):
    bench.configure("accel", "other")
    file = bench.wav(np.c_[SHORT, 2 * SHORT, 3 * SHORT], name="a=b, c.wav")
    chunks = bench.chunks(
        f"accel={file},channel=3,channel=1,scale=2,unit=g",
        f"other={file},channel=2,scale=1",
        f"other={file},channel=2,scale=1,start=+1",
    )
    accel, other = (joined([c for c in chunks if c.sensor == name]) for name in ("accel", "other"))
    np.testing.assert_allclose(accel, 2 * G * np.c_[3 * SHORT, SHORT], rtol=1e-5)
    np.testing.assert_allclose(other[:, 0], np.tile(2 * SHORT, 2), rtol=1e-5)
    with pytest.raises(TwinError, match="overlaps"):
        bench.chunks(f"other={file},scale=1", f"other={file},scale=1,start=+0.5")
    with pytest.raises(TwinError, match=r"say whose it is.*accel, other"):
        bench.chunks(file)


def test_the_calibration_in_robot_yaml_serves_files_too(bench):
    bench.configure(audio={"channels": 2, "full_scale": 40})
    found = joined(bench.chunks(bench.wav(np.c_[-SHORT, SHORT])))
    np.testing.assert_allclose(found, 40 * SHORT[:, None], rtol=1e-5)
    bench.configure(audio={"mv_per_g": 100})
    file = tdms(bench.folder / "a.tdms", {"a/x": (SHORT, timed(RATE, "Volts"))})
    np.testing.assert_allclose(joined(bench.chunks(file))[:, 0], 10 * G * SHORT, rtol=1e-5)


def test_accelerations_are_preferred_and_must_share_a_clock(bench):
    channels = {"a/force": (-SHORT, timed(5000, "N")), "a/x": (SHORT, timed(RATE))}
    file = tdms(bench.folder / "a.tdms", channels)
    np.testing.assert_allclose(joined(bench.chunks(file)), G * SHORT[:, None], rtol=1e-5)
    with pytest.raises(TwinError, match="differ in rate or start"):
        bench.chunks(f"{file},channel=x,channel=force")


@pytest.mark.parametrize(
    ("given", "rate", "cause"),
    [
        ("{}", RATE, "give the m/s² at full scale"),
        ("{},scale=1", 12_000, "12000 samples a second, but `rate_hz` of accel is 10000"),
        ("{}", 100, "too slow"),
        ("acel={}", RATE, "no sensor `acel`"),
        ("{}x", RATE, "No such file"),
        ("{},channel=z", RATE, "no channel `z`, but `1`"),
        ("{},chanel=1", RATE, "did you mean `channel`"),
        ("{},scale=nan", RATE, "scale: "),
        ("{},unit=V", RATE, "for volts"),
        ("{},scale=1,start=noon", RATE, "start: 'noon'"),
        ("{},scale=1,start=2", RATE, "give a sign"),
    ],
)
def test_what_cannot_be_replayed_is_refused_with_its_cause(bench, given, rate, cause):
    with pytest.raises(TwinError, match=cause):
        bench.chunks(given.format(bench.wav(rate=rate)))


def test_vibration_alone_is_sent_to_diagnose(bench):
    assert "twin diagnose" in bench("replay", bench.wav()).err


def test_a_joint_log_in_mat_7_3(bench):
    bench.configure(table={"time": "log.t", "position": "log.q"})
    file = mat73(bench.folder / "a.mat", {"log/t": BEGAN + T[:99], "log/q": SHORT[:99], "n": 3})
    (batch,) = open_recording(file, load_config(bench.yaml)).batches()
    assert list(batch.joints.position[:, 0]) == list(SHORT[:99])
