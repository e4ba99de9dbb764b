"""Writes the example data of the guides: make_data.py corpus|chats

The data is the same on every machine, so your counts and digests match those in the guides.
"""

import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path

NAMES = ["Ada", "Boris", "Chen", "Dalia", "Emeka", "Freya", "Goro", "Hana"]
TOWNS = ["Lisbon", "Nairobi", "Osaka", "Quito", "Riga", "Toronto"]
GOODS = ["apples", "bricks", "candles", "kites", "lamps", "maps", "spoons"]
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
    elif sys.argv[1:] == ["chats"]:
        write_jsonl(Path("chats.jsonl"), [chat() for _ in range(200)])
    else:
        sys.exit(__doc__)
