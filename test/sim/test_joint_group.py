"""What the Isaac Lab and mjlab classes share, on links that are integrated here."""

import json
import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from twin_node import TwinError
from twin_node.sim import HOBBY_SERVO, PLANETARY, Population

torch = pytest.importorskip("torch")
from twin_node.sim.joint_group import JointGroup, Targets, stacked_latent  # noqa: E402
from twin_node.sim.link_inertia import link_inertias  # noqa: E402
from twin_node.sim.plain import plain  # noqa: E402

DT, LINK, KP, KD = 0.005, 0.004, 30.0, 1.0
QUIET = replace(
    PLANETARY, drive=replace(PLANETARY.drive, jitter=0.0, position_noise=0.0, velocity_noise=0.0)
)


class Links:
    """Free links under a load, stepped by semi-implicit Euler as both engines do."""

    def __init__(self, inertia=LINK, envs=1, names=("knee",), kp=KP, kd=KD, **settings):
        settings = {"spec": QUIET, "link_inertia": LINK, "options": {"seed": 0}, **settings}
        self.group = JointGroup(names, envs, DT, "cpu", stiffness=kp, **settings)
        self.position, self.velocity = torch.zeros((2, envs, len(names)))
        self.inertia, self.gains = inertia, (torch.tensor(kp), torch.tensor(kd))

    def run(self, steps, goal=0.0, speed=0.0, effort=0.0, load=0.0, limit=math.inf):
        targets = Targets(*(torch.zeros_like(self.position) + x for x in (goal, speed, effort)))
        for _ in range(steps):
            state = self.position, self.velocity
            torque = self.group.step(targets, *state, *self.gains, torch.tensor(limit))
            self.velocity = self.velocity + DT * (torque - load) / self.inertia
            self.position = self.position + DT * self.velocity
        return torque

    @property
    def twist(self):
        return self.group.actuator.rotor.position - self.position


@pytest.mark.parametrize("age", [0.0, 1.0])
def test_a_reversed_load_moves_the_link_by_the_backlash_and_the_wind_up(age):
    spec = replace(QUIET, age=age)
    links, gear = Links(spec=spec, envs=2), spec.aged(age).transmission
    links.run(120, load=torch.tensor([[1.0], [-1.0]]))
    lost = float(links.twist[0] - links.twist[1])
    assert lost == pytest.approx(gear.backlash + 2 / gear.stiffness, rel=0.02)


def test_the_loop_sees_the_motor_and_not_the_link():
    links = Links(spec=replace(QUIET, transmission=replace(QUIET.transmission, backlash=0.2)))
    links.run(150, load=0.1)  # Less than the rotor's friction.
    assert float(links.position) < -0.09
    assert float(links.group.wanted) == pytest.approx(0, abs=0.4)


def test_all_three_targets_count_after_the_delay_and_within_the_limit():
    links = Links(spec=replace(QUIET, drive=replace(QUIET.drive, delay=2 * DT)))
    links.run(3, goal=0.1, speed=2, effort=4, limit=5)
    assert float(links.group.wanted) == pytest.approx(0, abs=0.01)
    links.run(1, goal=0.1, speed=2, effort=4, limit=5)
    assert float(links.group.wanted) == pytest.approx(KP * 0.1 + KD * 2 + 4, abs=0.05)
    assert float(links.group.command) == 5


@pytest.mark.parametrize("rows", [torch.tensor([1], dtype=torch.int32), [1], slice(1, 2)])
def test_a_reset_starts_where_the_joint_is_put_afterwards(rows):
    links, twin = (Links(envs=2, population=Population()) for _ in range(2))
    with torch.inference_mode():
        links.run(20, goal=0.3)
    ages = links.group.actuator.age.clone()
    links.group.reset(rows)
    assert (links.group.actuator.age != ages).flatten().tolist() == [False, True]

    links.position = torch.tensor([[float(links.position[0])], [-2.0]])
    links.velocity = links.velocity * torch.tensor([[1], [0]])
    first = links.run(1, goal=0.3)  # Still the last episode's target.
    later = links.run(5, goal=torch.tensor([[0.3], [-2.0]]))
    assert abs(first[1]) + abs(later[1]) < 0.01
    twin.run(26, goal=0.3)
    assert links.position[0] == twin.position[0]


def test_an_angle_that_wraps_does_not_wind_the_gear():
    links = Links(kp=0.0)
    before = links.run(60, speed=5, load=1)
    links.position = links.position - 4 * math.pi
    assert float(links.run(1, speed=5, load=1)) == pytest.approx(float(before), abs=0.1)


def test_an_environment_that_diverged_is_sound_after_its_reset():
    links = Links()
    links.group.latent()
    links.run(10, goal=1, load=math.nan)
    links.group.reset()
    links.position = links.velocity = torch.zeros(1, 1)
    assert links.run(10, goal=1).isfinite().all()
    assert all(part.isfinite().all() for part in links.group.latent())


def test_a_very_light_link_needs_armature_which_is_then_counted_once():
    light = {"spec": HOBBY_SERVO, "link_inertia": 1e-5, "kp": 10.0, "kd": 0.3}
    with pytest.raises(TwinError, match=r"knee: too light .* `armature` above 0.00024"):
        Links(**light)
    with pytest.warns(UserWarning, match="25 mrad/Nm too much"):
        Links(armature=0.001, **light)
    links = Links(1e-5 + 0.005, armature=0.005, **light)
    links.run(200, goal=0.5, load=0.1)
    assert float(links.position) == pytest.approx(0.5, abs=0.03)
    assert float(links.group.actuator.units.rotor_inertia) == pytest.approx(0.023 - 0.005)


@pytest.mark.parametrize("wrong", [{"inertia": LINK / 3}, {"inertia": LINK / 100}, {"kd": 6.0}])
def test_an_unstable_joint_is_named(wrong):
    with pytest.raises(TwinError, match=r"knee: unstable .* `link_inertia`"):
        Links(**wrong).run(40, goal=0.2, load=1)


def test_one_bad_environment_among_many_does_not_end_the_run():
    inertia = torch.full((200, 1), LINK)
    inertia[0] /= 3
    Links(inertia, envs=200).run(40, goal=0.2, load=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"link_inertia": 0.0}, "knee: `link_inertia` must be"),
        ({"link_inertia": math.inf}, "knee: `link_inertia` must be"),
        ({"link_inertia": [1.0, 2.0]}, "one for each of knee"),
        ({"armature": PLANETARY.rotor_inertia}, "half of it"),
        ({"spec": "PLANETARY"}, "needs a Spec"),
        ({"spec": {"gear": 3}}, "not the fields of a Spec"),
        ({"options": {"haste": 2}}, "haste"),
        ({"options": {"servo": object()}}, "cannot hold a `servo`"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(TwinError, match=cause):
        Links(**settings)


def test_a_spec_survives_a_configuration_file():
    given = {"spec": QUIET.measured(friction_shift=[0.1, 0.3]), "population": Population()}
    stored = json.loads(json.dumps({key: plain(value) for key, value in given.items()}))
    one, other = (Links(names="ab", **each).run(10, goal=0.3) for each in (given, stored))
    assert torch.equal(one, other)


def test_the_observation_follows_the_order_of_the_joints():
    new, worn = Links(names="ac").group, Links(names="b", spec=replace(QUIET, age=1.0)).group
    true = stacked_latent([new, worn], ["a", "passive", "b", "c"], "true").reshape(3, 5)
    assert (true.abs().sum(1) > 0.1).tolist() == [False, True, False]
    with pytest.raises(TwinError, match="true, published, confidence"):
        stacked_latent([new], "ac", "truth")
    with pytest.raises(TwinError, match="no latent"):
        stacked_latent([], "ac", "true")


LEG = """
<mujoco><default><joint armature="0.5"/><geom type="capsule" size="0.02"/></default><worldbody>
  <body><freejoint/><geom type="box" size=".2 .1 .05"/>
    <body><joint name="hip" axis="1 0 0"/><geom fromto="0 0 0 0 .1 0"/>
      <body pos="0 .1 0"><joint name="thigh" axis="0 1 0"/><geom fromto="0 0 0 0 0 -.2"/>
        <body pos="0 0 -.2"><joint name="knee" axis="0 1 0"/><geom fromto="0 0 0 0 0 -.2"/>
  </body></body></body></body>
  <body><joint name="wheel"/><geom type="sphere" size="0.1" mass="1"/></body>
  <body><joint name="rail" type="slide"/><geom type="sphere"/></body>
</worldbody></mujoco>
"""


def test_no_motion_of_a_leg_is_lighter_than_its_link_inertias():
    model = mujoco.MjModel.from_xml_string(LEG)
    found = link_inertias(model)
    assert found.pop("wheel") == pytest.approx(0.9 * 0.4 * 0.1**2)
    assert model.dof_armature[6] == 0.5

    bare = mujoco.MjModel.from_xml_string(LEG.replace("0.5", "0"))
    data, inverse, worst = mujoco.MjData(bare), np.empty((bare.nv, bare.nv)), 0
    for data.qpos[7:10] in np.random.default_rng(1).uniform(-np.pi, np.pi, (300, 3)):
        mujoco.mj_forward(bare, data)
        mujoco.mj_solveM(bare, data, inverse, np.eye(bare.nv))
        worst = max(worst, *np.linalg.eigvals(inverse[6:9, 6:9] * list(found.values())).real)
    assert 0.7 < worst < 1
    with pytest.raises(TwinError, match="rail: an ageing actuator needs a hinge"):
        link_inertias(model, ["knee", "rail"])
