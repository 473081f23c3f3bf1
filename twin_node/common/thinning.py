"""An even selection from a stream of unknown length, in bounded memory."""

from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class ThinningBuffer(Generic[_Item]):
    """Keeps the items whose number is a multiple of `stride`, which doubles whenever it is full.

    `capacity` is in the unit of the items' sizes. Items that share a number stay or go together.
    """

    def __init__(self, capacity: int, stride: int = 1) -> None:
        self.stride = stride
        self._capacity, self._used = capacity, 0
        self._kept: list[tuple[int, int, _Item]] = []

    @property
    def items(self) -> list[_Item]:
        """In the order in which they were added."""
        return [item for _, _, item in self._kept]

    def wants(self, number: int) -> bool:
        return number % self.stride == 0

    def add(self, number: int, item: _Item, size: int = 1) -> None:
        if not self.wants(number):
            return
        self._kept.append((number, size, item))
        self._used += size
        if self._used > self._capacity:
            self.stride *= 2
            self._kept = [each for each in self._kept if self.wants(each[0])]
            self._used = sum(size for _, size, _ in self._kept)
