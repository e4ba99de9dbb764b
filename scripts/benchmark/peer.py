"""Encodes a corpus with one Python library, and prints the seconds and the digest of the ids.

Usage: peer.py LIBRARY MODEL CORPUS ID_BYTES. Imports, loading and the digest are not timed.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

BATCH = 200

Encode = Callable[[Path], Iterable[Any]]


def in_batches(encode: Callable[[list[str]], Iterable[Any]]) -> Encode:
    def run(corpus: Path) -> list[Any]:
        with corpus.open("rb") as lines:
            texts = [json.loads(line)["text"] for line in lines]
        return [ids for at in range(0, len(texts), BATCH) for ids in encode(texts[at : at + BATCH])]

    return run


def tokenizers(model: str) -> Encode:
    tokenizer = import_module("tokenizers").Tokenizer.from_file(model)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return in_batches(lambda texts: tokenizer.encode_batch_fast(texts, add_special_tokens=False))


def tokenizers_next(model: str) -> Encode:
    library = import_module("tokenizers")
    library.set_max_threads(1)
    compiled = library.Tokenizer.from_file(model).compile()
    options = {"add_special_tokens": False, "encode_special_tokens": True}
    return in_batches(lambda texts: compiled.encode_batch(texts, **options))


def sentencepiece(model: str) -> Encode:
    library = import_module("sentencepiece").SentencePieceProcessor(model_file=model)
    return in_batches(lambda texts: library.encode(texts, num_threads=1))


def gigatoken(model: str) -> Encode:
    library = import_module("gigatoken")
    import_module("awkward")  # It would be imported inside the timed call.
    tokenizer = library.Tokenizer(model)
    return lambda corpus: tokenizer.encode_files(library.JsonlFileSource([corpus]), parallel=False)


def digest_of(documents: Iterable[Any], id_bytes: int) -> str:
    digest = 0
    for document in documents:
        ids = np.asarray(getattr(document, "ids", document)).astype(f"<u{id_bytes}")
        if len(ids):
            digest = (digest * 1099511628211 + xxhash.xxh3_64_intdigest(ids.tobytes())) % (
                2**61 - 1
            )
    return f"{digest:016x}"


def main() -> None:
    name, model, corpus, id_bytes = sys.argv[1:]
    loaders = {
        load.__name__: load for load in (tokenizers, tokenizers_next, sentencepiece, gigatoken)
    }
    encode = loaders[name](model)
    start = time.perf_counter()
    documents = encode(Path(corpus))
    print(time.perf_counter() - start, digest_of(documents, int(id_bytes)))


if __name__ == "__main__":
    main()
