"""Writes the weights in forms that run without PyTorch and load without pickle."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.encoder.weights import READOUT, RESIDUAL, TRUNK
from twin_node.core.encoder.windows import CHANNELS, STEPS
from twin_node.tools.training.calibration import Calibrated
from twin_node.tools.training.network import Trunk


def export(trunk: Trunk, readout: Calibrated, residual: Perceptron, folder: Path) -> None:
    """Nothing is written until both graphs have been made, and seen to agree with PyTorch."""
    windows = torch.randn(len(CHANNELS) + 1, len(CHANNELS), STEPS)
    windows[:-1][torch.eye(len(CHANNELS), dtype=torch.bool)] = torch.nan
    summaries = trunk(windows).detach()[:, None].repeat(1, 2, 1)
    graphs = {
        TRUNK: _graph(trunk, windows=windows),
        READOUT: _graph(readout, summaries=summaries, counts=torch.ones(len(windows), 2)),
    }
    for name, graph in graphs.items():
        (folder / name).write_bytes(graph)
    np.savez(folder / RESIDUAL, **residual._asdict())


def _graph(network: nn.Module, **inputs: Tensor) -> bytes:
    """One self-contained ONNX file that takes any number of joints."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    joints = torch.export.Dim("joints")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter warns of its own internals.
        program = torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=tuple({0: joints} for _ in inputs),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    # The exporter notes source paths, which would make the file's hash depend on the checkout.
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    model.ir_version = 8  # The oldest with this opset, for older ONNX Runtimes.
    data = bytes(model.SerializeToString())

    session = onnxruntime.InferenceSession(data)
    found = session.run(None, {name: values.numpy() for name, values in inputs.items()})
    wanted = network(*inputs.values())
    for ours, theirs in zip(found, [wanted] if len(found) == 1 else wanted, strict=True):
        torch.testing.assert_close(torch.from_numpy(ours), theirs, rtol=1e-2, atol=1e-2)
    return data
