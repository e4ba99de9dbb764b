"""Which items of its source a split, a shuffle or a selection holds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._items import Numbers
from ._permutation import SPLIT_STREAM, Permutation


@dataclass(frozen=True)
class Order:
    """A stretch of a permutation of units. A unit is `group` items that stay together."""

    permutation: Permutation
    units: range
    group: int

    def __len__(self) -> int:
        return len(self.units) * self.group

    def one(self, item: int) -> int:
        unit, side = divmod(item, self.group)
        return self.permutation.one(self.units.start + unit) * self.group + side

    def many(self, items: Numbers) -> Numbers:
        units, sides = divmod(items, self.group)
        return self.permutation.many(self.units.start + units) * self.group + sides


class Selection:
    """Items that a caller has listed, by number or with a mask."""

    def __init__(self, chosen: ArrayLike, items: int, group: int) -> None:
        given = np.asarray(chosen)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
            raise TypeError("select takes a list or array of whole numbers, or of booleans")
        if given.dtype.kind == "b":
            if len(given) != items:
                raise IndexError(f"the mask has {len(given)} values for {items} documents")
            given = np.flatnonzero(given)
        if (outside := given[(given < -items) | (given >= items)]).size:
            raise IndexError(f"there is no item {outside[0]} among {items}")
        self._numbers: Numbers = given.astype(np.int64) % max(items, 1)
        units = self._numbers[::group, None] // group
        if not np.array_equal((units * group + np.arange(group)).ravel(), self._numbers):
            raise ValueError("select would part the two sides of a pair; give 2k and 2k+1 together")

    def __len__(self) -> int:
        return len(self._numbers)

    def one(self, item: int) -> int:
        return self._numbers.item(item)

    def many(self, items: Numbers) -> Numbers:
        return self._numbers[items]


@dataclass(frozen=True)
class Stretch:
    """Evenly spaced items, in constant memory."""

    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    def one(self, item: int) -> int:
        return self.numbers[item]

    def many(self, items: Numbers) -> Numbers:
        return self.numbers.start + self.numbers.step * items


AnyOrder = Order | Selection | Stretch


def slice_order(items: int, group: int, index: slice) -> AnyOrder:
    numbers = range(items)[index]
    return Stretch(numbers) if group == 1 else Selection(np.array(numbers, np.int64), items, group)


def check_share(validation_share: Any) -> None:
    if not 0 <= validation_share <= 1:
        raise ValueError(f"validation_share must be from 0 to 1, not {validation_share}")


def split_orders(items: int, group: int, validation_share: Any, seed: int) -> tuple[Order, Order]:
    """Train, then validation."""
    check_share(validation_share)
    units = items // group
    permutation = Permutation(units, seed, SPLIT_STREAM)
    held_out = math.ceil(float(validation_share) * units)
    return (
        Order(permutation, range(held_out, units), group),
        Order(permutation, range(held_out), group),
    )


def epoch_order(items: int, group: int, seed: int, epoch: int) -> Order:
    units = items // group
    return Order(Permutation.of_epoch(units, seed, epoch), range(units), group)
