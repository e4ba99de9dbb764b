"""Turns a list of items into a padded batch."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ._dataset import Dataset
from ._errors import at_least
from ._items import Document, Ids, Numbers, Packed, Pair

IGNORED = -100  # The label that PyTorch's cross entropy passes over.

Row = Ids | Document | Packed
Tensors = Literal["pt", "np"]


class _Padder:
    def __init__(self, dataset: Dataset, pad_id: int | None, tensors: Tensors) -> None:
        if not isinstance(dataset, Dataset):
            raise TypeError(f"a collator takes what tokenmill.open gave, not {dataset!r}")
        if tensors not in ("pt", "np"):
            raise ValueError(f'tensors must be "pt" or "np", not {tensors!r}')
        self._pad_id = (dataset.eos_id or 0) if pad_id is None else at_least(0, "pad_id", pad_id)
        self._tensors = tensors

    def _padded(self, rows: Sequence[Row], width: int) -> dict[str, Numbers]:
        """On the right. A longer row is cut."""
        ids = np.full((len(rows), width), self._pad_id, np.int64)
        attention = np.zeros_like(ids)
        for number, row in enumerate(rows):
            own = _ids_of(row)[:width]
            ids[number, : len(own)] = own
            attention[number, : len(own)] = 1
        labels = np.where(attention, ids, IGNORED)
        return {"input_ids": ids, "attention_mask": attention, "labels": labels}

    def _converted(self, batch: dict[str, Numbers]) -> dict[str, Any]:
        if self._tensors == "np":
            return batch
        try:
            import torch
        except ImportError:
            raise ImportError('PyTorch is not installed; install it or give tensors="np"') from None
        return {name: torch.from_numpy(array) for name, array in batch.items()}


class Collator(_Padder):
    """`input_ids`, `attention_mask` and `labels`, as the models of transformers take them.

    Labels are not shifted, and are -100 on padding and where the mask is 0. Pairs give all the
    chosen rows, then all the rejected. Packed rows give `position_ids` in place of
    `attention_mask`: only then does transformers keep their documents apart.
    """

    def __init__(
        self, dataset: Dataset, *, pad_id: int | None = None, tensors: Tensors = "pt"
    ) -> None:
        super().__init__(dataset, pad_id, tensors)
        self._kind = dataset.kind

    def __call__(self, items: Sequence[Row | Pair]) -> dict[str, Any]:
        rows = _rows_of(items)
        width = max((len(_ids_of(row)) for row in rows), default=0)
        batch = self._padded(rows, width)
        for labels, row in zip(batch["labels"], rows, strict=True):
            if isinstance(row, Document | Packed):
                if row.mask is not None:
                    labels[: len(row.mask)][row.mask == 0] = IGNORED
            elif self._kind != "text":
                view = "documents" if self._kind == "chat" else "pairs"
                raise TypeError(
                    f"bare ids have no loss mask, and this is a {self._kind} dataset; "
                    f"load from dataset.{view}()"
                )
        if any(isinstance(row, Packed) for row in rows):
            del batch["attention_mask"]
            batch["position_ids"] = np.stack([_positions_of(row, width) for row in rows])
        return self._converted(batch)


class DeepSpeedChatCollator(_Padder):
    """The batches of DeepSpeed-Chat, cut and padded to `max_seq_len`.

    Step 1 takes documents, and labels all but the padding. Step 2 takes pairs, and gives all the
    chosen rows, then all the rejected, with no labels.
    """

    def __init__(
        self,
        dataset: Dataset,
        step: Literal[1, 2],
        *,
        max_seq_len: int = 512,
        pad_id: int | None = None,
        tensors: Tensors = "pt",
    ) -> None:
        super().__init__(dataset, pad_id, tensors)
        if step not in (1, 2):
            raise ValueError(f"step must be 1 or 2, not {step!r}")
        if (step == 2) != (dataset.kind == "preference"):
            raise ValueError(
                f"{dataset.folder} is a {dataset.kind} dataset; for step {step}, convert with "
                f"configs/recipes/deepspeed-chat-step{step}.ini"
            )
        self._step, self._width = step, at_least(1, "max_seq_len", max_seq_len)

    def __call__(self, items: Sequence[Ids | Document | Pair]) -> dict[str, Any]:
        if self._step == 2 and not all(isinstance(item, Pair) for item in items):
            raise TypeError("step 2 takes pairs; load from dataset.pairs()")
        batch = self._padded(_rows_of(items), self._width)
        if self._step == 2:
            del batch["labels"]
        return self._converted(batch)


def _rows_of(items: Sequence[Row | Pair]) -> list[Row]:
    pairs = [item for item in items if isinstance(item, Pair)]
    rows = [item for item in items if isinstance(item, np.ndarray | Document | Packed)]
    if len(items) not in (len(pairs), len(rows)):
        found = ", ".join(sorted({type(item).__name__ for item in items}))
        raise TypeError(f"a batch is of pairs, or of ids, documents and packed rows; not {found}")
    return [*rows, *(pair.chosen for pair in pairs), *(pair.rejected for pair in pairs)]


def _ids_of(row: Row) -> Ids:
    return row if isinstance(row, np.ndarray) else row.ids


def _positions_of(row: Row, width: int) -> Numbers:
    """The padding counts as one more document."""
    length = len(_ids_of(row))
    own = row.position_ids if isinstance(row, Packed) else np.arange(length)
    return np.concatenate([own, np.arange(width - length)], dtype=np.int64)
