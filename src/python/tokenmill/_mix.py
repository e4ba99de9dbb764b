"""Weighted mixes of views."""

import math
import warnings
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

import numpy as np

from ._errors import at_least
from ._items import Numbers
from ._permutation import FIRST_MIX_STREAM, Permutation
from ._view import Item, View, in_blocks, refuse_loose_pairs


def mix(
    views: Sequence[View[Item]],
    weights: Sequence[float],
    *,
    size: int | None = None,
    seed: int = 0,
    epoch: int = 0,
) -> View[Item]:
    """`size` items in a shuffled order, of which each view gives its weight's share, rounded.

    The size is by default that of all the views together. A view repeats an item only when it has
    given all of them, and each epoch goes on where the one before stopped.
    """
    if len(views) != len(weights):
        raise ValueError(f"there are {len(views)} views and {len(weights)} weights; give one each")
    if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise ValueError(f"weights must be finite, not negative and not all 0: {list(weights)}")
    for number, (view, weight) in enumerate(zip(views, weights, strict=True)):
        refuse_loose_pairs(view, "a mix")
        if view._loses_masks and not all(other._loses_masks for other in views):
            raise ValueError(
                f"view {number} gives conversations without their loss masks, so prompts would be "
                "trained on; mix dataset.documents() or tokenmill.pack(...) of each dataset"
            )
        if weight and not len(view):
            raise ValueError(f"view {number} is empty; leave it out, or give it the weight 0")
    size = sum(map(len, views)) if size is None else at_least(0, "size", size)
    mixed = _Mix(list(views), _shares(size, weights), seed, at_least(0, "epoch", epoch))
    keys = ("tokenizer_xxh3", "tokenizer_settings_xxh3")
    if len({tuple(store.index.job.get(key, "") for key in keys) for store in mixed._stores}) > 1:
        warnings.warn("mixing datasets that were made with different tokenizers", stacklevel=2)
    return mixed


def _shares(size: int, weights: Sequence[float]) -> list[int]:
    """They add up to the size: what rounding down leaves goes to the largest remainders."""
    exact = [Fraction(float(weight)) for weight in weights]
    total = sum(exact)
    quotas = [size * weight / total for weight in exact]
    shares = [math.floor(quota) for quota in quotas]
    by_remainder = sorted(range(len(shares)), key=lambda i: shares[i] - quotas[i])
    for number in by_remainder[: size - sum(shares)]:
        shares[number] += 1
    return shares


class _Mix(View[Item]):
    """The views' draws stand one view after another, and a permutation interleaves them."""

    def __init__(self, views: list[View[Item]], shares: list[int], seed: int, epoch: int) -> None:
        self._views = views
        self._starts = [0, *accumulate(shares)]
        self._size = self._starts[-1]
        self._stores = tuple(store for view in views for store in view._stores)
        self._item_types = frozenset().union(*(view._item_types for view in views))
        self._loses_masks = any(view._loses_masks for view in views)
        self._order = Permutation.of_epoch(self._size, seed, epoch)
        self._draws = [Permutation(len(v), seed, FIRST_MIX_STREAM + i) for i, v in enumerate(views)]
        self._drawn_before = [
            epoch * share % max(len(view), 1) for view, share in zip(views, shares, strict=True)
        ]

    def lengths(self) -> Numbers:
        drawn = np.concatenate([self._lengths_drawn(i) for i in range(len(self._views))])
        return in_blocks(self._size, lambda items: drawn[self._order.many(items)])

    def _lengths_drawn(self, source: int) -> Numbers:
        lengths, before = self._views[source].lengths(), self._drawn_before[source]
        return in_blocks(
            self._starts[source + 1] - self._starts[source],
            lambda draws: lengths[self._draws[source].many((before + draws) % len(lengths))],
        )

    def _item(self, number: int) -> Item:
        place = self._order.one(number)
        source = bisect_right(self._starts, place) - 1
        view = self._views[source]
        draw = (self._drawn_before[source] + place - self._starts[source]) % len(view)
        return view._item(self._draws[source].one(draw))
