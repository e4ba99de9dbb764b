"""Times tokenmill's whole job, its ceiling and its peers with one tokenizer, on one core."""

import math
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import median

from .corpora import Corpus, sample_of, warm, write_one_document
from .models import Model
from .peers import PEERS, Peer
from .program import CEILING, PROGRAM, Run, last_cores, pinned, run_tokenmill

PROGRAMS = {"tokenmill": PROGRAM, "ceiling": CEILING}


@dataclass
class Series:
    """One contestant's runs on one file, and those on one document if it has any."""

    input_bytes: int
    start_ups: list[Run] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    same_ids: bool | None = None

    def seconds(self) -> float:
        return median(run.seconds for run in self.runs)

    def start_up(self) -> float:
        return median(run.seconds for run in self.start_ups)

    def peak_bytes(self) -> int:
        return max(run.peak_bytes for run in self.runs)

    def speed(self) -> float:
        """Bytes a second without start-up; not a number if the run is lost in its noise.

        A library is timed around its call, less what that call takes for one document.
        """

        def work(runs: list[Run]) -> float:
            return median(run.call_seconds or run.seconds for run in runs) if runs else 0

        net = work(self.runs) - work(self.start_ups)
        return self.input_bytes / net if net > work(self.start_ups) / 5 else math.nan


@dataclass
class Cell:
    model: Model
    corpus: str
    series: dict[str, Series]


def in_turn(names: list[str], round_number: int) -> Iterator[str]:
    """Every other round goes backwards, so that no one always follows the same contestant."""
    return reversed(names) if round_number % 2 else iter(names)


class Race:
    """The contestants take turns, so that a slow spell of the machine hits them alike."""

    def __init__(self, model: Model, rivals: list[str], folder: Path, scratch: Path) -> None:
        self.model, self.folder, self.scratch = model, folder, scratch
        able = [name for name in rivals if name in PROGRAMS or model.family in PEERS[name].families]
        self.names = ["tokenmill", *able]
        self.sample_bytes = {name: PEERS[name].sample_bytes for name in able if name in PEERS}
        self.one_document = write_one_document(scratch)
        self.convert = cache(lambda *more: run_tokenmill(model.path, folder, *more))

    def run_once(self, name: str, corpus: Path, id_bytes: int = 0) -> Run:
        if name in PROGRAMS:
            return run_tokenmill(self.model.path, self.folder, corpus, program=PROGRAMS[name])
        return PEERS[name].run(self.model, corpus, id_bytes, self.scratch)

    def has_our_ids(self, peer: Peer, corpus: Path, run: Run, ours: Run) -> bool:
        """Converts again only if the timed job had another input, or its flags matter."""
        if run.digest == ours.digest:
            return True
        return run.digest == self.convert(corpus, *peer.flags_to_match()).digest

    def run_round(self, cell: Cell, corpus: Path, names: list[str], number: int) -> None:
        """In round 0 tokenmill goes first, and the peers' ids are checked."""
        warm(corpus)
        for name in in_turn(names, number):
            given = sample_of(corpus, self.sample_bytes.get(name), self.folder)
            series = cell.series.setdefault(name, Series(given.stat().st_size))
            if number > 0 or name in PROGRAMS:
                series.runs.append(self.run_once(name, given))
                continue
            ours = cell.series["tokenmill"].runs[0]
            series.runs.append(self.run_once(name, given, ours.id_bytes))
            series.same_ids = self.has_our_ids(PEERS[name], given, series.runs[0], ours)

    def run(self, corpora: list[Corpus], rounds: int, slow_rounds: int) -> list[Cell]:
        cells = [Cell(self.model, corpus.name, {}) for corpus in corpora]
        fast = [name for name in self.names if self.sample_bytes.get(name) is None]
        start_ups: dict[str, list[Run]] = {name: [] for name in fast}
        warm(self.model.path)
        for number in range(rounds):
            print(f"{self.model.name}, round {number + 1} of {rounds}", file=sys.stderr)
            for name in in_turn(fast, number):
                start_ups[name].append(self.run_once(name, self.one_document))
            for cell, corpus in zip(cells, corpora, strict=True):
                self.run_round(
                    cell, corpus.path, self.names if number < slow_rounds else fast, number
                )
        for cell in cells:
            for name in fast:
                cell.series[name].start_ups = start_ups[name]
        return cells


def race(
    model: Model,
    corpora: list[Corpus],
    rivals: list[str],
    rounds: int,
    slow_rounds: int,
    folder: Path,
) -> list[Cell]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch, pinned(last_cores(1)):
        return Race(model, rivals, folder, Path(scratch)).run(corpora, rounds, slow_rounds)
