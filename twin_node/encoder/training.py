"""Trains the encoder on the simulator and exports it: `python -m twin_node.encoder.training`."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from rich.console import Console
from rich.progress import track

from twin_node.encoder.evaluation import scorecard
from twin_node.encoder.examples import Examples, simulate
from twin_node.encoder.latent import pool
from twin_node.encoder.network import Network
from twin_node.encoder.runtime import WEIGHTS
from twin_node.encoder.windows import CHANNELS, STEPS, in_motion
from twin_node.resources import shipped

JOINTS, HELD_OUT_JOINTS = 1200, 150
"""Of each kind at each rate."""

UPDATES, BATCH, LEARNING_RATE = 8000, 32, 5e-3
"""With `JOINTS`, these fit five minutes of one core."""


def train(examples: Examples, updates: int, seed: int) -> Network:
    """Maximise the likelihood of each joint's true shifts under its pooled windows."""
    torch.manual_seed(seed)
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, updates, pct_start=0.1)
    windows, truth = torch.from_numpy(examples.windows), torch.from_numpy(examples.latent)
    moving = torch.from_numpy(in_motion(examples.windows)).float()[..., None]
    weights = moving / moving.sum(1, keepdim=True).clamp(min=1)

    for _ in track(range(updates), "Training", console=Console(stderr=True)):
        rows = torch.randint(len(windows), (BATCH,))
        outputs = network(windows[rows].flatten(0, 1))
        means = ((x.unflatten(0, (BATCH, -1)) * weights[rows]).sum(1) for x in outputs)
        latent, spread = pool(*means)
        loss = (spread.log() + 0.5 * ((latent - truth[rows]) / spread) ** 2).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network.eval()


def export(network: Network, path: Path) -> None:
    """Write one self-contained ONNX file that takes any number of joints."""
    program = torch.onnx.export(
        network,
        (torch.zeros(2, len(CHANNELS), STEPS),),
        input_names=["window"],
        output_names=["evidence", "precision"],
        dynamic_shapes=({0: torch.export.Dim("joints")},),
        opset_version=18,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    # The exporter notes source paths, which would make the file's hash depend on the checkout.
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    model.ir_version = 8  # The oldest with this opset, for older ONNX Runtimes.
    onnx.save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the encoder on the simulator.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the data and the updates")
    parser.add_argument("--out", type=Path, help=f"default: models/{WEIGHTS}")
    arguments = parser.parse_args()
    seed, effort = arguments.seed, arguments.effort
    out = arguments.out or shipped("models") / WEIGHTS
    if seed < 0 or not 0.01 <= effort < math.inf:
        parser.error("--seed must not be negative, and --effort must be at least 0.01")
    if out.is_dir() or not out.parent.is_dir():
        parser.error(f"--out: {out} is not a file in an existing folder")

    torch.set_num_threads(1)  # The result would otherwise depend on the number of cores.
    print("Simulating", file=sys.stderr)
    seen, held_out = np.random.default_rng(seed).spawn(2)
    network = train(simulate(round(JOINTS * effort), seen), round(UPDATES * effort), seed)
    export(network, out)
    print(scorecard(out, simulate(HELD_OUT_JOINTS, held_out)))


if __name__ == "__main__":
    main()
