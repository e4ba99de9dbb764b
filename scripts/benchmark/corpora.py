"""The corpora that the benchmark makes for itself."""

import json
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# The most of each that is raced. A larger one is thinned evenly.
RACED_BYTES = {
    "en": 200_000_000,
    "ru": 70_000_000,
    "zh": 70_000_000,
    "multi": 70_000_000,
    "code": 50_000_000,
}
DOCUMENT_CHARACTERS = 4000
# Generated headers run to megabytes of near-identical lines, which would flatter a word cache.
MOST_CHARACTERS_OF_A_FILE = 200_000


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path


def documents_in(text: str) -> Iterator[str]:
    """Cuts at line ends. libsentencepiece slows down on long texts, which would flatter us."""
    while text:
        end = text.find("\n", DOCUMENT_CHARACTERS) + 1 or len(text)
        yield text[:end]
        text = text[end:]


def write_source_code(headers: Path, size: int, target: Path) -> None:
    """Writes up to `size` bytes of JSON Lines from a seeded draw of the files in a folder."""
    paths = sorted(path for path in headers.rglob("*") if path.is_file() and not path.is_symlink())
    random.Random(1).shuffle(paths)
    with target.open("wb") as lines:
        for path in paths:
            try:
                text = path.read_bytes().decode()[:MOST_CHARACTERS_OF_A_FILE]
            except UnicodeDecodeError:
                continue
            for document in documents_in(text):
                lines.write(json.dumps({"text": document}, ensure_ascii=False).encode() + b"\n")
            if lines.tell() >= size:
                return


def write_start(corpus: Path, size: int, target: Path) -> None:
    """Copies whole lines, until they are at least `size` bytes."""
    with corpus.open("rb") as lines:
        target.write_bytes(b"".join(lines.readlines(size)))


def spread_lines(corpus: Path, share: float) -> Iterator[bytes]:
    """That share of the bytes, in evenly spaced lines, since a corpus has several sources."""
    owed = 0.0
    with corpus.open("rb") as lines:
        for line in lines:
            owed += share * len(line)
            if owed > 0:
                owed -= len(line)
                yield line


def sync_file(path: Path) -> None:
    """So that its writing does not fall into a timed run."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def sample_of(corpus: Path, size: int | None, folder: Path) -> Path:
    """About `size` bytes of it, written once; or itself, if it is no larger."""
    whole = corpus.stat().st_size
    if size is None or size >= whole:
        return corpus
    sample = folder / f"{corpus.stat().st_ino}-{size}.jsonl"
    if not sample.exists():
        with sample.open("wb") as lines:
            lines.writelines(spread_lines(corpus, size / whole))
        sync_file(sample)
    return sample


def warm(corpus: Path) -> None:
    """Brings it into the page cache."""
    with corpus.open("rb") as file:
        while file.read(1 << 20):
            pass


def evict(path: Path) -> None:
    """Drops a synced file, or all those in a folder, from the page cache."""
    for each in path.rglob("*.*") if path.is_dir() else [path]:
        with each.open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def write_one_document(folder: Path) -> Path:
    """A job on this is all start-up."""
    path = folder / "one.jsonl"
    path.write_text(json.dumps({"text": "One short document."}) + "\n")
    return path


def write_run(character: str, copies: int, target: Path) -> None:
    """A letter follows, since some tokenizers give no token for white space."""
    target.write_text(json.dumps({"text": character * copies + "x"}) + "\n")
