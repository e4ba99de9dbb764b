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
from .corpora import sync_file
from .output import against, figure, show_table, verdict
from .program import BUILD, convert_command, last_cores, pinned, run_tokenmill, timed

FILTERS = ("--filter=gopher-repetition", "--filter=gopher-quality", "--filter=fineweb")
PEER_DOCUMENTS = 2000
SHORTENED_DOCUMENTS, SHORT_TEXT = 20_000, 200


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


def cut_short(corpus: Path, path: Path) -> Path:
    """The same fields beside much less text, where they cost the most."""
    with corpus.open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as out:
        for record in map(json.loads, itertools.islice(lines, SHORTENED_DOCUMENTS)):
            text = record["text"]
            for start in range(0, len(text), SHORT_TEXT):
                piece = {"text": text[start : start + SHORT_TEXT]}
                print(json.dumps(record | piece, ensure_ascii=False), file=out)
    return path


def as_parquet(corpus: Path) -> Path:
    path = corpus.with_suffix(".parquet")
    table = import_module("pyarrow.json").read_json(corpus)
    import_module("pyarrow.parquet").write_table(table, path, row_group_size=1000)
    return path


def costs_of_fields(corpus: Path, model: Path, runs: int, folder: Path) -> dict[str, str]:
    """Every record passes. The variants take turns, so that a slow spell hits them alike."""
    variants = {
        "plain": (),
        "One `--where`": ("--where=score >= 3",),
        "Two": ("--where=language in [en, de]", "--where=language_score > 0.65"),
        "Two `--keep-field`": ("--keep-field=url", "--keep-field=score"),
    }
    best = dict.fromkeys(variants, float("inf"))
    for _, (name, flags) in itertools.product(range(runs), variants.items()):
        best[name] = min(best[name], run_tokenmill(model, folder, corpus, *flags).seconds)
    plain = best.pop("plain")
    costs = {name: f"{seconds / plain - 1:+.1%}" for name, seconds in best.items()}
    is_met = best["One `--where`"] / plain - 1 < targets.COST_OF_WHERE
    target = f"under {targets.COST_OF_WHERE:.0%}: {verdict(is_met)}"
    return {"Plain job, s": f"{plain:.2f}", **costs, "Target for one": target}


def race_selection(data: Path, runs: int, folder: Path) -> None:
    model = data / "tokenizers/gpt2"
    corpus = add_fields(data / "corpora/en.jsonl", folder / "en.jsonl")
    inputs = {
        "JSON Lines": corpus,
        "Parquet": as_parquet(corpus),
        f"JSON Lines, {SHORT_TEXT} characters a record": cut_short(corpus, folder / "short.jsonl"),
    }
    for path in inputs.values():
        sync_file(path)
    with pinned(last_cores(1)):
        race = race_filters(corpus, model, runs, folder)
        costs = [
            {"Input": name} | costs_of_fields(path, model, runs, folder)
            for name, path in inputs.items()
        ]
    show_table(f"All three filters on English, best of {runs} runs on one core:", [race])
    show_table("The extra time of reading fields, when every record is kept:", costs)


if __name__ == "__main__":
    run_datatrove(Path(sys.argv[1]))
