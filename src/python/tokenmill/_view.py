"""The interface that everything readable has."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Generic, SupportsIndex, TypeVar, overload

import numpy as np

from ._hf import to_hf
from ._items import Document, Numbers
from ._order import AnyOrder, epoch_order, slice_order, split_orders
from ._store import Store

Item = TypeVar("Item", covariant=True)

_BLOCK = 1 << 16


class View(ABC, Generic[Item]):
    """A picklable sequence that reads an item when asked: a map-style dataset for PyTorch."""

    _size: int
    _group = 1  # So many neighbours are split and shuffled as one.
    _stores: tuple[Store, ...]  # The datasets that the items come from.
    _item_types: frozenset[type]  # Only a mix has several.
    _loses_masks = False  # The items are bare ids, from a dataset that has loss masks.

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "View[Item]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Item | View[Item]":
        if isinstance(index, slice):
            return _Reordered(self, slice_order(self._size, self._group, index))
        number = operator.index(index)
        return self._item(number if 0 <= number < self._size else self._from_end(number))

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, range(self._size))

    def __repr__(self) -> str:
        return f"<tokenmill.View of {self._size:,} items>"

    @abstractmethod
    def lengths(self) -> Numbers:
        """The tokens of every item. No token is read."""

    def shuffled(self, seed: int = 0, epoch: int = 0) -> "View[Item]":
        """Every item once, in an order of this seed and epoch."""
        return _Reordered(self, epoch_order(self._size, self._group, seed, epoch))

    def split(
        self, validation_share: float = 0.01, seed: int = 0
    ) -> "tuple[View[Item], View[Item]]":
        """Train and validation, each in a shuffled order. The share is rounded up."""
        train, validation = split_orders(self._size, self._group, validation_share, seed)
        return _Reordered(self, train), _Reordered(self, validation)

    def sources(self, index: SupportsIndex) -> list[Document]:
        """The whole documents behind an item, in their order in it."""
        return self._sources(self._from_end(operator.index(index)))

    def to_hf(self) -> Any:
        """A `datasets.Dataset` for TRL's trainers, which reads each row when it is asked for.

        The columns are `input_ids` and `labels`, and `seq_lengths` for packed rows. Pairs have
        `prompt_ids`, `chosen_ids` and `rejected_ids`. A dataset with media also has `images`.
        """
        return to_hf(self)

    @abstractmethod
    def _item(self, number: int) -> Item:
        """The number is in range."""

    @abstractmethod
    def _sources(self, number: int) -> list[Document]:
        """The number is in range."""

    def _with_masks(self) -> "View[Any]":
        """The same items, with their loss masks if they are bare ids."""
        return self

    def _from_end(self, number: int) -> int:
        if not -self._size <= number < self._size:
            raise IndexError(f"there is no item {number} among {self._size}")
        return number % self._size


class _Reordered(View[Item]):
    def __init__(self, source: View[Item], order: AnyOrder) -> None:
        self._source, self._order = source, order
        self._size, self._group, self._stores = len(order), source._group, source._stores
        self._item_types, self._loses_masks = source._item_types, source._loses_masks

    def lengths(self) -> Numbers:
        lengths = self._source.lengths()
        return in_blocks(self._size, lambda items: lengths[self._order.many(items)])

    def _item(self, number: int) -> Item:
        return self._source._item(self._order.one(number))

    def _sources(self, number: int) -> list[Document]:
        return self._source._sources(self._order.one(number))

    def _with_masks(self) -> View[Any]:
        return _Reordered(self._source._with_masks(), self._order)


def in_blocks(size: int, compute: Callable[[Numbers], Numbers]) -> Numbers:
    """compute(arange(size)), with small temporaries."""
    result = np.empty(size, np.int64)
    for start in range(0, size, _BLOCK):
        stop = min(size, start + _BLOCK)
        result[start:stop] = compute(np.arange(start, stop, dtype=np.int64))
    return result


def refuse_loose_pairs(view: object, action: str) -> None:
    if isinstance(view, View) and view._group != 1:
        raise ValueError(f"{action} would part the two sides of a pair; give dataset.pairs()")
