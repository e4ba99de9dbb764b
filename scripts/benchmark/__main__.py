"""Measures tokenmill's whole job on one pinned core, beside a C++ loop over libsentencepiece.

With no corpus it takes en, ru and zh from $TOKENMILL_TEST_DATA/corpora, and source code.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from .corpora import write_run, write_source_code
from .race import BUILD, Result, Timing, race, run_tokenmill

SOURCE_CODE = Path("code")
HEADER = (
    "| Corpus | MB | tokenmill MB/s | libsentencepiece MB/s | Ratio | To disk MB/s (ratio) "
    "| Whole seconds (start-up): tokenmill, to disk, libsentencepiece |\n"
    "|---|--:|--:|--:|--:|--:|---|"
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("corpora", nargs="*", type=Path, help='JSON Lines with a field "text", or the word code')
    add("--tokenizer", type=Path, help="a .model file (default: the test data's llama2)")
    add("--runs", type=int, default=3, help="runs of each contestant (default: 3)")
    add("--headers", type=Path, default=Path("/usr/include"), help="where source code is taken")
    add("--tmpfs", type=Path, default=Path("/dev/shm"), help="a folder in memory")
    add("--disk", type=Path, default=BUILD, help="a folder on a real disk")
    arguments = parser.parse_args()
    data = os.environ.get("TOKENMILL_TEST_DATA")
    if data:
        named = [Path(data, "corpora", f"{name}.jsonl") for name in ("en", "ru", "zh")]
        arguments.corpora = arguments.corpora or [*named, SOURCE_CODE]
        arguments.tokenizer = arguments.tokenizer or Path(data, "tokenizers/llama2/tokenizer.model")
    if not arguments.corpora or not arguments.tokenizer:
        parser.error("give corpora and --tokenizer, or set TOKENMILL_TEST_DATA")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for path in [*arguments.corpora, arguments.tokenizer]:
        if path != SOURCE_CODE and not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


def table_row(name: str, result: Result) -> str:
    def speed(timing: Timing) -> float:
        return result.size / 1e6 / timing.net

    timings = (result.in_memory, result.on_disk, result.peer)
    if any(timing.net <= 0 for timing in timings):
        raise SystemExit(f"{name} is done within the noise of start-up; use a larger corpus")
    ours, on_disk, peer = map(speed, timings)
    wholes = ", ".join(f"{timing.whole:.2f} ({timing.start_up:.2f})" for timing in timings)
    return (
        f"| {name} | {result.size / 1e6:.0f} | {ours:.0f} | {peer:.2f} | **{ours / peer:.0f}** "
        f"| {on_disk:.0f} ({on_disk / peer:.0f}) | {wholes} |"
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
    return f"A million copies of one character, whole seconds: {', '.join(figures)}"


def main() -> None:
    arguments = parse_arguments()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(HEADER, flush=True)
    with (
        tempfile.TemporaryDirectory(dir=arguments.tmpfs) as memory,
        tempfile.TemporaryDirectory(dir=arguments.disk) as disk,
    ):
        for named in arguments.corpora:
            corpus = named
            if named == SOURCE_CODE:
                corpus = Path(disk, "code.jsonl")
                write_source_code(arguments.headers, 60_000_000, corpus)
                os.sync()
            result = race(corpus, arguments.tokenizer, arguments.runs, Path(memory), Path(disk))
            print(table_row(corpus.stem, result), flush=True)
        print()
        print(time_runs_of_one_character(arguments.tokenizer, arguments.runs, Path(memory)))


if __name__ == "__main__":
    main()
