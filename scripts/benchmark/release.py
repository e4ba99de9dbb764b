"""This build beside the first release, in the race's cells and in the cases that were slow."""

import os
import shutil
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from . import targets
from .corpora import Corpus, write_one_document
from .models import Model
from .output import against, figure, show_table
from .program import PROGRAM, ROOT, convert_command, last_cores, pinned, read_report, timed
from .race import in_turn
from .warm_race import texts_in

SMALL_FILES = 60_000
FILES_IN_FOLDER = 50
READ_WINDOWS = """
import random, sys, time, tokenmill
windows = tokenmill.open(sys.argv[1]).windows(2048)
numbers = random.Random(1).choices(range(len(windows)), k=1000)
windows[0]
start = time.perf_counter()
for number in numbers:
    windows[number]
print(time.perf_counter() - start)
"""


def write_small_files(corpus: Path, characters: int | None, folder: Path) -> Path:
    for number, text in enumerate(islice(cycle(texts_in(corpus)), SMALL_FILES)):
        path = folder / f"group-{number // FILES_IN_FOLDER}" / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text[:characters])
    os.sync()
    return folder


class Comparison:
    """The two programs take turns. Each keeps its last dataset, in a folder of its name."""

    def __init__(self, release: Path, model: Model, rounds: int, folder: Path) -> None:
        self.model, self.rounds, self.folder = model, rounds, folder
        self.programs = {"ours": PROGRAM, "theirs": release / "build/tokenmill"}
        self.checkouts = {"ours": ROOT, "theirs": release}
        self.start_ups = self.best_times(write_one_document(folder))

    def best_times(self, corpus: Path, *flags: str) -> list[float]:
        times: dict[str, list[float]] = {name: [] for name in self.programs}
        for number in range(self.rounds):
            for name in in_turn(list(times), number):
                output = self.folder / name
                shutil.rmtree(output, ignore_errors=True)
                program = self.programs[name]
                command = convert_command(self.model.path, corpus, output, *flags, program=program)
                times[name].append(timed(*command)[0])
        if len({read_report(self.folder / name)["digest"] for name in times}) > 1:
            raise SystemExit(f"{self.model.name} on {corpus}: the release gives other ids")
        return list(map(min, times.values()))

    def row(self, case: str, seconds: list[float], target: float) -> dict[str, str]:
        ours, theirs = seconds
        return {
            "Tokenizer": self.model.name,
            "Case": case,
            "Seconds": f"{ours:.3f}",
            "The release's": f"{theirs:.3f}",
            "Ratio": f"**{figure(theirs / ours)}**",
            "Target": against(theirs / ours, target),
        }

    def convert(self, case: str, target: float, corpus: Path, *flags: str) -> dict[str, str]:
        times = zip(self.best_times(corpus, *flags), self.start_ups, strict=True)
        return self.row(case, [whole - start_up for whole, start_up in times], target)

    def read_windows(self, name: str) -> float:
        environment = os.environ | {"PYTHONPATH": str(self.checkouts[name] / "src/python")}
        command = (sys.executable, "-c", READ_WINDOWS, self.folder / name)
        return min(float(timed(*command, environment=environment)[1]) for _ in range(2))

    def slow_cases(self, corpus: Corpus, trees: dict[str, Path]) -> Iterator[dict[str, str]]:
        target, flag = targets.GZIP_OVER_RELEASE, "--compression=gzip"
        row = self.convert(f"{corpus.name}, gzip", target, corpus.path, flag)
        ours, theirs = (read_report(self.folder / name)["output_bytes"] for name in self.programs)
        yield row | {"Size": f"{ours / theirs - 1:+.1%}"}
        seconds = list(map(self.read_windows, self.programs))
        yield self.row("1,000 windows of those", seconds, targets.GZIP_WINDOWS_OVER_RELEASE)
        target = targets.SMALL_FILES_OVER_RELEASE
        for name, tree in trees.items():
            yield self.convert(f"{SMALL_FILES:,} {name}", target, tree, "--document=file")


def race_release(
    release: Path, models: list[Model], corpora: list[Corpus], rounds: int, folder: Path
) -> None:
    """The slow cases take the first corpus, and the tokenizers that have targets."""
    cuts = {"files of 1,000 characters": 1000, "files of a document each": None}
    trees = {
        name: write_small_files(corpora[0].path, cut, folder / str(cut))
        for name, cut in cuts.items()
    }
    rows = []
    with pinned(last_cores(1)):
        for model in models:
            comparison = Comparison(release, model, rounds, folder)
            has_targets = model.name in targets.RACED_TOKENIZERS
            for corpus in corpora:
                own = targets.OVER_RELEASE.get(corpus.name) if has_targets else None
                rows.append(comparison.convert(corpus.name, own or targets.NO_SLOWER, corpus.path))
            rows += comparison.slow_cases(corpora[0], trees) if has_targets else []
    show_table(f"Best of {rounds} runs on one core, without start-up.", rows, labels=2)
