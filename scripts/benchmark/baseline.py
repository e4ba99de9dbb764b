"""This build beside another build of tokenmill, to find a regression."""

from pathlib import Path

from .corpora import Corpus
from .output import figure, mib, show_table
from .program import PROGRAM, Run, last_cores, pinned, run_tokenmill


def compare_on(
    baseline: Path, model: Path, corpus: Corpus, runs: int, folder: Path
) -> dict[str, str]:
    """The best of alternating runs, which is the least disturbed by other load."""
    ours: list[Run] = []
    theirs: list[Run] = []
    with pinned(last_cores(1)):
        for number in range(runs):
            turns = [(ours, PROGRAM), (theirs, baseline)]
            for results, program in reversed(turns) if number % 2 else turns:
                results.append(run_tokenmill(model, folder, corpus.path, program=program))
    seconds = [min(run.seconds for run in each) for each in (ours, theirs)]
    peaks = [max(run.peak_bytes for run in each) for each in (ours, theirs)]
    return {
        "MB/s": figure(corpus.path.stat().st_size / 1e6 / seconds[0]),
        "Speed ratio": f"{seconds[1] / seconds[0]:.3f}",
        "MiB": mib(peaks[0]),
        "Memory ratio": f"{peaks[0] / peaks[1]:.3f}",
        "Same ids": "yes" if ours[0].digest == theirs[0].digest else "**no**",
    }


def race_baseline(
    baseline: Path, models: dict[str, Path], corpora: list[Corpus], runs: int, folder: Path
) -> None:
    rows = (
        {"Tokenizer": name, "Corpus": corpus.name}
        | compare_on(baseline, model, corpus, runs, folder)
        for name, model in models.items()
        for corpus in corpora
    )
    show_table(
        f"This build divided by {baseline}, best of {runs} runs on one core:", rows, labels=2
    )
