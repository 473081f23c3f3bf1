"""A small network for single samples. It is run with NumPy, and fitted with PyTorch."""

from collections.abc import Callable
from typing import NamedTuple

from twin_node.model.physics.arrays import Values, library


class Perceptron(NamedTuple):
    """Two hidden layers and a linear path. Leading axes, if any, hold one network a joint."""

    first: Values
    first_bias: Values
    second: Values
    second_bias: Values
    last: Values
    direct: Values

    def __call__(self, inputs: Values) -> Values:
        """From (..., samples, inputs) to (..., samples, outputs)."""
        hidden = _swish(
            _swish(inputs @ self.first + self.first_bias) @ self.second + self.second_bias
        )
        return hidden @ self.last + inputs @ self.direct

    def map(self, function: Callable[[Values], Values]) -> "Perceptron":
        return Perceptron(*map(function, self))


def _swish(values: Values) -> Values:
    return values * (1 + library(values).tanh(values / 2)) / 2
