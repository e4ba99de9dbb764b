"""What compression and Parquet cost, beside the time that their own libraries take."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

import pyarrow
import pyarrow.parquet

from .corpora import write_start
from .program import run_tokenmill, timed


def packed(corpus: Path, folder: Path, tool: str) -> Path:
    copy = folder / corpus.name
    copy.write_bytes(corpus.read_bytes())
    timed(tool, "--force", copy)
    copy.unlink(missing_ok=True)
    return folder / (corpus.name + {"gzip": ".gz", "zstd": ".zst"}[tool])


def as_parquet(corpus: Path, folder: Path) -> Path:
    """With pyarrow's defaults: Snappy, and row groups of a million rows."""
    with corpus.open("rb") as lines:
        table = pyarrow.table({"text": [json.loads(line)["text"] for line in lines]})
    pyarrow.parquet.write_table(table, folder / "corpus.parquet")
    return folder / "corpus.parquet"


def time_pyarrow(path: Path) -> float:
    start = time.perf_counter()
    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16)
    for _ in file.iter_batches(batch_size=256, use_threads=False):
        pass
    return time.perf_counter() - start


def race_formats(corpus: Path, model: Path, runs: int, folder: Path) -> str:
    decoders: dict[Path, Callable[[Path], float]] = {
        packed(corpus, folder, "zstd"): lambda path: timed("zstd", "-tq", path)[0],
        packed(corpus, folder, "gzip"): lambda path: timed("igzip", "-t", path)[0],
        as_parquet(corpus, folder): time_pyarrow,
    }
    digest = run_tokenmill(model, folder, corpus).digest
    plain, whole, decoding = [], defaultdict(list), defaultdict(list)
    for _ in range(runs):
        plain.append(run_tokenmill(model, folder, corpus).seconds)
        for path, decode in decoders.items():
            run = run_tokenmill(model, folder, path)
            if run.digest != digest:
                raise SystemExit(f"{path.name} gives another dataset than {corpus}")
            whole[path].append(run.seconds)
            decoding[path].append(decode(path))
    rows = [
        f"| {path.suffix} | {median(whole[path]):.2f} | {median(plain):.2f} "
        f"| {median(decoding[path]):.2f} "
        f"| **{median(whole[path]) / (median(plain) + median(decoding[path])):.2f}** |"
        for path in decoders
    ]
    header = "| File | Whole job s | Plain JSON Lines s | Decoding alone s | Over their sum |"
    return "\n".join([header, "|---|--:|--:|--:|--:|", *rows])


def race_ranks(corpus: Path, model: Path, runs: int, folder: Path) -> str:
    one_document = folder / "one.jsonl"
    write_start(corpus, 1, one_document)
    file = packed(corpus, folder, "zstd")
    seconds = defaultdict(list)
    for _ in range(runs):
        for ranks in (1, 2):
            for given in (file, one_document):
                run = run_tokenmill(model, folder, given, f"--ranks={ranks}")
                seconds[ranks, given].append(run.seconds)
    one, two = (median(seconds[ranks, file]) for ranks in (1, 2))
    start_one, start_two = (median(seconds[ranks, one_document]) for ranks in (1, 2))
    return (
        f"\n{file.name}: one rank {one:.2f} s (start-up {start_one:.2f}), two ranks {two:.2f} s "
        f"({start_two:.2f}); {(one - start_one) / (two - start_two):.2f} times as fast without "
        f"start-up, {one / two:.2f} with it"
    )
