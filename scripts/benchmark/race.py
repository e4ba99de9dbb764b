"""Times tokenmill and its peer on one corpus."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .corpora import write_first_document

BUILD = Path(__file__).resolve().parents[2] / "build"


@dataclass(frozen=True)
class Run:
    seconds: float
    digest: str


@dataclass(frozen=True)
class Timing:
    """Medians of a command on the corpus, and of the same command on one document."""

    whole: float
    start_up: float

    @property
    def net(self) -> float:
        return self.whole - self.start_up


@dataclass(frozen=True)
class Result:
    size: int
    in_memory: Timing
    on_disk: Timing
    peer: Timing


def timed(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return seconds, done.stdout


def run_tokenmill(model: Path, folder: Path, corpus: Path) -> Run:
    """A new process has a cold word cache, and does not exit before the dataset is durable."""
    output = folder / "dataset"
    flags = ("--tokenizer", model, "--output", output, "--bos", "none", "--eos", "none")
    seconds, _ = timed(BUILD / "tokenmill", "convert", corpus, *flags)
    digest = json.loads((output / "report.json").read_text())["digest"]
    shutil.rmtree(output)
    return Run(seconds, digest)


def run_peer(model: Path, corpus: Path) -> Run:
    seconds, printed = timed(BUILD / "sentencepiece_loop", model, corpus)
    return Run(seconds, printed.strip())


def race(corpus: Path, model: Path, runs: int, memory: Path, disk: Path) -> Result:
    """The contestants take turns, so that a slow spell of the machine hits them alike."""
    one_document = memory / "one.jsonl"
    write_first_document(corpus, one_document)
    contestants: list[Callable[[Path], Run]] = [
        partial(run_tokenmill, model, memory),
        partial(run_tokenmill, model, disk),
        partial(run_peer, model),
    ]
    contestants[0](corpus)  # Brings the corpus into the page cache.
    rounds = [[(run(corpus), run(one_document)) for run in contestants] for _ in range(runs)]
    if len({whole.digest for turns in rounds for whole, _ in turns}) != 1:
        raise SystemExit(f"{corpus}: tokenmill and libsentencepiece give different ids")
    timings = [
        Timing(
            statistics.median(whole.seconds for whole, _ in turns),
            statistics.median(start_up.seconds for _, start_up in turns),
        )
        for turns in zip(*rounds, strict=True)
    ]
    return Result(corpus.stat().st_size, *timings)
