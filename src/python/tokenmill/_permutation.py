"""Seeded permutations in constant memory.

These are a contract: the program's exports compute the same, and so must every later release.
"""

from typing import Any

import numpy as np

from ._errors import at_least
from ._items import Numbers

SPLIT_STREAM = 0
FIRST_EPOCH_STREAM = 1
FIRST_MIX_ORDER_STREAM = 1 << 62
FIRST_MIX_STREAM = 1 << 63

_WORD = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15
_ROUNDS = 6
_FEW = 32  # So many are done faster one by one than as an array.


def _mix(x: Any) -> Any:
    """The finalizer of splitmix64, on an int or an array of uint64."""
    x = x & _WORD
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
    x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & _WORD
    return x ^ (x >> 31)


def scrambled(x: Any, seed: int) -> Any:
    """A seeded hash of an int, or of an array of uint64."""
    seed = at_least(0, "seed", seed)
    if seed > _WORD:
        raise ValueError(f"seed must be below 2**64, not {seed}")
    return _mix(x + _mix(seed + _GOLDEN))


class Permutation:
    """Of range(size): a Feistel network over the next power of four, repeated until in range."""

    def __init__(self, size: int, seed: int, stream: int) -> None:
        self.size = size
        self._half = max(4, ((size - 1).bit_length() + 1) // 2)
        base = scrambled(stream, seed)
        self._keys = [_mix(base + (r + 1) * _GOLDEN) for r in range(_ROUNDS)]

    @classmethod
    def of_epoch(cls, size: int, seed: int, epoch: int) -> "Permutation":
        return cls(size, seed, FIRST_EPOCH_STREAM + at_least(0, "epoch", epoch))

    def one(self, place: int) -> int:
        value: int = self._forward(place)
        while value >= self.size:
            value = self._forward(value)
        return value

    def many(self, places: Numbers) -> Numbers:
        return self._walk(self._forward, places)

    def places_of(self, values: Numbers) -> Numbers:
        """The inverse of `many`."""
        return self._walk(self._backward, values)

    def _walk(self, step: Any, start: Numbers) -> Numbers:
        values = step(start.astype(np.uint64))
        outside = np.flatnonzero(values >= self.size)
        while len(outside) > _FEW:
            values[outside] = step(values[outside])
            outside = outside[values[outside] >= self.size]
        for at in outside:
            value = values.item(at)
            while value >= self.size:
                value = step(value)
            values[at] = value
        return np.asarray(values, np.int64)

    def _forward(self, x: Any) -> Any:
        mask = (1 << self._half) - 1
        left, right = x >> self._half, x & mask
        for key in self._keys:
            left, right = right, left ^ (_mix(right + key) & mask)
        return left << self._half | right

    def _backward(self, x: Any) -> Any:
        mask = (1 << self._half) - 1
        left, right = x >> self._half, x & mask
        for key in reversed(self._keys):
            left, right = right ^ (_mix(left + key) & mask), left
        return left << self._half | right
