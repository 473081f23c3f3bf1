"""The Gymnasium environment: its contract, and that wear reaches the link and the observation."""

import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from twin_node import TwinError
from twin_node.sim import STRAIN_WAVE
from twin_node.sim.gym import Observer
from twin_node.sim.gym.moves import Moves

NAME = "twin_node/AgeingJoint-v0"
STILL = dict.fromkeys(
    ("position_error", "velocity_error", "action", "preview", "acceleration", "feedforward"), 0.0
)


def episode(steps, act=lambda seen: 0 * seen[:, :1], **settings):
    """Observations, rewards and link errors of 32 environments, with time first."""
    envs, rows = gymnasium.make_vec(NAME, 32, **settings), []
    seen, _ = envs.reset(seed=1)
    for _ in range(steps):
        seen, reward, _, _, info = envs.step(act(seen))
        rows.append((seen, reward, info["error"]))
    return [np.array(each) for each in zip(*rows, strict=True)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("latent", ["none", "published", "true"])
def test_it_passes_gymnasiums_checks(latent):
    check_env(gymnasium.make(NAME, latent=latent).unwrapped)


def test_the_simulator_needs_no_gymnasium():
    code = "import sys; sys.modules['gymnasium'] = None; import twin_node.sim"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_only_the_latent_differs_between_the_choices():
    none, published, true = (
        episode(5, latent=latent, ages=(1.0,))[0] for latent in ("none", "published", "true")
    )
    assert np.array_equal(none[..., :-5], true[..., :-5])
    assert np.array_equal(none[..., :-5], published[..., :-5])
    assert not none[..., -5:].any()
    assert true[..., -5].mean() == pytest.approx(np.log(1.5) / 0.25, abs=0.3)
    assert 0.05 < np.std(published[..., -5] - true[..., -5]) < 1


def test_a_worn_joint_lags_more_and_pushing_along_the_move_helps():
    def push(seen):
        return seen[:, 3 * Observer.HISTORY, None] * 1.5 / Observer.FULL_ACTION

    new, worn, pushed = (
        abs(episode(50, *act, ages=(age,), latent="none")[2]).mean()
        for age, act in ((0.0, ()), (1.0, ()), (1.0, (push,)))
    )
    assert 1.3 * new < worn < 2 * new
    assert pushed < 0.7 * worn


def test_the_reward_costs_error_and_a_change_of_clipped_action():
    _, reward, error = episode(2, lambda seen: 0 * seen[:, :1] + 3)
    assert reward + (1e3 * error) ** 2 == pytest.approx(np.outer([-100, 0], np.ones(32)))


def test_ages_are_quantiles_of_the_remaining_life():
    half_used = replace(STRAIN_WAVE, age=0.5)
    envs = gymnasium.make_vec(NAME, 1000, ages=(0, 0.8, 1), actuator=half_used)
    ages = envs.reset(seed=0)[1]["age"]
    assert np.quantile(ages, [0, 0.25, 0.5, 1]) == pytest.approx([0.5, 0.7, 0.9, 1], abs=0.03)


def test_a_joint_ages_within_an_episode():
    seen = episode(50, latent="true", ages=(0.1,), time_compression=1e8)[0]
    assert np.mean(seen[-1, :, -5] - seen[0, :, -5]) > 0.2


def test_the_step_after_the_last_draws_new_joints():
    envs, idle = gymnasium.make_vec(NAME, 3, seconds=0.04), np.zeros((3, 1))
    ages = envs.reset(seed=0)[1]["age"]
    assert [envs.step(idle)[3].all() for _ in range(2)] == [False, True]
    _, reward, _, truncated, info = envs.step(idle)
    assert not reward.any()
    assert not truncated.any()
    assert abs(info["age"] - ages).min() > 1e-3


def test_the_moves_are_smooth_and_their_derivatives_agree():
    moves, parts = Moves(8, np.random.default_rng(0)), []
    for t in np.arange(0, 6, 0.02):
        moves.renew(t)
        parts.append(moves.at(t + 0.002 * np.arange(10)))
    position, velocity, acceleration = np.concatenate(parts, 1)
    assert abs(velocity[-1000:]).max(0).min() > 0
    assert np.gradient(position, 0.002, axis=0) == pytest.approx(velocity, abs=0.01)
    assert np.gradient(velocity, 0.002, axis=0) == pytest.approx(acceleration, abs=0.1)


def test_joints_of_any_size_look_alike():
    size = np.array([1.0, 7.0])
    observer = Observer(2 * size, 300 * size)
    first = observer(**STILL | {"position_error": 1e-3, "feedforward": 3 * size})
    second = observer(**STILL)
    assert first[0] == pytest.approx(first[1])
    assert first[0, 0] == second[0, 3] == pytest.approx(5 * 1e-3 * 300 / 2)
    assert observer.torque([0.5, -4]) == pytest.approx([8, -112])


def test_the_same_backlash_looks_alike_at_any_usual_speed():
    speed, latent = np.array([0.1, 0.3, 1.0]), np.zeros((3, 5))
    latent[:, 4] = np.arcsinh(1e-3 / (speed * 0.002)) / 1.5
    seen = Observer(1, np.ones(3), speed)(**STILL, latent=latent)
    assert seen[:, -1] == pytest.approx(latent[1, 4])


@pytest.mark.parametrize(
    "wrong",
    [
        {"latent": "secret"},
        {"ages": (0.8, 0.2)},
        {"ages": (0, 2)},
        {"ages": ()},
        {"seconds": 0},
        {"spread": -1},
        {"time_compression": np.nan},
    ],
)
def test_a_bad_setting_is_named(wrong):
    with pytest.raises(TwinError, match=f"`{next(iter(wrong))}`"):
        gymnasium.make(NAME, **wrong)


def test_a_bad_step_is_refused():
    env = gymnasium.make(NAME, seconds=0.02).unwrapped
    with pytest.raises(TwinError, match="before its first step"):
        env.step([0])
    env.reset()
    with pytest.raises(TwinError, match="shape"):
        env.step([0, 0])
    with pytest.raises(TwinError, match="not finite"):
        env.step([np.nan])
    env.step([0])
    with pytest.raises(TwinError, match="episode is over"):
        env.step([0])


def test_an_observer_names_a_bad_signal():
    with pytest.raises(TwinError, match="`friction` must be positive"):
        Observer(0, [1, 1])
    with pytest.raises(TwinError, match="`preview` has shape"):
        Observer(1, [1, 1])(**STILL | {"preview": [0, 0]})
    with pytest.raises(TwinError, match="`latent` is not finite"):
        Observer(1, [1, 1])(**STILL, latent=np.nan)
