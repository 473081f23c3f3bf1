"""What a restart does to a part's state."""

from twin_node.state.codec import decode, encode


def stored(state):
    return decode("part", encode("part", state).__getitem__, type(state))
