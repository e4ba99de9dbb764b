"""A dataset's shards, mapped when they are first read."""

import weakref
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import common_dtype, values_of
from ._hdf5 import joined
from ._index import Index
from ._items import Ids, Numbers
from ._shard import MediaTable, Shard

# For all the datasets of a process. Linux allows it 65,530 mappings by default.
MOST_MAPPED = 30_000
_mapped: deque[tuple["weakref.ref[Store]", int]] = deque()


class Store(dict[int, Shard]):
    """store[number] is a shard. It is a dict so that finding a mapped one runs no Python."""

    def __init__(self, index: Index, verify: bool) -> None:
        self.index, self._verify = index, verify

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.index, self._verify)

    def __missing__(self, number: int) -> Shard:
        if len(_mapped) >= MOST_MAPPED:
            owner, oldest = _mapped.popleft()
            if (store := owner()) is not None:
                store.pop(oldest, None)
        self[number] = shard = Shard(self.index, number, self._verify)
        if self.index.remote:  # A copy that has left the cache keeps its space while it is mapped.
            for other in list(self):
                if not (self.index.folder / self.index.shard_names[other]).exists():
                    del self[other]
        _mapped.append((weakref.ref(self), number))
        return shard

    def shard_of(self, document: int) -> Shard:
        return self[bisect_right(self.index.document_starts, document) - 1]

    def filled_shards(self) -> Iterator[tuple[slice, Shard]]:
        """Those that have documents, each after the numbers of these."""
        starts = self.index.document_starts
        for number in range(len(starts) - 1):
            if starts[number] < starts[number + 1]:
                yield slice(starts[number], starts[number + 1]), self[number]

    def media_tables(self) -> Iterator[MediaTable]:
        """Those that are not empty. No shard is opened unless the template takes media."""
        if "media" in self.index.job.get("template", {}):
            for _, shard in self.filled_shards():
                if (table := shard.sources().media) and len(table.paths):
                    yield table

    @cached_property
    def has_media(self) -> bool:
        return any(self.media_tables())

    def lengths(self) -> Numbers:
        lengths = np.empty(self.index.document_starts[-1], np.int64)
        for documents, shard in self.filled_shards():
            lengths[documents] = np.diff(shard.offsets)
        return lengths

    def column(self, name: str, numbers: Numbers) -> NDArray[Any]:
        """A kept field of these documents. Its dtype depends on the whole dataset."""
        # Two passes, so that no more shards are mapped or cached than at any other time.
        dtype = common_dtype(shard.columns().get(name) for _, shard in self.filled_shards())
        values: NDArray[Any] = np.empty(len(numbers), dtype)
        order = np.argsort(numbers, kind="stable")
        ascending = numbers[order]
        for part, shard in self.filled_shards():
            column = shard.columns().get(name)
            own = slice(*np.searchsorted(ascending, [part.start, part.stop]))
            values[order[own]] = values_of(column, ascending[own] - part.start, dtype)
        return values

    def offset_tables(self, start: int, length: int) -> Iterator[tuple[int, int, NDArray[Any]]]:
        """The first document, first token and offsets of each shard that a stretch overlaps."""
        starts = self.index.token_starts
        for number in range(bisect_right(starts, start) - 1, bisect_left(starts, start + length)):
            if starts[number] < starts[number + 1]:
                yield self.index.document_starts[number], starts[number], self[number].offsets

    def read(self, start: int, length: int) -> Ids:
        """A stretch of the token stream. It is copied only if it crosses shards."""
        starts = self.index.token_starts
        number = bisect_right(starts, start) - 1
        at = start - starts[number]
        ids = self[number].data[at : at + length]
        if len(ids) == length:
            return ids
        pieces, end = [ids], start + length
        while starts[number := number + 1] < end:
            pieces.append(self[number].data[: end - starts[number]])
        return joined(pieces)
