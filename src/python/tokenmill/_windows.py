"""The token stream in fixed lengths."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._hdf5 import joined
from ._items import Document, Ids, Mask, MaskedIds, Numbers, Window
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

    def _ids(self, number: int) -> Ids:
        return self._stream.read(number * self._stride, self._length)

    def _parts(self, number: int) -> list[tuple[int, slice]]:
        return list(self._stream.parts(number * self._stride, self._length))

    def _sources(self, number: int) -> list[Document]:
        return [self._stream.dataset.document(document) for document, _ in self._parts(number)]


class IdWindows(_Windows[Ids]):
    _item_types = frozenset([np.ndarray])

    def __init__(self, stream: TokenStream, length: int, stride: int) -> None:
        super().__init__(stream, length, stride)
        self._loses_masks = stream.dataset._loses_masks

    def _item(self, number: int) -> Ids:
        return self._ids(number)

    def _with_masks(self) -> View[Any]:
        return MaskedWindows(self._stream, self._length, self._stride)


class _WindowsWithMasks(_Windows[Item]):
    def __init__(self, stream: TokenStream, length: int, stride: int) -> None:
        super().__init__(stream, length, stride)
        if stream.dataset.kind == "preference" or stream.dataset._store.has_media:
            raise ValueError(
                f"windows would cut the pairs or images of {stream.dataset.folder}; load from "
                "pairs(), documents() or tokenmill.pack(...)"
            )

    def _mask(self, number: int) -> Mask:
        dataset = self._stream.dataset
        if dataset.kind == "text":
            return np.ones(self._length, np.uint8)
        return np.concatenate([dataset._mask(each)[part] for each, part in self._parts(number)])


class MaskedWindows(_WindowsWithMasks[MaskedIds]):
    _item_types = frozenset([MaskedIds])

    def _item(self, number: int) -> MaskedIds:
        return MaskedIds(self._ids(number), self._mask(number))


class BoundedWindows(_WindowsWithMasks[Window]):
    _item_types = frozenset([Window])

    def _item(self, number: int) -> Window:
        lengths = np.array([part.stop - part.start for _, part in self._parts(number)], np.int64)
        boundaries = np.concatenate([[0], np.cumsum(lengths)])
        mask = self._mask(number)
        mask[boundaries[:-1]] = 0
        positions = np.arange(self._length, dtype=np.int64) - np.repeat(boundaries[:-1], lengths)
        return Window(self._ids(number), mask, positions, boundaries)
