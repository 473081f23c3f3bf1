"""The actuator in a real mjlab environment, where that is installed."""

import copy
from dataclasses import replace

import mujoco
import pytest

from twin_node import TwinError
from twin_node.sim import PLANETARY, Population

pytest.importorskip("mjlab", reason="mjlab needs MuJoCo 3.11, so an environment of its own")
import torch
from mjlab.entity import EntityArticulationInfoCfg, EntityCfg
from mjlab.envs import ManagerBasedRlEnv, ManagerBasedRlEnvCfg, mdp
from mjlab.managers import EventTermCfg, ObservationGroupCfg, ObservationTermCfg
from mjlab.scene import SceneCfg
from mjlab.sim import MujocoCfg, SimulationCfg

from twin_node.sim.mjlab import AgeingActuatorCfg, latent

DT, DECIMATION = 0.005, 4
WHEEL = """
<mujoco><worldbody><body name="base"><body>
  <joint name="axle" armature="1" damping="1" frictionloss="1" actuatorfrcrange="-0.1 0.1"/>
  <geom size="0.1" mass="1" contype="0" conaffinity="0"/>
</body></body></worldbody></mujoco>
"""


def environment(**settings):
    settings = {"spec": PLANETARY, "stiffness": 25.0, "damping": 1.0, **settings}
    actuator = AgeingActuatorCfg(target_names_expr=("axle",), **settings)
    robot = EntityCfg(
        spec_fn=lambda: mujoco.MjSpec.from_string(WHEEL),
        articulation=EntityArticulationInfoCfg(actuators=(actuator,)),
    )
    anywhere = {"position_range": (1.0, 3.0), "velocity_range": (0.0, 0.0)}
    cfg = ManagerBasedRlEnvCfg(
        scene=SceneCfg(num_envs=2, entities={"robot": robot}),
        sim=SimulationCfg(mujoco=MujocoCfg(timestep=DT)),
        decimation=DECIMATION,
        seed=0,
        actions={"goal": mdp.JointPositionActionCfg(entity_name="robot", actuator_names=("axle",))},
        observations={"actor": ObservationGroupCfg({"latent": ObservationTermCfg(func=latent)})},
        events={
            "put": EventTermCfg(func=mdp.reset_joints_by_offset, mode="reset", params=anywhere)
        },
    )
    env = ManagerBasedRlEnv(copy.deepcopy(cfg), "cpu")
    env.reset()
    return env, env.scene["robot"]


@pytest.mark.parametrize("armature", [None, 0.002])
def test_backlash_and_wind_up_need_no_extra_joint(armature):
    worn = replace(PLANETARY, age=1.0)
    env, robot = environment(spec=worn, armature=armature)
    model, goal = env.sim.mj_model, robot.data.joint_pos.clone()
    assert (model.nv, model.dof_damping[0], model.dof_frictionloss[0]) == (1, 0, 0)
    assert model.dof_armature[0] == (armature or 0)
    env.sim.data.qfrc_applied[:] = torch.tensor([[-1.0], [1.0]])
    for _ in range(40):
        seen, *_ = env.step(goal)
    twist = robot.actuators[0].model.rotor.position - robot.data.joint_pos
    gear = worn.aged(1.0).transmission
    assert float(twist[0] - twist[1]) == pytest.approx(gear.backlash + 2 / gear.stiffness, rel=0.02)
    assert seen["actor"].shape == (2, 5)
    assert (latent(env, part="true")[:, -1] > 0.5).all()


def test_a_reset_neither_kicks_its_joint_nor_disturbs_the_others():
    def run(resets):
        env, robot = environment(population=Population())
        goal = robot.data.joint_pos + 0.5
        for _ in range(5):
            if resets:
                env.reset(env_ids=torch.tensor([1]))
                goal[1] = robot.data.joint_pos[1]
            env.step(goal)
        return robot.data.joint_pos - goal

    with_resets, without = run(True), run(False)
    assert with_resets[0] == without[0]
    assert abs(with_resets[1]) < 1e-3


def test_a_loop_without_an_environment_steps_the_actuator_as_often_as_the_physics():
    env, robot = environment()
    for _ in range(3):
        env.scene.reset(torch.tensor([1]))
        env.scene.write_data_to_sim()
        env.sim.step()
        env.scene.update(DT)
    assert robot.actuators[0].group._steps == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"frictionloss": 0.1}, "frictionloss would count twice"),
        ({"link_inertia": 0.1}, "axle: unstable"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    def run():
        env, _ = environment(**settings)
        for _ in range(10):
            env.step(torch.zeros(2, 1))

    with pytest.raises(TwinError, match=cause):
        run()
