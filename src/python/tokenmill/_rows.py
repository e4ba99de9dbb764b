"""The items of a batch, whatever their type, as rows of one type."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._hf import MEDIA
from ._items import IGNORED, Document, Ids, MaskedIds, Numbers, Packed, Pair, Window
from ._media import Media

BatchItem = Ids | Document | Packed | Pair | MaskedIds | Mapping[str, Any]  # The last from to_hf().


class Row(NamedTuple):
    ids: NDArray[Any]
    labels: NDArray[Any]
    media: Sequence[Media] = ()
    lengths: Sequence[int] | None = None
    """Of the documents, if the row is packed."""

    def positions(self) -> Numbers:
        """They restart at each document."""
        lengths = self.lengths or [len(self.ids)]
        return np.concatenate([np.arange(length, dtype=np.int64) for length in lengths])


def is_hf_pair(item: object) -> bool:
    return isinstance(item, Mapping) and "chosen_ids" in item


def is_pair(item: object) -> bool:
    return isinstance(item, Pair) or is_hf_pair(item)


def rows_of(items: Sequence[BatchItem]) -> list[Row]:
    """Of pairs, all the chosen sides and then all the rejected."""
    known = all(
        isinstance(i, np.ndarray | Document | Packed | Pair | MaskedIds | Mapping) for i in items
    )
    if not known or len(set(map(is_pair, items))) > 1:
        found = ", ".join(sorted({type(item).__name__ for item in items}))
        raise TypeError(f"a batch is of pairs, or of ids, documents and packed rows; not {found}")
    return [row for side in zip(*map(_sides_of, items), strict=True) for row in side]


def _sides_of(item: BatchItem) -> list[Row]:
    if isinstance(item, Pair):
        return [*_sides_of(item.chosen), *_sides_of(item.rejected)]
    if isinstance(item, np.ndarray):
        return [Row(item, item)]
    if isinstance(item, Mapping):
        return _sides_of_mapping(item)
    ids = item.ids.astype(np.int64)
    labels = ids if item.mask is None else np.where(item.mask, ids, IGNORED)
    if isinstance(item, Document):
        return [Row(ids, labels, item.media)]
    if isinstance(item, Window):
        return [Row(ids, labels, (), np.diff(item.boundaries).tolist())]
    if isinstance(item, MaskedIds):
        return [Row(ids, labels)]
    media = [media for document in item.documents for media in document.media]
    return [Row(ids, labels, media, [len(document.ids) for document in item.documents])]


def _sides_of_mapping(item: Mapping[str, Any]) -> list[Row]:
    media = item.get(MEDIA, ())
    if is_hf_pair(item):
        prompt = item["prompt_ids"]
        return [
            Row(np.array(prompt + answer), np.array([IGNORED] * len(prompt) + answer), media)
            for answer in (item["chosen_ids"], item["rejected_ids"])
        ]
    if not {"input_ids", "labels"} <= item.keys():
        raise TypeError(f"a row of to_hf() has input_ids and labels, and this has {list(item)}")
    ids, labels = np.asarray(item["input_ids"]), np.asarray(item["labels"])
    return [Row(ids, labels, media, item.get("seq_lengths"))]
