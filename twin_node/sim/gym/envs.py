"""The rigs behind Gymnasium's two interfaces."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array, Mask
from twin_node.sim.actuator import Actuator
from twin_node.sim.gym.observer import LIMIT, USUAL_SPEED, Observer
from twin_node.sim.gym.rigs import CYCLE, Rigs
from twin_node.sim.population import Population
from twin_node.sim.presets import STRAIN_WAVE
from twin_node.sim.spec import Spec

LATENTS = ("none", "published", "true")

ERROR_SCALE, CHANGE_SCALE = 1e-3, 0.1
"""The rad of error, and the change of action in a step, that each cost a reward of 1."""

SETTLING_STEPS = 2
"""Taken within a reset, in which the link drops onto its flank and the command arrives."""

_Info = dict[str, Any]


class AgeingJointVectorEnv(VectorEnv[Array, Array, Any]):
    """`num_envs` joints, each with its own link and moves, in one batched `Actuator`.

    `latent` is what the observation holds of a joint's wear: "none", "published" or "true".
    Each episode draws a unit around `actuator`, with the spreads of a `Population`, and an age, of
    which `ages` are evenly spaced quantiles. All episodes last `seconds`, and the step after their
    end resets them. Raises `TwinError` for an argument or an action that makes no sense.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        latent: str = "published",
        ages: Sequence[float] = (0.0, 1.0),
        actuator: Spec = STRAIN_WAVE,
        spread: float = Population.spread,
        wear_spread: float = Population.wear_spread,
        time_compression: float = 1.0,
        seconds: float = 6.0,
    ) -> None:
        self._ages = np.atleast_1d(np.asarray(ages, float))
        if latent not in LATENTS:
            raise TwinError(f"`latent` is one of {', '.join(map(repr, LATENTS))}, not {latent!r}")
        if num_envs < 1:
            raise TwinError(f"`num_envs` must be at least 1, not {num_envs}")
        if not (self._ages.size and np.all(np.diff([0, *self._ages, 1]) >= 0)):
            raise TwinError(f"`ages` must be in order, from 0 to 1 at most, not {ages}")
        if not Observer.PERIOD <= seconds < math.inf:
            raise TwinError(f"`seconds` must be finite, and a step at least, not {seconds}")
        sizes = {"spread": spread, "wear_spread": wear_spread, "time_compression": time_compression}
        for name, size in sizes.items():
            if not 0 <= size < math.inf:
                raise TwinError(f"`{name}` must be finite and not negative, not {size}")

        self.num_envs, self._latent, self._kind = num_envs, latent, actuator
        self._population = Population(spread=spread, wear_spread=wear_spread)
        self._compression, self._length = time_compression, round(seconds / Observer.PERIOD)
        self._rigs: Rigs | None = None
        self.single_observation_space = Box(-LIMIT, LIMIT, (Observer.SIZE,), np.float32)
        self.single_action_space = Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: _Info | None = None
    ) -> tuple[Array, _Info]:
        """Draw new joints, links and moves for every environment."""
        if options:
            raise TwinError(f"a reset takes no options, and was given {', '.join(options)}")
        super().reset(seed=seed)
        rng = self.np_random
        if seed is not None or self._rigs is None:
            self._actuator = Actuator(
                self._kind,
                (self.num_envs, 1),
                CYCLE,
                population=self._population,
                time_compression=self._compression,
                seed=int(rng.integers(2**31)),
                usual_speed=USUAL_SPEED,
            )
        quantiles = np.linspace(0, 1, len(self._ages))
        share = np.interp(rng.random(self.num_envs), quantiles, self._ages)
        used = np.ravel(self._kind.age)
        self._rigs = rigs = Rigs(self._actuator, self._kind, used + (1 - used) * share, rng)
        self._steps = 0
        for _ in range(SETTLING_STEPS):
            rigs.step(np.zeros(self.num_envs))
        return self._observe(rigs)

    def step(self, actions: Array) -> tuple[Array, Array, Mask, Mask, _Info]:
        """Hold (environments, 1) actions for 20 ms. They are clipped to ±1."""
        wanted, never = np.asarray(actions, float), np.zeros(self.num_envs, bool)
        if (rigs := self._rigs) is None:
            raise TwinError("the environment needs a `reset` before its first step")
        if wanted.shape != (self.num_envs, 1):
            raise TwinError(f"the actions have shape {wanted.shape}, not {(self.num_envs, 1)}")
        if not np.isfinite(wanted).all():
            raise TwinError("an action is not finite")
        if self._steps == self._length:
            seen, info = self.reset()
            return seen, np.zeros(self.num_envs), never, never.copy(), info

        action = np.clip(wanted[:, 0], -1, 1)
        change = action - rigs.action
        rigs.step(action)
        self._steps += 1
        seen, info = self._observe(rigs)
        reward = -((info["error"] / ERROR_SCALE) ** 2) - (change / CHANGE_SCALE) ** 2
        return seen, reward, never, never | (self._steps == self._length), info

    def _observe(self, rigs: Rigs) -> tuple[Array, _Info]:
        hidden = self._latent == "none"
        latent = 0.0 if hidden else getattr(self._actuator.latent(), self._latent)[:, 0]
        seen, error = rigs.observe(latent)
        speed = self._actuator.rotor.velocity[:, 0].copy()
        info = {"error": error, "motor_velocity": speed, "age": self._actuator.age[:, 0]}
        return seen, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}


class AgeingJointEnv(gymnasium.Env[Array, Array]):
    """One joint. It takes the keywords of `AgeingJointVectorEnv`, which is far faster."""

    def __init__(self, **settings: Any) -> None:
        self._batch = AgeingJointVectorEnv(1, **settings)
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: _Info | None = None
    ) -> tuple[Array, _Info]:
        super().reset(seed=seed)
        seen, info = self._batch.reset(seed=int(self.np_random.integers(2**31)), options=options)
        self._over = False
        return seen[0], _first(info)

    def step(self, action: Array) -> tuple[Array, float, bool, bool, _Info]:
        if self._over:
            raise TwinError("the episode is over, and the environment needs a `reset`")
        seen, reward, _, truncated, info = self._batch.step(np.asarray(action)[None])
        self._over = bool(truncated[0])
        return seen[0], float(reward[0]), False, self._over, _first(info)


def _first(info: _Info) -> _Info:
    return {key: float(values[0]) for key, values in info.items() if not key.startswith("_")}
