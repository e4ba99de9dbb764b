"""What TRL needs besides `to_hf()`. Importing this module imports TRL."""

import warnings
from typing import Any

from ._errors import imported
from ._hf import RowReader

__all__ = ["DPOTrainer"]

_Base: Any = imported("trl", "tokenmill.trl").DPOTrainer


class DPOTrainer(_Base):  # type: ignore[misc]
    """TRL's DPOTrainer, which always tokenizes, made to take the pairs of `to_hf()` as they are.

    Any other dataset is prepared as usual.
    """

    def _prepare_dataset(
        self, dataset: Any, processing_class: Any, args: Any, dataset_name: str
    ) -> Any:
        reader = _reader_of(dataset)
        if reader is None:
            return super()._prepare_dataset(dataset, processing_class, args, dataset_name)
        if "chosen_ids" not in dataset.column_names:
            raise ValueError(
                f"the {dataset_name} dataset has no pairs; convert records that have a chosen and "
                "a rejected answer, and call to_hf() on the dataset or on its pairs()"
            )
        longest = int(reader.view.lengths().max(initial=0)) // 2
        if args.max_length is None or longest <= args.max_length:
            return dataset
        warnings.warn(
            f"the {dataset_name} dataset has up to {longest:,} tokens on a side, and TRL truncates "
            f"at max_length={args.max_length}; set max_length=None, and convert with --max-length",
            stacklevel=2,
        )
        if args.truncation_mode != "keep_start":
            return dataset
        # As in TRL, a pair is dropped if its prompt leaves no room for the answers.
        limit = args.max_length
        return dataset.filter(lambda row: len(row["prompt_ids"]) < limit, keep_in_memory=True)

    def _precompute_ref_logps(self, dataset: Any, name: str, batch_size: int) -> Any:
        """TRL adds the columns by concatenation, which drops the transform."""
        extended = super()._precompute_ref_logps(dataset, name, batch_size)
        reader = _reader_of(dataset)
        return extended if reader is None else extended.with_transform(reader)


def _reader_of(dataset: Any) -> RowReader | None:
    transform = getattr(dataset, "format", {}).get("format_kwargs", {}).get("transform")
    return transform if isinstance(transform, RowReader) else None
