"""Best-fit packing of whole documents."""

from bisect import bisect_left, insort

import numpy as np

from ._dataset import Dataset
from ._errors import at_least
from ._items import Document, Numbers, Packed
from ._view import View


def pack(documents: Dataset | View[Document], length: int) -> View[Packed]:
    """Rows of at most `length` tokens that hold every document once, uncut.

    Longest first, each document goes to the fullest row that has room. So rows come in the order
    of their longest document: shuffle them.
    """
    if isinstance(documents, Dataset):
        documents = documents.documents()
    if documents._group != 1 or (len(documents) and not isinstance(documents[0], Document)):
        raise ValueError("only documents can be packed; give a text or chat dataset")
    length = at_least(1, "length", length)
    lengths = documents.lengths()
    if lengths.max(initial=0) > length:
        raise ValueError(
            f"document {lengths.argmax()} has {lengths.max()} tokens, and a row {length}; "
            f"give a greater length, or convert with --max-length {length}"
        )
    return _Rows(documents, _best_fit(lengths, length))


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

    def _item(self, number: int) -> Packed:
        members = self._members[self._starts[number] : self._starts[number + 1]]
        documents = tuple(self._documents[member] for member in members)
        positions = np.concatenate([np.arange(len(d.ids), dtype=np.int64) for d in documents])
        masks = [np.ones(len(d.ids), np.uint8) if d.mask is None else d.mask for d in documents]
        mask = np.concatenate(masks)
        mask[positions == 0] = 0
        return Packed(np.concatenate([d.ids for d in documents]), mask, positions, documents)
