"""The split by content, and the warnings about both rules. docs/format.md has the formula."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DatasetError, imported
from ._index import Index
from ._permutation import scrambled
from ._store import Store

Keys = NDArray[np.uint64]


def split_keys(store: Store, group: int) -> Keys:
    """Of every document or pair of the whole dataset. It reads all ids."""
    digest = imported("xxhash", "a split by content").xxh3_64_intdigest
    keys = np.empty(store.index.document_starts[-1] // group, np.uint64)
    for documents, shard in store.filled_shards():
        stored = shard.split_keys()
        if stored is None:
            raise DatasetError(
                f"{store.index.folder} has pieces of --overlong split from a version that stored "
                "no split keys, so they would not stay on one side; convert it again into a new "
                "folder, or split by position"
            )
        own = keys[documents.start // group : documents.stop // group]
        ends = shard.offsets[::group].tolist()
        hashes = (digest(shard.data[ends[i] : ends[i + 1]]) for i in range(len(own)))
        own[:] = np.fromiter(hashes, np.uint64, len(own))
        if len(stored):
            own[stored != 0] = stored[stored != 0]
    return keys


def is_held_out(keys: Keys, validation_share: float, seed: int) -> NDArray[np.bool_]:
    if validation_share == 1:
        return np.ones(len(keys), np.bool_)
    return np.asarray(scrambled(keys, seed) < np.uint64(int(validation_share * 2**64)))


def split_warnings(index: Index, by: str, remedy: str) -> list[str]:
    """`remedy` says how the caller's user asks for a split by content."""
    found = []
    if by == "position" and "merged" in index.job:
        found.append(
            f"{index.folder} is a merge, and a split by position draws other documents after each "
            f"merge, so earlier validation documents are now trained on; give {remedy}"
        )
    report = _report_of(index)
    if report.get("cuts") or (by == "position" and report.get("records_split")):
        advice = "convert the validation files on their own" if report["cuts"] else f"give {remedy}"
        found.append(
            "long records were stored as several documents, so pieces of one record can be on both "
            f"sides of the split; to avoid that, {advice}"
        )
    return found


def _report_of(index: Index) -> dict[str, Any]:
    """A dataset can do without one."""
    try:
        return dict(json.loads((index.folder / "report.json").read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return {}
