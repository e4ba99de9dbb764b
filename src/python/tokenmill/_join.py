"""Two datasets of the same records, joined by origin."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ._dataset import Dataset
from ._items import Document, Numbers
from ._view import View


class _File(NamedTuple):
    named: str
    absolute: str


def join(first: Dataset, second: Dataset) -> View[tuple[Document, Document]]:
    """Each document of `first`, in order, with the one of `second` from the same record.

    A record that either lacks is left out. Input files are the same if their absolute paths were,
    or else if they were named alike. Lengths are those of `first`.
    """
    their_files, their_file, their_position = _origins(second)
    our_files, our_file, our_position = _origins(first)
    by_path = {file.absolute: number for number, file in enumerate(their_files)}
    by_name = {file.named: by_path[file.absolute] for file in their_files}
    nowhere = len(their_files)

    def numbered(files: list[_File]) -> Numbers:
        numbers = [by_path.get(file.absolute, by_name.get(file.named, nowhere)) for file in files]
        return np.array(numbers, np.int64)

    our_file, their_file = numbered(our_files)[our_file], numbered(their_files)[their_file]

    # With the files laid end to end, an origin is one number.
    sizes = np.zeros(nowhere + 1, np.int64)
    np.maximum.at(sizes, our_file, our_position + 1)
    np.maximum.at(sizes, their_file, their_position + 1)
    starts = np.cumsum(sizes) - sizes
    ours, theirs = starts[our_file] + our_position, starts[their_file] + their_position

    order = np.argsort(theirs)
    theirs = theirs[order]
    if len(repeats := np.flatnonzero(theirs[1:] == theirs[:-1])):
        origin = second.document(order[repeats[0]]).origin
        raise ValueError(
            f"{second.folder} has several documents from {origin.file}, position "
            f"{origin.position}; only the first dataset of a join may, so give it first"
        )
    begins, ends = (np.searchsorted(theirs, ours, side) for side in ("left", "right"))
    matched = np.flatnonzero(begins < ends)
    if not len(matched):
        raise ValueError(
            f"{first.folder} and {second.folder} have no record in common; "
            "convert both from the same files, under the same names"
        )
    return _Joined(first, second, matched, order[begins[matched]])


def _origins(dataset: Dataset) -> tuple[list[_File], Numbers, Numbers]:
    """The input files; each document's number among them; and its position."""
    files: dict[_File, int] = {}
    file_of, position_of = np.empty((2, dataset._store.index.document_starts[-1]), np.int64)
    for documents, shard in dataset._store.filled_shards():
        sources = shard.sources()
        own = [_file(sources.working_folder, name) for name in sources.files]
        numbers = [files.setdefault(file, len(files)) for file in own]
        file_of[documents] = np.repeat(numbers, np.diff(sources.starts))
        position_of[documents] = sources.positions
    return list(files), dataset._own(file_of), dataset._own(position_of)


def _file(working_folder: Path, name: str) -> _File:
    return _File(os.path.normpath(name), os.path.normpath(working_folder / name))


class _Joined(View[tuple[Document, Document]]):
    _item_types = frozenset([tuple])

    def __init__(self, first: Dataset, second: Dataset, ours: Numbers, theirs: Numbers) -> None:
        self._first, self._second, self._ours, self._theirs = first, second, ours, theirs
        self._size, self._group, self._stores = len(ours), first._group, first._stores

    def lengths(self) -> Numbers:
        return self._first.lengths()[self._ours]

    def _item(self, number: int) -> tuple[Document, Document]:
        return self._first.document(self._ours[number]), self._second.document(self._theirs[number])

    def _sources(self, number: int) -> list[Document]:
        return list(self._item(number))
