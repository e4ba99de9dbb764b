"""What a tight memory limit costs, and what a second rank brings."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from tempfile import mkdtemp

from . import targets
from .corpora import Corpus, sync_file, warm, write_one_document
from .models import Model
from .output import RawFigures, against, figure, mib, show_table, verdict
from .program import Run, convert_command, last_cores, pinned, run_tokenmill, timed
from .race import Series, in_turn

# Each kind of run, with the files that it converts.
Trials = dict[str, tuple[Callable[[list[Path]], Run], list[Path]]]


def one_job(model: Model, folder: Path, ranks: int, *flags: str) -> Callable[[list[Path]], Run]:
    def run(inputs: list[Path]) -> Run:
        with pinned(last_cores(ranks)):
            return run_tokenmill(model.path, folder, inputs[0], f"--ranks={ranks}", *flags)

    return run


def jobs_at_once(model: Model, folder: Path, *more: str) -> Callable[[list[Path]], Run]:
    """One for each input, each on a core of its own, until the last has ended."""

    def convert(core: int, corpus: Path, outputs: Path) -> None:
        flags = ("--bos=none", "--eos=none", *more)
        with pinned([core]):
            timed(*convert_command(model.path, corpus, outputs / str(core), *flags))

    def run(inputs: list[Path]) -> Run:
        outputs = Path(mkdtemp(dir=folder))
        start = time.perf_counter()
        with ThreadPoolExecutor(len(inputs)) as pool:
            list(pool.map(convert, last_cores(len(inputs)), inputs, [outputs] * len(inputs)))
        seconds = time.perf_counter() - start
        shutil.rmtree(outputs)
        return Run(seconds)

    return run


def write_halves(corpus: Path, folder: Path) -> list[Path]:
    halves = [folder / f"{name}{corpus.suffix}" for name in ("first", "second")]
    with corpus.open("rb") as lines:
        halves[0].write_bytes(lines.read(corpus.stat().st_size // 2) + lines.readline())
        halves[1].write_bytes(lines.read())
    for half in halves:
        sync_file(half)
    return halves


def take_turns(trials: Trials, rounds: int, folder: Path) -> dict[str, Series]:
    """Each has its own start-up: the same kind of run on one document."""
    suffix = next(iter(trials.values()))[1][0].suffix
    one_document = write_one_document(folder).rename(folder / f"one{suffix}")
    series = {
        name: Series(sum(path.stat().st_size for path in inputs))
        for name, (_, inputs) in trials.items()
    }
    for number in range(rounds):
        for name in in_turn(list(trials), number):
            run, inputs = trials[name]
            series[name].start_ups.append(run([one_document] * len(inputs)))
            series[name].runs.append(run(inputs))
    if len({run.digest for each in series.values() for run in each.runs if run.digest}) > 1:
        raise SystemExit(f"these runs give different datasets: {', '.join(trials)}")
    return series


def compare_limits(
    models: list[Model], corpus: Corpus, rounds: int, folder: Path, raw: RawFigures
) -> None:
    warm(corpus.path)
    limit, rows = targets.TIGHT_LIMIT, []
    for model in models:
        trials: Trials = {
            "Default": (one_job(model, folder, 1), [corpus.path]),
            limit: (one_job(model, folder, 1, f"--memory-limit={limit}"), [corpus.path]),
        }
        series = take_turns(trials, rounds, folder)
        raw.add("limit", {"tokenizer": model.name} | {n: asdict(s) for n, s in series.items()})
        row = {"Tokenizer": model.name}
        for name, each in series.items():
            row[f"{name} MB/s"] = figure(each.speed() / 1e6)
            row[f"{name} MiB"] = mib(each.peak_bytes())
        ratio = series[limit].speed() / series["Default"].speed()
        target = against(ratio, targets.UNDER_TIGHT_LIMIT)
        rows.append(row | {"Ratio": f"**{figure(ratio)}**", "Target": target})
    show_table(f"`--memory-limit {limit}` against the default, on {corpus.name}.", rows)


def compare_ranks(
    models: list[Model],
    corpus: Corpus,
    rounds: int,
    folder: Path,
    raw: RawFigures,
    flags: tuple[str, ...] = (),
) -> None:
    """The target is judged by the halves, where a process has a rank's work and cache misses."""
    halves, rows = write_halves(corpus.path, folder), []
    for model in models:
        trials: Trials = {
            "One rank": (one_job(model, folder, 1, *flags), [corpus.path]),
            "Two ranks": (one_job(model, folder, 2, *flags), [corpus.path]),
            "Two runs, half each": (jobs_at_once(model, folder, *flags), halves),
            "Two runs, all each": (jobs_at_once(model, folder, *flags), [corpus.path] * 2),
        }
        series = take_turns(trials, rounds, folder)
        raw.add("ranks", {"tokenizer": model.name} | {n: asdict(s) for n, s in series.items()})
        one, two, apart, _ = series.values()
        gain, share = two.speed() / one.speed(), two.speed() / apart.speed()
        is_met = gain >= targets.OVER_ONE_RANK or share >= targets.OVER_INDEPENDENT_RUNS
        rows.append(
            {"Tokenizer": model.name}
            | {name: figure(each.speed() / 1e6) for name, each in series.items()}
            | {
                "Over one rank": f"**{figure(gain)}×**",
                "Over the halves": f"**{figure(share)}**",
                f"Target {targets.OVER_ONE_RANK} or {targets.OVER_INDEPENDENT_RUNS}": verdict(
                    is_met
                ),
                "Over one rank, with start-up": f"{figure(one.seconds() / two.seconds())}×",
            }
        )
    show_table(
        f"Two ranks against one, and against two independent runs at once, on {corpus.name}: "
        "MB/s without start-up.",
        rows,
    )
