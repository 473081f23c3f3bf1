"""The IMU, contacts, PWM and `enabled`, from every form to clean samples."""

import numpy as np
import polars as pl
import pytest
from bagging import battery_state, imu, joint_state, serialized, write_bag
from control_messages import dynamic_joint_state
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, read, robot, write

from twin_node import Twin
from twin_node.common.errors import ConfigError, RecordingError
from twin_node.common.signals import JointBlock
from twin_node.core.twin import TwinCore
from twin_node.inputs.cleaning import Cleaner
from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.recordings import open_recording
from twin_node.model.config import parse_config
from twin_node.sim.quadruped import JOINTS, robot_document

NAN = np.nan
KNEES = [2, 5, 8, 11]
SENSED = [0.1, 0.2, 0.3, 1.0, 2.0, 9.0]
HEEL_AND_TOE = ["lf_foot", "lf_shank", "rf_foot"]


def walker(**keys):
    return parse_config(robot_document() | keys)


def cleaned(block, config=None, size=10**6):
    config = config or robot()
    cleaner = Cleaner(config, [False] * len(config.joints))
    parts = [cleaner.clean(block[first : first + size]) for first in range(0, len(block), size)]
    kinds = {finding.kind for finding in cleaner.findings(block.t[0])}
    return JointBlock.join([*parts, cleaner.flush()]), kinds


def swinging(seconds=3, **signals):
    """Two joints at 100 Hz. A signal is a number, or a column for both."""
    t = np.arange(100 * seconds) / 100
    columns = {"position": 1 + np.sin(3 * t), "velocity": 3 * np.cos(3 * t)} | signals
    both = {name: np.outer(x * np.ones_like(t), [1, 1]) for name, x in columns.items()}
    return JointBlock.of(EPOCH + t, 2, **both)


def taken(collector, t, names="ab", **messages):
    inputs = {each.key: each for each in collector.inputs}
    for key, sent in (messages | {"joint_states": joint_state(t, names, [1] * len(names))}).items():
        collector.add(inputs[key], inputs[key].types[0], serialized(sent), t)
    return collector.take()


def test_the_plain_form_with_units_and_words_for_flags(tmp_path):
    header = (
        "time,lf_hip.position,lf_hip.pwm [%],lf_hip.enabled,imu.qw,imu.gx [deg/s],IMU.AZ (g),"
        "lf_foot.contact,lf_shank.contact,rf_foot.contact,trunk.contact"
    )
    rows = f"{EPOCH},0,-50,True,1,90,1,0,1,FALSE,1\n{EPOCH + 0.01},0,25,false,1,0,2,0,0,,1\n"
    block, (finding,) = read(write(tmp_path, f"{header}\n{rows}"), walker(feet=HEEL_AND_TOE))
    assert_allclose([block.pwm[:, 0], block.enabled[:, 0]], [[-0.5, 0.25], [1, 0]])
    assert_allclose(block.imu[0], [np.pi / 2, NAN, NAN, NAN, NAN, 9.80665])
    assert_array_equal(block.contact[:, KNEES], [[1, 0, NAN, NAN], [0, NAN, NAN, NAN]])
    assert "`trunk` is not a foot; those are lf_foot, lf_shank, rf_foot" in finding.message


def test_true_is_no_position(tmp_path):
    text = f"time,a.position,a.enabled\n{EPOCH},1,true\n{EPOCH + 0.1},true,true\n"
    block, (finding,) = read(write(tmp_path, text))
    assert (len(block), finding.kind) == (1, "unreadable_rows")


def test_a_mapped_parquet_file_with_raw_registers_and_a_foots_force(tmp_path):
    columns = {"t": [EPOCH, EPOCH + 0.01], "q": [0.0, 0.1], "on": [True, False]}
    columns |= {"duty": [65536 - 177, 885], "load": [1024 + 100, 300], "force": [35.0, 20.0]}
    pl.DataFrame(columns | {"w": [[180.0, 0, -90]] * 2}).write_parquet(tmp_path / "log.parquet")
    registers = {
        "lf_hip": {"column": "duty", "signed_bits": 16, "scale": 1 / 885},
        "lf_thigh": {"column": "load", "sign_bit": 10, "scale": 0.001},
    }
    table = {
        "time": "t",
        "position": {"joints": {"lf_hip": "q"}},
        "enabled": {"joints": {"lf_hip": "on"}},
        "pwm": {"joints": registers},
        "gyroscope": {"columns": ["w(1)", "w(2)", "w(3)"], "unit": "deg/s"},
        "contact": {"rf_foot": {"column": "force", "above": 20}},
    }
    block, _ = read(tmp_path / "log.parquet", walker(table=table))
    assert_allclose(block.pwm[:, :2], [[-0.2, -0.1], [1, 0.3]])
    assert_allclose(block.imu[0], [np.pi, 0, -np.pi / 2, NAN, NAN, NAN])
    assert_array_equal([block.enabled[:, 0], block.contact[:, 5]], [[1, 0], [1, 0]])
    with pytest.raises(ConfigError, match=r"table\.contact: `trunk` is not a foot"):
        read(tmp_path / "log.parquet", walker(table=table | {"contact": {"trunk": "force"}}))
    with pytest.raises(ConfigError, match="three columns"):
        walker(table=table | {"accelerometer": "1-2"})


def test_a_plotjuggler_export(tmp_path):
    header = "__time,/joint_states/lf_hip/position,/imu/linear_acceleration/y,"
    header += "/foot_contacts/rf_foot/effort,/motor_pwm/lf_hip/effort"
    block, _ = read(write(tmp_path, f"{header}\n{EPOCH},0,4,1,0.5\n"), walker())
    assert (block.imu[0, 4], block.contact[0, 5], block.pwm[0, 0]) == (4, 1, 0.5)


def test_a_bags_slower_imu_is_held_and_may_be_a_vibration_sensor_too(tmp_path):
    contents = []
    for i in range(20):
        t = EPOCH + i / 500
        if i % 5 == 0:
            contents.append((t, "/dog/imu", imu(t, [i, 0, 0], [0, 0, i])))
            feet = joint_state(t, [*HEEL_AND_TOE, "tail"], effort=[0, i < 10, 1, 1])
            contents.append((t, "/dog/foot_contacts", feet))
        contents.append((t, "/dog/joint_states", joint_state(t, JOINTS, [1] * 12)))
    sensor = {"joint": "lf_hip", "topic": "/dog/imu", "type": "Imu", "rate_hz": 100}
    config = walker(feet=HEEL_AND_TOE, vibration={"trunk": sensor})
    (batch,) = open_recording(write_bag(tmp_path / "bag", contents), config).batches()
    assert_array_equal(batch.joints.imu[:, [0, 5]].T, [np.repeat([0, 5, 10, 15], 5)] * 2)
    assert_array_equal(batch.joints.contact[:, [2, 5]].T, [np.repeat([1, 0], 10), np.ones(20)])
    assert_array_equal(batch.chunks[0].samples[:, 2], [0, 5, 10, 15])
    assert ["`tail` is not a foot" in finding.message for finding in batch.findings] == [True]


def test_what_an_imu_does_not_measure_or_sent_long_ago_is_missing():
    collector, message = Collector(walker()), imu(100, SENSED[:3], SENSED[3:])
    assert_array_equal(taken(collector, 100, JOINTS, imu=message).joints.imu, [SENSED])
    assert np.isnan(taken(collector, 100.1, JOINTS).joints.imu).all()
    message = imu(101, SENSED[:3], SENSED[3:])
    message.angular_velocity_covariance[0] = -1
    rows = taken(collector, 101, JOINTS, imu=message).joints
    assert_array_equal(rows.imu, [[NAN] * 3 + SENSED[3:]])


def test_a_servos_companion_topics():
    sent = {"motor_pwm": [0.5, -0.25], "motors_enabled": [1, 0]}
    messages = {key: joint_state(100, "ba", effort=values) for key, values in sent.items()}
    rows = taken(collector := Collector(robot()), 100, **messages).joints
    assert_array_equal([rows.pwm[0], rows.enabled[0]], [[-0.25, 0.5], [0, 1]])
    rows = taken(collector, 101).joints
    assert_array_equal([rows.pwm[0], rows.enabled[0]], [[NAN, NAN], [0, 1]])


def test_a_dynamixels_registers_are_on_its_device():
    names = "Present PWM", "Torque Enable", "Present Temperature", "Present Input Voltage"
    readings = {
        "a": {"position": 1.0, "torque_enable": 0.0},
        "dxl1": dict(zip(names, [65536 - 177, 1, 35, 11.8], strict=True)),
        "dxl2": dict(zip(names, [885, 0, 40, 12.0], strict=True)),
    }
    collector = Collector(robot({"a": {"device": "dxl1"}, "b": {"device": "dxl2"}}))
    rows = taken(collector, 100, dynamic_joint_states=dynamic_joint_state(100, readings)).joints
    assert_allclose([*rows.pwm, *rows.enabled, *rows.temperature], [[-0.2, 1], [1, 0], [35, 40]])
    assert_allclose(rows.bus_voltage, [11.9])
    assert taken(collector, 100.01, battery_state=battery_state(0, 16)).joints.bus_voltage == [16]


def test_two_fingers_may_share_a_servo():
    collector = Collector(robot({"a": {"device": "dxl1"}, "b": {"device": "dxl1"}}))
    message = dynamic_joint_state(100, {"dxl1": {"Present Temperature": 35}})
    rows = taken(collector, 100, dynamic_joint_states=message).joints
    assert_array_equal(rows.temperature, [[35, 35]])


def test_voltage_is_the_supplys_only_on_a_servo():
    message = dynamic_joint_state(100, {"a": {"voltage": 7.4}, "b": {"voltage": -3.0}})
    collector = Collector(robot({"a": {"pwm_per_effort": 1}, "b": None}))
    assert taken(collector, 100, dynamic_joint_states=message).joints.bus_voltage == [7.4]


def test_an_effort_that_is_pwm_is_no_torque():
    config = robot({"a": {"pwm_per_effort": 1 / 885, "effort_wraps_at": 65536}, "b": None})
    rows, _ = cleaned(swinging(effort=65536 - 177)[:5], config)
    assert_allclose([rows.pwm[0], rows.effort[0]], [[-0.2, NAN], [NAN, 65359]])


def test_sensors_at_their_own_rate_are_held_for_a_while():
    block = swinging()
    block.imu[0], block.contact[0], block.enabled[0], block.pwm[0] = SENSED, 1, 1, 0.5
    rows, _ = cleaned(block, size=3)
    held = [np.isfinite(x[:, 0]).sum() for x in (rows.imu, rows.contact, rows.enabled, rows.pwm)]
    assert held == pytest.approx([5, 5, 200, 1], abs=1)


@pytest.mark.parametrize("signal", ["pwm", "enabled", "contact"])
def test_a_column_in_another_unit_is_ignored_even_where_it_is_small(signal):
    block = swinging(14, **{signal: np.tile([300, 1, 0, 1], 350)})
    vars(block)[signal][200:] = vars(block)[signal][:, 1] = 1.005
    rows, kinds = cleaned(block, size=37)
    assert kinds == {f"{signal}_range"}
    assert np.isnan(vars(rows)[signal][:1190, 0]).all()
    assert (vars(rows)[signal][1200:] == 1).all()
    assert (vars(rows)[signal][:, 1] == 1).all()


@pytest.mark.parametrize("signal", ["effort", "pwm"])
def test_with_the_torque_off_nothing_is_frozen(signal):
    block = swinging(**{signal: 0, "enabled": 0})
    block.enabled[:, 1] = 1
    rows, kinds = cleaned(block)
    assert kinds == {f"{signal}_frozen"}
    assert (vars(rows)[signal][:, 0] == 0).all()
    assert np.isnan(vars(rows)[signal][100:, 1]).all()


def test_a_pwm_at_its_limit_is_not_frozen():
    assert cleaned(swinging(pwm=0.8))[1] == set()


def test_the_python_api_takes_contacts_by_foot(tmp_path, monkeypatch):
    fed = []
    monkeypatch.setattr(TwinCore, "feed", lambda _, batch: fed.append(batch.joints))
    path = write(tmp_path, walker().model_dump_json(exclude_unset=True), "robot.yaml")
    with Twin(path, tmp_path / "state") as twin:
        twin.feed([EPOCH], imu=[SENSED], contact={"rf_foot": [True], "rh_foot": [0]})
        for contact, words in (
            ({"trunk": [1]}, "`trunk` is not a foot"),
            ({"rf_foot": [1, 0]}, "has shape"),
            (np.ones((1, 4)), "must map each foot"),
        ):
            with pytest.raises(RecordingError, match=words):
                twin.feed([EPOCH], contact=contact)
    assert_array_equal(fed[0].contact[:, KNEES], [[NAN, 1, NAN, 0]])
    assert_array_equal(fed[0].imu, [SENSED])
