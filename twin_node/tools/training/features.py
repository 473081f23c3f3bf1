"""What physics suggests looking at in windows (batch, channels, steps). None of it is learned."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from twin_node.core.encoder.windows import CHANNELS, STEPS, WINDOW
from twin_node.model.latent import CROSSING_TIME

SPEEDS = (0.025, 0.06, 0.14, 0.33, 0.75, 1.7)
"""Usual speeds around which the excess is averaged: a friction curve."""

DISTANCES = (0.2, 0.45, 1.0, 2.2, 5.0, 11.0, 25.0, 55.0)
"""Likewise for the travel since setting off, in crossing times. Within backlash, a motor is free of
the friction and the inertia of its link."""

FREQUENCIES = (6, 9, 12, 16, 20, 25, 31, 38)
"""Hz at which torque is compared with acceleration. A gear's resonance bends their ratio."""

MOVES, LAGS = 0.06, (0, 1, 2, 4)
"""The speed that marks a start, and the steps before it at which friction's hold is averaged."""

FIXED = 3 * len(SPEEDS) + 2 * len(DISTANCES) + 3 * len(FREQUENCIES) + 2 * (len(LAGS) + 2)
"""How many averages these make."""

STILL, LIGHT_LOAD = 0.01, 0.4
"""The speed under which a joint has stopped, and the load under which its teeth may part."""

POSITION_ERROR_UNIT = 1e-3
"""rad: a typical tracking error."""

STEP = WINDOW / STEPS


def squash(values: Tensor) -> Tensor:
    """Linear near zero and logarithmic beyond one, so that outliers do not swamp the rest."""
    return values.sign() * (1 + values.abs()).log()


def features(window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The convolution's inputs, and the weighted sums and the weights of the fixed averages.

    Inputs are of order one, and zero where they are missing; flags say which are.
    """
    velocity, friction, load, excess, command, error, temperature, vibration = window.unbind(1)
    direction, acceleration = torch.tanh(20 * velocity), 30 * _change(velocity)
    started, travel, released, fallen_behind = _travel(_filled(velocity), _filled(load))
    signals = [
        10 * velocity.abs(),
        2 * direction,
        acceleration * direction,
        3 * _change(acceleration) * direction,
        5 * load * direction,
        5 * load.abs(),
        4 * (excess + friction).abs() - 3,
        5 * excess * direction,
        20 * _change(excess) * direction,
        20 * _change(excess) * load.sign(),
        command * direction,
        error * direction / POSITION_ERROR_UNIT,
        (temperature - 35) / 20,
        vibration - 1,
        started,
        travel,
        released,
        fallen_behind,
    ]
    flags = window[:, CHANNELS.index("excess") :].isnan().float()
    inputs = torch.cat([squash(_filled(torch.stack(signals, 1))), flags], 1)
    averages = _curves(window, travel), _starts(velocity, excess + friction), _ringing(window)
    sums, weights = zip(*averages, strict=True)
    return inputs, torch.cat(sums, 1), torch.cat(weights, 1)


def _curves(window: Tensor, travel: Tensor) -> tuple[Tensor, Tensor]:
    """The excess that opposes the motion, over the friction expected.

    By speed: forwards, backwards and while slowing. By travel: always, and under a light load.
    """
    usable = ~(window[:, 0] + window[:, 1] + window[:, 3]).isnan()[:, None]
    velocity, friction, load, excess = _filled(window[:, :4].clamp(-10, 10)).unbind(1)
    slowing = _filled(_change(velocity)) * velocity < 0
    terms = torch.stack([4 * excess * velocity.sign(), friction.abs()], 1) * usable / STEPS

    def around(values: Tensor, centres: tuple[float, ...], *cases: Tensor) -> Tensor:
        apart = values.clamp(min=1e-4).log()[..., None] - torch.tensor(centres).log()
        return (
            torch.cat([terms * case[:, None] for case in cases], 1) @ (1 - 1.2 * apart.abs()).relu()
        )

    by_speed = around(velocity.abs(), SPEEDS, velocity > 0, velocity < 0, slowing)
    by_travel = around(travel, DISTANCES, ~slowing, ~slowing * (-load.abs() / LIGHT_LOAD).exp())
    sums, weights = (
        torch.cat([each[:, part::2].flatten(1) for each in (by_speed, by_travel)], 1)
        for part in (0, 1)
    )
    return sums, weights


def _starts(velocity: Tensor, held: Tensor) -> tuple[Tensor, Tensor]:
    """The torque that friction took before each start, its peak, and the leap that followed.

    Each is averaged twice: over all starts, and over those from a long rest.
    """

    def earlier(values: Tensor, lag: int) -> Tensor:
        return pad(values[:, : STEPS - lag], (lag, 0), value=torch.nan)

    speed, way = velocity.abs(), _filled(velocity).sign()
    before = torch.stack([earlier(held, lag) * way for lag in range(max(LAGS) + 2)], 1)
    starts = (speed > MOVES) & (earlier(speed, 1) <= MOVES) & ~before.sum(1).isnan()
    rested = starts & (earlier(speed, 3) + earlier(speed, 5) < MOVES / 2)
    before = _filled(before).clamp(-5, 5)
    values = [*(before[:, lag] for lag in LAGS), before.amax(1), 3 * _filled(speed)]
    cases = torch.stack([starts, rested], 2).float()
    sums = (3 * torch.stack(values, 1) - 2) @ cases
    return sums.flatten(1), cases.sum(1, keepdim=True).expand_as(sums).flatten(1)


def _ringing(window: Tensor) -> tuple[Tensor, Tensor]:
    """At each frequency: the phase between torque and acceleration, and the size of both."""
    steps = torch.arange(STEPS) + 0.5
    angles = 2 * math.pi * STEP * steps[:, None] * torch.tensor(FREQUENCIES)
    taper = torch.sin(math.pi * steps / STEPS)[:, None] ** 2
    changes = _filled(_change(torch.stack([window[:, 0], window[:, 2] + window[:, 3]], 1)))
    (a, p), (b, q) = ((changes @ (taper * f(angles))).unbind(1) for f in (torch.cos, torch.sin))
    motion, torque = ((x * x + y * y).clamp(min=1e-8).sqrt() for x, y in ((a, b), (p, q)))
    both = (motion * torque).sqrt()
    sums = [3 * (a * p + b * q) / both, 3 * (a * q - b * p) / both, both * (torque / motion).log()]
    return torch.cat(sums, 1), torch.cat([both, both, both], 1)


def _travel(velocity: Tensor, load: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """How lately the motor set off and how far it has gone, and the same since its load reversed.

    The first distance is the backlash when a link that friction holds is taken along again. The
    second is measured against a link that coasts, and is the backlash when the far flank strikes.
    """
    position, steps = velocity.cumsum(1) * STEP / CROSSING_TIME, torch.arange(STEPS).float()
    signals = torch.stack([velocity, load], 1)
    signs = signals.sign() * (signals.abs() > torch.tensor([[STILL], [0.0]]))
    latest = pad((signs[..., 1:] != signs[..., :-1]).float(), (1, 0)) * steps
    for reach in (1, 2, 4, 8, 16, 32):  # A running maximum, which ONNX lacks.
        latest = torch.maximum(latest, pad(latest[..., :-reach], (reach, 0)))
    turned, released = latest.unbind(1)
    parted = (released - 3).clamp(min=0)  # The modelled load lags by three steps.
    since_turn = position - position.gather(1, (turned - 1).clamp(min=0).long())
    coasted = velocity.gather(1, parted.long()) * (steps - parted) * STEP / CROSSING_TIME
    since_release = position - position.gather(1, parted.long()) - coasted
    return (
        (turned > 0) * 3 * torch.exp((turned - steps) / 10),
        (turned > 0) * since_turn.abs(),
        (released > 0) * 3 * torch.exp((released - steps) / 10),
        (released > 0) * since_release.abs(),
    )


def _change(values: Tensor) -> Tensor:
    """From one step to the next; NaN at the first, and beside a missing one."""
    return pad(values[..., 1:] - values[..., :-1], (1, 0), value=torch.nan)


def _filled(values: Tensor) -> Tensor:
    return values.where(~values.isnan(), 0.0)
