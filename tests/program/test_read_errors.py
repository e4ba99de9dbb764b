"""A failed read says nothing about a file, so it never costs one."""

from itertools import count

import pytest
from harness import faults, only_complaint, write_jsonl


def content_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fail_each_read(tool, path, *arguments):
    """Runs the command with its first read of `path` failing, then its second, and so on."""
    for moment in count(1):
        wrapper = faults(path=path, fault=f"read {moment}")
        done = tool.run(*arguments, wrapper=wrapper, status=None)
        if done.returncode == 0:
            assert moment > 1
            return
        assert "Input/output error" in only_complaint(done.stderr)
        yield


@pytest.mark.parametrize("name", ["shards/", "rejected/", "index.h5", "report.json", "job.jsonl"])
def test_a_rerun_leaves_a_finished_dataset_alone(tool, texts, name):
    corpus = write_jsonl(tool.folder / "corpus.jsonl", [*texts[:20], 5])
    arguments = tool.convert_arguments(corpus, "--bad-records", "skip")
    tool.run(*arguments)
    before = content_of(tool.output)
    for _ in fail_each_read(tool, f"{tool.output}/{name}", *arguments):
        assert content_of(tool.output) == before
    assert content_of(tool.output) == before


def test_a_repeated_merge_keeps_the_shards_and_the_index(tool, texts):
    tool.convert(write_jsonl(tool.folder / "a.jsonl", texts[:20]), "--output", "a")
    arguments = ["merge", "a", "--output", tool.output]
    tool.run(*arguments)
    before = content_of(tool.output)
    for _ in fail_each_read(tool, tool.output / "shards", *arguments):
        assert content_of(tool.output) == before
