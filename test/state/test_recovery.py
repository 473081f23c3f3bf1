"""`twin undo`, `twin backup` and `twin restore`, and the checkpoints behind them."""

import shutil

import pytest
from plant import Robot, work, write_csv

from twin_node.state import checkpoints
from twin_node.state.database import FILE
from twin_node.state.session import Session


def everything(robot):
    return robot.status(), robot("history").out, robot("history", "--maintenance").out


def replay(robot, day, seconds=2, **how):
    return robot("replay", write_csv(robot.folder / f"day{day}.csv", work(day, seconds, **how)))


def test_undo_takes_back_one_command_after_another(robot):
    first = everything(robot)
    replay(robot, 5, 40, shift=[0, 0, 0.4], celsius=30)  # A sister robot's.
    second = everything(robot)
    assert [alert["joint"] for alert in second[0]["alerts"]] == ["bend"]
    robot("maintenance", "replace", "yaw")
    assert "replace of yaw" in robot("undo").out
    assert everything(robot) == second
    assert "replay of day5.csv" in robot("undo").out
    assert everything(robot) == first
    assert "no replay or maintenance" in robot("undo").err
    assert (robot("restore").code, everything(robot)) == (0, first)


def test_what_an_undo_replaced_can_be_restored(robot):
    replay(robot, 5)
    before = everything(robot)
    robot("undo")
    assert robot("restore", robot.state / checkpoints.REPLACED).code == 0
    assert everything(robot) == before


def test_a_replay_that_adds_nothing_is_not_what_undo_takes_back(robot):
    before = everything(robot)
    replay(robot, 5), replay(robot, 5), robot("undo")
    assert everything(robot) == before


def test_a_damaged_checkpoint_is_made_again_before_it_is_relied_on(robot):
    before = everything(robot)
    checkpoints.take(robot.state, robot.config.robot)
    checkpoints.listed(robot.state)[-1].write_bytes(b"\0" * 4096)
    replay(robot, 5)
    assert (robot("undo").code, everything(robot)) == (0, before)


def test_what_a_restore_put_away_does_not_come_back_with_the_next(robot):
    before = everything(robot)
    robot("backup", "--out", backup := robot.folder / "backup")
    replay(robot, 27_000)
    robot("restore", backup)
    (robot.state / FILE).unlink()
    assert (robot("restore").code, everything(robot)) == (0, before)


def test_a_backup_replaces_neither_a_checkpoint_nor_a_restored_state(robot):
    replay(robot, 5)
    assert "inside the state" in robot("backup", "--out", checkpoints.listed(robot.state)[0]).err
    checkpoints.restore(other := robot.folder / "other", robot.config.robot, robot.state)
    assert "is no backup" in robot("backup", "--out", other).err


def test_data_from_before_the_last_maintenance_is_warned_of_once(robot, caplog):
    robot("maintenance", "replace", "yaw")
    replay(robot, 5), replay(robot, 6)
    assert caplog.text.count("begins before the replace of yaw") == 1


def test_the_first_replay_can_be_undone(tmp_path):
    robot = Robot(tmp_path).configure()
    replay(robot, 9)
    assert "has no data" in robot("undo").out
    assert replay(robot, 1).code == 0


def test_a_file_from_the_future_is_warned_of_and_blocks_nothing_for_good(robot, caplog):
    assert replay(robot, 27_000).code == 0
    assert "in the future" in caplog.text
    assert "twin undo" in replay(robot, 5).err
    assert (robot("undo").code, replay(robot, 5).code) == (0, 0)


def test_undo_drops_days_of_later_data_only_when_forced(robot):
    first = everything(robot)
    replay(robot, 5)
    robot.store(work(7, 2))
    assert "--force" in robot("undo").err
    assert (robot("undo", "--force").code, everything(robot)) == (0, first)


def test_checkpoints_rotate_but_keep_what_undo_needs(robot):
    first = everything(robot)
    replay(robot, 5)
    for day in range(6, 14):
        robot.store(work(day, 1))
        checkpoints.take(robot.state, "three")
    assert len(checkpoints.listed(robot.state)) == checkpoints.KEPT + 1
    assert (robot("undo", "--force").code, everything(robot)) == (0, first)


@pytest.mark.parametrize("name", ["copy", "."])
def test_a_backup_made_beside_the_owner_brings_a_lost_state_back(worn, tmp_path, name):
    before = everything(worn)
    with Session(worn.config, worn.state):
        assert [worn("backup", "--out", tmp_path / name).code for _ in range(2)] == [0, 0]
        assert "stop it first" in worn("restore", tmp_path / name).err
    shutil.rmtree(worn.state)
    assert worn("restore", tmp_path / name).code == 0
    assert everything(worn) == before
    assert replay(worn, 6).code == 0


@pytest.mark.parametrize("target", ["robot.yaml", "state", "state/twin.sqlite3", "no/such/file"])
def test_a_backup_overwrites_nothing_but_a_backup(robot, target):
    before = everything(robot)
    assert robot("backup", "--out", robot.folder / target).code == 2
    assert everything(robot) == before


@pytest.mark.parametrize("spoil", [lambda path: path.write_bytes(b"text"), lambda p: p.unlink()])
def test_a_damaged_or_missing_database_comes_back_from_the_newest_sound_checkpoint(robot, spoil):
    replay(robot, 5)
    before = everything(robot)
    replay(robot, 6)
    checkpoints.listed(robot.state)[-1].write_bytes(b"also damaged")
    spoil(robot.state / FILE)
    assert "twin restore" in replay(robot, 7).err
    assert (robot("restore").code, everything(robot)) == (0, before)


def test_nothing_but_this_robots_sound_backup_is_restored(robot, tmp_path):
    before, other = everything(robot), Robot(tmp_path / "other").configure(robot="other")
    other.store(work(1, 1))
    robot("backup", "--out", cut := tmp_path / "cut")
    cut.write_bytes(cut.read_bytes()[:-5000])
    sources = {other.state: "`other`", cut: "damaged", tmp_path / "none": "no such backup"}
    for source, named in sources.items():
        assert named in robot("restore", source).err
    assert "no sound checkpoint" in robot("restore").err
    assert everything(robot) == before
