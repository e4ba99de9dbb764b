"""Encodes a corpus with one Python library, and prints its times, peak memory and digest as JSON.

Usage: peer.py LIBRARY MODEL CORPUS ID_BYTES. With an ID_BYTES of 0 there is no digest.
The times and the peak are taken before the digest, and nothing is imported for it until then.
"""

import json
import os
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

BATCH = 200
SEPARATOR = "<|endoftext|>"

# Does all the work at once. What it returns may put off the slicing into documents.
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


def tiktoken(model: str) -> Encode:
    """Reads what models.write_for_tiktoken wrote."""
    with Path(model).open() as lines:
        settings = json.loads(next(lines))
        ranks = {bytes.fromhex(token): int(rank) for token, rank in map(str.split, lines)}
    encode = (
        import_module("tiktoken")
        .Encoding("peer", pat_str=settings["pattern"], mergeable_ranks=ranks, special_tokens={})
        .encode_ordinary
    )
    normalize = partial(unicodedata.normalize, "NFC") if settings["nfc"] else str
    return in_batches(lambda texts: [encode(normalize(text)) for text in texts])


def rows_of(array: Any) -> Iterator[Any]:
    ids = array.layout.content.data
    yield from (ids[begin:end] for begin, end in pairwise(array.layout.offsets.data.tolist()))


def gigatoken(model: str, parallel: bool = False) -> Encode:
    """Without `parallel` it encodes on the calling thread, with one cache, into one buffer.

    There is no call to warm it up, since the first call sizes the cache by its input.
    """
    library = import_module("gigatoken")
    tokenizer = library.Tokenizer(model)

    return lambda corpus: rows_of(
        tokenizer.encode_files(library.JsonlFileSource([corpus]), parallel=parallel)
    )


def warm_gigatoken(model: str) -> Encode:
    """Its fastest way: small files, one after another, whose ids are freed at once. For one large
    file it holds all ids, and their new pages can cost half as much time again.

    It reads the corpus as warm_race.write_pieces has left it in the current folder.
    """
    library = import_module("gigatoken")
    tokenizer = library.Tokenizer(model)

    def encode(path: Path) -> Any:
        source = library.TextFileSource([path], separator=SEPARATOR)
        return tokenizer.encode_files(source, parallel=False)

    def run(corpus: Path) -> Iterator[Any]:
        pieces = sorted(Path(f"{corpus.name}.pieces").iterdir())
        for piece in pieces:
            encode(piece)
        return (ids for piece in pieces for ids in rows_of(encode(piece)))

    return run


def datatrove(model: str) -> Encode:
    """Its reader and its tokenizing step, with no shuffle and no executor. It writes to ./out."""
    reader = import_module("datatrove.pipeline.readers").JsonlReader
    step = import_module("datatrove.pipeline.tokens").DocumentTokenizer(
        "out", tokenizer_name_or_path=model, shuffle_documents=False
    )
    id_type = f"<u{step.token_size}"  # Loads the tokenizer.

    def written() -> Iterator[Any]:
        read = import_module("numpy").fromfile
        ids = read(next(Path("out").glob("*.ds")), id_type)
        ends = read(next(Path("out").glob("*.ds.index")), "<u8").tolist()
        yield from (ids[begin:end] for begin, end in pairwise([0, *ends]))

    def run(corpus: Path) -> Iterator[Any]:
        step.run(reader(str(corpus.parent), glob_pattern=corpus.name, recursive=False).run())
        return written()

    return run


# With the modules to import first, so that they count neither as loading nor as encoding.
LIBRARIES: dict[str, tuple[Callable[[str], Encode], list[str]]] = {
    "gigatoken": (gigatoken, ["gigatoken", "awkward"]),
    "gigatoken-warm": (warm_gigatoken, ["gigatoken", "awkward"]),
    "gigatoken-pool": (partial(gigatoken, parallel=True), ["gigatoken", "awkward"]),
    "tokenizers": (tokenizers, ["tokenizers"]),
    "tokenizers-next": (tokenizers_next, ["tokenizers"]),
    "sentencepiece": (sentencepiece, ["sentencepiece"]),
    "tiktoken": (tiktoken, ["tiktoken"]),
    "datatrove": (datatrove, ["datatrove.pipeline.readers", "datatrove.pipeline.tokens", "orjson"]),
}


def ids_of(document: Any) -> Any:
    return getattr(document, "ids", document)


def digest_of(documents: Iterable[Any], id_bytes: int) -> str:
    as_array, hash_of = import_module("numpy").asarray, import_module("xxhash").xxh3_64_intdigest
    digest = 0
    for document in documents:
        ids = as_array(ids_of(document)).astype(f"<u{id_bytes}")
        if len(ids):
            digest = (digest * 1099511628211 + hash_of(ids.tobytes())) % (2**61 - 1)
    return f"{digest:016x}"


def main() -> None:
    name, model, corpus, id_bytes = sys.argv[1:]
    load, modules = LIBRARIES[name]
    if "awkward" in modules:
        # It would import pyarrow if it found it, at a cost that gigatoken's users need not pay.
        sys.modules["pyarrow"] = None  # type: ignore[assignment]
    for module in modules:
        import_module(module)
    imported = time.monotonic()
    encode = load(model)
    if name.endswith("-warm"):
        encode(Path(corpus))
    loaded = time.monotonic()
    documents = encode(Path(corpus))
    ended = time.monotonic()
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    figures = {
        "ended": ended,
        "load_seconds": loaded - imported,
        "call_seconds": ended - loaded,
        "peak_bytes": peak,
        "digest": digest_of(documents, int(id_bytes)) if int(id_bytes) else "",
    }
    print(json.dumps(figures), flush=True)
    os._exit(0)  # Freeing a large tokenizer takes a while.


if __name__ == "__main__":
    main()
