"""index.h5."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._columns import column_names
from ._errors import DatasetError, damaged
from ._hdf5 import check_checksums, opened, spans, unreadable
from ._s3 import RemoteFolder

FORMAT_VERSION = 2
_KINDS = ("text", "chat", "preference")


@dataclass(frozen=True)
class Index:
    folder: Path
    kind: str
    digest: str
    vocab_size: int
    bos_id: int | None
    eos_id: int | None
    job: dict[str, Any]
    shard_names: list[str]
    shard_bytes: list[int]
    shard_digests: list[int]
    document_starts: list[int]
    token_starts: list[int]
    origin_folders: list[str]  # For each shard. Not empty where a merge tells origins apart.
    field_names: tuple[str, ...]
    remote: RemoteFolder | None = None  # If set, `folder` is its local one.

    def check_size(self, shard: int, descriptor: int | None = None) -> None:
        # Not a Path, which would take longer than the call.
        path = f"{self.folder}/{self.shard_names[shard]}"
        try:
            if self.remote and descriptor is None:
                path = self.remote.url + self.shard_names[shard]
                size = self.remote.shard_sizes[self.shard_names[shard]]
            else:
                size = os.stat(path if descriptor is None else descriptor).st_size  # noqa: PTH116
        except KeyError:
            raise DatasetError(f"{path} is missing; run the command that made it again") from None
        except OSError as error:
            raise unreadable(Path(path), error) from None
        if size != self.shard_bytes[shard]:
            raise DatasetError(
                f"{path} has {size:,} bytes, and the index records {self.shard_bytes[shard]:,}; "
                "copy it again, or run the command that made it again"
            )


def read_index(folder: Path, verify: bool, remote: RemoteFolder | None = None) -> Index:
    """Also checks that every shard is there, at its size. It opens none."""
    path = folder / "index.h5"
    _require(path)
    with opened(path) as (file, _):
        facts = dict(file.attrs)
        if facts.get("format") != "tokenmill":
            raise DatasetError(f"{path} is not tokenmill's; give the --output folder of a convert")
        if facts["format_version"] > FORMAT_VERSION:
            raise DatasetError(
                f"{path} has format version {facts['format_version']}, and this package reads "
                f"up to version {FORMAT_VERSION}; install a newer tokenmill"
            )
        if verify:
            check_checksums(path, file)
        names = [os.fsdecode(name) for name in file["shard_names"][:].tolist()]
        sizes, digests, documents, tokens = (
            file[name][:]
            for name in ("shard_bytes", "shard_digests", "document_starts", "token_starts")
        )
        folders = [""] * len(names)
        if "merged" in file:
            folders = [os.fsdecode(name) for name in file["merged/origin_folders"][:].tolist()]
        if not (
            facts["kind"] in _KINDS
            and len(sizes) == len(digests) == len(folders) == len(names) > 0
            and spans(documents, len(names), int(facts["documents"]))
            and spans(tokens, len(names), int(facts["tokens"]))
        ):
            raise damaged(path, "its tables do not agree")
        index = Index(
            folder=folder,
            kind=facts["kind"],
            digest=facts["digest"],
            vocab_size=int(facts["vocab_size"]),
            bos_id=_id_or_none(facts["bos_id"]),
            eos_id=_id_or_none(facts["eos_id"]),
            job=json.loads(facts["job"]),
            shard_names=names,
            shard_bytes=sizes.tolist(),
            shard_digests=digests.tolist(),
            document_starts=documents.tolist(),
            token_starts=tokens.tolist(),
            origin_folders=folders,
            field_names=tuple(column_names(file)),
            remote=remote,
        )
    for shard in range(len(names)):
        index.check_size(shard)
    return index


def _require(path: Path) -> None:
    folder = path.parent
    try:
        if path.exists():
            return
    except OSError as error:
        raise unreadable(path, error) from None
    if (folder / "job.jsonl").exists():
        raise DatasetError(
            f"{folder} has no index.h5, so it is not finished; run the command that made it again"
        )
    problem = "has no index.h5, so it is not a dataset" if folder.exists() else "does not exist"
    raise DatasetError(f"{folder} {problem}; give the --output folder of a convert command")


def _id_or_none(stored: int) -> int | None:
    return None if stored < 0 else int(stored)
