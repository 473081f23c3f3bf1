"""A thinning buffer stays within its capacity, and even over all that it was offered."""

import pytest

from twin_node.common.thinning import ThinningBuffer


@pytest.mark.parametrize(("offered", "stride"), [(10, 1), (11, 2), (20, 2), (21, 4), (999, 128)])
def test_the_selection_is_even_from_first_to_last(offered, stride):
    buffer = ThinningBuffer(10)
    for number in range(offered):
        buffer.add(number, number)
    assert buffer.items == list(range(0, offered, stride))


def test_sizes_count_and_a_number_stays_whole():
    buffer = ThinningBuffer(12)
    for place, letter in enumerate("abcdefgh"):
        buffer.add(place // 2, letter, size=2)
    assert buffer.items == list("abef")
