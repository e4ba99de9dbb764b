"""Documents as the Arrow stream that LLaMA-Factory's own preprocessing saves."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from .._dataset import Dataset
from .._items import IGNORED, Document
from .._media import Media
from .._shard import EMBEDDED, FIRST_FRAME, VIDEO
from .output import ExportError

_BATCH_ROWS = 1000
_BATCH_TOKENS = 1 << 20
_BATCH_IMAGES = 32  # That are held in memory, because their bytes go into the export.
_PATHS = pa.list_(pa.string())
_BYTES_OR_PATHS = pa.list_(pa.struct({"bytes": pa.binary(), "path": pa.string()}))

Row = list[Document]  # One, or the sides of a pair.


class RowWriter:
    def __init__(self, datasets: Sequence[Dataset]) -> None:
        """They are all of one kind."""
        self._datasets, self._kind = datasets, datasets[0].kind
        self._sides = ("chosen_", "rejected_") if self._kind == "preference" else ("",)
        self._videos = pa.list_(_PATHS) if _has_frames(datasets) else _PATHS
        self._embeds = any(map(_has_embedded_images, datasets))

    def write(self, numbers: Iterable[tuple[int, int]], file: BinaryIO) -> None:
        """Each row is named by its dataset and its number there. There is at least one."""
        writer = None
        for rows in self._batches(numbers):
            batch = pa.RecordBatch.from_pydict(self._columns(rows))
            writer = writer or pa.ipc.new_stream(file, batch.schema)
            writer.write_batch(batch)
        if writer:
            writer.close()

    def _batches(self, numbers: Iterable[tuple[int, int]]) -> Iterator[list[Row]]:
        width = len(self._sides)
        rows: list[Row] = []
        tokens = images = 0
        for source, number in numbers:
            dataset = self._datasets[source]
            rows.append([dataset.document(number * width + side) for side in range(width)])
            tokens += sum(len(document.ids) for document in rows[-1])
            images += sum(media.embedded is not None for media in rows[-1][0].media)
            if len(rows) == _BATCH_ROWS or tokens >= _BATCH_TOKENS or images >= _BATCH_IMAGES:
                yield rows
                rows, tokens, images = [], 0, 0
        if rows:
            yield rows

    def _columns(self, rows: list[Row]) -> dict[str, Any]:
        columns = {}
        for side, prefix in enumerate(self._sides):
            documents = [row[side] for row in rows]
            offsets = pa.array(np.cumsum([0, *(len(d.ids) for d in documents)]), pa.int32())
            ids = np.concatenate([d.ids for d in documents]).astype(np.int32)
            values = {"input_ids": ids, "attention_mask": np.ones(len(ids), np.int8)}
            if masks := [d.mask for d in documents if d.mask is not None]:
                values["labels"] = np.where(np.concatenate(masks), ids, IGNORED).astype(np.int64)
            for name, flat in values.items():
                columns[prefix + name] = pa.ListArray.from_arrays(offsets, pa.array(flat))
        if self._kind != "text":
            images, videos = zip(*(_media_in(row[0], self._embeds) for row in rows), strict=True)
            columns["images"] = pa.array(images, _BYTES_OR_PATHS if self._embeds else _PATHS)
            columns["videos"] = pa.array(videos, self._videos)
            columns["audios"] = pa.nulls(len(rows), _PATHS)
        return columns


def _has_frames(datasets: Sequence[Dataset]) -> bool:
    kinds: set[int] = set()
    for table in (table for dataset in datasets for table in dataset._store.media_tables()):
        kinds.update(np.unique(table.kinds).tolist())
    if {VIDEO, FIRST_FRAME} <= kinds:
        raise ExportError(
            "the export has both video files and videos given as frames, and a column of "
            "LLaMA-Factory's holds only one sort; convert and export them apart"
        )
    return FIRST_FRAME in kinds


def _has_embedded_images(dataset: Dataset) -> bool:
    prefix = EMBEDDED.encode()
    return any(p.startswith(prefix) for table in dataset._store.media_tables() for p in table.paths)


def _bytes_or_path(image: Media) -> dict[str, Any]:
    """LLaMA-Factory cannot read an image from inside another file, so it gets a copy."""
    return {"bytes": image.read()} if image.embedded else {"path": image.paths[0]}


def _media_in(document: Document, embeds: bool) -> tuple[list[Any] | None, list[Any] | None]:
    """Its images and its videos; as in LLaMA-Factory, None stands for none."""
    images: list[Any] = []
    videos: list[Any] = []
    for media in document.media:
        for path in media.paths:
            if not Path(path).is_file():
                raise ExportError(
                    f"document {document.number} needs {path}, which is not there; "
                    "give --media-dir, the folder where the paths of media now start"
                )
        if media.kind == "image":
            images.append(_bytes_or_path(media) if embeds else media.paths[0])
        else:
            videos.append(media.paths if media.kind == "frames" else media.paths[0])
    return images or None, videos or None
