"""A view as a Hugging Face Dataset that reads each row when it is asked for.

The Arrow table has the real column names, since trainers choose their behavior by them. But each
cell is a stub, {column name: item number}, and the Dataset's transform puts the value in its place.
A stub that escapes the transform is no list of ids, so it makes a trainer fail, not mistrain.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import imported
from ._items import IGNORED, Document, Ids, MaskedIds, Packed, Pair, Window

if TYPE_CHECKING:
    from ._view import View

_STUB = "tokenmill "  # Then the column's name, so that a column can be renamed.
# TRL takes a dataset with this column for a vision dataset. Its own collators then refuse the
# rows, where they would otherwise train on placeholders without pixels.
MEDIA = "images"


def to_hf(view: "View[Any]") -> Any:
    columns = _columns_of(view)
    datasets = imported("datasets", "to_hf()")
    pyarrow = imported("pyarrow", "to_hf()")
    numbers = pyarrow.array(np.arange(len(view), dtype=np.min_scalar_type(max(len(view), 1 << 16))))
    stubs = {name: pyarrow.StructArray.from_arrays([numbers], [_STUB + name]) for name in columns}
    # Setting the transform mixes the view, with its digests, into the fingerprint.
    table = datasets.Dataset(pyarrow.table(stubs), fingerprint="tokenmill")
    table.set_transform(RowReader(view, columns))
    return table


def _columns_of(view: "View[Any]") -> tuple[str, ...]:
    if view._loses_masks:
        raise TypeError(
            "this view has conversations without their loss masks; make it from "
            "dataset.documents(), dataset.pairs() or tokenmill.pack(...)"
        )
    columns: tuple[str, ...]
    if view._item_types == {Pair}:
        columns = ("prompt_ids", "chosen_ids", "rejected_ids")
    elif view._item_types <= {np.ndarray, Document, MaskedIds, Packed, Window}:
        columns = (
            "input_ids",
            "labels",
            *["seq_lengths"] * bool({Packed, Window} & view._item_types),
        )
    else:
        found = " and ".join(sorted(kind.__name__ for kind in view._item_types))
        raise TypeError(f"to_hf() takes pairs, or ids, documents and packed rows; not {found}")
    return (*columns, MEDIA) if any(store.has_media for store in view._stores) else columns


class RowReader:
    """The transform. Columns that the user added or rewrote pass through."""

    def __init__(self, view: "View[Any]", columns: tuple[str, ...]) -> None:
        self.view, self._columns = view, columns

    def __deepcopy__(self, memo: object) -> "RowReader":
        """datasets copies its transform at every step, and a view never changes."""
        return self

    def __call__(self, batch: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        rows: dict[int, dict[str, Any]] = {}
        numbers: list[int] = []
        result = dict(batch)
        for name, cells in batch.items():
            if key := _stub_key(cells):
                numbers = [cell[key] for cell in cells]
                rows |= {n: _row_of(self.view[n]) for n in numbers if n not in rows}
                result[name] = [rows[n][key.removeprefix(_STUB)] for n in numbers]
        if numbers and MEDIA in self._columns:
            # Trainers drop the columns that they do not know: the Trainer drops the media, and
            # TRL all but the media. Neither half can be trained on alone.
            for name in self._columns:
                result.setdefault(name, [rows[n][name] for n in numbers])
        return result


def _stub_key(cells: list[Any]) -> str | None:
    key = next(iter(cells[0]), "") if cells and isinstance(cells[0], dict) else ""
    return key if key.startswith(_STUB) else None


def _row_of(item: Ids | Document | Packed | Pair | MaskedIds) -> dict[str, Any]:
    """Every column that the item can fill, as the lists that TRL's collators need."""
    if isinstance(item, Pair):
        prompt = _prompt_length(item)
        return {
            "prompt_ids": item.chosen.ids[:prompt].tolist(),
            "chosen_ids": item.chosen.ids[prompt:].tolist(),
            "rejected_ids": item.rejected.ids[prompt:].tolist(),
            MEDIA: list(item.chosen.media),
        }
    if isinstance(item, np.ndarray):
        ids = item.tolist()
        return {"input_ids": ids, "labels": list(ids), "seq_lengths": [len(ids)], MEDIA: []}
    labels = item.ids.astype(np.int64)
    if item.mask is not None:
        labels[item.mask == 0] = IGNORED
    row = {"input_ids": item.ids.tolist(), "labels": labels.tolist()}
    if isinstance(item, Window):
        return row | {"seq_lengths": np.diff(item.boundaries).tolist(), MEDIA: []}
    if isinstance(item, MaskedIds):
        return row | {"seq_lengths": [len(item.ids)], MEDIA: []}
    documents = item.documents if isinstance(item, Packed) else (item,)
    return row | {
        "seq_lengths": [len(document.ids) for document in documents],
        MEDIA: [media for document in documents for media in document.media],
    }


def _prompt_length(pair: Pair) -> int:
    """The tokens that both sides share, up to the first that either side trains on."""
    shared = min(len(side.ids) for side in pair)
    ends = pair.chosen.ids[:shared] != pair.rejected.ids[:shared]
    for side in pair:
        if side.mask is not None:
            ends |= side.mask[:shared] != 0
    return int(ends.argmax()) if ends.any() else shared
