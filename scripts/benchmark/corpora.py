"""The corpora that the benchmark makes for itself."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

DOCUMENT_CHARACTERS = 4000
# Generated headers run to megabytes of near-identical lines, which would flatter a word cache.
MOST_CHARACTERS_OF_A_FILE = 200_000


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


def write_run(character: str, copies: int, target: Path) -> None:
    """A letter follows, since some tokenizers give no token for white space."""
    target.write_text(json.dumps({"text": character * copies + "x"}) + "\n")
