"""What `ros2 topic echo --csv` and `rostopic echo -p` print of joint states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, read, robot, write

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings.tables import named_joints

NAN = np.nan
NS = int(EPOCH) * 10**9
HEADER = "%time,field.header.seq,field.header.stamp,field.header.frame_id"


def ros2(*rests, sec=int(EPOCH)):
    return "".join(f"{sec},{row * 10**7},{rest}\n" for row, rest in enumerate(rests))


def ros1(lengths, *rests, stamp=NS, received=NS):
    fields = zip(("name", "position", "velocity", "effort"), lengths, strict=True)
    names = [f"field.{field}{place}" for field, count in fields for place in range(count)]
    rows = [
        f"{received + row * 10**7},{row},{stamp and stamp + row * 10**7},{rest}\n"
        for row, rest in enumerate(rests)
    ]
    return ",".join([HEADER, *names]) + "\n" + "".join(rows)


def signals(block):
    return np.hstack([block.position, block.velocity, block.effort])


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (",a,b,1.0,2.0,3.0,4.0,5.0,6e-05", [1, 2, 3, 4, 5, 6e-5]),
        ("base_link,b,x,a,2.0,9.0,1.0,4.0,9.0,3.0,nan,9.0,5.0", [1, 2, 3, 4, 5, NAN]),
        ("0,a,b,1.0,2.0,,5.0,6.0", [1, 2, NAN, NAN, 5, 6]),
        (",a,b,1.0,2.0,3.0,4.0,", [1, 2, 3, 4, NAN, NAN]),
        (",a,b,1.0,2.0,,", [1, 2, NAN, NAN, NAN, NAN]),
        (",a,b,,,5.0,6.0", [NAN, NAN, NAN, NAN, 5, 6]),
        (",a,b,1.0,2.0,,5.0", [1, 2, NAN, NAN, 5, NAN]),
        (",a,b,...,1.0,2.0,...,,5.0,6.0,...", [1, 2, NAN, NAN, 5, 6]),
    ],
)
def test_ros2_arrays_whole_empty_or_truncated(tmp_path, rest, expected):
    block, findings = read(write(tmp_path, ros2(rest, rest)))
    assert_array_equal(signals(block), [expected] * 2)
    assert_allclose(block.t - EPOCH, [0, 0.01], atol=1e-6)
    assert not findings


@pytest.mark.parametrize(
    ("lengths", "rest", "expected"),
    [
        ((2, 2, 2, 2), ",a,b,1.0,2.0,3.0,4.0,5.0,6.0", [1, 2, 3, 4, 5, 6]),
        ((2, 2, 0, 2), "base,a,b,1.0,2.0,5.0,6.0", [1, 2, NAN, NAN, 5, 6]),
        ((2, 2, 2, 1), ",b,a,2.0,1.0,4.0,3.0,6.0", [1, 2, 3, 4, NAN, 6]),
    ],
)
def test_ros1_arrays_follow_the_header(tmp_path, lengths, rest, expected):
    block, findings = read(write(tmp_path, ros1(lengths, rest, rest)))
    assert_array_equal(signals(block), [expected] * 2)
    assert_allclose(block.t - EPOCH, [0, 0.01], atol=1e-6)
    assert not findings


def test_names_change_order_and_a_gripper_speaks_first(tmp_path):
    arm = ",a,b,1.0,2.0,3.0,4.0,5.0,6.0", ",b,a,2.0,1.0,4.0,3.0,6.0,5.0"
    for text in (ros2(",finger,0.1,,", *arm), ros1((1, 1, 0, 0), ",finger,0.1", *arm)):
        block, findings = read(path := write(tmp_path, text))
        assert_array_equal(signals(block), [[1, 2, 3, 4, 5, 6]] * 2)
        assert (findings, named_joints(path)) == ([], ["finger", "a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        ros2(",a,b,1.0,2.0,3.0,4.0,5.0"),
        ros2(",a,b,1.0,2.0,3.0,4.0"),
        ros2(",a,b,1.0,2.0,3.0,"),
        ros2(",a,b,1.0,2.0,3.0,4.0,5.0,6.0,7.0"),
        ros1((1, 1, 0, 1), ",a,b,1.0,2.0,3.0,4.0"),
    ],
)
def test_arrays_that_cannot_be_told_apart_are_refused(tmp_path, text):
    with pytest.raises(RecordingError, match=r"log.csv: .*follow 2 names.*record a bag"):
        read(write(tmp_path, text))


def test_warnings_are_passed_over_and_broken_lines_counted(tmp_path):
    rows = ros2(*[",a,b,1.0,2.0,,5.0,6.5e-05"] * 9).splitlines(keepends=True)
    lost = "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
    early = "WARNING: topic [/joint_states] does not appear to be published yet\n"
    text = "".join([early, *rows[:4], lost, "oops\n", *rows[4:]])
    block, (finding,) = read(write(tmp_path, text[:-5]))
    assert_array_equal(block.effort, [[5, 6.5e-5]] * 8)
    assert "2 rows that could not be read (line 9: `oops` is not a joint state" in finding.message


def test_saved_again_by_a_spreadsheet(tmp_path):
    text = ros2(*[",a,b,1.5,2,,5,6.5,,"] * 2).replace(",", ";").replace(".", ",")
    block, _ = read(write(tmp_path, text.replace("\n", "\r\n").encode("utf-16")))
    assert_array_equal(signals(block), [[1.5, 2, NAN, NAN, 5, 6.5]] * 2)


@pytest.mark.parametrize("stamp", [0, 500 * 10**9])
def test_printed_from_a_ros1_bag_it_has_the_recorders_date(tmp_path, stamp):
    block, _ = read(write(tmp_path, ros1((1, 1, 0, 0), ",a,1.0", ",a,2.0", stamp=stamp)))
    assert_allclose(block.t - EPOCH, [0, 0.01], atol=1e-6)


@pytest.mark.parametrize("sec", [0, 500])
def test_stamps_since_boot_need_start(tmp_path, sec):
    path = write(tmp_path, ros2(",a,1.0,,", ",a,2.0,,", sec=sec))
    assert_allclose(read(path, start=EPOCH)[0].t - EPOCH, [0, 0.01], atol=1e-6)
    with pytest.raises(RecordingError, match=r"log.csv: .*from boot.*--start"):
        read(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("0,0,,a,1.0,,\n" * 3, "stamps are all zero"), (ros2(",x,1.0,,"), "Its joints are `x`")],
)
def test_what_cannot_be_used_says_why(tmp_path, text, cause):
    with pytest.raises(RecordingError, match=f"log.csv: .*{cause}"):
        read(write(tmp_path, text), start=EPOCH)


def test_a_table_with_a_header_of_its_own_is_no_echo(tmp_path):
    path = write(tmp_path, "sec,count,mode,joint,effort,position,speed\n" + ros2("on,a,5,1,3"))
    with pytest.raises(RecordingError, match="found the columns `sec`"):
        read(path)


def test_a_mapping_by_names_takes_precedence_where_it_fits(tmp_path):
    config = robot("a", table={"time": "time", "effort": {"columns": "field.effort0", "scale": 2}})
    for text, effort in ((ros1((1, 0, 0, 1), ",a,5.0"), 10), (ros2(",a,,,5.0"), 5)):
        assert read(write(tmp_path, text), config)[0].effort[0, 0] == effort
