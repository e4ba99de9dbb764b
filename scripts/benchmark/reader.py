"""The Python reader: random windows beside a bare numpy.memmap, and opening 5,000 shards."""

import random
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import tokenmill

from .program import PROGRAM, ROOT

TOKENIZER = ROOT / "tests/datasets/v1/text/tokenizer"
WINDOW = 2048
READS = 50_000
CORPUS_BYTES = 80_000_000
LINE_BYTES = 1000
MANY_SHARDS = 5000
DESCRIPTORS = 256


def write_corpus(path: Path) -> None:
    """What the tokens are makes no difference to a reader of uncompressed shards."""
    generator = random.Random(0)
    letters = "abcdefghijklmnopqrstuvwxyz "
    lines = ["".join(generator.choices(letters, k=LINE_BYTES - 1)) + "\n" for _ in range(500)]
    with path.open("w") as file:
        file.writelines(generator.choices(lines, k=CORPUS_BYTES // LINE_BYTES))


def convert(corpus: Path, shards: int, *flags: str) -> Path:
    output = corpus.with_name("dataset")
    shutil.rmtree(output, ignore_errors=True)
    command = [str(PROGRAM), "convert", str(corpus), "--tokenizer", str(TOKENIZER), *flags]
    command += ["--output", str(output), "--part-size", str(CORPUS_BYTES // shards)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return output


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(name: str, folder: Path, runs: int, reads: int = READS) -> str:
    """A row of the table. Each window is widened to int64, as a model needs, so it is read."""
    opening = statistics.median(seconds_of(lambda: tokenmill.open(folder)) for _ in range(runs))
    dataset = tokenmill.open(folder)
    mapping = seconds_of(dataset.lengths)
    windows, flat = dataset.windows(WINDOW), folder.with_name("flat.bin")
    with flat.open("wb") as file:
        file.writelines(ids.tobytes() for ids in dataset)
    bare = np.memmap(flat, dataset[0].dtype, "r")

    def ours(numbers: Sequence[int]) -> None:
        for number in numbers:
            windows[number].astype(np.int64)

    def theirs(numbers: Sequence[int]) -> None:
        for number in numbers:
            bare[number * WINDOW : (number + 1) * WINDOW].astype(np.int64)

    generator = random.Random(1)
    for number in range(len(windows)):  # This also brings both into memory.
        if not np.array_equal(windows[number], bare[number * WINDOW : (number + 1) * WINDOW]):
            raise SystemExit(f"window {number} of {folder} is not that of the flat file")

    def rate(read: Callable[[Sequence[int]], None]) -> float:
        numbers = generator.choices(range(len(windows)), k=reads)
        return reads / seconds_of(lambda: read(numbers))

    rounds = [(rate(ours), rate(theirs)) for _ in range(runs)]
    our_rate, their_rate = map(statistics.median, zip(*rounds, strict=True))
    flat.unlink()
    return (
        f"| {name} | {len(list(folder.glob('shards/*.h5'))):,} | {opening:.3f} | {mapping:.2f} "
        f"| {our_rate:,.0f} | {their_rate:,.0f} | {our_rate / their_rate:.1%} |"
    )


def race_reader(runs: int, folder: Path) -> None:
    """Prints a table. It needs about 0.6 GB in the folder."""
    corpus = folder / "corpus.txt"
    write_corpus(corpus)
    print(f"Random windows of {WINDOW:,} tokens, in the page cache, under ulimit -n {DESCRIPTORS}")
    print("| Compression | Shards | Open s | Map all s | Windows/s | numpy.memmap's | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|", flush=True)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    for name, shards, reads in (("none", 8, READS), ("none", MANY_SHARDS, READS), ("gzip", 8, 500)):
        dataset = convert(corpus, shards, "--compression", name)
        resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, limits[1]))
        try:
            print(measure(name, dataset, runs, reads), flush=True)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
