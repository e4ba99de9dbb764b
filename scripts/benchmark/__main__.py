"""Runs the measurements that the command line asks for, in a folder that is always removed."""

import os
import signal
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from .arguments import SOURCE_CODE, parse_arguments
from .baseline import race_baseline
from .cluster import race_balance
from .corpora import RACED_BYTES, Corpus, sample_of, sync_file, write_source_code
from .dedup_accuracy import compare_accuracy
from .dedup_speed import curate_many_documents, race_dedup, race_sketches
from .filters import race_selection
from .finetuning import race_finetuning
from .formats import race_formats, race_ranks
from .large import convert_large_file
from .machine import describe_machine
from .many import finish_many_shards, plan_many_files, run_many_ranks
from .output import RawFigures, show
from .peers import PEERS
from .program import BUILD, last_cores, pinned
from .race import race
from .race_tables import show_race
from .reader import race_reader
from .release import race_release
from .remote import race_remote
from .resources import compare_limits, compare_ranks
from .stages import race_stages
from .templates import race_templates
from .uncut import time_uncut_text
from .warm_race import AS_TEXT, as_plain_text, race_warm

LARGE_BYTES = 28 << 30
REMOTE_BYTES = 1_900_000_000
MOST_BYTES_FOR_MANY_RANKS = 1 << 30
# For the limit and the ranks, unless others are chosen: a small, a large and a huge vocabulary.
FEW_TOKENIZERS = ("gpt2", "llama3", "gemma3")


def whole_corpus(arguments: Namespace, number: int, folder: Path) -> Path:
    corpus: Corpus = arguments.corpora[number]
    if corpus != SOURCE_CODE:
        return corpus.path
    path = folder / "code.jsonl"
    if not path.exists():
        size = RACED_BYTES[corpus.name] if arguments.scale else arguments.sizes[number]
        write_source_code(arguments.headers, min(size, arguments.size or size), path)
        if path.stat().st_size == 0:
            raise SystemExit(f"{arguments.headers} has no source code; give --headers")
        sync_file(path)
    return path


def raced_corpus(arguments: Namespace, number: int, folder: Path) -> Corpus:
    path = sample_of(whole_corpus(arguments, number, folder), arguments.sizes[number], folder)
    return Corpus(arguments.corpora[number].name, path)


def begin_figures(arguments: Namespace, name: str) -> RawFigures:
    machine = describe_machine(arguments.disk, arguments.peers)
    show("\n".join(f"- {key}: {value}" for key, value in machine.items()))
    raw = RawFigures(arguments.json or BUILD / f"{name}.json")
    raw.add("machine", machine)
    return raw


def race_peers(arguments: Namespace, folder: Path, raw: RawFigures) -> None:
    corpora = [raced_corpus(arguments, n, folder) for n in range(len(arguments.corpora))]
    cells = []
    try:
        for model in arguments.models:
            rounds = (arguments.runs, arguments.slow_runs)
            for cell in race(model, corpora, arguments.peers, *rounds, folder):
                cells.append(cell)
                series = {name: asdict(each) for name, each in cell.series.items()}
                raw.add("race", {"tokenizer": model.name, "corpus": cell.corpus, "series": series})
    finally:
        show_race(cells)
    for cell in cells:
        for name, each in cell.series.items():
            if each.same_ids is False and PEERS[name].is_reference:
                raise SystemExit(f"{cell.model.name} on {cell.corpus}: {name} gives other ids")


def measure_speed(arguments: Namespace, folder: Path) -> None:
    raw = begin_figures(arguments, "race")
    few = [m for m in arguments.models if arguments.tokenizer or m.name in FEW_TOKENIZERS]
    for part in arguments.parts:
        if part == "race":
            race_peers(arguments, folder, raw)
        elif part == "uncut":
            time_uncut_text(arguments.models, arguments.runs, folder, raw)
        elif part == "ranks" and len(last_cores(2)) < 2:
            show("Two ranks are left out, as there is only one core.")
        else:
            compare = compare_limits if part == "limit" else compare_ranks
            compare(few, raced_corpus(arguments, 0, folder), arguments.runs, folder, raw)


def measure_warm(arguments: Namespace, folder: Path) -> None:
    raw = begin_figures(arguments, "warm")
    corpora = [as_plain_text(corpus, folder) for corpus in arguments.corpora]
    race_warm(arguments.models, corpora, arguments.runs, folder, raw)
    if len(last_cores(2)) == 2:
        compare_ranks(arguments.models, corpora[0], arguments.runs, folder, raw, AS_TEXT)


def measure_scale(arguments: Namespace, shared: Path) -> None:
    raw = begin_figures(arguments, "scale")
    model, size = arguments.models[0], arguments.size or LARGE_BYTES

    def corpora() -> list[Path]:
        return [whole_corpus(arguments, n, shared) for n in range(len(arguments.corpora))]

    for part in arguments.scale:
        with TemporaryDirectory(dir=shared) as name:
            folder = Path(name)
            if part == "large":
                convert_large_file(model, corpora(), size, folder, raw)
            elif part == "ranks":
                smaller = min(size, MOST_BYTES_FOR_MANY_RANKS)
                run_many_ranks(model, corpora(), smaller, arguments.ranks, folder, raw)
            elif part == "files":
                plan_many_files(model, arguments.files, folder, raw)
            else:
                finish_many_shards(model, arguments.shards, folder, arguments.tmpfs, raw)


def measure_curate(arguments: Namespace, folder: Path) -> None:
    model = arguments.models[0]
    for part in arguments.curate:
        if part == "speed":
            corpora = [raced_corpus(arguments, n, folder) for n in range(len(arguments.corpora))]
            race_dedup(arguments.models, corpora, arguments.runs, folder)
        elif part == "sketches":
            race_sketches(model, raced_corpus(arguments, 0, folder), arguments.runs, folder)
        elif part == "accuracy":
            corpus = whole_corpus(arguments, 0, folder) if arguments.has_named_corpora else None
            compare_accuracy(model.path, corpus, folder)
        else:
            curate_many_documents(model, arguments.documents, folder)


def compare_formats(arguments: Namespace, folder: Path) -> None:
    """Formats on the first corpus and ranks on the second, with the first tokenizer."""
    model, runs = arguments.models[0].path, arguments.runs
    corpora = [whole_corpus(arguments, n, folder) for n in range(len(arguments.corpora[:2]))]
    with TemporaryDirectory(dir=arguments.tmpfs) as memory:
        with pinned(last_cores(1)):
            print(race_formats(corpora[0], model, runs, Path(memory)), flush=True)
        print(race_ranks(corpora[-1], model, runs, Path(memory)))


def main() -> None:
    arguments = parse_arguments()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with TemporaryDirectory(prefix="bench-", dir=arguments.disk.absolute()) as name:
        folder = Path(name)
        if arguments.finetuning:
            race_finetuning(Path(os.environ["TOKENMILL_TEST_DATA"]), folder)
        elif arguments.templates:
            race_templates(Path(os.environ["TOKENMILL_TEST_DATA"]), arguments.runs, folder)
        elif arguments.filters:
            race_selection(Path(os.environ["TOKENMILL_TEST_DATA"]), arguments.runs, folder)
        elif arguments.baseline:
            models = {model.name: model.path for model in arguments.models}
            corpora = [raced_corpus(arguments, n, folder) for n in range(len(arguments.corpora))]
            race_baseline(arguments.baseline.absolute(), models, corpora, arguments.runs, folder)
        elif arguments.warm:
            measure_warm(arguments, folder)
        elif arguments.release:
            corpora = [raced_corpus(arguments, n, folder) for n in range(len(arguments.corpora))]
            release = arguments.release.absolute()
            race_release(release, arguments.models, corpora, arguments.runs, folder)
        elif arguments.remote:
            corpus, size = whole_corpus(arguments, 0, folder), arguments.size or REMOTE_BYTES
            race_remote(corpus, arguments.models[0].path, size, arguments.runs, folder)
        elif arguments.stages:
            race_stages(
                arguments.models, whole_corpus(arguments, 0, folder), arguments.runs, folder
            )
        elif arguments.reader:
            race_reader(arguments.runs, folder)
        elif arguments.balance:
            slow, fast = (whole_corpus(arguments, number, folder) for number in (0, 1))
            race_balance(slow, fast, arguments.models[0].path, arguments.runs, folder)
        elif arguments.formats:
            compare_formats(arguments, folder)
        elif arguments.curate:
            measure_curate(arguments, folder)
        elif arguments.scale:
            measure_scale(arguments, folder)
        else:
            measure_speed(arguments, folder)


if __name__ == "__main__":
    main()
