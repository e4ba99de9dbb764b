"""Corrupt text, old ids, repeated files and lost masks never get into a dataset unnoticed."""

import gzip
import json
import os
import shutil

import h5py
import numpy as np
import pytest
from chat_models import make_model
from chat_records import CONVERSATIONS
from harness import only_complaint, write_jsonl
from reader import digest_in
from test_chat import save
from test_read_errors import content_of

import tokenmill


@pytest.mark.parametrize("flags", [[], ["--damaged-files", "salvage", "--overwrite"]])
def test_shards_of_a_file_with_a_wrong_checksum_are_not_trusted(tool, large, flags):
    good = gzip.compress(large.path.read_bytes(), compresslevel=0)
    at = good.index(b'"text": "0 ', 1000) + 9
    path = tool.folder / "a.jsonl.gz"
    path.write_bytes(good[:at] + b"1" + good[at + 1 :])
    stamp = path.stat()
    tool.convert(path, "--part-size", "500K", *flags, status=0 if flags else 1)
    assert tool.shards()
    path.write_bytes(good)
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    tool.convert(path, "--part-size", "500K", *flags)
    assert digest_in(tool.output) == large.digest


def make_old(folder):
    """Shards as version 0.1.0 wrote them."""
    for path in folder.glob("shards/*.h5"):
        size = path.stat().st_size
        with h5py.File(path, "r+") as shard:
            del shard.attrs["rules_revision"]
        assert path.stat().st_size == size


@pytest.fixture(params=["chat", "pattern"])
def corrected(request, tool, corpus):
    """The arguments of a job whose ids have been corrected."""
    if request.param == "pattern":
        return [corpus, "--text-pattern", "{id}: {text}", "--part-size", "100K"]
    tool.model = make_model(tool.folder / "model", "chatml")
    return [save(tool, CONVERSATIONS * 9), "--template", "chatml", "--part-size", "2K"]


def test_an_old_job_is_kept_if_finished_and_else_refused(tool, corrected):
    tool.convert(*corrected)
    digest = digest_in(tool.output)
    make_old(tool.output)
    before = content_of(tool.output)
    tool.convert(*corrected)
    tool.verify("--against-input")
    assert content_of(tool.output) == before

    (tool.output / "index.h5").unlink()
    tool.shards()[-1].unlink()
    assert "start again with --overwrite" in tool.refusal(*corrected)
    tool.convert(*corrected, "--overwrite")
    assert tool.report()["parts_reused"] == 0
    assert digest_in(tool.output) == digest


def test_old_and_new_ids_do_not_merge(tool, corrected):
    tool.convert(*corrected)
    make_old(shutil.copytree(tool.output, tool.folder / "old"))
    done = tool.run("merge", tool.output, "old", "--output", "both", status=1)
    assert "old was made by another version" in done.stderr.splitlines()[-1]


def test_a_merge_names_shared_files(tool, texts):
    for number, name in enumerate("abc"):
        write_jsonl(tool.folder / f"{name}.jsonl", texts[10 * number :][:10])
    tool.convert("a.jsonl", "b.jsonl", "--output", "ab")
    tool.convert(tool.folder / "b.jsonl", "c.jsonl", "--output", "bc")
    warning = only_complaint(tool.run("merge", "ab", "bc", "--output", tool.output).stderr)
    assert "ab and bc share 1 input file" in warning
    assert warning.endswith("b.jsonl")


@pytest.fixture
def twins(tool, texts):
    """A merge of two datasets, each from a part-0.jsonl in its own folder."""
    for number, name in enumerate("ab"):
        write_jsonl(tool.folder / name / "part-0.jsonl", texts[10 * number :][:10])
        within = ["env", "-C", tool.folder / name]
        tool.convert("part-0.jsonl", "--output", "../from-" + name, wrapper=within)
    assert tool.run("merge", "from-a", "from-b", "--output", tool.output).stderr == ""
    return tool


def test_equal_origins_of_a_merge_are_told_apart(twins):
    assert len(twins.report()["sources"]) == 2
    twins.run("merge", twins.output, "--output", "again")
    for dataset in (twins.output, twins.folder / "again"):
        for number, name in ((0, "a"), (10, "b")):
            expected = str(twins.folder / name / "part-0.jsonl")
            shown = twins.run("inspect", dataset, "--document", number, "--json").stdout
            assert json.loads(shown)["file"] == expected
            assert tokenmill.open(dataset).document(number).origin == (expected, 0)
    twins.verify("--against-input")


def test_verify_names_the_dataset_to_convert_again(twins, texts):
    write_jsonl(twins.folder / "b/part-0.jsonl", texts[50:60])
    message = only_complaint(twins.verify("--against-input", status=1).stderr)
    assert f"convert {twins.folder / 'from-b'} again" in message
    assert "--overwrite" not in message


def test_a_mix_does_not_lose_masks(tool, corpus):
    tool.model = make_model(tool.folder / "model", "chatml")
    tool.convert(corpus, "--output", "text")
    tool.convert(save(tool, CONVERSATIONS), "--template", "chatml")
    text, chat = tokenmill.open(tool.folder / "text"), tokenmill.open(tool.output)
    stream = np.concatenate([document.mask for document in chat.documents()])
    for bare in (chat, chat.windows(8), chat.windows(8).shuffled()):
        masks = [
            item.mask for item in tokenmill.mix([text.windows(8), bare], [0, 1], size=len(bare))
        ]
        assert sum(map(np.sum, masks)) == stream[: sum(map(len, masks))].sum()
    mixed = tokenmill.mix([text.windows(8), chat.documents()], [0, 1], size=1)
    labels = tokenmill.Collator(text, tensors="np")(list(mixed))["labels"]
    assert (labels[0] != -100).tolist() == mixed[0].mask.astype(bool).tolist()
