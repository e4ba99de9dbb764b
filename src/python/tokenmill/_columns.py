"""The fields that --keep-field stored with each document."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._errors import damaged
from ._hdf5 import mapped, spans

# The values of /columns/N_types.
NULL, BOOLEAN, INTEGER, REAL, STRING, JSON, BYTES = range(7)
_EXACT_AS_FLOAT = 2**53


def column_names(file: h5py.File) -> list[str]:
    """Of a shard or of the index."""
    if "columns" not in file:
        return []
    return [name.decode() for name in file["columns/names"][:].tolist()]


class Column:
    """One field of one shard, in the mapped file."""

    def __init__(
        self, path: Path, file: h5py.File, number: int, content: NDArray[np.uint8], documents: int
    ) -> None:
        def array(part: str, if_absent: NDArray[Any]) -> NDArray[Any]:
            stored = file.get(f"columns/{number}_{part}")
            return if_absent if stored is None else mapped(stored, content)

        zeros, nothing = np.broadcast_to(np.uint64(0), documents + 1), np.empty(0, np.uint8)
        self._path = path
        self.types = array("types", nothing)
        self.integers = array("numbers", zeros[1:]).view(np.int64)
        self.reals = self.integers.view(np.float64)
        self._offsets, self._bytes = array("offsets", zeros), array("bytes", nothing)
        if not (
            len(self.types) == len(self.integers) == documents
            and np.all(self.types <= BYTES)
            and spans(self._offsets, documents, len(self._bytes))
        ):
            raise damaged(path, "/columns does not span its documents")

    def value(self, local: int) -> Any:
        kind = self.types.item(local)
        if kind == NULL:
            return None
        if kind == BOOLEAN:
            return bool(self.integers.item(local))
        if kind in (INTEGER, REAL):
            return (self.integers if kind == INTEGER else self.reals).item(local)
        data = self._bytes[self._offsets.item(local) : self._offsets.item(local + 1)].tobytes()
        if kind == BYTES:
            return data
        try:
            return data.decode() if kind == STRING else json.loads(data)
        except ValueError:
            raise damaged(self._path, "/columns holds a value that cannot be read") from None

    def fits_floats(self) -> bool:
        integers = self.integers[self.types == INTEGER]
        return bool(np.all((integers >= -_EXACT_AS_FLOAT) & (integers <= _EXACT_AS_FLOAT)))


def common_dtype(columns: Iterable[Column | None]) -> type:
    """The simplest that changes no value. None stands for a shard that lacks the field."""
    kinds: set[int] = set()
    fits_floats = True
    for column in columns:
        if column is None:
            kinds.add(NULL)
        else:
            kinds.update(np.flatnonzero(np.bincount(column.types)).tolist())
            fits_floats = fits_floats and column.fits_floats()
    if kinds == {BOOLEAN}:
        return np.bool_
    if kinds == {INTEGER}:
        return np.int64
    if {NULL} != kinds <= {NULL, INTEGER, REAL} and fits_floats:
        return np.float64
    return np.object_


def values_of(column: Column | None, rows: NDArray[np.int64], dtype: type) -> NDArray[Any]:
    if column is None:
        return np.full(len(rows), np.nan if dtype is np.float64 else None, dtype)
    if dtype is np.object_:
        return np.fromiter(map(column.value, rows.tolist()), object, len(rows))
    if dtype is not np.float64:
        return column.integers[rows].astype(dtype)
    types = column.types[rows]
    values = np.where(types == INTEGER, column.integers[rows], column.reals[rows])
    return np.where(types == NULL, np.nan, values)
