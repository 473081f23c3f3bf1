"""Which of a bag's topics feeds which input."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from twin_node.common.errors import RecordingError
from twin_node.inputs.messages.inputs import Input


def match_topics(inputs: Sequence[Input], topics: Collection[str]) -> dict[str, list[Input]]:
    """The inputs of each topic that has any: an IMU may be a vibration sensor too.

    The first of `inputs` is the joint states. Relative names are looked up in the robot's
    namespace, then in the root. That namespace is the root if the joint states are there, or else
    the only one that has them. Raises RecordingError if several do.
    """
    held = {"/" + topic.lstrip("/"): topic for topic in topics}
    namespace = _namespace(inputs, held)
    routes: dict[str, list[Input]] = {}
    for each in inputs:
        places = [""] if each.topic.startswith("/") else [namespace, ""]
        names = (f"{place}/{each.topic.lstrip('/')}" for place in places)
        if name := next((name for name in names if name in held), None):
            routes.setdefault(held[name], []).append(each)
    return routes


def _namespace(inputs: Sequence[Input], held: Collection[str]) -> str:
    if inputs[0].topic.startswith("/") and inputs[0].topic in held:
        return inputs[0].topic.rpartition("/")[0]
    for deciding in (inputs[:1], [each for each in inputs[1:] if not each.guessed]):
        found = {
            topic: topic.removesuffix("/" + each.topic)
            for each in deciding
            for topic in held
            if topic.endswith("/" + each.topic)
        }
        namespaces = set(found.values())
        if "" in namespaces:
            return ""
        if len(namespaces) > 1:
            raise RecordingError(
                f"it holds {', '.join(sorted(found))}, and nothing says which is this robot's;"
                " give the whole name under `topics` in the configuration"
            )
        if namespaces:
            return namespaces.pop()
    return ""
