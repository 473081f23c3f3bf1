"""The plain form: what it holds, what it survives and what it refuses."""

import gzip
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, read, robot, write

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings import open_recording
from twin_node.inputs.recordings.tables.layout import BATCH_ROWS
from twin_node.inputs.recordings.tables.lines import LONGEST_LINE
from twin_node.model.config.table import JOINT_SIGNALS

HEADER = "time,a.position,a.effort\n"


def rows(count, first=0):
    return "".join(f"{EPOCH + i / 100:.2f},{i / 8:.3f},-12.500\n" for i in range(first, count))


def test_every_signal_reaches_its_joint(tmp_path):
    names = ",".join(f"b.{signal}" for signal in JOINT_SIGNALS)
    text = f"bus_voltage,c.position,{names},time\n48,x,0,1,2,3,4,5,6,7,8,9,10,{EPOCH}\n"
    block, findings = read(write(tmp_path, text))
    for value, signal in enumerate(JOINT_SIGNALS):
        assert_array_equal(getattr(block, signal), [[np.nan, value]])
    assert (block.t[0], block.bus_voltage[0], findings) == (EPOCH, 48, [])


@pytest.mark.parametrize(("unit", "cell"), [("", 15), (" [K]", 288.15), (" (°F)", 59)])
def test_the_ambient_temperature_in_each_unit(tmp_path, unit, cell):
    text = f"time,a.position,ambient_temperature{unit}\n{EPOCH},0,{cell}\n{EPOCH + 1},0,\n"
    block, _ = read(write(tmp_path, text))
    assert block.ambient_temperature == pytest.approx([15, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "header",
    ["time [ms],a.position (deg),a.temperature[K]", "time,a.position,a.temperature\nms,°,K"],
)
def test_stated_units_are_applied(tmp_path, header):
    block, findings = read(write(tmp_path, f"{header}\n500,90,300\n510,180,300\n"), start=EPOCH)
    assert_allclose(block.t - EPOCH, [0, 0.01], atol=1e-6)
    assert_allclose(block.position[:, 0], [np.pi / 2, np.pi])
    assert_allclose(block.temperature[:, 0], 26.85)
    assert not findings


def test_a_long_file_streams_in_order_with_progress(tmp_path):
    recording = open_recording(write(tmp_path, HEADER + rows(3 * BATCH_ROWS)), robot())
    assert (recording.start, recording.progress) == (EPOCH, 0)
    for _ in range(2):
        seen = [(batch.joints.position[:, 0], recording.progress) for batch in recording.batches()]
        positions, progress = zip(*seen, strict=True)
        assert max(map(len, positions)) <= BATCH_ROWS
        assert_array_equal(np.concatenate(positions), np.arange(3 * BATCH_ROWS) / 8)
        assert 0.2 < progress[0] < progress[1] < progress[-1] == 1


def test_opening_holds_no_file_and_loads_no_bag_reader(tmp_path):
    path = write(tmp_path, HEADER + rows(500))
    # The first table of a process starts Polars, whose event loop has descriptors of its own.
    script = f"""
import os, pathlib, sys
from twin_node.model.config import parse_config
from twin_node.inputs.recordings import open_recording
config = parse_config({{"robot": "r", "joints": {{"a": None}}}})
open_recording(pathlib.Path({str(write(tmp_path, HEADER + rows(5), "b.csv"))!r}), config)
before = len(os.listdir("/dev/fd"))
kept = open_recording(pathlib.Path({str(path)!r}), config)
print(len(os.listdir("/dev/fd")) - before, "rosbags" in sys.modules, "scipy" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["0", "False", "False"]


def test_broken_rows_are_counted_in_one_finding(tmp_path):
    broken = f'{EPOCH},#REF!,1\n,1,1\n{EPOCH},1\n{EPOCH},1,2,3\n{EPOCH},"1,1\n{HEADER}'
    block, (finding,) = read(write(tmp_path, HEADER + rows(10) + broken + rows(20, 10)))
    assert_array_equal(block.position[:, 0], np.arange(20) / 8)
    assert (finding.category, finding.level) == ("data", "info")
    assert "log.csv: dropped 6 rows" in finding.message
    assert "line 12: `#REF!` in column 2" in finding.message


@pytest.mark.parametrize("cut", range(2, 28))
def test_a_cut_off_last_line_never_gives_a_wrong_value(tmp_path, cut):
    text = (HEADER + rows(21))[:-cut]
    block, findings = read(write(tmp_path, text))
    assert_array_equal(block.effort[:, 0], np.full(len(block), -12.5))
    assert len(block) == 20
    assert len(findings) == (not text.endswith("\n"))


def test_a_cut_off_archive_gives_what_it_has(tmp_path):
    whole = gzip.compress((HEADER + rows(5000)).encode())
    block, (finding,) = read(write(tmp_path, whole[: len(whole) // 2]))
    assert 2000 < len(block) < 3000
    assert_array_equal(block.position[:, 0], np.arange(len(block)) / 8)
    assert "stops in the middle" in finding.message


def test_zeros_left_by_a_power_cut_are_one_broken_row(tmp_path):
    block, (finding,) = read(write(tmp_path, HEADER + rows(5) + "\0" * 4096))
    assert len(block) == 5
    assert "1 row" in finding.message


def test_a_stray_first_stamp_is_passed_on_but_is_not_the_start(tmp_path):
    path = write(tmp_path, HEADER + "0,1,1\n1e293,1,1\n" + rows(9))
    assert open_recording(path, robot()).start == EPOCH
    assert list(read(path)[0].t[:3]) == [0, 1e293, EPOCH]


def test_start_leaves_dated_rows_alone(tmp_path):
    assert read(write(tmp_path, HEADER + rows(3)), start=EPOCH + 99)[0].t[0] == EPOCH


def test_times_without_a_zone_are_utc_unless_configured(tmp_path):
    path = write(tmp_path, HEADER + "2025-06-15 15:06:40.25,1,1\n")
    block, (finding,) = read(path)
    assert block.t[0] == EPOCH + 0.25
    assert "table.time_zone" in finding.message
    block, findings = read(path, robot(table={"time_zone": "Europe/Berlin"}))
    assert (block.t[0], findings) == (EPOCH + 0.25 - 7200, [])


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        ("2,048;1,500", ",", [2.048, 1.5]),
        ("2,048;1,500", ".", [2048, 1500]),
        ("2,048;0,5", None, [2.048, 0.5]),
        ("2,048;0.5", None, [2048, 0.5]),
        ("2.048;−0,5", None, [2048, -0.5]),
        ("1.500,5;0,25", None, [1500.5, 0.25]),
    ],
)
def test_thousands_are_told_from_decimals(tmp_path, cells, decimal, expected):
    path = write(tmp_path, f"time;a.position;b.position\n{EPOCH:.0f};{cells}\n")
    assert list(read(path, robot(table={"decimal": decimal}))[0].position[0]) == expected


def test_names_in_a_legacy_encoding_need_it_named(tmp_path):
    path = write(tmp_path, f"time,épaule.position\n{EPOCH},1\n".encode("cp1252"))
    with pytest.raises(RecordingError, match=r"table\.encoding"):
        read(path, robot(["épaule"]))
    assert read(path, robot(["épaule"], table={"encoding": "cp1252"}))[0].position[0, 0] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_overrules_the_configured_encoding(tmp_path, encoding):
    path = write(tmp_path, f"\ufefftime,épaule.position\n{EPOCH},−1\n".encode(encoding))
    assert read(path, robot(["épaule"], table={"encoding": "cp1252"}))[0].position[0, 0] == -1


@pytest.mark.parametrize(
    ("cell", "value"),
    [("+1.", 1), (".5", 0.5), ("1\u00a0200.5", 1200.5), ("-Inf", -np.inf), ("NULL", np.nan)],
)
def test_spellings_of_a_number(tmp_path, cell, value):
    block, findings = read(write(tmp_path, f"{HEADER}{rows(3)}{EPOCH + 1},{cell},1\n"))
    assert_array_equal(block.position[:, 0], [0, 0.125, 0.25, value])
    assert not findings


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(tmp_path):
    stray = f'{EPOCH},"1,1\n'
    block, (finding,) = read(write(tmp_path, HEADER + rows(5) + stray + rows(9, 5) + stray))
    assert_array_equal(block.position[:, 0], np.arange(9) / 8)
    assert "dropped 2 rows" in finding.message


def test_zero_padded_counts_are_not_decimals(tmp_path):
    block, _ = read(write(tmp_path, f"time,a.position\n{EPOCH:.0f},0512\n"))
    assert (block.t[0], block.position[0, 0]) == (EPOCH, 512)


REFUSED = {
    "empty": ("", "is empty"),
    "blank": ("\n \n", "is empty"),
    "binary": (np.random.default_rng(0).bytes(9999), "binary"),
    "prose": ("Dear reader,\nno numbers here.\n", "no rows of data"),
    "header only": (HEADER, "no rows of data"),
    "other robot": (
        "time,c.position\n1,2\n",
        "found the columns `time`, `c.position`.*`a.position`",
    ),
    "headerless": (rows(3), "3 unnamed columns.*`table`"),
    "twice": ("time,a.effort,a.effort\n1,2,3\n", "columns 2 and 3 are both `a.effort`"),
    "unit": ("time,a.position [ft]\n1,2\n", "`ft` is not a unit of position"),
    "relative": (HEADER + "0.5,1,1\n", "line 2: the time `0.5` is relative.*--start"),
    "ticks": (HEADER + "".join(f"{8 * i},1,1\n" for i in range(30)), "by 8 a row.*time \\[ms\\]"),
    "uptime": (HEADER + "".join(f"{10**9 + 2000 * i},1,1\n" for i in range(30)), "unit is unclear"),
    "rounded": (HEADER + "1.75E+09,1,1\n" * 30, "same on every row"),
    "far future": (HEADER + "5e10,1,1\n", "no date from 2000"),
    "local date": (HEADER + "01/02/2024 10:00:00,1,1\n", "line 2: `01/02/2024 10:00:00`.*ISO 8601"),
    "comma": (
        f"time;a.position\n{EPOCH:.0f};2,048\n",
        "line 2: the comma in `2,048`.*table.decimal",
    ),
    "long line": (HEADER + "1," * LONGEST_LINE, "line 2 is over the limit of 1,048,576"),
    "bad archive": (b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 99, "cannot be decoded"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_file_and_the_cause(tmp_path, case):
    content, cause = REFUSED[case]
    with pytest.raises(RecordingError, match=rf"log\.csv: .*{cause}"):
        open_recording(write(tmp_path, content), robot())


def test_what_is_not_a_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    for name, cause in (("absent", "No such file"), ("pipe", "a pipe"), ("folder", "this folder")):
        with pytest.raises(RecordingError, match=f"{name}: {cause}"):
            open_recording(tmp_path / name, robot())
