"""Trains one small policy in the Gymnasium environment, by short-horizon policy gradients.

The rollouts are the environment's own. It is not differentiable, so the gradient of its reward is
carried back through a linear model of a PD-controlled joint: each deviation below is zero in value,
and exists only for its derivative.
"""

from dataclasses import replace

import gymnasium
import numpy as np
import torch
from scipy.linalg import expm

from twin_node.sim import STRAIN_WAVE
from twin_node.sim.gym import Observer
from twin_node.sim.gym.envs import CHANGE_SCALE, ERROR_SCALE
from twin_node.sim.gym.observer import BANDWIDTH, HISTORY_GAIN, USUAL_SAG
from twin_node.sim.gym.rigs import DAMPING_RATIO

WHOLE_LIFE = (0.0, 0.82, 0.91, 0.96, 1.0)
"""Quantiles of age that make wear even. Even ages would show a policy mostly unworn joints."""

VARIANTS = {
    "new": {"latent": "none", "ages": (0.0,)},
    "randomised": {"latent": "none", "ages": WHOLE_LIFE},
    "conditioned": {"latent": "published", "ages": WHOLE_LIFE},
    "truth": {"latent": "true", "ages": WHOLE_LIFE},
}

DELAY = 0.004  # s, of the arm's commands.
JOINT = replace(
    STRAIN_WAVE,
    transmission=replace(STRAIN_WAVE.transmission, stiffness=3e5),
    drive=replace(STRAIN_WAVE.drive, delay=DELAY - 0.001, jitter=0.002),
)
"""The preset, with what one would know of the arm when new: its delay, and that it is stiff."""

SPREADS = {"spread": 0.06, "wear_spread": 0.3}  # As wide as the arms in ageing_arm.py differ.

ENVS, UPDATES, HORIZON, WIDTH = 128, 1000, 10, 64
LEARNING_RATE = 1e-2
STUCK_SHARE = (
    0.1  # Of its response that a stuck motor is credited with, so it learns to break away.
)
DRAG = 5.0  # 1/s: viscous friction over inertia, for a middling link.


class Policies:
    """Independent perceptrons side by side. Each layer is (seeds, inputs and a bias, outputs)."""

    def __init__(self, layers):
        self.layers = layers

    @classmethod
    def untrained(cls, seeds):
        shapes = (Observer.SIZE + 1, WIDTH), (WIDTH + 1, WIDTH), (WIDTH + 1, 1)
        draws = [torch.Generator().manual_seed(seed) for seed in seeds]
        layers = [torch.stack([torch.randn(s, generator=d) for d in draws]) for s in shapes]
        sizes = 0.1, 0.1, 0.01
        return cls([(s * layer).requires_grad_() for s, layer in zip(sizes, layers, strict=True)])

    def __getitem__(self, index):
        return Policies([layer[index, None] for layer in self.layers])

    def __call__(self, seen):
        """Actions for rows that are shared out evenly. Each move is mirrored to go forward."""
        heading = torch.where(seen[:, 3 * Observer.HISTORY + 1, None] < 0, -1.0, 1.0)
        x = torch.cat([heading * seen[:, : Observer.SIGNED], seen[:, Observer.SIGNED :]], 1)
        x = x.view(len(self.layers[0]), -1, Observer.SIZE)
        for depth, layer in enumerate(self.layers):
            x = torch.baddbmm(layer[:, -1:], torch.relu(x) if depth else x, layer[:, :-1])
        return (heading * x.view(-1, 1) / Observer.FULL_ACTION).clamp(-1, 1)


class RotatedAdam:
    """Adam for one layer, in the eigenbasis of its gradients' covariance, as in SOAP.

    A history's entries are nearly collinear, which a step size for each weight cannot undo.
    """

    def __init__(self, layer):
        self._layer, self._count = layer, 0
        self._mean = self._square = self._rows = self._columns = 0.0

    @torch.no_grad()
    def step(self, gradient, rate):
        self._rows = 0.98 * self._rows + gradient @ gradient.mT
        self._columns = 0.98 * self._columns + gradient.mT @ gradient
        if self._count % 20 == 0 or self._count < 10:
            self._bases = [
                torch.linalg.eigh(x.double())[1].float() for x in (self._rows, self._columns)
            ]
        (left, right), self._count = self._bases, self._count + 1
        self._mean = 0.9 * self._mean + 0.1 * gradient
        self._square = 0.98 * self._square + 0.02 * (left.mT @ gradient @ right) ** 2
        size = (self._square / (1 - 0.98**self._count)).sqrt() + 1e-7
        self._layer -= rate * left @ (left.mT @ self._mean @ right / size).clamp(-1, 1) @ right.mT


def linear_model():
    """Takes a step's newest history and its action to the next step's newest history."""
    rates = np.zeros((3, 3))
    rates[0, 1] = BANDWIDTH
    rates[1] = -BANDWIDTH, -2 * DAMPING_RATIO * BANDWIDTH - DRAG, -BANDWIDTH * HISTORY_GAIN
    arrival = np.zeros((3, 4))
    arrival[:2, :3], arrival[2, 3] = expm(rates * DELAY)[:2], Observer.FULL_ACTION
    return torch.tensor((expm(rates * (Observer.PERIOD - DELAY)) @ arrival).T, dtype=torch.float32)


def environment(variant, envs, **changes):
    settings = {"actuator": JOINT, "time_compression": 0, "seconds": 4.0} | SPREADS
    return gymnasium.make_vec(
        "twin_node/AgeingJoint-v0", envs, **settings | VARIANTS[variant] | changes
    )


def train(variant, seeds, updates=UPDATES):
    """A policy for each seed, on joints of its own. All variants draw the same links and moves."""
    policy, env = Policies.untrained(seeds), environment(variant, ENVS * len(seeds))
    optimisers, model = [RotatedAdam(layer) for layer in policy.layers], linear_model()
    seen = torch.from_numpy(env.reset(seed=seeds[0])[0])
    past = 3 * Observer.HISTORY
    for update in range(updates):
        deviation, cost = torch.zeros(len(seen), past), 0.0
        radians = USUAL_SAG * seen[:, Observer.SIGNED].exp() / HISTORY_GAIN
        for _ in range(HORIZON):
            given = torch.cat([seen[:, :past] + deviation, seen[:, past:]], 1)
            action = policy(given)
            after, _, _, over, info = env.step(action.detach().numpy())
            newest = torch.cat([deviation[:, :3], action - action.detach()], 1) @ model
            held = torch.stack([deviation[:, 0], 0 * newest[:, 1], newest[:, 2]], 1)
            stuck = torch.from_numpy(info["motor_velocity"] == 0)[:, None]
            newest = torch.where(stuck, held.lerp(newest, STUCK_SHARE), newest)
            deviation = torch.cat([newest, deviation[:, :-3]], 1)
            error = torch.from_numpy(info["error"]).float() + radians * newest[:, 0]
            change = action[:, 0] - given[:, 2] / Observer.FULL_ACTION
            cost = cost + (error / ERROR_SCALE) ** 2 + (change / CHANGE_SCALE) ** 2
            seen = torch.from_numpy(env.reset()[0] if over[0] else after)
            if over[0]:
                break
        gradients = torch.autograd.grad(cost.sum(), policy.layers)
        # Each is scaled to one, so that a rare oscillating joint does not undo the rest.
        norm = sum(each.square().sum((1, 2), keepdim=True) for each in gradients).sqrt()
        rate = LEARNING_RATE * min((update + 1) / 20, 1 - update / updates)
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient / norm, rate)
    return Policies([layer.detach() for layer in policy.layers])
