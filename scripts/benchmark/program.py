"""Runs and times the program."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PROGRAM = Path(os.environ.get("TOKENMILL_PROGRAM", BUILD / "tokenmill")).absolute()
# The same job, but it writes one id for each four bytes in place of encoding them.
CEILING = Path(os.environ.get("TOKENMILL_CEILING", BUILD / "ceiling")).absolute()


@dataclass(frozen=True)
class Run:
    """One process. `seconds` includes its start-up."""

    seconds: float
    peak_bytes: int = 0
    digest: str = ""
    id_bytes: int = 0
    # A library's own clock, around loading the tokenizer and around the call that encodes.
    load_seconds: float = 0
    call_seconds: float = 0


def last_cores(count: int) -> list[int]:
    """The first core tends to take the interrupts."""
    return sorted(os.sched_getaffinity(0))[-count:]


@contextmanager
def pinned(cores: Iterable[int]) -> Iterator[None]:
    """Processes that start within it stay on those cores, with all their threads."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def timed(
    *command: str | Path, environment: dict[str, str] | None = None, folder: Path | None = None
) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=environment, cwd=folder
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return seconds, done.stdout


def convert_command(
    model: Path, corpus: Path, output: Path, *more: str, program: Path = PROGRAM
) -> list[str]:
    return [
        *map(str, (program, "convert", corpus, "--tokenizer", model, "--output", output)),
        *more,
    ]


def read_report(dataset: Path) -> dict[str, Any]:
    return dict(json.loads((dataset / "report.json").read_text()))


def run_tokenmill(
    model: Path, folder: Path, corpus: Path, *more: str, program: Path = PROGRAM
) -> Run:
    """A new process has a cold word cache, and does not exit before the dataset is durable."""
    output = folder / "dataset"
    flags = ("--bos=none", "--eos=none", *more)
    seconds, _ = timed(*convert_command(model, corpus, output, *flags, program=program))
    report = read_report(output)
    shutil.rmtree(output)
    id_bytes = 2 if report["vocab_size"] <= 65536 else 4
    return Run(seconds, report["peak_memory_bytes"], report["digest"], id_bytes)
