"""Reads the exports as their trainers do."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet
from harness import write_jsonl
from reader import ids_in
from tokenizers import Tokenizer, models, pre_tokenizers


def export(tool, dataset, target, *flags, **options):
    return tool.run("export", dataset, "--to", target, "--output", "out/x", *flags, **options)


def megatron_in(prefix):
    index = Path(f"{prefix}.idx").read_bytes()
    magic, version, code, sequences, bounds = struct.unpack_from("<9sQBQQ", index)
    assert (magic, version, bounds) == (b"MMIDIDX\0\0", 1, sequences + 1)
    ids = np.fromfile(f"{prefix}.bin", {8: "<u2", 4: "<i4"}[code])
    ends = np.cumsum(np.frombuffer(index, "<i4", sequences, 34))
    starts = np.frombuffer(index, "<i8", sequences, 34 + 4 * sequences)
    assert (starts // ids.itemsize).tolist() == [0, *ends[:-1]]
    assert np.frombuffer(index, "<i8", -1, 34 + 12 * sequences).tolist() == list(range(bounds))
    assert ends[-1] == len(ids)
    return [document.tolist() for document in np.split(ids, ends[:-1])]


def cerebras_in(folder):
    ids = []
    for path in sorted(folder.glob("*.h5")):
        with h5py.File(path) as file:
            assert list(file) == ["data"]
            ids += file["data"][:].tolist()
    return ids


def flat(documents):
    return [token for document in documents for token in document]


def numbered_words(tool, size, *flags):
    """A dataset whose tokenizer has that many ids, and uses the highest."""
    words = {f"w{number}": number for number in range(size)}
    tokenizer = Tokenizer(models.WordPiece(words, unk_token="w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tool.model = tool.folder / "words.json"
    tokenizer.save(str(tool.model))
    texts = [f"w1 w{size - 1} w{number * 50}" + " w7" * number for number in range(40)]
    tool.convert(write_jsonl(tool.folder / "a.jsonl", texts), "--eos", "w2", "--overwrite", *flags)
    return ids_in(tool.output)


def bin_files_in(folder, read_ids):
    documents = []
    for path in sorted(folder.glob("tokens-*.bin")):
        ids, offsets = read_ids(path), np.fromfile(path.with_suffix(".offsets"), "<u8")
        assert (offsets[0], offsets[-1]) == (0, len(ids))
        documents += [document.tolist() for document in np.split(ids, offsets[1:-1])]
    return documents


def raw_in(folder, dtype="<u2"):
    return bin_files_in(folder, lambda path: np.memmap(path, dtype, "r"))


def llm_c_in(folder):
    def read_ids(path):
        header = np.fromfile(path, "<i4", 256)
        dtype = {(20240520, 1): "<u2", (20240801, 7): "<u4"}[header[0], header[1]]
        ids = np.fromfile(path, dtype, offset=1024)
        assert (header[2], header[3:].any()) == (len(ids), False)
        return ids

    return bin_files_in(folder, read_ids)


def nanotron_in(folder):
    documents = []
    for path in sorted(folder.glob("*.ds")):
        width = Path(f"{path}.metadata").read_text().splitlines()[0].split("|")[1]
        ids, ends = np.fromfile(path, f"<u{width}"), np.fromfile(f"{path}.index", "<u8")
        assert ends[-1] == len(ids)
        documents += [document.tolist() for document in np.split(ids, ends[:-1])]
    return documents


def parquet_table(folder):
    paths = sorted(folder.glob("*.parquet"))
    return pyarrow.concat_tables(map(pyarrow.parquet.read_table, paths))


def parquet_in(folder):
    return parquet_table(folder)["input_ids"].to_pylist()


def llama_factory_in(folder):
    [path] = folder.glob("*.arrow")
    with pyarrow.ipc.open_stream(path) as stream:
        return stream.read_all()["input_ids"].to_pylist()


READERS = {
    "megatron": megatron_in,
    "cerebras": cerebras_in,
    "raw": raw_in,
    "llm.c": llm_c_in,
    "nanotron": nanotron_in,
    "parquet": parquet_in,
    "llama-factory": llama_factory_in,
}


def exported(tool, *arguments, to="megatron", **options):
    """What an export of some datasets holds. `tool.done` is the run."""
    output = tool.folder / f"as-{to}"
    tool.done = tool.run("export", *arguments, "--to", to, "-o", output, "--overwrite", **options)
    return READERS[to](output)


def content_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
