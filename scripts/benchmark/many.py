"""Very many ranks, files or shards."""

import os
import shutil
import tempfile
from pathlib import Path

from . import targets
from .corpora import evict
from .large_text import write_large_text
from .models import Model
from .output import RawFigures, figure, mib, show_table
from .program import convert_command, read_report
from .watch import watch

LIMIT = f"--memory-limit={targets.TIGHT_LIMIT}"
# In the message that comes when the plan is made and earlier shards are checked, before any work.
PLAN_IS_MADE = "of memory each"
FILES_IN_FOLDER = 1000
LINE_BYTES = 256


def short_line(number: int) -> bytes:
    return (b"This is document %d. " % number * LINE_BYTES)[: LINE_BYTES - 1] + b"\n"


def run_many_ranks(
    model: Model, corpora: list[Path], size: int, most: int, folder: Path, raw: RawFigures
) -> None:
    text, dataset = folder / "text.txt", folder / "dataset"
    write_large_text(corpora, size, text)
    command = convert_command(model.path, text, dataset, "--format=text", LIMIT)
    rows = []
    for ranks in sorted({1, 2, most}):
        # Sampling takes the job's own cores, so it slows down as the ranks grow.
        run = watch(command, ranks, interval=max(0.1, ranks / 100))
        report = read_report(dataset)
        shutil.rmtree(dataset)
        planned = run.time_of(PLAN_IS_MADE)
        figures = {"seconds": run.seconds, "start_up": planned, "peak_bytes": run.peaks()}
        raw.add("many_ranks", figures | {"report": report})
        rows.append(
            {
                "Ranks": str(ranks),
                "Seconds": figure(run.seconds),
                "Of them start-up": figure(planned),
                "Largest rank MiB": mib(report["peak_memory_bytes"]),
                "Sum of the ranks' peaks MiB": mib(sum(run.peaks())),
                "Shards": str(report["shards"]),
                "Digest": report["digest"],
            }
        )
    cores = len(os.sched_getaffinity(0))
    show_table(f"{figure(size / 1e6)} MB with {model.name} on {cores} cores, with `{LIMIT}`.", rows)
    if len({row["Digest"] for row in rows}) > 1:
        raise SystemExit("the digest depends on the number of ranks")


def plan_many_files(model: Model, count: int, folder: Path, raw: RawFigures) -> None:
    files, dataset = folder / "files", folder / "dataset"
    for first in range(0, count, FILES_IN_FOLDER):
        group = files / str(first // FILES_IN_FOLDER)
        group.mkdir(parents=True)
        for number in range(first, min(first + FILES_IN_FOLDER, count)):
            (group / f"{number}.txt").write_bytes(short_line(number))
    os.sync()
    rows = []
    for ranks in (1, 2):
        evict(files)
        run = watch(convert_command(model.path, files, dataset), ranks)
        report = read_report(dataset)
        shutil.rmtree(dataset)
        if report["documents"] != count:
            raise SystemExit(f"{count} files of one line give {report['documents']} documents")
        planned = run.time_of(PLAN_IS_MADE)
        figures = {"seconds": run.seconds, "planned": planned, "peak_bytes": run.peaks(planned)}
        raw.add("many_files", figures | {"report": report})
        rows.append(
            {
                "Ranks": str(ranks),
                "Until the plan is made, s": figure(planned),
                "Peak by then, MiB": mib(max(run.peaks(planned))),
                "Whole job, s": figure(run.seconds),
                "Peak MiB": mib(report["peak_memory_bytes"]),
            }
        )
    show_table(
        f"{count:,} files of {LINE_BYTES} bytes, read from the disk. The plan includes start-up, "
        "listing the files and looking into each.",
        rows,
    )


def make_shards(model: Model, text: Path, dataset: Path, tmpfs: Path) -> None:
    """One for each line. They are made in memory, where syncing each of them costs nothing."""
    with tempfile.TemporaryDirectory(dir=tmpfs) as memory:
        made = Path(memory, "dataset")
        watch(convert_command(model.path, text, made, f"--part-size={LINE_BYTES}"), 2)
        shutil.copytree(made, dataset, copy_function=shutil.copyfile)
    os.sync()


def finish_many_shards(
    model: Model, count: int, folder: Path, tmpfs: Path, raw: RawFigures
) -> None:
    """A job that lacks only its index checks its shards, has nothing to convert, and finishes."""
    text, dataset = folder / "text.txt", folder / "dataset"
    text.write_bytes(b"".join(map(short_line, range(count))))
    make_shards(model, text, dataset, tmpfs)
    made = read_report(dataset)
    (dataset / "index.h5").unlink()
    evict(dataset)
    run = watch(convert_command(model.path, text, dataset, LIMIT), 2)
    report = read_report(dataset)
    if (report["parts_reused"], report["digest"]) != (made["shards"], made["digest"]):
        raise SystemExit("the second run did not keep every shard of the first")
    checked = run.time_of(PLAN_IS_MADE)
    final = run.lines[-1][0] - checked  # The summary follows the index.
    figures = {"seconds": run.seconds, "checked": checked, "final_step": final}
    raw.add("many_shards", figures | {"report": report})
    row = {
        "Shards": f"{report['shards']:,}",
        "Start-up and checking every shard, s": figure(checked),
        "Final step, s": figure(final),
        "Peak MiB": mib(max(report["peak_memory_bytes"], *run.peaks())),
        "Index MB": figure((dataset / "index.h5").stat().st_size / 1e6),
    }
    show_table(
        f"A finished job again without its index.h5, on two ranks with `{LIMIT}`. The shards are "
        "read from the disk.",
        [row],
        labels=0,
    )
