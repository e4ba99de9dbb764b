"""Writes the folder that LLaMA-Factory's tokenized_path loads: a saved Hugging Face Dataset."""

import hashlib
import json
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._dataset import open as open_dataset
from .._items import Numbers
from .._split import split_warnings
from .output import INFO, ROWS, SETTINGS, STATE, ExportError, claimed, durable
from .selection import Selection
from .settings import common_settings
from .trace import write_trace


def export(
    folders: Sequence[Path],
    output: Path,
    selection: Selection,
    media_dir: Path | None,
    overwrite: bool,
    say: Callable[[str], None],
) -> dict[str, Any]:
    """Returns what the program's --json gives, and under "settings" the lines of YAML."""
    if not find_spec("pyarrow"):
        raise ExportError("this export needs pyarrow; run: pip install pyarrow xxhash")
    from .rows import RowWriter

    warnings: list[str] = []
    verify = find_spec("xxhash") is not None
    if not verify:
        warnings.append("the shards' checksums are not checked; for that, run: pip install xxhash")
    datasets = [open_dataset(folder, media_dir=media_dir, verify=verify) for folder in folders]
    output = output.absolute()
    settings = common_settings(datasets, output, warnings.append)
    unit = "pairs" if datasets[0].kind == "preference" else "documents"
    lengths = [each.lengths().reshape(-1, each._group).sum(axis=1) for each in datasets]
    sides = [selection.on_side(dataset) for dataset in datasets]
    if not any(map(len, sides)):
        raise ExportError(
            f"the {selection.split} side gets none of the {sum(map(len, lengths)):,} {unit} of "
            f"{', '.join(map(str, folders))}; change --validation-share"
        )
    for dataset in datasets if selection.split else ():
        warnings += split_warnings(dataset._store.index, selection.split_by, "--split-by content")
    order = selection.order(sides, lengths)
    if not len(order):
        raise ExportError("the mix would have no document; give more --tokens")
    starts = np.cumsum([0, *map(len, lengths)])
    source_of = np.searchsorted(starts, order, "right") - 1
    numbers = order - starts[source_of]
    sources = [
        _share(folders[i], dataset, lengths[i], sides[i], numbers[source_of == i])
        for i, dataset in enumerate(datasets)
    ]
    documents, tokens = (sum(source[key] for source in sources) for key in ("documents", "tokens"))
    totals = {"format": "llama-factory", "documents": documents, "tokens": tokens}
    totals |= {"sequences": len(order), "sources": sources}
    writer = RowWriter(datasets)
    identity = repr(([(d.digest, d.folder) for d in datasets], selection, datasets[0]._media_dir))
    state: dict[str, object] = {
        "_data_files": [{"filename": ROWS}],
        "_fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:16],
        "_format_columns": None,
        "_format_kwargs": {},
        "_format_type": None,
        "_output_all_columns": False,
        "_split": None,
    }
    # With no features stated, every version of the library takes them from the Arrow schema.
    digests = ", ".join(dataset.digest for dataset in datasets)
    info = {"description": f"Exported from the tokenmill dataset with digest {digests}"}

    with claimed(output, overwrite):
        for warning in warnings:
            say(f"warning: {warning}")
        with durable(output / ROWS) as file:
            writer.write(zip(map(int, source_of), map(int, numbers), strict=True), file)
        write_trace(output, totals, datasets, selection, order)
        texts = {INFO: json.dumps(info), SETTINGS: settings, STATE: json.dumps(state, indent=2)}
        for name, text in texts.items():
            with durable(output / name) as file:
                file.write(text.encode())
    say(
        f"exported {len(order):,} {unit} and {tokens:,} tokens; the settings are also in {SETTINGS}"
    )
    if len(sources) > 1 or selection.tokens:
        for source in sources:
            given = f"{source['tokens']:,} tokens, {source['tokens'] / tokens:.1%} of the export"
            say(f"{source['dataset']}: {given}, in {source['epochs']:.2f} epochs")
    return totals | {"output": str(output), "settings": settings}


def _share(
    folder: Path, dataset: Dataset, lengths: Numbers, side: Numbers, taken: Numbers
) -> dict[str, Any]:
    tokens = int(lengths[taken].sum())
    return {
        "dataset": str(folder),
        "digest": dataset.digest,
        "documents": len(taken) * dataset._group,
        "tokens": tokens,
        "epochs": tokens / max(1, int(lengths[side].sum())),
    }
