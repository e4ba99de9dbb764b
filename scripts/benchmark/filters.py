"""The quality filters beside datatrove's, and the cost of --where, on one core."""

import itertools
import json
import os
import shutil
import sys
import time
from importlib import import_module
from pathlib import Path

from . import targets
from .output import against, figure, show_table
from .program import BUILD, convert_command, last_cores, pinned, run_tokenmill, timed

FILTERS = ("--filter=gopher-repetition", "--filter=gopher-quality", "--filter=fineweb")
PEER_DOCUMENTS = 2000


def run_datatrove(sample: Path) -> None:
    """In the peer's own process. Times the filters alone, without loading spaCy or the text."""
    filters = import_module("datatrove.pipeline.filters")
    make_document = import_module("datatrove.data").Document
    steps = [
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.FineWebQualityFilter(),
    ]
    with sample.open(encoding="utf-8") as lines:
        documents = [make_document(json.loads(line)["text"], "") for line in lines]
    steps[0].filter(make_document("This loads spaCy.", ""))
    start = time.perf_counter()
    kept = [all(step.filter(document) is True for step in steps) for document in documents]
    print(json.dumps({"seconds": time.perf_counter() - start, "kept": kept}))


def add_fields(corpus: Path, path: Path) -> Path:
    """Gives each record fields like those of FineWeb-Edu."""
    with corpus.open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as out:
        for number, line in enumerate(lines):
            fields = {
                "id": number,
                "dump": "CC-MAIN-2024-10",
                "url": f"https://example.org/pages/{number}",
                "language": "en",
                "language_score": 0.7 + number % 997 / 3400,
                "score": 3 + number % 7 / 4,
            }
            print(json.dumps(json.loads(line) | fields, ensure_ascii=False), file=out)
    return path


def race_filters(corpus: Path, model: Path, runs: int, folder: Path) -> dict[str, str]:
    import tokenmill  # noqa: PLC0415

    sample, output = folder / "sample.jsonl", folder / "sample"
    with corpus.open("rb") as lines:
        sample.write_bytes(b"".join(itertools.islice(lines, PEER_DOCUMENTS)))
    paths = [str(BUILD / "venv/datatrove"), os.environ["PYTHONPATH"]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    peer = json.loads(timed(sys.executable, "-m", __name__, sample, environment=environment)[1])
    timed(*convert_command(model, sample, output, *FILTERS, "--keep-field=id"))
    kept = set(tokenmill.open(output).column("id").tolist())
    shutil.rmtree(output)
    equal = sum((number in kept) == theirs for number, theirs in enumerate(peer["kept"]))
    seconds = min(run_tokenmill(model, folder, corpus, *FILTERS).seconds for _ in range(runs))
    ours, theirs = corpus.stat().st_size / seconds, sample.stat().st_size / peer["seconds"]
    return {
        "convert, MB/s": figure(ours / 1e6),
        "datatrove, MB/s": f"{theirs / 1e6:.2f}",
        "Ratio": f"**{figure(ours / theirs)}×**",
        "Target": against(ours / theirs, targets.OVER_DATATROVES_FILTERS),
        "Same decision": f"{equal / len(peer['kept']):.1%}",
    }


def costs_of_fields(corpus: Path, model: Path, runs: int, folder: Path) -> list[dict[str, str]]:
    """Every record passes. The variants take turns, so that a slow spell hits them alike."""
    variants = {
        "none": (),
        "one `--where`": ("--where=score >= 3",),
        "two `--where`": ("--where=language in [en, de]", "--where=language_score > 0.65"),
        "`--keep-field` url and score": ("--keep-field=url", "--keep-field=score"),
    }
    best = dict.fromkeys(variants, float("inf"))
    for _, (name, flags) in itertools.product(range(runs), variants.items()):
        best[name] = min(best[name], run_tokenmill(model, folder, corpus, *flags).seconds)
    return [
        {
            "Options": name,
            "MB/s": figure(corpus.stat().st_size / seconds / 1e6),
            "More time": f"{seconds / best['none'] - 1:.1%}",
        }
        for name, seconds in best.items()
    ]


def race_selection(data: Path, runs: int, folder: Path) -> None:
    model = data / "tokenizers/gpt2"
    corpus = add_fields(data / "corpora/en.jsonl", folder / "en.jsonl")
    with pinned(last_cores(1)):
        race = race_filters(corpus, model, runs, folder)
        costs = costs_of_fields(corpus, model, runs, folder)
    show_table(f"All three filters on English, best of {runs} runs on one core:", [race])
    show_table("The cost of reading fields when every record is kept:", costs)


if __name__ == "__main__":
    run_datatrove(Path(sys.argv[1]))
