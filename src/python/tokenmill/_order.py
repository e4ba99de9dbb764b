"""Which items of its source a split or a shuffle holds."""

import math
from dataclasses import dataclass
from typing import Any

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


def split_orders(items: int, group: int, validation_share: Any, seed: int) -> tuple[Order, Order]:
    """Train, then validation."""
    if not 0 <= validation_share <= 1:
        raise ValueError(f"validation_share must be from 0 to 1, not {validation_share}")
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
