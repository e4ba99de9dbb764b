"""`curate --dedup near` beside convert, datatrove and the sketch libraries, and at scale."""

import itertools
import shutil
from pathlib import Path
from typing import Any

import numpy

from . import targets
from .corpora import Corpus, sample_of, sync_file, warm
from .dedup_peers import run_peer
from .models import Model
from .output import against, figure, mib, show_table, verdict
from .program import PROGRAM, convert_command, last_cores, pinned, read_report, timed

DATATROVE_BYTES = 5_000_000
LIBRARY_BYTES = 10_000_000


def curate(source: Path, *more: str) -> tuple[float, dict[str, Any]]:
    """The seconds with start-up, and the report. Leaves the result in `curated`, beside it."""
    output = source.with_name("curated")
    shutil.rmtree(output, ignore_errors=True)
    for shard in source.glob("shards/*"):
        warm(shard)
    seconds, _ = timed(PROGRAM, "curate", source, "--dedup=near", "--output", output, *more)
    return seconds, read_report(output)


def convert(model: Path, corpus: Path, folder: Path, *more: str) -> float:
    """Leaves the result in `source`."""
    shutil.rmtree(folder / "source", ignore_errors=True)
    warm(corpus)
    return timed(*convert_command(model, corpus, folder / "source", *more))[0]


def best_seconds(model: Model, corpus: Path, runs: int, folder: Path) -> tuple[float, float]:
    """Of convert and of curate, which take turns."""
    pairs = [
        (convert(model.path, corpus, folder), curate(folder / "source")[0]) for _ in range(runs)
    ]
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)


def race_dedup(models: list[Model], corpora: list[Corpus], runs: int, folder: Path) -> None:
    """datatrove splits words as English, so it gets the first corpus only."""
    rows = []
    with pinned(last_cores(1)):
        sample = sample_of(corpora[0].path, DATATROVE_BYTES, folder)
        peer = sample.stat().st_size / run_peer("datatrove", sample, 1, folder)["seconds"]
        for corpus, model in itertools.product(corpora, models):
            converting, curating = best_seconds(model, corpus.path, runs, folder)
            speed, most = corpus.path.stat().st_size / curating, targets.CURATE_OVER_CONVERT_TIME
            row = {
                "Corpus": corpus.name,
                "Tokenizer": model.name,
                "curate, MB/s": figure(speed / 1e6),
                "Time ÷ convert's": f"{curating / converting:.2f}",
                f"At most {most:g}": verdict(curating / converting <= most),
            }
            if corpus == corpora[0]:
                row["datatrove, MB/s"] = f"{peer / 1e6:.2f}"
                row["Ratio"] = f"**{figure(speed / peer)}×**"
                row["Target"] = against(speed / peer, targets.OVER_DATATROVES_MINHASH)
            rows.append(row)
    show_table(f"Near deduplication, best of {runs} runs on one core:", rows, labels=2)


def race_sketches(model: Model, corpus: Corpus, runs: int, folder: Path) -> None:
    """All of `curate` races the calls that take text; MinHash alone, those that take hashes."""
    sample = sample_of(corpus.path, LIBRARY_BYTES, folder)
    with pinned(last_cores(1)):
        peers = run_peer("sketches", sample, runs, folder)
        _, whole = best_seconds(model, corpus.path, runs, folder)
    whole *= sample.stat().st_size / corpus.path.stat().st_size
    rows = []
    for given, libraries in peers["seconds"].items():
        own = peers["minhash_loop"] if given == "hashes" else whole
        rows += [
            {
                "Library": name,
                "Given": given,
                "ns a shingle": figure(seconds / peers["shingles"] * 1e9),
                "tokenmill": figure(own / peers["shingles"] * 1e9),
                "Ratio": f"**{figure(seconds / own)}×**",
                "Target": against(seconds / own, 1),
            }
            for name, seconds in libraries.items()
        ]
    show_table(f"Sketches of {corpus.name}, best of {runs} runs on one core:", rows, labels=2)


def write_short_documents(path: Path, count: int) -> None:
    """Lines of 8 words. A tenth copy a random earlier line exactly, and a tenth nearly."""
    generator = numpy.random.default_rng(1)
    with path.open("wb") as lines:
        for first in range(0, count, 1_000_000):
            numbers = numpy.arange(first, min(count, first + 1_000_000))
            kinds = numbers % 10
            earlier = (generator.random(len(numbers)) * (numbers // 10 + 1)).astype(int) * 10
            seeds = numpy.where(kinds > 7, earlier, numbers).astype(numpy.uint64) + 1
            text = numpy.full((len(numbers), 32), ord(" "), numpy.uint8)
            for column in (column for column in range(32) if column % 4 < 3):
                seeds = (seeds ^ (seeds >> 29)) * numpy.uint64(0x9E3779B97F4A7C15)
                text[:, column] = (seeds >> 40) % 26 + ord("a")
            text[kinds == 9, 3] = ord("-")
            text[:, -1] = ord("\n")
            lines.write(text.tobytes())
    sync_file(path)


def curate_many_documents(model: Model, count: int, folder: Path) -> None:
    ample = str(max(targets.BYTES_FOR_A_DOCUMENT * count, 256 << 20))
    corpus, rows, seconds = folder / "short.txt", [], []
    for documents, limits in ((count // 10, [ample]), (count, [ample, targets.TIGHT_LIMIT])):
        write_short_documents(corpus, documents)
        convert(model.path, corpus, folder)
        corpus.unlink()
        for limit in limits:
            with pinned(last_cores(1)):
                taken, report = curate(folder / "source", f"--memory-limit={limit}")
            if report["documents"] != documents - documents // 10 * 2:
                raise SystemExit(f"{report['documents']} of {documents} documents were kept")
            seconds.append(taken)
            rows.append(
                {
                    "Documents": f"{documents:,}",
                    "Limit, MiB": mib(report["memory_limit_bytes"]),
                    "Peak, MiB": mib(report["peak_memory_bytes"]),
                    "Seconds": figure(taken),
                    "Time ÷ the first": figure(taken / seconds[0]),
                }
            )
    most = targets.TIME_FOR_TEN_TIMES_THE_DOCUMENTS
    rows[1]["Target"] = f"{most:g}: {verdict(seconds[1] / seconds[0] <= most)}"
    show_table("Short documents, a fifth of them copies, on one core:", rows)
