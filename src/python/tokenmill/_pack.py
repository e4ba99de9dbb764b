"""Best-fit packing of whole documents."""

import warnings
from bisect import bisect_left, insort
from dataclasses import replace
from typing import Literal

import numpy as np

from ._dataset import Dataset
from ._errors import at_least
from ._items import Document, Numbers, Packed
from ._view import View


def pack(
    documents: Dataset | View[Document],
    length: int,
    *,
    overlong: Literal["error", "split", "drop"] = "error",
) -> View[Packed]:
    """Rows of at most `length` tokens that hold every document once.

    A longer document is an error, or is split into pieces of that length, or is dropped.
    Longest first, each document goes to the fullest row that has room. So rows come in the order
    of their longest document: shuffle them.
    """
    if isinstance(documents, Dataset):
        documents = documents.documents()
    if documents._group != 1 or (len(documents) and not isinstance(documents[0], Document)):
        raise ValueError("only documents can be packed; give a text or chat dataset")
    length = at_least(1, "length", length)
    if overlong not in ("error", "split", "drop"):
        raise ValueError(f'overlong must be "error", "split" or "drop", not {overlong!r}')
    lengths = documents.lengths()
    too_long = lengths > length
    if too_long.any() and overlong == "error":
        raise ValueError(
            f"document {lengths.argmax()} has {lengths.max()} tokens, and a row {length}; give a "
            f'greater length, or overlong="split" or "drop", or convert with --max-length {length}'
        )
    if too_long.any():
        if overlong == "drop":
            count, tokens = too_long.sum(), lengths[too_long].sum()
            warnings.warn(
                f"pack drops {count:,} long documents, of {tokens:,} tokens", stacklevel=2
            )
        elif any(store.has_media for store in documents._stores):
            raise ValueError('a split would part images from their tokens; give overlong="drop"')
        counts = np.where(too_long, -(-lengths // length) * (overlong == "split"), 1)
        documents = _Pieces(documents, counts, length)
        lengths = documents.lengths()
    return _Rows(documents, _best_fit(lengths, length))


class _Pieces(View[Document]):
    """Each document as `counts` pieces, which may be none. A piece has its document's number."""

    _item_types = frozenset([Document])

    def __init__(self, documents: View[Document], counts: Numbers, length: int) -> None:
        self._documents, self._length, self._stores = documents, length, documents._stores
        self._numbers = np.repeat(np.arange(len(counts)), counts)
        self._size = len(self._numbers)
        firsts = np.repeat(np.cumsum(counts) - counts, counts)
        self._starts = (np.arange(self._size) - firsts) * length

    def lengths(self) -> Numbers:
        rests = self._documents.lengths()[self._numbers] - self._starts
        return np.asarray(np.minimum(rests, self._length))

    def _item(self, number: int) -> Document:
        whole, start = self._documents[int(self._numbers[number])], self._starts[number]
        part = slice(start, start + self._length)
        return replace(
            whole, ids=whole.ids[part], mask=None if whole.mask is None else whole.mask[part]
        )

    def _sources(self, number: int) -> list[Document]:
        return self._documents.sources(self._numbers[number])


def _best_fit(lengths: Numbers, capacity: int) -> Numbers:
    """The row of each document."""
    row_of = np.empty(len(lengths), np.int64)
    rooms: list[int] = []  # The keys of rows_with, sorted.
    rows_with: dict[int, list[int]] = {}
    rows = 0
    for document in np.argsort(-lengths, kind="stable"):
        length = lengths.item(document)
        at = bisect_left(rooms, length)
        if at == len(rooms):
            row, room = rows, capacity
            rows += 1
        else:
            room = rooms[at]
            row = rows_with[room].pop()
            if not rows_with[room]:
                del rows_with[room], rooms[at]
        row_of[document] = row
        if room := room - length:
            if room not in rows_with:
                insort(rooms, room)
            rows_with.setdefault(room, []).append(row)
    return row_of


class _Rows(View[Packed]):
    _item_types = frozenset([Packed])

    def __init__(self, documents: View[Document], row_of: Numbers) -> None:
        self._documents = documents
        self._members = np.argsort(row_of, kind="stable")
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(row_of))])
        self._size, self._stores = len(self._starts) - 1, documents._stores

    def lengths(self) -> Numbers:
        ends = np.concatenate([[0], np.cumsum(self._documents.lengths()[self._members])])
        return np.asarray(np.diff(ends[self._starts]))

    def _members_of(self, number: int) -> Numbers:
        return self._members[self._starts[number] : self._starts[number + 1]]

    def _sources(self, number: int) -> list[Document]:
        return [one for each in self._members_of(number) for one in self._documents.sources(each)]

    def _item(self, number: int) -> Packed:
        documents = tuple(self._documents[member] for member in self._members_of(number))
        positions = np.concatenate([np.arange(len(d.ids), dtype=np.int64) for d in documents])
        masks = [np.ones(len(d.ids), np.uint8) if d.mask is None else d.mask for d in documents]
        mask = np.concatenate(masks)
        mask[positions == 0] = 0
        return Packed(np.concatenate([d.ids for d in documents]), mask, positions, documents)
