import os
import shutil
import signal
from pathlib import Path

import h5py
import pytest
from harness import faults, only_complaint, wait_until, write_jsonl
from reader import expected_ids, flip_bit, ids_in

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


def test_a_flipped_bit_in_a_kept_shard_is_found(unfinished, texts):
    tool = unfinished
    shard = tool.shards()[1]
    flip_bit(shard, "data")
    assert f"{shard.name} is damaged" in only_complaint(tool.convert("in").stderr)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


@pytest.mark.parametrize("when", ["it is being read", "it has been read"])
def test_an_input_that_changes_during_the_run(tool, large, when):
    first = write_jsonl(tool.folder / "a.jsonl", ["old"])
    second = Path(shutil.copy(large.path, tool.folder / "b.jsonl"))
    changed = first if when == "it has been read" else second
    with tool.converting(first, second, "--part-size", "1M", wrapper=faults(read_ms=20)) as job:
        wait_until(tool.shards)
        job.send_signal(signal.SIGSTOP)
        with changed.open("a") as lines:
            lines.write('{"text": "late"}\n')
        job.send_signal(signal.SIGCONT)
        message = only_complaint(job.communicate()[1])
    assert job.returncode == 1
    assert f"{changed} changed while it was being read" in message
    assert not (tool.output / "index.h5").exists()
    tool.convert(first, second)
    assert expected_ids(tool.model, ["late"])[0] in ids_in(tool.output)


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
        file.attrs["format_version"] = 3
    before = identities(tool.output.glob("**/*.*"))
    assert "format version 3" in only_complaint(tool.convert(corpus, status=1).stderr)
    assert identities(tool.output.glob("**/*.*")) == before
