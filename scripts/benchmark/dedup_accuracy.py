"""Precision and recall of near deduplication beside datatrove's, by exact Jaccard similarity."""

import itertools
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy
import regex
from numpy.typing import NDArray

from .dedup_peers import run_peer, texts_in
from .dedup_speed import convert, curate
from .output import show_table
from .program import timed
from .shingles import list_shingles

MANUALS = ("llvm-14-doc", "llvm-16-doc")
MOST_DOCUMENTS = 10_000  # The similarities of all pairs are held at once.
Matrix = NDArray[numpy.float64]


def write_manuals(folder: Path) -> Path:
    """The sources of two versions of LLVM's manual, from Debian 12."""
    timed("apt-get", "download", *MANUALS, folder=folder)
    for package in folder.glob("*.deb"):
        timed("dpkg-deb", "--extract", package, folder / "manuals")
    with (folder / "llvm.jsonl").open("w") as lines:
        for path in sorted(folder.glob("manuals/**/_sources/**/*.txt")):
            print(json.dumps({"text": path.read_text()}), file=lines)
    return folder / "llvm.jsonl"


def exact_similarities(texts: list[str]) -> Matrix:
    """Of all pairs, by an inverted index. Equal texts have 1, even with no shingle."""
    having = defaultdict(list)
    for number, text in enumerate(texts):
        for shingle in set(list_shingles(text)) or {f"\0{text}"}:
            having[shingle].append(number)
    shared = numpy.zeros((len(texts), len(texts)))
    for numbers, count in Counter(map(tuple, having.values())).items():
        shared[numpy.ix_(numbers, numbers)] += count
    sizes = shared.diagonal()
    return shared / (sizes[:, None] + sizes - shared)


def count_redundant(similarities: Matrix, least: float) -> int:
    """The documents that have an earlier one at least so similar."""
    return int((numpy.tril(similarities, -1) >= least).any(axis=1).sum())


def judge(kept_for: dict[int, int], similarities: Matrix) -> dict[str, str]:
    to_kept = numpy.array([similarities[pair] for pair in kept_for.items()] or [1])
    left = [number for number in range(len(similarities)) if number not in kept_for]
    row = {"Removed": f"{len(kept_for):,}"}
    row |= {f"Precision at {least}": f"{(to_kept >= least).mean():.1%}" for least in (0.7, 0.6)}
    row["Lowest similarity"] = f"{to_kept.min():.2f}"
    for least in (0.7, 0.8, 0.9):
        missed = count_redundant(similarities[numpy.ix_(left, left)], least)
        row[f"Recall at {least}"] = (
            f"{1 - missed / max(1, count_redundant(similarities, least)):.1%}"
        )
    return row


def removals_of(source: Path, *more: str) -> dict[int, int]:
    curate(source, *more)
    lists = source.with_name("curated").glob("removed/*")
    removals = [json.loads(line) for path in lists for line in path.read_text().splitlines()]
    return {removal["document"]: removal["kept"] for removal in removals}


def compare_accuracy(model: Path, corpus: Path | None, folder: Path) -> None:
    """datatrove reads every number as 0, so both are also judged by that similarity."""
    whole, corpus = corpus or write_manuals(folder), folder / "judged.jsonl"
    texts = list(itertools.islice(filter(str.strip, texts_in(whole)), MOST_DOCUMENTS))
    corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    convert(model, corpus, folder)
    peer = dict(run_peer("datatrove", corpus, 1, folder)["kept"])
    folded = [regex.sub(r"\d+", "0", text) for text in texts]
    rows = []
    for numbers, judged, flags in (("kept", texts, ()), ("read as 0", folded, ("--fold-numbers",))):
        similarities = exact_similarities(judged)
        for name, kept_for in (
            ("tokenmill", removals_of(folder / "source", *flags)),
            ("datatrove", peer),
        ):
            rows.append({"Numbers": numbers, "Program": name} | judge(kept_for, similarities))
    show_table(f"Near deduplication of {len(texts):,} documents:", rows, labels=2)
