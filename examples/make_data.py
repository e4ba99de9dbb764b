"""Writes the example data of the guides: make_data.py corpus|crawl|chats|pairs|pictures

The data is the same on every machine, so your counts and digests match those in the guides.
"""

import gzip
import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path

NAMES = ["Ada", "Boris", "Chen", "Dalia", "Emeka", "Freya", "Goro", "Hana"]
TOWNS = ["Lisbon", "Nairobi", "Osaka", "Quito", "Riga", "Toronto"]
GOODS = ["apples", "bricks", "candles", "kites", "lamps", "maps", "spoons"]
COLORS = ["red", "green", "blue", "yellow", "white"]
SENTENCES = [
    "{name} took the train to {town}.",
    "In {town}, {name} bought {count} {goods}.",
    "It rained for {count} days in {town}.",
    "Nobody wanted the {goods}, so {name} went home.",
    "{name} wrote a letter about the price of {goods}.",
]
REQUESTS = [
    "Please send {count} {goods} to {town}.",
    "This is {name} in {town}. We need {count} {goods}.",
    "Can our shop in {town} get {count} more {goods}?",
]

rng = random.Random(0)


def random_facts() -> dict[str, object]:
    return {
        "name": rng.choice(NAMES),
        "town": rng.choice(TOWNS),
        "goods": rng.choice(GOODS),
        "count": rng.randint(2, 40),
    }


def story() -> dict[str, object]:
    sentences = rng.choices(SENTENCES, k=rng.randint(3, 40))
    return {"text": " ".join(sentence.format(**random_facts()) for sentence in sentences)}


def chat() -> dict[str, object]:
    """A customer's request, answered by the order as JSON."""
    facts = random_facts()
    order = {key: facts[key] for key in ("goods", "count", "town")}
    return {
        "messages": [
            {"role": "user", "content": rng.choice(REQUESTS).format(**facts)},
            {"role": "assistant", "content": json.dumps(order)},
        ]
    }


def pair() -> dict[str, object]:
    """The order as JSON is preferred to a polite answer."""
    facts = random_facts()
    order = {key: facts[key] for key in ("goods", "count", "town")}
    return {
        "prompt": rng.choice(REQUESTS).format(**facts),
        "chosen": json.dumps(order),
        "rejected": "Thank you for your order of {count} {goods}!".format(**facts),
    }


def picture(path: Path) -> dict[str, object]:
    """Also writes the image, which has one color and a random size."""
    from PIL import Image

    color = rng.choice(COLORS)
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", (rng.randint(20, 600), rng.randint(20, 600)), color).save(path)
    return {
        "messages": [
            {"role": "user", "content": "<image>What color is this?"},
            {"role": "assistant", "content": f"It is {color}."},
        ],
        "images": [str(path)],
    }


def article() -> str:
    """Varied enough for the quality filters, which drop a text that repeats its phrases."""
    words = [*NAMES, *TOWNS, *GOODS, *COLORS, "the", "of", "and", "with", "sold", "bought"]
    lines = [" ".join(rng.choices(words, k=rng.randint(12, 30))) for _ in range(rng.randint(6, 12))]
    return "".join(f"{line[0].upper()}{line[1:]}.\n" for line in lines)


def page(number: int, mirrored: str) -> bytes:
    """A record of a WET file. Half of the pages are of a kind that FineWeb removes."""
    language, text = "eng", article()
    kind = number % 10
    if kind == 1:
        language, text = "fra", "Il a plu pendant trois jours.\n"
    elif kind == 3:
        text = "Page not found.\n"
    elif kind == 5:
        text = "Add to cart\n" * 8 + text
    elif kind == 7:
        text = text.replace(".", "")
    elif kind == 9:
        text = f"Posted {number} days ago.\n{mirrored}"
    headers = [
        "WARC/1.0",
        "WARC-Type: conversion",
        f"WARC-Target-URI: https://example.org/{number}",
        "WARC-Date: 2024-05-01T00:00:00Z",
        f"WARC-Identified-Content-Language: {language}",
        f"Content-Length: {len(text.encode())}",
    ]
    return "\r\n".join([*headers, "", text, "", ""]).encode()


def write_crawl() -> None:
    mirrored = article()
    path = Path("crawl/pages.warc.wet.gz")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(gzip.compress(page(n, mirrored), mtime=0) for n in range(1000)))
    print(f"wrote {path}")


def write_jsonl(path: Path, records: Iterable[object]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    print(f"wrote {path}")


def write_corpus() -> None:
    files = [[story() for _ in range(1000)] for _ in range(3)]
    files[2][500] = {"body": "This record has the wrong key."}  # Real corpora have these too.
    for number, records in enumerate(files):
        write_jsonl(Path(f"corpus/stories-{number}.jsonl"), records)


if __name__ == "__main__":
    if sys.argv[1:] == ["corpus"]:
        write_corpus()
    elif sys.argv[1:] == ["crawl"]:
        write_crawl()
    elif sys.argv[1:] == ["chats"]:
        write_jsonl(Path("chats.jsonl"), [chat() for _ in range(200)])
    elif sys.argv[1:] == ["pairs"]:
        write_jsonl(Path("pairs.jsonl"), [pair() for _ in range(200)])
    elif sys.argv[1:] == ["pictures"]:
        write_jsonl(Path("pictures.jsonl"), [picture(Path(f"images/{n}.png")) for n in range(100)])
    else:
        sys.exit(__doc__)
