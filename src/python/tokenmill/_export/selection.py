"""Which documents or pairs an export holds, and in which order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._order import split_orders
from .._permutation import SPLIT_STREAM, Permutation

_BLOCK = 1 << 16


@dataclass(frozen=True)
class Selection:
    split: str | None
    validation_share: float
    seed: int
    shuffle: bool

    def places(self, units: int) -> range:
        """Those of the split's permutation that are taken."""
        if self.split is None:
            return range(units)
        train, validation = split_orders(units, 1, self.validation_share, self.seed)
        return train.units if self.split == "train" else validation.units

    def numbers(self, units: int) -> Iterator[int]:
        permutation, places = Permutation(units, self.seed, SPLIT_STREAM), self.places(units)
        walked = places if self.shuffle else range(units)
        for start in walked[::_BLOCK]:
            block = np.arange(start, min(start + _BLOCK, walked.stop), dtype=np.int64)
            if self.shuffle:
                block = permutation.many(block)
            elif self.split is not None:
                at = permutation.places_of(block)
                block = block[(places.start <= at) & (at < places.stop)]
            yield from block.tolist()
