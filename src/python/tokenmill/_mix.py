"""Weighted mixes of views."""

import copy
import math
import warnings
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np

from ._errors import at_least
from ._items import Document, Numbers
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
    given all of them, and each epoch goes on where the one before stopped. If bare ids of
    conversations are mixed with anything else, all bare ids come with their loss masks.
    """
    if len(views) != len(weights):
        raise ValueError(f"there are {len(views)} views and {len(weights)} weights; give one each")
    if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise ValueError(f"weights must be finite, not negative and not all 0: {list(weights)}")
    for number, (view, weight) in enumerate(zip(views, weights, strict=True)):
        refuse_loose_pairs(view, "a mix")
        if weight and not len(view):
            raise ValueError(f"view {number} is empty; leave it out, or give it the weight 0")
    if len({view._loses_masks for view in views}) > 1:
        views = [view._with_masks() for view in views]
    size = sum(map(len, views)) if size is None else at_least(0, "size", size)
    mixed = _Mix(list(views), _shares(size, weights), seed, at_least(0, "epoch", epoch))
    if _have_other_tokenizers([store.index.job for store in mixed._stores]):
        warnings.warn("mixing datasets that were made with different tokenizers", stacklevel=2)
    return mixed


def _have_other_tokenizers(jobs: list[dict[str, Any]]) -> bool:
    """The hash of the settings covers only those that apply, which depends on the other options."""
    settings: dict[object, set[str]] = {}
    for job in jobs:
        mode = ("template" in job, job.get("special-tokens"))
        settings.setdefault(mode, set()).add(job.get("tokenizer_settings_xxh3", ""))
    models = {job.get("tokenizer_xxh3") for job in jobs}
    return len(models) > 1 or any(len(hashes) > 1 for hashes in settings.values())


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
        view, own = self._find(number)
        return view._item(own)

    def _sources(self, number: int) -> list[Document]:
        view, own = self._find(number)
        return view._sources(own)

    def _with_masks(self) -> View[Any]:
        masked = copy.copy(self)
        masked._views, masked._loses_masks = [view._with_masks() for view in self._views], False
        masked._item_types = frozenset().union(*(view._item_types for view in masked._views))
        return masked

    def _find(self, number: int) -> tuple[View[Item], int]:
        place = self._order.one(number)
        source = bisect_right(self._starts, place) - 1
        view = self._views[source]
        draw = (self._drawn_before[source] + place - self._starts[source]) % len(view)
        return view, self._draws[source].one(draw)
