"""Where a simulation keeps its numbers: in NumPy arrays, or in PyTorch tensors on a device."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.model.physics.arrays import Values

_Tree = TypeVar("_Tree")


class Arrays:
    """Makes float64 NumPy arrays of one shape."""

    def __init__(self, shape: tuple[int, ...], seed: int) -> None:
        self.shape = shape
        self._rng = np.random.default_rng(seed)

    def like(self, shape: tuple[int, ...], seed: int) -> "Arrays":
        """A maker of the same kind of numbers, with a shape and a random stream of its own."""
        return Arrays(shape, seed)

    def convert(self, values: Values) -> Values:
        return np.asarray(values, dtype=float)

    def full(self, values: Values) -> Values:
        """A fresh copy of `values`, broadcast over the batch."""
        return self.convert(values) + self.convert(np.zeros(self.shape))

    def normal(self) -> Values:
        return self._rng.standard_normal(self.shape)

    def uniform(self) -> Values:
        return self._rng.random(self.shape)

    def indices(self, rows: Values) -> Values:
        """Row numbers or a mask, as an array, which can index arrays and tensors alike."""
        chosen = np.asarray(rows) if np.size(rows) else np.empty(0, int)
        try:
            np.broadcast_to(False, self.shape)[chosen]
        except IndexError as error:
            raise TwinError(f"these are no rows of a batch of {self.shape}: {error}") from None
        return chosen

    def fuse(self, function: Callable[..., None]) -> Callable[..., None]:
        return function


class Tensors(Arrays):
    """Makes float32 tensors of one shape."""

    def __init__(self, shape: tuple[int, ...], seed: int, device: str) -> None:
        import torch

        self.shape, self._torch, self._device = shape, torch, device
        self._generator = torch.Generator(device).manual_seed(seed)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.shape, self._device, self._generator.get_state().numpy().copy()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, device, stream = state
        Tensors.__init__(self, shape, 0, device)
        self._generator.set_state(self._torch.from_numpy(stream))

    def like(self, shape: tuple[int, ...], seed: int) -> "Tensors":
        return Tensors(shape, seed, self._device)

    def convert(self, values: Values) -> Values:
        return self._torch.as_tensor(values, dtype=self._torch.float32, device=self._device)

    def normal(self) -> Values:
        return self._torch.randn(self.shape, generator=self._generator, device=self._device)

    def uniform(self) -> Values:
        return self._torch.rand(self.shape, generator=self._generator, device=self._device)

    def indices(self, rows: Values) -> Values:
        return super().indices(rows.cpu().numpy() if self._torch.is_tensor(rows) else rows)

    def fuse(self, function: Callable[..., None]) -> Callable[..., None]:
        options: dict[str, Any] = {"size_asserts": False}  # The guards have checked them already.
        return self._torch.compile(function, fullgraph=True, dynamic=False, options=options)


def map_leaves(function: Callable[..., Values], tree: _Tree, *others: Any) -> _Tree:
    """Apply `function` to every number in nested dataclasses, with its like from the `others`."""
    if not is_dataclass(tree) or isinstance(tree, type):
        leaf: _Tree = function(tree, *others)
        return leaf
    mapped = {
        field.name: map_leaves(function, *(getattr(one, field.name) for one in (tree, *others)))
        for field in fields(tree)
    }
    return replace(tree, **mapped)
