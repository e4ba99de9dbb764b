"""One mapped shard."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from ._columns import Column, column_names
from ._errors import DatasetError, damaged
from ._hdf5 import check_checksums, mapped, opened, sliceable, spans
from ._index import Index
from ._items import Document, Ids, Mask, Origin
from ._mapping import map_file
from ._media import Media

# The values of /media/kinds.
IMAGE, VIDEO, FIRST_FRAME, LATER_FRAME = range(4)
# What an entry of /media/paths starts with if the image is in the dataset, or inside its input.
COPIED, EMBEDDED = "dataset://", "input://"
# Between an archive and its member, in an origin.
BEFORE_MEMBER = "::"


def _below(folder: str | Path, name: str) -> str:
    """Either may be a URL, which Path would spoil."""
    if "://" in name:
        return name
    return f"{str(folder).rstrip('/')}/{name}" if "://" in str(folder) else str(Path(folder, name))


@dataclass(frozen=True)
class MediaTable:
    offsets: NDArray[Any]
    paths: NDArray[Any]
    kinds: NDArray[Any]
    grid: NDArray[Any]


@dataclass(frozen=True)
class Sources:
    """Where a shard's documents and their media came from."""

    files: list[str]
    starts: list[int]
    positions: NDArray[Any]
    working_folder: Path
    media_folder: str | None
    media: MediaTable | None


class Shard:
    """Checked against the index when it is made. It holds no file open."""

    def __init__(self, index: Index, number: int, verify: bool) -> None:
        self._index, self._number = index, number
        self._path = path = index.folder / index.shard_names[number]
        self._first, end = index.document_starts[number : number + 2]
        self._documents = end - self._first
        self._sources: Sources | None = None
        self._columns: dict[str, Column] | None = None
        tokens = index.token_starts[number + 1] - index.token_starts[number]
        with self._opened() as (file, stream):
            if verify:
                check_checksums(path, file)
            self._content = content = map_file(stream.fileno(), index.shard_bytes[number])
            self.offsets = mapped(file["offsets"], content)
            self.data = sliceable(path, file["data"], content)
            has_mask = index.kind != "text"
            self._mask = sliceable(path, file["loss_mask"], content) if has_mask else None
        if len(self.data) != tokens or not spans(self.offsets, self._documents, tokens):
            raise damaged(path, "/offsets does not span the tokens that the index records")
        if self._mask is not None and len(self._mask) != tokens:
            raise damaged(path, "/loss_mask is not as long as /data")

    def ids(self, document: int) -> Ids:
        """A document's number is that in the whole dataset."""
        return self.data[self._stretch(document - self._first)]

    def document(self, document: int, media_dir: Path | None) -> Document:
        local = document - self._first
        stretch, sources = self._stretch(local), self.sources()
        file = sources.files[bisect_right(sources.starts, local) - 1]
        folder = self._index.origin_folders[self._number]
        return Document(
            number=document,
            ids=self.data[stretch],
            mask=None if self._mask is None else self._mask[stretch],
            media=self._media_of(sources, local, file, media_dir),
            origin=Origin(_below(folder, file) if folder else file, int(sources.positions[local])),
            fields=self._fields(local) if self._index.field_names else {},
        )

    def mask(self, document: int) -> Mask:
        stretch = self._stretch(document - self._first)
        if self._mask is None:
            return np.ones(stretch.stop - stretch.start, np.uint8)
        return self._mask[stretch]

    def split_keys(self) -> NDArray[Any] | None:
        """Empty if no record is split. None if some are, but from before their keys were stored."""
        with self._opened() as (file, _):
            if "origin/split_keys" in file:
                return mapped(file["origin/split_keys"], self._content)
            return None if file.attrs["records_split"] else np.empty(0, np.uint64)

    def sources(self) -> Sources:
        """Read on first use, since finding them costs more than finding the tokens."""
        if self._sources is None:
            with self._opened() as (file, _):
                self._sources = self._read_sources(file)
        return self._sources

    def columns(self) -> dict[str, Column]:
        """Found on first use. After a merge, a shard may lack some of the dataset's fields."""
        if self._columns is None:
            with self._opened() as (file, _):
                self._columns = {
                    name: Column(self._path, file, number, self._content, self._documents)
                    for number, name in enumerate(column_names(file))
                }
        return self._columns

    def _fields(self, local: int) -> dict[str, Any]:
        found = {name: column.value(local) for name, column in self.columns().items()}
        return dict.fromkeys(self._index.field_names) | found

    def _stretch(self, local: int) -> slice:
        return slice(self.offsets.item(local), self.offsets.item(local + 1))

    @contextmanager
    def _opened(self) -> Iterator[tuple[h5py.File, BinaryIO]]:
        remote, name = self._index.remote, self._index.shard_names[self._number]
        with (
            remote.holding(name) if remote else nullcontext(),
            opened(self._path) as (file, stream),
        ):
            self._index.check_size(self._number, stream.fileno())
            if int(file.attrs["digest"], 16) != self._index.shard_digests[self._number]:
                raise DatasetError(
                    f"{self._path} is not the shard that the index records; if the dataset was "
                    "made anew, open it again, and else run tokenmill verify on it"
                )
            yield file, stream

    def _read_sources(self, file: h5py.File) -> Sources:
        def text(name: str) -> str:
            return os.fsdecode(file[name][:].tobytes())

        files = [os.fsdecode(name) for name in file["origin/paths"][:].tolist()]
        starts = file["origin/starts"][:]
        positions = mapped(file["origin/positions"], self._content)
        if not spans(starts, len(files), self._documents) or len(positions) != self._documents:
            raise damaged(self._path, "/origin does not span its documents")
        return Sources(
            files=files,
            starts=starts.tolist(),
            positions=positions,
            working_folder=Path(text("source/folder")),
            media_folder=text("source/media_folder") if "source/media_folder" in file else None,
            media=self._read_media(file["media"]) if "media" in file else None,
        )

    def _read_media(self, group: h5py.Group) -> MediaTable:
        names = ("offsets", "paths", "kinds", "grid")
        table = MediaTable(*(mapped(group[name], self._content) for name in names))
        count = len(table.paths)
        if not (
            spans(table.offsets, self._documents, count)
            and len(table.kinds) == len(table.grid) == count
            and np.all(table.kinds <= LATER_FRAME)
        ):
            raise damaged(self._path, "/media does not span its documents")
        return table

    def _media_of(
        self, sources: Sources, local: int, file: str, moved_to: Path | None
    ) -> tuple[Media, ...]:
        table = sources.media
        if table is None:
            return ()
        if BEFORE_MEMBER in file and not (sources.working_folder / file).exists():
            file = file.partition(BEFORE_MEMBER)[0]
        folder = str(moved_to or sources.media_folder or os.path.dirname(file))  # noqa: PTH120
        folder, remote = _below(sources.working_folder, folder), self._index.remote
        found: list[Media] = []
        for row in range(*table.offsets[local : local + 2].tolist()):
            name, kind, embedded = os.fsdecode(table.paths[row]), table.kinds[row], None
            if name.startswith(COPIED):
                path = _below(
                    remote.url if remote else self._index.folder, name.removeprefix(COPIED)
                )
            elif name.startswith(EMBEDDED):
                own, embedded = sources.working_folder / file, name.removeprefix(EMBEDDED)
                has_moved = moved_to and (moved_to / own.name).exists() and not own.exists()
                path = _below(folder, own.name) if has_moved else str(own)
            elif "://" in name:
                raise DatasetError(
                    f"{self._path} stores an image as {name.partition('://')[0]}://, which this "
                    "package does not know; install a newer tokenmill"
                )
            else:
                path = _below(folder, name)
            if kind == LATER_FRAME and found:
                found[-1] = replace(found[-1], paths=(*found[-1].paths, path))
            else:
                sort: Any = {IMAGE: "image", VIDEO: "video"}.get(kind, "frames")
                found.append(Media(sort, (path,), tuple(table.grid[row].tolist()), embedded))
        return tuple(found)
