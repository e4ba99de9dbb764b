"""Datasets for the tests of the Python package, each converted once in a process."""

import json
import random
from collections import namedtuple

from chat_models import make_model
from chat_records import pair, sharegpt
from harness import Tool, write_jsonl
from reader import read_dataset

import tokenmill

# `expected` is what plain h5py reads.
Made = namedtuple("Made", "folder dataset expected")
_made = {}


def words(generator):
    return "the star is in east " * generator.randint(0, 4) + str(generator.random())[:9]


def made(kind, tmp_path_factory):
    """Of several shards, and for text some are empty. They must not be changed."""
    if kind not in _made:
        folder, generator = tmp_path_factory.mktemp(kind), random.Random(1)
        tool = Tool(folder, make_model(folder / "model", "chatml"))
        texts = [(words(generator), words(generator), words(generator)) for _ in range(150)]
        if kind == "text":
            write_jsonl(folder / "a.jsonl", [text for text, _, _ in texts] + ["long " * 2000])
            write_jsonl(folder / "b.jsonl", [text for _, text, _ in texts])
            tool.convert("a.jsonl", "b.jsonl", "--part-size", "3K")
        else:
            records = [
                sharegpt(f"human: {q}", f"gpt: {a}")
                if kind == "chat"
                else pair(f"human: {q}", chosen=a, rejected=b)
                for q, a, b in texts
            ]
            (folder / "a.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
            tool.convert("a.jsonl", "--template", "chatml", "--part-size", "8K")
        _made[kind] = Made(tool.output, tokenmill.open(tool.output), read_dataset(tool.output))
    return _made[kind]


def lists(arrays):
    return [array.tolist() for array in arrays]


def permuted(size, seed, stream):
    """The permutation that the exports share, written out plainly."""

    def mix(x):
        x %= 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    golden, half = 0x9E3779B97F4A7C15, max(4, -(-(size - 1).bit_length() // 2))
    keys = [mix(mix(mix(seed + golden) + stream) + r * golden) for r in range(1, 7)]

    def image(x):
        while True:
            left, right = divmod(x, 2**half)
            for key in keys:
                left, right = right, left ^ mix(right + key) % 2**half
            x = left * 2**half + right
            if x < size:
                return x

    return [image(x) for x in range(size)]
