"""Turns a list of items into a batch."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ._dataset import Dataset
from ._errors import at_least
from ._items import IGNORED, Document, Ids, Numbers, Pair
from ._rows import BatchItem, Row, is_hf_pair, is_pair, rows_of
from ._vision import VisionInputs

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
        attention, labels = np.zeros_like(ids), np.full_like(ids, IGNORED)
        for number, row in enumerate(rows):
            own = (number, slice(len(row.ids)))
            ids[own], attention[own], labels[own] = row.ids[:width], 1, row.labels[:width]
        return {"input_ids": ids, "attention_mask": attention, "labels": labels}

    def _converted(self, batch: dict[str, Any]) -> dict[str, Any]:
        if self._tensors == "np":
            return batch
        try:
            import torch
        except ImportError:
            raise ImportError('PyTorch is not installed; install it or give tensors="np"') from None
        return {
            name: torch.from_numpy(value) if isinstance(value, np.ndarray) else value
            for name, value in batch.items()
        }


class Collator(_Padder):
    """`input_ids`, `attention_mask` and `labels`, as the models of transformers take them.

    Labels are not shifted, and are -100 on padding and where the mask is 0. Pairs give all the
    chosen rows, then all the rejected. Packed rows give `position_ids` in place of
    `attention_mask`, and need `packing` to keep their documents apart: "sdpa" pads the rows, and
    "flash" joins them into one. With the `processor` of a vision model, the batch also has the
    pixels and grids of its images and videos.
    """

    def __init__(
        self,
        dataset: Dataset,
        *,
        pad_id: int | None = None,
        tensors: Tensors = "pt",
        packing: Literal["sdpa", "flash"] | None = None,
        processor: Any = None,
    ) -> None:
        super().__init__(dataset, pad_id, tensors)
        if packing not in (None, "sdpa", "flash"):
            raise ValueError(f'packing must be "sdpa" or "flash", not {packing!r}')
        self._kind, self._packing = dataset.kind, packing
        self._vision = None if processor is None else VisionInputs(dataset, processor)
        self._warned: set[str] = set()
        if processor is None and dataset._store.has_media:
            self._warn_once(_NO_PIXELS)
        elif processor is None and packing and dataset.job.get("processor", {}).get("merge"):
            self._warn_once(_NO_VISION_POSITIONS)

    def __call__(self, items: Sequence[BatchItem]) -> dict[str, Any]:
        rows = rows_of(items)
        self._check(items)
        if self._packing == "flash":
            rows = [_joined(rows)]
        width = max((len(row.ids) for row in rows), default=0)
        batch: dict[str, Any] = self._padded(rows, width)
        media = [one for row in rows for one in row.media]
        if any(row.lengths is not None for row in rows):
            del batch["attention_mask"]
            positions = np.stack([_padded_positions(row, width) for row in rows])
            batch["position_ids"] = positions
            if self._packing:
                batch |= _separators(positions)
            else:
                self._warn_once(_NOT_SEPARATED)
            if self._vision:
                ids = batch["input_ids"]
                batch["position_ids"] = self._vision.packed_positions(ids, positions, media)
        if self._vision:
            batch |= self._vision(batch["input_ids"], media)
        elif media:  # Of another dataset in a mix.
            self._warn_once(_NO_PIXELS)
        if any(map(is_hf_pair, items)):
            batch |= _for_dpo_trainer(batch.pop("labels"), items)
        return self._converted(batch)

    def _check(self, items: Sequence[BatchItem]) -> None:
        if self._kind != "text" and any(isinstance(item, np.ndarray) for item in items):
            view = "documents" if self._kind == "chat" else "pairs"
            raise TypeError(
                f"bare ids have no loss mask, and this is a {self._kind} dataset; "
                f"load from dataset.{view}()"
                + (", or windows(masks=True)" * (self._kind == "chat"))
            )
        if self._packing == "flash" and any(map(is_pair, items)):
            raise TypeError('packing="flash" would join the sides of pairs; leave it out')

    def _warn_once(self, message: str) -> None:
        """Each DataLoader worker has its own copy of the collator, so only the first warns."""
        loading = sys.modules.get("torch.utils.data")
        worker = loading and loading.get_worker_info()
        if message not in self._warned and not (worker and worker.id):
            warnings.warn(message, stacklevel=3)
        self._warned.add(message)


_NO_PIXELS = (
    "the dataset has images or videos, and the batches will have no pixels; give "
    "Collator(dataset, processor=AutoProcessor.from_pretrained(MODEL))"
)
_NO_VISION_POSITIONS = (
    "Qwen's vision models keep packed documents apart only with position_ids of their own; give "
    "Collator(dataset, packing=..., processor=AutoProcessor.from_pretrained(MODEL))"
)
_NOT_SEPARATED = (
    "packed documents attend to each other unless the model runs with use_cache=False; give "
    'Collator(dataset, packing="sdpa"), or packing="flash" for FlashAttention'
)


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
        batch = self._padded([Row(row.ids, row.ids) for row in rows_of(items)], self._width)
        if self._step == 2:
            del batch["labels"]
            chosen, rejected = np.split(batch["input_ids"], 2)
            if (chosen == rejected).all(axis=1).any():
                warnings.warn(
                    f"max_seq_len={self._width} cuts the two sides of a pair to the same tokens; "
                    f"convert with --max-length {self._width}, which drops such pairs",
                    stacklevel=2,
                )
        return self._converted(batch)


def _joined(rows: list[Row]) -> Row:
    """One packed row that holds them all."""
    row = Row(
        np.concatenate([row.ids for row in rows], dtype=np.int64),
        np.concatenate([row.labels for row in rows], dtype=np.int64),
        [media for row in rows for media in row.media],
        [length for row in rows for length in row.lengths or [len(row.ids)] if length],
    )
    row.labels[row.positions() == 0] = IGNORED
    return row


def _padded_positions(row: Row, width: int) -> Numbers:
    """The padding counts as one more document."""
    return np.concatenate([row.positions(), np.arange(width - len(row.ids))], dtype=np.int64)


def _separators(positions: Numbers) -> dict[str, Any]:
    """What keeps packed documents from attending to each other."""
    starts = positions.ravel() == 0
    bounds = np.append(np.flatnonzero(starts), positions.size).astype(np.int32)
    longest = int(positions.max(initial=-1)) + 1
    return {
        # transformers builds a block-diagonal mask from position_ids, but only if it has no cache.
        # A mask of ours would be quadratic in size, and would override a model's sliding window.
        "use_cache": False,
        # For FlashAttention, and for the convolution and linear-attention layers of hybrid models.
        "cu_seq_lens_q": bounds,
        "cu_seq_lens_k": bounds,
        "max_length_q": longest,
        "max_length_k": longest,
        "seq_idx": (starts.cumsum(dtype=np.int32) - 1).reshape(positions.shape),
    }


def _for_dpo_trainer(labels: Numbers, rows: Sequence[Any]) -> dict[str, Any]:
    """What TRL takes in place of labels."""
    batch: dict[str, Any] = {"completion_mask": (labels != IGNORED).astype(np.int64)}
    for name in {"ref_chosen_logps", "ref_rejected_logps"} & rows[0].keys():
        batch[name] = np.array([row[name] for row in rows], np.float32)
    return batch
