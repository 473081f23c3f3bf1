"""From batches as they arrive to the steps that the twin takes, each span of time once."""

from twin_node.inputs.stream.steps import Step
from twin_node.inputs.stream.stream import Stream, UnseenPastError

__all__ = ["Step", "Stream", "UnseenPastError"]
