import os
import random
import shutil
import subprocess
import time

import h5py
import pytest
from harness import HANG_SECONDS, only_complaint, write_jsonl
from reader import expected_ids, ids_in

PARTS = ("--part-size", "16K")


def identities(paths):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


@pytest.fixture
def unfinished(tool, texts):
    """A job on two files, with all its shards and no index."""
    write_jsonl(tool.folder / "in/a.jsonl", texts[:300])
    write_jsonl(tool.folder / "in/b.jsonl", texts[300:])
    tool.convert("in", *PARTS)
    (tool.output / "index.h5").unlink()
    return tool


def test_a_finished_job_is_left_alone(tool, corpus):
    first = tool.convert(corpus, *PARTS)
    before = identities(tool.output.glob("**/*.*"))
    again = tool.convert(corpus, ranks=2)
    assert "nothing is left to do" in again.stderr
    assert again.stdout == first.stdout
    assert identities(tool.output.glob("**/*.*")) == before


def test_only_what_is_missing_is_done_whatever_else_has_changed(unfinished, texts):
    tool = unfinished
    for shard in tool.shards()[::3]:
        shard.unlink()
    kept = identities(tool.shards())
    shutil.copytree(tool.folder / "in", tool.folder / "moved", copy_function=shutil.copy)
    flags = ["--part-size", "5K", "--memory-limit", "100M", "--bad-records", "skip"]
    tool.convert("moved", *flags, ranks=3)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert identities(kept) == kept
    assert tool.report()["parts_reused"] == len(kept)
    assert tool.report()["records_read"] == len(texts)


@pytest.mark.parametrize("change", [str.swapcase, lambda text: text + " more"])
def test_a_replaced_file_is_named_and_done_again(unfinished, texts, change):
    tool = unfinished
    texts = [*texts[:100], change(texts[100]), *texts[101:]]
    write_jsonl(tool.folder / "in/a.jsonl", texts[:300])
    last = identities(tool.shards()[-1:])
    done = tool.convert("in", *PARTS, ranks=2)
    assert "in/a.jsonl has changed, and is done again" in only_complaint(done.stderr)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert identities(last) == last


def test_a_finished_dataset_changes_only_with_overwrite(tool):
    corpus = write_jsonl(tool.folder / "a.jsonl", ["old"])
    tool.convert(corpus)
    write_jsonl(corpus, ["newer"])
    assert "a.jsonl has changed since" in only_complaint(tool.convert(corpus, status=1).stderr)
    assert ids_in(tool.output) == expected_ids(tool.model, ["old"])
    tool.convert(corpus, "--overwrite")
    assert ids_in(tool.output) == expected_ids(tool.model, ["newer"])


def test_damaged_and_missing_shards_of_a_finished_dataset_are_done_again(tool, corpus, texts):
    tool.convert(corpus, *PARTS)
    first, second, third, fourth = tool.shards()[:4]
    os.truncate(first, 3000)
    second.unlink()
    shutil.copy(fourth, third)
    done = tool.convert(corpus, ranks=2)
    assert f"{first.name} is damaged" in done.stderr
    assert f"{third.name} is damaged" in done.stderr
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


def test_another_job_is_refused_until_overwrite(unfinished, unigram_model, texts):
    tool = unfinished
    before = identities(tool.shards())
    assert "another tokenizer" in tool.refusal("in", "--tokenizer", unigram_model, ranks=2)
    assert "--eos 2, not" in tool.refusal("in", "--eos", "none")
    assert "b.jsonl" in tool.refusal("in/a.jsonl")
    assert identities(tool.shards()) == before
    tool.convert("in/a.jsonl", "--overwrite")
    assert ids_in(tool.output) == expected_ids(tool.model, texts[:300])


def test_a_job_stopped_by_a_bad_record_goes_on_with_skip(tool, corpus, texts):
    (tool.folder / "a.jsonl").write_bytes(corpus.read_bytes() + b"oops\n")
    tool.refusal("a.jsonl", *PARTS)
    tool.convert("a.jsonl", *PARTS, "--bad-records", "skip")
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert tool.report()["parts_reused"] == len(tool.shards()) - 1
    assert "--bad-records skip" in only_complaint(tool.convert("a.jsonl", status=1).stderr)


def test_killed_again_and_again(tool, texts):
    texts = texts * 10
    corpus = write_jsonl(tool.folder / "a.jsonl", texts)
    generator = random.Random(1)
    for _ in range(8):
        wanted = len(tool.shards()) + generator.randint(1, 10)
        arguments = tool.convert_arguments(corpus, "--part-size", generator.randint(1000, 3000))
        with subprocess.Popen(tool.command(*arguments), stderr=subprocess.DEVNULL) as process:
            deadline = time.monotonic() + HANG_SECONDS
            while len(tool.shards()) < wanted and process.poll() is None:
                assert time.monotonic() < deadline
            process.kill()
        assert not (tool.output / "index.h5").exists()
    tool.convert(corpus, ranks=2)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert tool.report()["parts_reused"] >= 8


def test_a_file_of_the_same_name_size_and_time_in_another_folder(tool):
    for name, text in (("en", "the cat"), ("fr", "le chat")):
        path = write_jsonl(tool.folder / name / "a.jsonl", [text])
        os.utime(path, (0, 0))
        tool.convert(path, "--overwrite")
        assert ids_in(tool.output) == expected_ids(tool.model, [text])


def test_an_empty_file_that_is_filled_later(tool, corpus):
    (tool.folder / "a.txt").touch()
    tool.convert(corpus, "a.txt")
    (tool.folder / "a.txt").write_text("late")
    assert "a.txt has changed since" in tool.convert(corpus, "a.txt", status=1).stderr


@pytest.mark.parametrize("pattern", ["index.h5", "shards/*.h5"])
def test_a_newer_format_is_refused_and_not_replaced(tool, corpus, pattern):
    tool.convert(corpus)
    with h5py.File(next(tool.output.glob(pattern)), "r+") as file:
        file.attrs["format_version"] = 2
    before = identities(tool.output.glob("**/*.*"))
    assert "format version 2" in only_complaint(tool.convert(corpus, status=1).stderr)
    assert identities(tool.output.glob("**/*.*")) == before
