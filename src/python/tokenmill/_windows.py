"""The token stream in fixed lengths."""

from typing import Protocol

import numpy as np

from ._hdf5 import joined
from ._items import Ids, Numbers
from ._view import View


class Stream(Protocol):
    def read(self, start: int, length: int) -> Ids: ...


class DocumentStream:
    """Documents that are not neighbours on the disk, back to back."""

    def __init__(self, documents: View[Ids]) -> None:
        self._documents = documents
        self._starts = np.concatenate([[0], np.cumsum(documents.lengths())])
        self.tokens = int(self._starts[-1])

    def read(self, start: int, length: int) -> Ids:
        end = start + length
        first, last = (np.searchsorted(self._starts, [start, end - 1], "right") - 1).tolist()
        starts = self._starts[first : last + 1].tolist()
        return joined(
            [
                self._documents[number][max(start - at, 0) : end - at]
                for number, at in enumerate(starts, first)
            ]
        )


class Windows(View[Ids]):
    _item_types = frozenset([np.ndarray])

    def __init__(
        self, stream: Stream, tokens: int, length: int, stride: int, source: View[Ids]
    ) -> None:
        self._stream, self._length, self._stride = stream, length, stride
        self._size = max(0, (tokens - length) // stride + 1)
        self._stores, self._loses_masks = source._stores, source._loses_masks

    def lengths(self) -> Numbers:
        return np.broadcast_to(np.int64(self._length), self._size)

    def _item(self, number: int) -> Ids:
        return self._stream.read(number * self._stride, self._length)
