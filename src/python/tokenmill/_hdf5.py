"""Asks h5py where an array lies. It is then read from the mapped file, with h5py closed.

So no HDF5 handle outlives a call, and there is none for a fork to inherit.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from ._errors import DatasetError, damaged

_CHUNKS_KEPT = 256
_VERIFY_BLOCK = 1 << 22
_KNOWN_FILTERS = {h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_FLETCHER32}


@contextmanager
def opened(path: Path) -> Iterator[tuple[h5py.File, BinaryIO]]:
    """Whatever fails inside is reported with the path.

    Given a Python file, HDF5 takes no lock, whatever the environment says, and does not clash with
    a handle that the caller has on the same file.
    """
    try:
        with path.open("rb", buffering=0) as stream, h5py.File(stream, "r") as file:
            yield file, stream
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno:
            raise unreadable(path, error) from None
        raise damaged(path, error.args[0] if error.args else error) from None


def unreadable(path: Path, error: OSError) -> DatasetError:
    if isinstance(error, FileNotFoundError):
        return DatasetError(
            f"{path} is missing; copy it here from the host that wrote it, "
            "or run the command that made it again"
        )
    return DatasetError(f"cannot read {path}: {error.strerror}")


class Compressed:
    """A chunked array of one dimension, which takes slices with no step."""

    def __init__(self, path: Path, stored: h5py.Dataset, content: NDArray[np.uint8]) -> None:
        self._path, self._name, self._content = path, stored.name, content
        self.dtype, self._size, self._chunk = stored.dtype, len(stored), stored.chunks[0]
        properties = stored.id.get_create_plist()
        self._filters = [properties.get_filter(i)[0] for i in range(properties.get_nfilters())]
        if not _KNOWN_FILTERS.issuperset(self._filters):
            raise DatasetError(f"{path} has a compression other than gzip; convert it again")
        chunks: list[Any] = []
        if hasattr(stored.id, "chunk_iter"):
            stored.id.chunk_iter(chunks.append)
        else:  # Quadratic, but all that HDF5 has before 1.10.10.
            chunks += map(stored.id.get_chunk_info, range(stored.id.get_num_chunks()))
        if [chunk.chunk_offset[0] for chunk in chunks] != list(range(0, self._size, self._chunk)):
            raise damaged(path, f"{self._name} lacks a chunk")
        self._places = np.array([(c.byte_offset, c.size, c.filter_mask) for c in chunks], np.int64)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, stretch: slice) -> NDArray[Any]:
        start, stop, _ = stretch.indices(self._size)
        pieces = [
            _chunk_of(self, at // self._chunk)[max(start - at, 0) : stop - at]
            for at in range(start - start % self._chunk, stop, self._chunk)
        ]
        # Always a copy, or a short document would keep its whole chunk in memory.
        return joined(pieces or [np.empty(0, self.dtype)])

    def unpack(self, number: int) -> NDArray[Any]:
        start, size, skipped = self._places[number].tolist()
        data = self._content[start : start + size].tobytes()
        try:
            for step, kind in reversed(list(enumerate(self._filters))):
                if not skipped >> step & 1:
                    data = self._undo(kind, data)
            return np.frombuffer(data, self.dtype, self._chunk)
        except (zlib.error, ValueError) as error:
            raise damaged(self._path, f"chunk {number} of {self._name}: {error}") from None

    def _undo(self, kind: int, data: bytes) -> bytes:
        if kind == h5py.h5z.FILTER_DEFLATE:
            return zlib.decompress(data)
        if kind == h5py.h5z.FILTER_FLETCHER32:
            return data[:-4]
        planes = np.frombuffer(data, np.uint8).reshape(self.dtype.itemsize, -1)
        return np.stack(list(planes), axis=1).tobytes()


_chunk_of = lru_cache(_CHUNKS_KEPT)(Compressed.unpack)

Array = NDArray[Any] | Compressed


def joined(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    """Read-only, as what is mapped is."""
    whole = np.concatenate(pieces)
    whole.flags.writeable = False
    return whole


def mapped(stored: h5py.Dataset, content: NDArray[np.uint8]) -> NDArray[Any]:
    """The array in `content`, the mapped file; or a copy, if it is not contiguous."""
    offset = stored.id.get_offset()
    if offset is None:
        return joined([stored[...]])
    return np.ndarray(stored.shape, stored.dtype, content, offset)


def sliceable(path: Path, stored: h5py.Dataset, content: NDArray[np.uint8]) -> Array:
    """For the arrays that can be too large to copy."""
    if stored.id.get_offset() is None and stored.chunks and stored.size:
        return Compressed(path, stored, content)
    return mapped(stored, content)


def check_checksums(path: Path, file: h5py.File) -> None:
    try:
        import xxhash
    except ImportError:
        raise ImportError("verify=True needs xxhash; run: pip install xxhash") from None

    def check(name: str, stored: object) -> None:
        if isinstance(stored, h5py.Dataset):
            hasher = xxhash.xxh3_64()
            for start in range(0, len(stored), _VERIFY_BLOCK):
                hasher.update(stored[start : start + _VERIFY_BLOCK].tobytes())
            if hasher.intdigest() != stored.attrs["xxh3"]:
                raise damaged(path, f"/{name} does not match its checksum")

    file.visititems(check)


def spans(starts: NDArray[Any], count: int, total: int) -> bool:
    """Whether these are the starts of `count` stretches that cover range(total), and its end."""
    return (
        starts.shape == (count + 1,)
        and (int(starts[0]), int(starts[-1])) == (0, total)
        and bool(np.all(starts[:-1] <= starts[1:]))
    )
