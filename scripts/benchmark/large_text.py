"""Makes a plain text file of any size from the corpora, at about the speed of a disk.

Each line is a document drawn at random, so the mix of languages is the same throughout. About one
byte in 500 is then changed into another letter, so that words which no cache has seen keep coming,
as they do in real text.
"""

import json
import os
import random
from pathlib import Path

import numpy as np

from .corpora import spread_lines

LINES_IN_BLOCK = 1000
BYTES_FOR_EACH_CHANGE = 500


def read_lines(corpora: list[Path], most_bytes: int) -> list[bytes]:
    share = min(1, most_bytes / sum(corpus.stat().st_size for corpus in corpora))
    texts = (json.loads(line)["text"] for path in corpora for line in spread_lines(path, share))
    lines = (text.encode().replace(b"\n", b" ").replace(b"\r", b" ").strip() for text in texts)
    return [line + b"\n" for line in lines if line]


def misspell(block: bytearray, generator: np.random.Generator) -> None:
    """UTF-8 stays valid whatever the low four bits of a continuation byte are."""
    text = np.frombuffer(block, np.uint8)
    places = generator.integers(len(text), size=len(text) // BYTES_FOR_EACH_CHANGE)
    found = text[places]
    letters = places[(found >= ord("a")) & (found <= ord("z"))]
    text[letters] = generator.integers(ord("a"), ord("z") + 1, len(letters), np.uint8)
    continuations = places[found >> 6 == 0b10]
    text[continuations] ^= generator.integers(1, 16, len(continuations), np.uint8)


def write_large_text(corpora: list[Path], size: int, target: Path) -> str:
    """Writes whole lines, at least `size` bytes of them, and returns the last."""
    lines = read_lines(corpora, min(size, 1 << 30))
    chooser, generator = random.Random(1), np.random.default_rng(1)
    with target.open("wb") as file:
        while (left := size - file.tell()) > 0:
            block = bytearray().join(chooser.choices(lines, k=LINES_IN_BLOCK))
            if len(block) > left:
                del block[block.index(b"\n", left - 1) + 1 :]
            misspell(block, generator)
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
    return block[block.rfind(b"\n", 0, -1) + 1 : -1].decode()
