"""A walking robot is exported with its base free, and stands when it is put on a floor."""

import runpy
from dataclasses import replace
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio
import pytest
import yaml
from plant import EPOCH, Robot

from twin_node.outputs.export import mjcf, urdf
from twin_node.outputs.export.robot import condition
from twin_node.sim.quadruped import JOINTS, URDF, Gait, Outing, record, robot_document

CROUCH = np.tile([0.0, 0.75, -1.45], 4)


@pytest.fixture(scope="module")
def runs():
    """Two trots for the baseline, and another on a stand."""
    trots = Outing(start=EPOCH), Outing(Gait(pace=0.7, frequency=2.4), start=EPOCH + 100)
    return record(*trots, Outing(Gait(pace=0.4, frequency=2.2), hung=True), seconds=11)


@pytest.fixture(scope="module")
def walker(runs, tmp_path_factory):
    robot = Robot(tmp_path_factory.mktemp("walker"))
    (robot.folder / "robot.yaml").write_text(yaml.safe_dump(robot_document(), sort_keys=False))
    robot.store(*runs[:2], baseline=True)
    return robot


@pytest.fixture(scope="module")
def aged(walker):
    return condition(walker.config, walker.state, "now")


def described(aged, path, text):
    path.write_text(text)
    return replace(aged, config=aged.config.model_copy(update={"urdf": path}))


def mounted(*joints):
    """The URDF with its trunk below these (parent link, type of joint), the outermost first."""
    children = [link for link, _ in joints[1:]] + ["trunk"]
    above = "".join(
        f'<link name="{link}"/><joint name="on_{link}" type="{kind}">'
        f'<parent link="{link}"/><child link="{child}"/></joint>'
        for (link, kind), child in zip(joints, children, strict=True)
    )
    return URDF.read_text().replace("</robot>", f"{above}</robot>")


def as_mjcf(free):
    spec = mujoco.MjSpec.from_file(str(URDF))
    spec.compiler.fusestatic = False
    if free:
        spec.body("trunk").add_freejoint()
    for name in JOINTS:
        spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    spec.add_key(name="home", qpos=[0, 0, 0.45, 1, 0, 0, 0] * free + CROUCH.tolist())
    spec.compile()
    return spec.to_xml()


def free_joints(model):
    return int((model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)).sum())


def dropped(text):
    """The base's height and uprightness, after a fall from 0.6 m with the joints held by PD."""
    spec = mujoco.MjSpec.from_string(text)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    data = mujoco.MjData(model := spec.compile())
    q, v = np.array([(model.joint(n).qposadr[0], model.joint(n).dofadr[0]) for n in JOINTS]).T
    data.qpos[2], data.qpos[q] = 0.6, CROUCH
    while data.time < 1.5 and not data.warning.number.any():
        data.ctrl = 200 * (CROUCH - data.qpos[q]) - 3 * data.qvel[v]
        mujoco.mj_step(model, data)
    return data.qpos[2], data.body("trunk").xmat[-1], data.time


def test_the_mujoco_model_has_one_free_joint_and_stands(walker):
    done = walker("export", "mujoco", "--out", out := walker.folder / "out.xml")
    assert "The base keeps its declared inertia" in done.out
    assert "collision shapes" not in done.out
    model = mujoco.MjModel.from_xml_path(str(out))
    assert (free_joints(model), model.nu) == (1, 12)
    assert model.qpos0[2] == pytest.approx(0.59)  # Its straight legs reach just to the floor.
    assert model.body_mass.sum() == pytest.approx(23, rel=0.1)
    assert dropped(out.read_text()) == pytest.approx((0.43, 1, 1.5), abs=0.03)


def test_it_stands_with_backlash_in_every_joint(aged):
    loose = {name: own._replace(backlash=0.0175) for name, own in aged.gears.items()}
    assert len(loose) == 12
    text, _ = mjcf.export(replace(aged, gears=loose))
    assert dropped(text) == pytest.approx((0.43, 1, 1.5), abs=0.03)


FORMS = {
    "bolted.urdf": mounted(("world", "fixed")),
    "free.urdf": mounted(("world", "floating")),
    "nested.urdf": mounted(("map", "fixed"), ("odom", "floating"), ("base", "fixed")),
    "free.xml": as_mjcf(free=True),
    "hung.xml": as_mjcf(free=False),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_base_is_free_once_however_the_description_holds_it(aged, tmp_path, name):
    robot = described(aged, tmp_path / name, FORMS[name])
    exported, _ = mjcf.export(robot)
    model = mujoco.MjModel.from_xml_string(exported)
    keys = [model.key(k).name for k in range(model.nkey)]
    assert (free_joints(model), "home" in keys) == (1, name == "free.xml")
    assert dropped(exported) == pytest.approx((0.43, 1, 1.5), abs=0.03)
    assert pinocchio.buildModelFromXML(urdf.export(robot)[0]).nv == 6 + 12


def test_feet_that_were_only_meshes_are_remarked_on(aged, tmp_path):
    text = URDF.read_text().replace('<sphere radius="0.03"/>', '<mesh filename="foot.stl"/>')
    assert "give the feet some" in mjcf.export(described(aged, tmp_path / "a.urdf", text))[1][-1]


def test_the_urdf_and_isaac_lab_leave_the_base_to_the_importer(walker, robot):
    walker("export", "urdf", "--out", out := walker.folder / "out.urdf")
    names = [[j.attrib for j in ElementTree.parse(path).findall("joint")] for path in (out, URDF)]
    assert names[0] == names[1]
    for each, fixed in ((walker, False), (robot, True)):
        each("export", "isaaclab", "--out", out := each.folder / "out.py")
        assert runpy.run_path(out)["FIX_BASE"] is fixed


def test_what_was_learned_on_the_ground_gives_the_torque_on_a_stand(aged, runs):
    run = runs[2][:500]
    acceleration = np.gradient(run.velocity, run.t, axis=0)

    def error(robot):
        model = mujoco.MjModel.from_xml_string(mjcf.export(robot)[0])
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        data, torques = mujoco.MjData(model), []
        for data.qpos[7:], data.qvel[6:], data.qacc[6:] in zip(
            run.position, run.velocity, acceleration, strict=True
        ):
            mujoco.mj_inverse(model, data)
            torques.append((data.qfrc_inverse + model.dof_frictionloss * np.sign(data.qvel))[6:])
        miss = np.where(abs(run.velocity) > 0.2, torques - run.effort, 0)
        return np.sqrt(np.mean(miss.reshape(-1, 5, 12).mean(axis=1) ** 2))  # Less the rattle.

    ours, bare = error(aged), error(replace(aged, joints={}, links={}))
    print(f"exported {ours:.2f} Nm, bare URDF {bare:.2f} Nm")
    assert ours < bare / 2
