"""The token stream in fixed lengths."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ._hdf5 import joined
from ._items import Ids, Numbers, Window
from ._view import Item, View

if TYPE_CHECKING:
    from ._dataset import Dataset


class TokenStream:
    """A dataset's documents back to back. Only a reordered one needs a table of their starts."""

    def __init__(self, dataset: "Dataset") -> None:
        self.dataset = dataset
        self._starts: Numbers | None = None
        if dataset._orders:
            self._starts = np.concatenate([[0], np.cumsum(dataset.lengths())])
        self.tokens = dataset.tokens if self._starts is None else int(self._starts[-1])

    def read(self, start: int, length: int) -> Ids:
        if self._starts is None:
            return self.dataset._store.read(start, length)
        return joined([self.dataset[number][part] for number, part in self.parts(start, length)])

    def parts(self, start: int, length: int) -> Iterator[tuple[int, slice]]:
        """The documents that a stretch overlaps, each with its part of it."""
        tables = (
            self.dataset._store.offset_tables(start, length)
            if self._starts is None
            else [(0, 0, self._starts)]
        )
        for first_document, first_token, offsets in tables:
            begin, end = max(start - first_token, 0), start + length - first_token
            first, last = np.searchsorted(
                offsets, np.array([begin, end - 1], offsets.dtype), "right"
            )
            bounds = offsets[first - 1 : last + 1].tolist()
            for i in range(len(bounds) - 1):
                at = bounds[i]
                part = slice(max(begin - at, 0), min(end, bounds[i + 1]) - at)
                yield first_document + int(first) - 1 + i, part


class _Windows(View[Item]):
    def __init__(self, stream: TokenStream, length: int, stride: int) -> None:
        self._stream, self._length, self._stride = stream, length, stride
        self._size = max(0, (stream.tokens - length) // stride + 1)
        self._stores = stream.dataset._stores

    def lengths(self) -> Numbers:
        return np.broadcast_to(np.int64(self._length), self._size)


class IdWindows(_Windows[Ids]):
    _item_types = frozenset([np.ndarray])

    def __init__(self, stream: TokenStream, length: int, stride: int) -> None:
        super().__init__(stream, length, stride)
        self._loses_masks = stream.dataset._loses_masks

    def _item(self, number: int) -> Ids:
        return self._stream.read(number * self._stride, self._length)


class BoundedWindows(_Windows[Window]):
    _item_types = frozenset([Window])

    def _item(self, number: int) -> Window:
        dataset, start = self._stream.dataset, number * self._stride
        parts = list(self._stream.parts(start, self._length))
        lengths = np.array([part.stop - part.start for _, part in parts], np.int64)
        boundaries = np.concatenate([[0], np.cumsum(lengths)])
        mask = np.ones(self._length, np.uint8)
        if dataset.kind != "text":
            mask = np.concatenate([dataset._mask(document)[part] for document, part in parts])
        mask[boundaries[:-1]] = 0
        positions = np.arange(self._length, dtype=np.int64) - np.repeat(boundaries[:-1], lengths)
        return Window(self._stream.read(start, self._length), mask, positions, boundaries)
