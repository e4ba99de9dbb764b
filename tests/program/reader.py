"""Reads a dataset with plain h5py, holding it to docs/format.md."""

import json
from collections import Counter, namedtuple
from itertools import pairwise

import h5py
import numpy as np
import sentencepiece
import xxhash

Document = namedtuple("Document", "ids path position mask media", defaults=[None, ()])


def check_checksums(file):
    def check(name, item):
        if isinstance(item, h5py.Dataset):
            assert xxhash.xxh3_64_intdigest(item[:].tobytes()) == item.attrs["xxh3"], name

    file.visititems(check)


def read_shard(path):
    with h5py.File(path) as shard:
        check_checksums(shard)
        stored = shard["data"]
        data = stored[:]
        if len(data) and not stored.compression:
            mapped = np.memmap(path, stored.dtype, "r", stored.id.get_offset(), stored.shape)
            assert np.array_equal(mapped, data)
        offsets = shard["offsets"][:].tolist()
        assert (offsets[0], offsets[-1]) == (0, len(data))
        origin = shard["origin"]
        paths = np.repeat(origin["paths"][:], np.diff(origin["starts"][:]).astype(int))
        rows = zip(pairwise(offsets), paths, origin["positions"][:].tolist(), strict=True)
        documents = [
            Document(data[start:end], path.decode(), at) for (start, end), path, at in rows
        ]
        if "loss_mask" in shard:
            masks = np.split(shard["loss_mask"][:], offsets[1:])
            assert len(masks.pop()) == 0
            documents = [d._replace(mask=m) for d, m in zip(documents, masks, strict=True)]
        if "media" in shard:
            media = [shard["media"][name][:].tolist() for name in ("paths", "kinds", "grid")]
            files = list(zip(*media, strict=True))
            own = [files[start:end] for start, end in pairwise(shard["media/offsets"][:].tolist())]
            documents = [d._replace(media=m) for d, m in zip(documents, own, strict=True)]
        return documents


def digest_of(documents):
    digest = 0
    for document in documents:
        content = document.ids.tobytes() + (
            b"" if document.mask is None else document.mask.tobytes()
        )
        content += b"".join(path + b"\0" for path, _, _ in document.media)
        digest = digest * 1099511628211 + xxhash.xxh3_64_intdigest(content)
        digest %= 2**61 - 1
    return f"{digest:016x}"


def check_histogram(histogram, documents):
    edges, counts = histogram["edges"][:].tolist(), histogram["counts"][:].tolist()
    assert edges[0] == 0
    assert all(b - a == (1 if a < 65536 else a // 128) for a, b in pairwise(edges))
    bins = Counter(np.searchsorted(edges, [len(d.ids) for d in documents], "right") - 1)
    assert counts == [bins[i] for i in range(max(bins) + 1)]


def has_new_drops(path):
    """Whether it has dropped anything in a way that the first release does not know."""
    with h5py.File(path) as shard:
        return shard["drops/counts"][17:].any() or "notes/short_pieces_dropped" in shard


def lacks_pieces(path):
    """Whether `curate` has cut a document, or removed some from a shard with split records."""
    with h5py.File(path) as shard:
        if "curation/max_length" in shard:
            return True
        is_curated = "curation" in shard and shard["curation/removed"][:].any()
        return is_curated and shard.attrs["records_split"] > 0


def read_dataset(folder):
    documents, document_starts, token_starts = [], [0], [0]
    with h5py.File(folder / "index.h5") as index:
        check_checksums(index)
        assert index.attrs["format"] == "tokenmill"
        paths = [folder / name.decode() for name in index["shard_names"]]
        assert paths == sorted((folder / "shards").iterdir())
        assert index["shard_bytes"][:].tolist() == [path.stat().st_size for path in paths]
        for shard in map(read_shard, paths):
            documents += shard
            document_starts.append(len(documents))
            token_starts.append(token_starts[-1] + sum(len(d.ids) for d in shard))
        assert index["document_starts"][:].tolist() == document_starts
        assert index["token_starts"][:].tolist() == token_starts
        facts = {"documents": len(documents), "tokens": token_starts[-1]}
        has_references = any(b"://" in file[0] for d in documents for file in d.media or ())
        is_new = any(has_new_drops(path) or lacks_pieces(path) for path in paths)
        is_new |= json.loads(index.attrs["job"]).get("special-tokens") == "pattern"
        facts["format_version"] = 2 if has_references or is_new else 1
        facts["digest"] = digest_of(documents)
        assert {name: index.attrs[name] for name in facts} == facts
        check_histogram(index["histogram"], documents)
    report = json.loads((folder / "report.json").read_text())
    assert {name: report[name] for name in facts} == facts
    dropped = sum(report["records_dropped"].values())
    assert report["records_read"] == report["records_written"] + dropped
    return documents


def ids_in(folder):
    return [document.ids.tolist() for document in read_dataset(folder)]


def labelled_in(folder):
    """The ids and labels of each document."""
    return [
        [d.ids.tolist(), np.where(d.mask, d.ids.astype(int), -100).tolist()]
        for d in read_dataset(folder)
    ]


def digest_in(folder):
    return digest_of(read_dataset(folder))


def arrays_in(path):
    """The names of those that are not empty."""
    names = []
    with h5py.File(path) as file:
        file.visititems(lambda name, item: names.append(name) if getattr(item, "size", 0) else None)
    return names


def flip_bit(path, array, fraction=0.5):
    with h5py.File(path) as file:
        at = file[array].id.get_offset() + int(fraction * (file[array].nbytes - 1))
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def reference(model):
    return sentencepiece.SentencePieceProcessor(model_file=str(model))


def expected_ids(model, texts):
    """What a conversion with the default BOS and EOS gives."""
    library = reference(model)
    return [[*ids, library.eos_id()] for ids in library.encode(list(texts)) if ids]
