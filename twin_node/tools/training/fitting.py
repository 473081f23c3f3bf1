"""Fits the network to examples: both parts on short records, then the readout on long ones."""

from collections.abc import Callable, Iterable

import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.encoder.windows import CHANNELS, MOST_WINDOWS, informative
from twin_node.model.latent import SHIFTS
from twin_node.tools.training.examples import Examples
from twin_node.tools.training.network import Readout, Trunk

MISSING = {
    ("load",): 0.04,
    ("excess", "friction", "load"): 0.01,
    ("excess", "command_error"): 0.02,
    ("command_error",): 0.6,
    ("position_error",): 0.5,
    ("temperature",): 0.3,
    ("vibration",): 0.6,
}
"""The share of joints without each group of inputs. Most robots send joint states alone."""

UNSIGNED = ("temperature", "vibration")
"""The inputs that stay as they are when a joint's positive direction is turned round."""

SHORT = 4
"""Windows of each time in the first stage. Few, so that an update sees many joints."""

WITHOUT_BASELINE = 0.1
"""The share of joints whose baseline the encoder is taken not to have seen."""

IMPORTANCE = torch.tensor([1.0, 2.0, 1.0, 0.3, 0.7, 1.0])
"""Of each output. Breakaway and backlash are what the analytical layer cannot give."""


def minimise(
    loss: Callable[[], Tensor], parameters: Iterable[nn.Parameter], updates: int, rate: float
) -> None:
    """AdamW over one cycle of the learning rate."""
    weights = list(parameters)
    optimiser = torch.optim.AdamW(weights, rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, updates + 10, pct_start=0.1)
    for _ in track(range(updates), "Training", console=Console(stderr=True), transient=True):
        optimiser.zero_grad()
        loss().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()


def varied(windows: Tensor) -> Tensor:
    """Each joint's windows with some inputs withheld, and for half of them mirrored."""
    factor = torch.ones(len(windows), 2, len(CHANNELS))
    factor[torch.rand(len(windows)) < 0.5] = torch.tensor(
        [1.0 if name in UNSIGNED else -1.0 for name in CHANNELS]
    )
    for names, share in MISSING.items():
        withheld = torch.rand(len(windows)) < share
        for name in names:
            factor[withheld, :, CHANNELS.index(name)] = torch.nan
    # A topic may come or go after the baseline, when vibration has no baseline level yet.
    optional = factor[..., CHANNELS.index("command_error") :]
    optional[torch.rand(optional.shape) < 0.08] = torch.nan
    factor[:, 0, CHANNELS.index("vibration")] = torch.nan
    return windows * factor[:, :, None, :, None]


def summarise(trunk: Trunk, windows: Tensor) -> tuple[Tensor, Tensor]:
    """Of (joints, 2, windows, channels, steps): each window's summary, and whether it counts."""
    summaries = trunk(windows.flatten(0, 2)).reshape(*windows.shape[:3], -1)
    return summaries, torch.from_numpy(informative(windows.numpy()))


def summarise_all(trunk: Trunk, examples: Examples) -> tuple[Tensor, Tensor]:
    with torch.no_grad():
        groups = torch.split(torch.from_numpy(examples.windows), 6)
        parts = [summarise(trunk, varied(windows)) for windows in groups]
    summaries, counted = zip(*parts, strict=True)
    return torch.cat(summaries), torch.cat(counted)


def pooled(summaries: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
    """What `Readout` takes."""
    counts = counted.sum(2).float()
    return (summaries * counted[..., None]).sum(2) / counts.clamp(min=1)[..., None], counts


def fit(examples: Examples, updates: int) -> tuple[Trunk, Readout, Tensor]:
    """Maximise the likelihood of the truth under long-tailed errors. Also returns the latents."""
    trunk, readout = Trunk(), Readout()
    windows, truth = torch.from_numpy(examples.windows), torch.from_numpy(examples.truth)
    accelerated = torch.from_numpy(examples.accelerated)

    def misfit(rows: Tensor, summaries: Tensor, counted: Tensor) -> Tensor:
        counted[torch.rand(len(rows)) < WITHOUT_BASELINE, 0] = False
        mean, scale, odds = readout(*pooled(summaries, counted))
        phase = nn.functional.binary_cross_entropy_with_logits(odds, accelerated[rows])
        nll = scale.log() + (mean - truth[rows]).abs() / scale  # Of a Laplace distribution.
        # Unweighted, the likelihood would spend all its effort on what is easy already.
        loss: Tensor = (nll * scale.detach().sqrt() * IMPORTANCE).sum(1).mean() + phase / 4
        return loss

    def short_records() -> Tensor:
        rows = torch.randint(len(truth), (24,))
        picked = torch.rand(len(rows), 2, MOST_WINDOWS).argsort(2)[..., :SHORT]
        chosen = windows[rows[:, None, None], torch.arange(2)[:, None], picked]
        return misfit(rows, *summarise(trunk, varied(chosen)))

    minimise(short_records, [*trunk.parameters(), *readout.parameters()], updates, 4e-3)
    summaries, counted = summarise_all(trunk, examples)

    def long_records() -> Tensor:
        rows = torch.randint(len(truth), (96,))
        share = 1 - torch.rand(len(rows), 2, 1) ** 2
        kept = torch.rand(len(rows), 2, MOST_WINDOWS) < share
        return misfit(rows, summaries[rows], counted[rows] & kept)

    minimise(long_records, readout.parameters(), updates // 2, 1.5e-3)
    latent = readout(*pooled(summaries, counted))[0][:, : len(SHIFTS)].detach()
    return trunk.eval(), readout.eval(), latent


def new_perceptron(inputs: int, width: int, outputs: int, *copies: int) -> Perceptron:
    """Random hidden layers, and an output of zero."""

    def layer(rows: int, columns: int, scale: float) -> nn.Parameter:
        return nn.Parameter(scale * torch.randn(*copies, rows, columns) / rows**0.5)

    hidden = layer(inputs, width, 1), layer(1, width, 0.3), layer(width, width, 1)
    return Perceptron(
        *hidden, layer(1, width, 0), layer(width, outputs, 0), layer(inputs, outputs, 0)
    )


def fit_residual(examples: Examples, latent: Tensor, updates: int) -> Perceptron:
    """The shared residual, given the latent that the network reads off each joint.

    A term for what healthy joints miss is fitted beside it, and dropped: that much is peculiar to
    the simulator, and on a real UR10e it made the expected torque worse.
    """
    history, missed = torch.from_numpy(examples.history), torch.from_numpy(examples.missed)
    factors = nn.functional.pad(latent, (1, 0), value=1.0)
    network = new_perceptron(history.shape[-1], 32, factors.shape[1])

    def misfit() -> Tensor:
        rows, moments = torch.randint(len(missed), (512,)), torch.randint(missed.shape[1], (512,))
        torque = (network(history[rows, moments]) * factors[rows]).sum(1)
        return nn.functional.smooth_l1_loss(torque, missed[rows, moments], beta=0.1)

    minimise(misfit, network, updates, 5e-3)
    network = network._replace(last=network.last[:, 1:], direct=network.direct[:, 1:])
    return network.map(lambda weights: weights.detach().numpy().copy())
