"""One very large text file on two ranks under a tight limit: is the run flat, and is it right?"""

import json
import os
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median

import numpy as np

from . import peer, targets
from .corpora import evict, sync_file, warm
from .large_text import write_large_text
from .models import Model
from .output import RawFigures, figure, mib, show, show_table, verdict
from .program import PROGRAM, ROOT, convert_command, read_report, timed
from .watch import Watched, watch

RANKS = 2
LIMIT = f"--memory-limit={targets.TIGHT_LIMIT}"
MOST_PROBE_BYTES = 4 << 30
READ_LAST = "import sys, tokenmill; print(tokenmill.open(sys.argv[1])[-1].tolist())"


def disk_rates(size: int, probe: Path) -> tuple[float, float]:
    """Bytes a second of a sequential write with one fsync at the end, and of reading it back."""
    block = os.urandom(1 << 20)
    start = time.perf_counter()
    with probe.open("wb") as file:
        while file.tell() < size:
            file.write(block)
    sync_file(probe)
    writing = time.perf_counter() - start
    evict(probe)
    start = time.perf_counter()
    warm(probe)
    reading = time.perf_counter() - start
    size = probe.stat().st_size
    probe.unlink()
    return size / writing, size / reading


def show_tenths(watched: Watched, input_bytes: int) -> None:
    """Tenths of the bytes written. The text is mixed evenly, so they are those of the input."""
    times = sorted({sample.seconds for rank in watched.samples for sample in rank})
    written = np.zeros(len(times))
    for rank in watched.samples:
        written += np.interp(times, [s.seconds for s in rank], [s.written_bytes for s in rank])
    ends = np.interp(np.linspace(0.1, 1, 10) * written[-1], written, times).tolist()
    # The first tenth includes start-up, and the last one the final step.
    spans = list(zip([0, *ends[:-1]], [*ends[:-1], watched.lines[-1][0]], strict=True))
    speeds = [input_bytes / 10 / (end - begin) / 1e6 for begin, end in spans]
    rows = {"MB/s": [figure(speed) for speed in speeds]}
    for number, rank in enumerate(watched.samples):
        seen = [[s.resident_bytes for s in rank if a <= s.seconds <= b] for a, b in spans]
        rows[f"Rank {number}, most MiB"] = [mib(max(sizes)) if sizes else "" for sizes in seen]
    show_table(
        f"By tenth of the run, the speed is {min(speeds) / median(speeds):.0%} to "
        f"{max(speeds) / median(speeds):.0%} of its median.",
        (
            {"Tenth": name} | {str(tenth): text for tenth, text in enumerate(texts, 1)}
            for name, texts in rows.items()
        ),
    )


def check_last_document(dataset: Path, model: Model, line: str) -> None:
    text = dataset.with_name("last.jsonl")
    text.write_text(json.dumps({"text": line}) + "\n")
    load = peer.sentencepiece if model.path.suffix == ".model" else peer.tokenizers
    (encoded,) = load(str(model.path))(text)
    report = read_report(dataset)
    marked = [report["bos_id"], *peer.ids_of(encoded), report["eos_id"]]
    expected = [token for token in marked if token is not None and token >= 0]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src/python")}
    seconds, ids = timed(sys.executable, "-c", READ_LAST, dataset, environment=environment)
    if json.loads(ids) != expected:
        raise SystemExit(f"the last document is {ids}but {load.__name__} gives {expected}")
    show(
        f"`tokenmill.open(DIR)[-1]` gives the {len(expected):,} ids that {load.__name__} gives for "
        f"the last line, in {figure(seconds)} s with Python's start."
    )


def convert_large_file(
    model: Model, corpora: list[Path], size: int, folder: Path, raw: RawFigures
) -> None:
    if (free := shutil.disk_usage(folder).free) < 2 * size:
        raise SystemExit(
            f"the text and its dataset need about {2 * size >> 30}G, and {folder.parent} has "
            f"{free >> 30}G free; give a smaller --size or another --disk"
        )
    text, dataset = folder / "large.txt", folder / "dataset"
    writing, reading = disk_rates(min(size, MOST_PROBE_BYTES), folder / "probe")
    last_line = write_large_text(corpora, size, text)
    evict(text)  # Or the end of the file would come from memory and the rest from the disk.

    run = watch(convert_command(model.path, text, dataset, "--format=text", LIMIT), RANKS)
    report = read_report(dataset)
    disk = {"write_bytes_a_second": writing, "read_bytes_a_second": reading}
    raw.add("large", {"report": report, "disk": disk, "convert": asdict(run)})
    read, written = report["input_bytes"], report["output_bytes"]
    row = {
        "Input GB": figure(read / 1e9),
        "Tokens": f"{report['tokens']:,}",
        "Over 2^32": verdict(report["tokens"] > targets.TOKENS_OF_LARGE_RUN),
        "Output GB": figure(written / 1e9),
        "Shards": f"{report['shards']:,}",
        "Seconds": figure(run.seconds),
        "MB/s in": figure(read / run.seconds / 1e6),
        "MB/s out": figure(written / run.seconds / 1e6),
        "Peak MiB": mib(max(report["peak_memory_bytes"], *run.peaks())),
        "Disk's write MB/s": figure(writing / 1e6),
        "Disk's read MB/s": figure(reading / 1e6),
    }
    show_table(f"One text file with {model.name}, on {RANKS} ranks with `{LIMIT}`.", [row], 0)
    show_tenths(run, read)

    check = watch([str(PROGRAM), "verify", str(dataset), LIMIT], RANKS)
    raw.add("verify", {"seconds": check.seconds, "peak_bytes": check.peaks()})
    show(
        f"`verify` passes on {RANKS} ranks in {figure(check.seconds)} s "
        f"({figure(written / check.seconds / 1e6)} MB/s), with a peak of "
        f"{mib(max(check.peaks()))} MiB."
    )
    check_last_document(dataset, model, last_line)
