"""Measures tokenmill's whole job on one pinned core, beside other libraries' encoding alone.

With no arguments it takes the corpora and tokenizers of $TOKENMILL_TEST_DATA, and source code.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from .cluster import race_balance
from .corpora import write_run, write_source_code
from .finetuning import race_finetuning
from .formats import race_formats, race_ranks
from .race import BUILD, Result, race, run_tokenmill

SOURCE_CODE = Path("code")
TOKENIZERS = [
    "gpt2/tokenizer.json",
    "llama3/tokenizer.json",
    "qwen3/tokenizer.json",
    "llama2/tokenizer.model",
    "t5/tokenizer.model",
]
HEADER = (
    "| Tokenizer | Corpus | Start-up s | MB/s | To disk | Peers' MB/s, and the ratio to each |\n"
    "|---|---|--:|--:|--:|---|"
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("corpora", nargs="*", type=Path, help='JSON Lines with a field "text", or the word code')
    add("--tokenizer", type=Path, action="append", help="a tokenizer's file; may be repeated")
    add("--formats", action="store_true", help="measure compression and Parquet, not the peers")
    add("--balance", action="store_true", help="two ranks on a slow corpus followed by a fast one")
    add("--finetuning", action="store_true", help="measure conversations; needs the test data")
    add("--runs", type=int, default=3, help="runs of each contestant (default: 3)")
    add("--headers", type=Path, default=Path("/usr/include"), help="where source code is taken")
    add("--tmpfs", type=Path, default=Path("/dev/shm"), help="a folder in memory")
    add("--disk", type=Path, default=BUILD, help="a folder on a real disk")
    arguments = parser.parse_args()
    data = os.environ.get("TOKENMILL_TEST_DATA")
    if arguments.finetuning and not data:
        parser.error("--finetuning needs TOKENMILL_TEST_DATA")
    if data:
        named = [Path(data, "corpora", f"{name}.jsonl") for name in ("en", "ru", "zh")]
        arguments.corpora = arguments.corpora or [*named, SOURCE_CODE]
        arguments.tokenizer = arguments.tokenizer or [
            Path(data, "tokenizers", n) for n in TOKENIZERS
        ]
    if not arguments.corpora or not arguments.tokenizer:
        parser.error("give corpora and --tokenizer, or set TOKENMILL_TEST_DATA")
    if arguments.balance and len(arguments.corpora) != 2:
        parser.error("--balance takes two corpora: the slow one, then the fast one")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for path in [*arguments.corpora, *arguments.tokenizer]:
        if path != SOURCE_CODE and not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


def table_row(model: Path, corpus: Path, result: Result) -> str:
    def figure(value: float) -> str:
        return f"{value:.{0 if value >= 10 else 2}f}"

    peers = "; ".join(
        f"{name} {figure(speed / 1e6)} **{figure(result.in_memory / speed)}×**"
        + (" (other ids)" if name in result.differing else "")
        for name, speed in result.peers.items()
    )
    return (
        f"| {model.parent.name} | {corpus.stem} | {result.start_up:.2f} "
        f"| {figure(result.in_memory / 1e6)} | {figure(result.on_disk / 1e6)} | {peers} |"
    )


def time_runs_of_one_character(model: Path, runs: int, folder: Path) -> str:
    """These have no cut point, and so show whether merging is quadratic."""
    corpus = folder / "run.jsonl"
    figures = []
    for name, character in {"letter": "a", "space": " ", "digit": "7", "Chinese": "的"}.items():
        write_run(character, 1_000_000, corpus)
        seconds = statistics.median(
            run_tokenmill(model, folder, corpus).seconds for _ in range(runs)
        )
        figures.append(f"{name} {seconds:.2f}")
    return f"{model.parent.name}, a million of one character, whole seconds: {', '.join(figures)}"


def compare_formats(arguments: argparse.Namespace, cores: set[int]) -> None:
    """Formats on the first corpus and ranks on the second, with the first tokenizer."""
    model, corpora, runs = arguments.tokenizer[0], arguments.corpora, arguments.runs
    with tempfile.TemporaryDirectory(dir=arguments.tmpfs) as memory:
        print(race_formats(corpora[0], model, runs, Path(memory)), flush=True)
        os.sched_setaffinity(0, cores)
        print(race_ranks(corpora[:2][-1], model, runs, Path(memory)))


def main() -> None:
    arguments = parse_arguments()
    if arguments.finetuning:
        with tempfile.TemporaryDirectory(dir=arguments.disk) as disk:
            race_finetuning(Path(os.environ["TOKENMILL_TEST_DATA"]), Path(disk))
        return
    if arguments.balance:
        slow, fast = arguments.corpora
        with tempfile.TemporaryDirectory(dir=arguments.disk) as disk:
            race_balance(slow, fast, arguments.tokenizer[0], arguments.runs, Path(disk))
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    if arguments.formats:
        compare_formats(arguments, cores)
        return
    print(HEADER, flush=True)
    with (
        tempfile.TemporaryDirectory(dir=arguments.tmpfs) as memory,
        tempfile.TemporaryDirectory(dir=arguments.disk) as disk,
    ):
        code = Path(disk, "code.jsonl")
        if SOURCE_CODE in arguments.corpora:
            write_source_code(arguments.headers, 60_000_000, code)
            os.sync()
        for model in arguments.tokenizer:
            for named in arguments.corpora:
                corpus = code if named == SOURCE_CODE else named
                result = race(corpus, model, arguments.runs, Path(memory), Path(disk))
                print(table_row(model, corpus, result), flush=True)
        print()
        for model in arguments.tokenizer:
            print(time_runs_of_one_character(model, arguments.runs, Path(memory)))


if __name__ == "__main__":
    main()
