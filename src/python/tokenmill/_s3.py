"""A dataset on S3, read through a bounded folder of local copies."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ._errors import DatasetError, imported

SCHEME = "s3://"
DEFAULT_CACHE_BYTES = 32 << 30
_PARTIAL = ".partial"


@lru_cache(1)
def _client_of(process: int) -> Any:
    """A forked process must not share the connections of its parent."""
    boto3 = imported("boto3", "reading from S3")
    retries = {"mode": "standard", "max_attempts": 10}
    config = imported("botocore.config", "reading from S3", "boto3").Config(retries=retries)
    return boto3.session.Session().client("s3", config=config)


@contextmanager
def _asking(url: str) -> Iterator[tuple[Any, str, str]]:
    """The client, the bucket and the key. Whatever fails inside is reported with the URL."""
    bucket, _, key = url.removeprefix(SCHEME).partition("/")
    client = _client_of(os.getpid())
    errors = imported("botocore.exceptions", "reading from S3", "boto3")
    exhausted = imported("boto3.exceptions", "reading from S3", "boto3").Boto3Error
    try:
        yield client, bucket, key
    except (errors.BotoCoreError, errors.ClientError, exhausted) as error:
        raise DatasetError(
            f"cannot read {url}: {error}; check the URL, the endpoint and the AWS credentials"
        ) from None


def read_object(url: str) -> bytes:
    with _asking(url) as (client, bucket, key):
        return bytes(client.get_object(Bucket=bucket, Key=key)["Body"].read())


def _list(url: str, delimiter: str = "") -> dict[str, dict[str, Any]]:
    """The objects below a folder, by their relative names."""
    with _asking(url) as (client, bucket, key):
        options = {"Bucket": bucket, "Prefix": key} | ({"Delimiter": "/"} if delimiter else {})
        pages = client.get_paginator("list_objects_v2").paginate(**options)
        return {
            item["Key"][len(key) :]: item for page in pages for item in page.get("Contents", ())
        }


@contextmanager
def _locked(path: Path, wait: bool = True) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name.removesuffix(_PARTIAL)}.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


@dataclass(frozen=True)
class RemoteFolder:
    """All processes that use one cache share its copies and its limit."""

    url: str
    local: Path
    """Has the index, the report and the tokenizer, and the shards that are cached."""
    cache_bytes: int
    shard_sizes: dict[str, int]

    @staticmethod
    def open(url: str, cache_dir: Path | None, cache_bytes: int) -> "RemoteFolder":
        if isinstance(cache_bytes, str):
            raise TypeError(f"cache_bytes is a number, such as 10 * 2**30, not {cache_bytes!r}")
        url = url.rstrip("/") + "/"
        top = _list(url, "/")
        if "index.h5" not in top:
            state = "finished; run the command that made it again"
            if "job.jsonl" not in top:
                state = "a dataset; give the --output of a convert command"
            raise DatasetError(f"{url} has no index.h5, so it is not {state}")
        # A dataset that is made anew gets a new folder.
        name = hashlib.sha256(f"{url} {top['index.h5']['ETag']}".encode()).hexdigest()[:32]
        if cache_dir is None:
            cache_dir = Path(
                os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tokenmill"
            )
        shards = {f"shards/{name}": item["Size"] for name, item in _list(url + "shards/").items()}
        folder = RemoteFolder(url, cache_dir.absolute() / f"dataset-{name}", cache_bytes, shards)
        if (largest := max(shards.values(), default=0)) > cache_bytes:
            raise ValueError(
                f"{url} has a shard of {largest:,} bytes; raise cache_bytes above that"
            )
        small: list[str] = [n for n in ("index.h5", "report.json", "job.jsonl") if n in top]
        small += (f"tokenizer/{name}" for name in _list(url + "tokenizer/") if ".." not in name)
        for name in small:
            with folder.holding(name):
                pass
        return folder

    @contextmanager
    def holding(self, name: str) -> Iterator[None]:
        """Inside, the file is at `local / name`, and no process removes it."""
        path = self.local / name
        partial = path.with_name(path.name + _PARTIAL)
        with _locked(path):
            if path.exists():
                path.touch()
            else:
                self._reserve(partial, self.shard_sizes.get(name, 0))
                with _asking(self.url + name) as (client, bucket, key), partial.open("r+b") as file:
                    client.download_fileobj(bucket, key, file)
                    file.flush()
                    os.fsync(file.fileno())
                partial.rename(path)
            yield

    def _reserve(self, partial: Path, size: int) -> None:
        """Removes the shards that were opened longest ago, until this one fits."""
        cache = self.local.parent
        with _locked(cache / "cache"):
            with partial.open("wb") as file:
                file.truncate(size)
            copies = []
            for path in cache.glob("dataset-*/shards/[0-9]*"):
                with suppress(FileNotFoundError):  # Another process has just renamed it.
                    status = path.stat()
                    copies.append((status.st_mtime_ns, status.st_size, path))
            held = sum(size for _, size, _ in copies)
            for _, size, path in sorted(copies):
                if held > self.cache_bytes and size > 0:
                    with suppress(BlockingIOError), _locked(path, wait=False):
                        path.unlink(missing_ok=True)
                        held -= size
