"""Which documents or pairs an export holds, and in which order. docs/format.md defines it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from .._dataset import Dataset
from .._items import Numbers
from .._order import split_orders
from .._permutation import FIRST_MIX_ORDER_STREAM, FIRST_MIX_STREAM, SPLIT_STREAM, Permutation
from .._split import is_held_out, split_keys
from .output import ExportError

_MIX_SLOTS = 1 << 62
_MAX_EPOCHS = 10_000


@dataclass(frozen=True)
class Selection:
    split: str | None
    validation_share: float
    split_by: str
    seed: int
    shuffle_seed: int | None
    """None for the datasets' own order."""
    weights: tuple[float, ...] | None
    tokens: int | None

    def on_side(self, dataset: Dataset) -> Numbers:
        """The numbers of its documents or pairs that the split leaves, ascending."""
        units = len(dataset) // dataset._group
        if self.split is None:
            return np.arange(units, dtype=np.int64)
        if self.split_by == "content":
            keys = split_keys(dataset._store, dataset._group)
            held_out = is_held_out(keys, self.validation_share, self.seed)
            return np.flatnonzero(held_out == (self.split == "validation"))
        side = split_orders(units, 1, self.validation_share, self.seed)[self.split == "validation"]
        return np.sort(side.many(np.arange(len(side), dtype=np.int64)))

    def order(self, sides: Sequence[Numbers], lengths: Sequence[Numbers]) -> Numbers:
        """Numbers that run through all datasets. `lengths` are those of all documents or pairs."""
        starts = [0, *accumulate(map(len, lengths))]
        if self.weights is None and self.tokens is None:
            numbers = np.concatenate([side + at for side, at in zip(sides, starts, strict=False)])
            if self.shuffle_seed is None:
                return numbers
            places = Permutation(starts[-1], self.shuffle_seed, SPLIT_STREAM).places_of(numbers)
            return numbers[np.argsort(places)]
        available = [int(own[side].sum()) for own, side in zip(lengths, sides, strict=True)]
        weights = self.weights or tuple(map(float, available))
        *_, total = accumulate(weights)  # In order, as the program adds them.
        size = float(self.tokens or sum(available))
        slotted = [
            (slot, starts[source] + number)
            for source, weight in enumerate(weights)
            if (target := math.floor(size * (weight / total) + 0.5))
            for slot, number in self._draw(source, sides[source], lengths[source], target)
        ]
        return np.array([number for _, number in sorted(slotted)], np.int64)

    def _draw(
        self, source: int, side: Numbers, lengths: Numbers, target: int
    ) -> list[tuple[int, int]]:
        """The slots and numbers that one dataset gives to a mix."""
        if not len(side):
            raise ExportError(f"dataset {source + 1} has nothing on that side; give it weight 0")
        units = len(lengths)
        epochs, rest = divmod(target, int(lengths[side].sum()))
        if epochs >= _MAX_EPOCHS:
            raise ExportError(
                f"the mix would repeat dataset {source + 1} {epochs:,} times; lower --tokens, or "
                "that dataset's weight"
            )
        places = Permutation(units, self.seed, FIRST_MIX_STREAM + source).places_of(side)
        by_place = np.zeros(units, np.int64)
        by_place[places] = lengths[side]
        sums = np.cumsum(by_place)
        last = int(np.searchsorted(sums, rest, "right"))
        sampled = last + int(2 * (sums[last] - rest) <= by_place[last])
        every, start = epochs * units + sampled, 0
        drawn: list[tuple[int, int]] = []
        for epoch in range(epochs + bool(sampled)):
            end = _MIX_SLOTS * min((epoch + 1) * units, every) // every
            order = numbers = side if epoch < epochs else side[places < sampled]
            if self.shuffle_seed is not None:
                stream = FIRST_MIX_ORDER_STREAM + (source << 32) + epoch
                order = Permutation(units, self.shuffle_seed, stream).places_of(numbers)
            slots = [start + (end - start) * (2 * at + 1) // (2 * units) for at in order.tolist()]
            drawn += zip(slots, numbers.tolist(), strict=True)
            start = end
        return drawn
