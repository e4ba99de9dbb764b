"""What `tokenmill inspect` needs to trace a row to its documents. See docs/format.md."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._items import Numbers
from .output import MANIFEST, ROWS, SOURCES, durable
from .selection import Selection

_CONTINUES = np.uint64(1 << 63)


def write_trace(
    output: Path,
    totals: dict[str, Any],
    datasets: Sequence[Dataset],
    selection: Selection,
    order: Numbers,
) -> None:
    """`order` has the number of each row's document or pair, among those of all datasets."""
    group = datasets[0]._group
    documents = (order[:, None] * group + np.arange(group)).ravel()
    lengths = np.concatenate([dataset.lengths() for dataset in datasets])[documents]
    rows = np.stack([documents, lengths], axis=1).astype("<u8")
    rows[documents % group > 0, 1] |= _CONTINUES
    with durable(output / SOURCES) as file:
        file.write(rows.tobytes())

    firsts = np.cumsum([0, *map(len, datasets)]).tolist()
    folders = [dataset.folder.resolve() for dataset in datasets]
    sources = [
        source
        | {
            "dataset": str(folder),
            "first_document": first,
            "relative": os.path.relpath(folder, output.resolve()),
        }
        for source, folder, first in zip(totals["sources"], folders, firsts, strict=False)
    ]
    options = {
        name.replace("_", "-"): [",".join(map(str, value)) if name == "weights" else str(value)]
        for name, value in asdict(selection).items()
        if value is not None
    }
    counts = {"sequences": len(order), "tokens": totals["tokens"]}
    files = [{"name": ROWS, "sources": SOURCES} | counts]
    manifest = totals | {"sources": sources, "options": options, "files": files}
    with durable(output / MANIFEST) as file:
        file.write(json.dumps(manifest, indent=2).encode())
