"""The split that lasts, in the program and in Python."""

import h5py
import numpy as np
import pytest
import xxhash
from byte_tool import decoded
from chat_records import pair
from exports import exported
from harness import only_complaint

import tokenmill

WORD = 2**64 - 1
FLAGS = ["--split", "validation", "--split-by", "content", "--validation-share", "0.2", "--seed", 5]


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB & WORD
    return x ^ x >> 31


def is_held_out(ids):
    """The formula of docs/format.md."""
    key = xxhash.xxh3_64_intdigest(np.asarray(ids, "<u2").tobytes())
    return mix(key + mix(5 + 0x9E3779B97F4A7C15) & WORD) < int(0.2 * 2**64)


def validation_of(tool, name, **options):
    """Checks that the program and Python agree, also on the order."""
    train, validation = tokenmill.open(tool.folder / name).split(0.2, seed=5, by="content")
    assert len(train) + len(validation) == len(tokenmill.open(tool.folder / name))
    documents = exported(tool, name, *FLAGS, "--shuffle", **options)
    assert documents == [ids.tolist() for ids in validation]
    assert tool.done.stderr.count("warning") == tool.done.stderr.count("not end in the EOS")
    return documents


def test_no_document_changes_sides_as_a_dataset_grows_tenfold(byte_tool):
    for part in range(10):
        lines = [f"{part} {number}" for number in range(300)] + ["a copy 0", "a copy 1"]
        byte_tool.convert(byte_tool.write(f"{part}.txt", "\n".join(lines)), "-o", f"d{part}")
    held_out = {tuple(ids) for ids in validation_of(byte_tool, "d0")}
    first = {tuple(ids) for ids in tokenmill.open(byte_tool.folder / "d0")}
    assert held_out == set(filter(is_held_out, first))
    assert 40 < len(held_out) < 80
    byte_tool.run("merge", *(f"d{part}" for part in (3, 1, 2, 0, 9, 8, 7, 6, 5, 4)), "-o", "grown")
    byte_tool.run("curate", "grown", "--dedup", "exact", "-o", "clean")
    for name in ("grown", "clean"):
        assert first & set(map(tuple, validation_of(byte_tool, name, ranks=3))) == held_out
    reversed_view = tokenmill.open(byte_tool.folder / "d0")[::-1]
    assert set(map(tuple, reversed_view.split(0.2, 5, by="content")[1])) == held_out

    exported(byte_tool, "grown", "--split", "train")
    assert "--split-by content" in only_complaint(byte_tool.done.stderr)
    with pytest.warns(UserWarning, match="is a merge"):
        tokenmill.open(byte_tool.folder / "grown").split()


@pytest.mark.parametrize("more", [[], ["--min-length", "4"], ["--compression", "gzip"]])
def test_pieces_have_the_side_of_their_whole_record(byte_tool, more):
    """Each piece of eight ids names its record, but for those that curate then removes."""
    lines = [f"{n:04}" + "".join(f"{n:04}{i:04}" for i in range(n % 5))[4:] for n in range(200)]
    lines += [f"{n:04}...." + "the same" * 3 + f"{n:04}" for n in range(200, 300)] + ["z" * 300_000]
    name = byte_tool.write("a.txt", "\n".join(lines))
    byte_tool.convert(name, "-o", "whole")
    byte_tool.convert(name, "--max-length", "8", "--overlong", "split", "--part-size", "1K", *more)
    byte_tool.run("curate", "dataset", "--dedup", "exact", "-o", "clean")
    whole = tokenmill.open(byte_tool.folder / "whole").documents()
    held_out = {document.origin for document in whole if is_held_out(document.ids)}
    for name in ("dataset", "clean"):
        validation_of(byte_tool, name)
        train, validation = tokenmill.open(byte_tool.folder / name).split(0.2, 5, by="content")
        assert {document.origin for document in validation.documents()} == held_out
        assert not {document.origin for document in train.documents()} & held_out
        byte_tool.run("verify", name)
    exported(byte_tool, "dataset", "--split", "train", "--append-eos")
    assert "--split-by content" in only_complaint(byte_tool.done.stderr)


def test_pieces_without_keys_are_refused(byte_tool):
    byte_tool.convert(byte_tool.write("a.txt", "a" * 99), "--max-length=8", "--overlong=split")
    [shard] = byte_tool.shards()
    size = shard.stat().st_size
    with h5py.File(shard, "r+") as file:
        file["origin"].move("split_keys", "split_kept")
    with h5py.File(byte_tool.output / "index.h5", "r+") as index:
        sizes = index["shard_bytes"]
        sizes[0] += shard.stat().st_size - size
        sizes.attrs.modify("xxh3", np.uint64(xxhash.xxh3_64_intdigest(sizes[:].tobytes())))
    done = byte_tool.run("export", "dataset", "--to", "raw", "-o", "x", *FLAGS, status=1)
    assert "convert it again" in only_complaint(done.stderr)
    with pytest.raises(tokenmill.DatasetError, match="convert it again"):
        tokenmill.open(byte_tool.output).split(by="content")


def test_a_pair_stays_together(byte_tool):
    records = [pair(f"human: q{n}", chosen="a", rejected="b") for n in range(100)]
    byte_tool.convert(byte_tool.save(records), "--template", "chatml")
    dataset = tokenmill.open(byte_tool.output)
    _, validation = dataset.split(0.2, 5, by="content")
    expected = [p for p in dataset.pairs() if is_held_out([*p.chosen.ids, *p.rejected.ids])]
    assert {p.chosen.number for p in validation.pairs()} == {p.chosen.number for p in expected}
    assert all(decoded(p.rejected.ids).count("b<|im_end|>") == 1 for p in validation.pairs())
