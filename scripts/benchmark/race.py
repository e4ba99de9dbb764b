"""Times tokenmill and its peers on one corpus with one tokenizer."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import h5py

from .corpora import write_start

BUILD = Path(__file__).resolve().parents[2] / "build"
SAMPLE_BYTES = 10_000_000


@dataclass(frozen=True)
class Run:
    seconds: float
    digest: str
    id_bytes: int = 0


@dataclass(frozen=True)
class Peer:
    name: str
    # Its name in peer.py; none for the C++ loop over the libsentencepiece that tokenmill links.
    library: str | None
    suffixes: tuple[str, ...]
    is_slow: bool = False


PEERS = [
    Peer("tokenizers 0.23", "tokenizers", (".json",), is_slow=True),
    Peer("libsentencepiece", None, (".model",), is_slow=True),
    Peer("sentencepiece 0.2.3", "sentencepiece", (".model",), is_slow=True),
    Peer("tokenizers 1.0", "tokenizers_next", (".json",)),
    Peer("gigatoken", "gigatoken", (".json",)),
]


@dataclass(frozen=True)
class Result:
    """Medians; the speeds are in bytes a second, without start-up."""

    start_up: float
    in_memory: float
    on_disk: float
    peers: dict[str, float]
    # The peers that gave other ids than tokenmill.
    differing: set[str]


def timed(*command: str | Path, environment: dict[str, str] | None = None) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return seconds, done.stdout


def run_tokenmill(model: Path, folder: Path, corpus: Path, *more: str) -> Run:
    """A new process has a cold word cache, and does not exit before the dataset is durable."""
    output = folder / "dataset"
    flags = ("--tokenizer", model, "--output", output, "--bos", "none", "--eos", "none")
    seconds, _ = timed(BUILD / "tokenmill", "convert", corpus, *flags, *more)
    digest = json.loads((output / "report.json").read_text())["digest"]
    with h5py.File(output / "index.h5") as index:
        id_bytes = 2 if index.attrs["vocab_size"] <= 65536 else 4
    shutil.rmtree(output)
    return Run(seconds, digest, id_bytes)


def run_peer(peer: Peer, model: Path, corpus: Path, one_document: Path, id_bytes: int) -> Run:
    if peer.library is None:
        start_up, _ = timed(BUILD / "sentencepiece_loop", model, one_document)
        seconds, digest = timed(BUILD / "sentencepiece_loop", model, corpus)
        return Run(seconds - start_up, digest.strip())
    path = str(BUILD / "venv/next") if peer.library == "tokenizers_next" else ""
    environment = os.environ | {"PYTHONPATH": path, "RAYON_NUM_THREADS": "1"}
    script = Path(__file__).with_name("peer.py")
    arguments = (peer.library, str(model), str(corpus), str(id_bytes))
    own_seconds, digest = timed(sys.executable, script, *arguments, environment=environment)[
        1
    ].split()
    return Run(float(own_seconds), digest)


def flags_to_match(peer: Peer) -> tuple[str, ...]:
    if peer.library is not None:
        return ()
    version = timed("pkg-config", "--modversion", "sentencepiece")[1].strip()
    return ("--sentencepiece-version", version)


def race(corpus: Path, model: Path, runs: int, memory: Path, disk: Path) -> Result:
    """The contestants take turns, so that a slow spell of the machine hits them alike."""
    one_document, sample = memory / "one.jsonl", memory / "sample.jsonl"
    write_start(corpus, 1, one_document)
    write_start(corpus, SAMPLE_BYTES, sample)
    peers = [peer for peer in PEERS if model.suffix in peer.suffixes]
    if not (BUILD / "venv/next/tokenizers").exists():
        peers = [peer for peer in peers if peer.library != "tokenizers_next"]
    inputs = {peer: sample if peer.is_slow else corpus for peer in peers}
    expected = {
        peer: run_tokenmill(model, memory, inputs[peer], *flags_to_match(peer)) for peer in peers
    }
    run_tokenmill(model, memory, corpus)  # Brings the corpus into the page cache.

    seconds: dict[object, list[float]] = defaultdict(list)
    differing = set()
    for _ in range(runs):
        for folder in (memory, disk):
            for given in (corpus, one_document):
                seconds[folder, given].append(run_tokenmill(model, folder, given).seconds)
        for peer in peers:
            run = run_peer(peer, model, inputs[peer], one_document, expected[peer].id_bytes)
            seconds[peer].append(run.seconds)
            if run.digest != expected[peer].digest:
                differing.add(peer.name)
                if peer.is_slow:
                    raise SystemExit(f"{corpus}: tokenmill and {peer.name} give different ids")
    median = {key: statistics.median(values) for key, values in seconds.items()}

    def speed(folder: Path) -> float:
        net = median[folder, corpus] - median[folder, one_document]
        if net <= 0:
            raise SystemExit(f"{corpus} is done within the noise of start-up; use a larger corpus")
        return corpus.stat().st_size / net

    of_peers = {peer.name: inputs[peer].stat().st_size / median[peer] for peer in peers}
    return Result(median[memory, one_document], speed(memory), speed(disk), of_peers, differing)
