"""Reading with the Python package, against plain h5py."""

import fcntl
import json
import multiprocessing
import pickle
import resource
import shutil
from collections import deque
from pathlib import Path

import h5py
import numpy as np
import pytest
from chat_models import make_model
from chat_records import media_records
from harness import write_jsonl
from python_datasets import lists, made
from python_package import run_python
from reader import flip_bit, read_dataset

import tokenmill


@pytest.fixture
def text(tmp_path_factory):
    return made("text", tmp_path_factory)


@pytest.fixture
def copy(text, tmp_path):
    return Path(shutil.copytree(text.folder, tmp_path / "copy"))


def first_shard(folder):
    return min(folder.glob("shards/*.h5"))


def check_against(dataset, expected):
    assert lists(dataset) == lists(d.ids for d in expected)
    assert dataset.lengths().tolist() == [len(d.ids) for d in expected]
    for number, (found, wanted) in enumerate(zip(dataset.documents(), expected, strict=True)):
        assert (found.number, found.origin) == (number, (wanted.path, wanted.position))
        assert found.mask is wanted.mask is None or np.array_equal(found.mask, wanted.mask)
    stream = np.concatenate([d.ids for d in expected])
    assert dataset.tokens == len(stream)
    for length, stride in [(64, None), (33, 32), (5000, 777), (len(stream), 1), (10**9, None)]:
        starts = range(0, len(stream) - length + 1, stride or length)
        assert lists(dataset.windows(length, stride)) == lists(stream[s:][:length] for s in starts)


@pytest.mark.parametrize("kind", ["text", "chat", "preference"])
def test_documents_and_windows(tmp_path_factory, kind):
    _, dataset, expected = made(kind, tmp_path_factory)
    check_against(dataset, expected)
    assert dataset[np.int8(-1)].tolist() == expected[-1].ids.tolist()
    assert not dataset[0].flags.owndata
    with pytest.raises(ValueError, match="read-only"):
        dataset[0][0] = 1
    for number in (len(dataset), -len(dataset) - 1):
        with pytest.raises(IndexError, match=f"no item {number} "):
            dataset[number]


def test_the_text_dataset_has_empty_shards(text):
    with h5py.File(text.folder / "index.h5") as index:
        assert 0 in np.diff(index["document_starts"][:])


def test_gzip_and_plain_shards_of_wide_ids_in_one_dataset(tool):
    model = make_model(tool.folder / "model", "chatml")
    tokenizer = (model / "tokenizer.json").read_text()
    (model / "tokenizer.json").write_text(tokenizer.replace('"vocab": {', '"vocab": {"я": 70000,'))
    (tool.folder / "a.csv").write_text("prompt,answer\n" + f"я?,{'then я ' * 2000}\n" * 12)
    for name in ("none", "gzip"):
        flags = ["--tokenizer", model, "--template", "chatml", "--compression", name]
        tool.convert("a.csv", *flags, "--output", name)
    tool.run("merge", "gzip", "none", "--output", tool.output)
    dataset = tokenmill.open(tool.output, verify=True)
    assert dataset[0].dtype == np.uint32
    check_against(dataset, read_dataset(tool.folder / "none") * 2)

    path = tool.shards()[0]
    with h5py.File(path) as shard:
        chunk = shard["data"].id.get_chunk_info(0)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset + chunk.size - 1] ^= 1
    path.unlink()
    path.write_bytes(content)
    with pytest.raises(tokenmill.DatasetError, match=f"{path} is damaged: chunk 0"):
        tokenmill.open(tool.output)[0]


@pytest.mark.parametrize("flags", [[], ["--media-dir", "in"]])
def test_media_resolve_from_anywhere(tool, flags):
    records = media_records(tool.folder / "in", 0, with_video=False)
    path = tool.folder / ("chat.json" if flags else "in/chat.json")
    path.write_text(json.dumps(records))
    model = make_model(tool.folder / "model", "qwen2_vl")
    tool.convert(path.relative_to(tool.folder), "--tokenizer", model, "--template=qwen2_vl", *flags)
    found = [[m.paths for m in d.media] for d in tokenmill.open(tool.output).documents()]
    assert found == [[(str(tool.folder / "in" / n),) for n in r["images"]] for r in records]


def swap(path):
    with h5py.File(path, "r+") as shard:
        shard.attrs.modify("digest", "0" * 16)


def overwrite_start(path):
    with path.open("r+b") as file:
        file.write(bytes(64))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (Path.unlink, "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "has .* bytes|.*truncated"),
        (overwrite_start, "is damaged"),
        (lambda path: flip_bit(path, "offsets", 1), "is damaged: /offsets"),
        (swap, "is not the shard|has .* bytes"),
    ],
)
def test_a_bad_shard_is_named(copy, damage, message):
    opened_before, path = tokenmill.open(copy), first_shard(copy)
    damage(path)
    for read in (lambda: opened_before[0], lambda: tokenmill.open(copy).windows(8)[0]):
        with pytest.raises(tokenmill.DatasetError, match=f"{path} ({message})"):
            read()


def test_verify_finds_a_changed_id(copy):
    flip_bit(first_shard(copy), "data")
    with pytest.raises(tokenmill.DatasetError, match=f"{first_shard(copy)} is damaged: /data"):
        tokenmill.open(copy, verify=True)[0]


def test_what_is_no_dataset_of_ours(copy):
    def refused(folder, message):
        with pytest.raises(tokenmill.DatasetError, match=message):
            tokenmill.open(folder)

    refused(copy / "nowhere", "does not exist")
    refused(copy / "shards", "not a dataset")
    with h5py.File(copy / "index.h5", "r+") as index:
        index.attrs["format_version"] = 3
    refused(copy, "format version 3.*install a newer")
    overwrite_start(copy / "index.h5")
    refused(copy, "index.h5 is damaged")
    (copy / "index.h5").unlink()
    refused(copy, "not finished")


def test_no_lock_is_taken_or_heeded(copy, text):
    with first_shard(copy).open() as shard, h5py.File(copy / "index.h5"):
        fcntl.flock(shard, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert tokenmill.open(copy)[0].tolist() == text.expected[0].ids.tolist()


def test_views_are_read_in_forked_and_spawned_workers(text):
    windows = text.dataset.split(0.5)[0].windows(100).shuffled()
    expected = lists(windows)
    assert len(pickle.dumps(text.dataset)) < 3000
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert lists(pool.apply(list, [windows])) == expected


def test_mappings_are_bounded_and_outlive_their_dataset(copy, text, monkeypatch):
    monkeypatch.setattr("tokenmill._store.MOST_MAPPED", 2)
    monkeypatch.setattr("tokenmill._store._mapped", deque())
    dataset = tokenmill.open(copy)
    first = dataset[0]
    assert lists(dataset) == lists(document.ids for document in text.expected)
    assert Path("/proc/self/maps").read_text().count(str(copy)) == 3
    del dataset
    assert Path("/proc/self/maps").read_text().count(str(copy)) == 1
    assert first.tolist() == text.expected[0].ids.tolist()


@pytest.mark.parametrize(
    ("shards", "limit"), [(60, 24), pytest.param(5000, 256, marks=pytest.mark.long)]
)
def test_more_shards_than_descriptors(tool, shards, limit):
    path = write_jsonl(tool.folder / "a.jsonl", [f"{i:40}" for i in range(shards + 1)])
    tool.convert(path, "--part-size", path.stat().st_size // (shards + 1))
    assert len(tool.shards()) >= shards
    script = "import tokenmill; d = list(tokenmill.open('dataset')); print(sum(map(len, d)))"
    done = run_python(
        "-c",
        script,
        cwd=tool.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
    )
    assert int(done.stdout) == tool.report()["tokens"]
