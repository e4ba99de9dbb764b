"""Ranks that differ: in their speed, their output folder, or the inputs that they see."""

import gzip
import json
import os
import shutil

import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from harness import only_complaint, write_jsonl
from reader import digest_in, expected_ids, ids_in

HOSTS = ["a", "b", "b", "c"]
SLOW = ["bash", "-c", 'exec "$@" --encoder library', "-"]
PARTS = ("--part-size", "16K")


def copy_together(tool, hosts):
    shutil.rmtree(tool.output, ignore_errors=True)
    for host in set(hosts):
        shutil.copytree(tool.folder / host / "dataset", tool.output, dirs_exist_ok=True)


@pytest.fixture
def hosts(tool, texts):
    """Each has its own copy of the inputs, with its own time stamps."""
    for number, host in enumerate("abc"):
        for name, some in (("1.jsonl", texts[:200]), ("2.jsonl", texts[200:])):
            os.utime(write_jsonl(tool.folder / host / "in" / name, some), (number, number))
    return tool


def shards_of(tool, host):
    return sorted((tool.folder / host).glob("dataset/shards/*"))


def test_own_folders_copied_together_are_the_dataset(hosts, texts):
    tool = hosts
    assert "is 3 folders" in only_complaint(tool.convert_on_hosts(HOSTS, "in", *PARTS).stderr)
    names = [path.name for host in "abc" for path in shards_of(tool, host)]
    assert len(names) == len(set(names))
    assert "copy it here from the host" in tool.run("inspect", "a/dataset", status=1).stderr
    copy_together(tool, HOSTS)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert {path.name for path in tool.output.glob(".*")} == set()
    assert "nothing is left" in tool.convert_on_hosts(HOSTS, "in").stderr
    assert "nothing is left" in tool.convert("c/in").stderr


@pytest.mark.parametrize("since", ["one folder is lost", "all hold all", "one was away"])
def test_own_folders_resume(hosts, texts, since):
    tool = hosts
    tool.convert_on_hosts(HOSTS, "in", *PARTS)
    if since == "one folder is lost":
        shutil.rmtree(tool.folder / "b/dataset")
    elif since == "all hold all":
        shards_of(tool, "b")[1].unlink()
        copy_together(tool, HOSTS)
        for host in "abc":
            shutil.copytree(tool.output, tool.folder / host / "dataset", dirs_exist_ok=True)
        os.truncate(shards_of(tool, "c")[0], 100)
    else:
        tool.convert_on_hosts(["a", "c"], "in", "--part-size", "23K")
    tool.convert_on_hosts(["c", "b", "a"], "in", "--part-size", "9K")
    copy_together(tool, HOSTS)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert tool.report()["parts_reused"] > 0
    tool.verify()


def swap_a_letter(folder):
    path = folder / "2.jsonl"
    path.write_bytes(path.read_bytes()[::-1].replace(b"e", b"E", 1)[::-1])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda folder: (folder / "1.jsonl").unlink(), "lacks in/1.jsonl"),
        (lambda folder: (folder / "3.jsonl").touch(), "also has in/3.jsonl"),
        (lambda folder: os.truncate(folder / "2.jsonl", 5), "has in/2.jsonl with 5 bytes"),
        (swap_a_letter, "has other bytes in in/2.jsonl"),
        (shutil.rmtree, "cannot list them"),
    ],
)
def test_hosts_with_other_inputs_are_refused(hosts, change, named):
    change(hosts.folder / "b/in")
    message = only_complaint(hosts.convert_on_hosts(["a", "b"], "in", status=1).stderr)
    assert named in message
    assert "give every host all of the same files" in message
    assert not list(hosts.folder.glob("*/dataset"))


def save_parquet(lines, path):
    table = pyarrow.table({"text": [json.loads(line)["text"] for line in lines.splitlines()]})
    pyarrow.parquet.write_table(
        table, path, row_group_size=1500, compression="none", use_dictionary=False
    )


def save_in_files(lines, path):
    path.mkdir()
    lines = lines.splitlines(keepends=True)
    for first in range(0, len(lines), 1000):
        packed = gzip.compress(b"".join(lines[first : first + 1000]), 0)
        (path / f"{first:06}.jsonl").write_bytes(packed)


SAVERS = {
    "plain": lambda lines, path: path.write_bytes(lines),
    "gzip": lambda lines, path: path.write_bytes(gzip.compress(lines, 0)),
    "files": save_in_files,
    "parquet": save_parquet,
}


@pytest.mark.parametrize("saved", SAVERS)
def test_the_others_take_over_from_a_slow_rank(tool, large, saved):
    corpus = tool.folder / "corpus"
    SAVERS[saved](large.path.read_bytes(), corpus)
    tool.convert_on_hosts(["."] * 3, corpus, wrappers=[SLOW, (), ()])
    assert digest_in(tool.output) == large.digest
    shares = tool.report()["rank_bytes"]
    assert shares[0] < 0.9 * sum(shares) / 3


def test_damage_is_counted_once_when_its_file_is_taken_over(tool, large):
    corpus = tool.folder / "cut.jsonl"
    packed = zstandard.ZstdCompressor(level=-200).compress(large.path.read_bytes())
    corpus.write_bytes(packed[:-5000])
    flags = [corpus, "--damaged-files", "salvage"]
    tool.convert(*flags)
    digest = digest_in(tool.output)
    shutil.rmtree(tool.output)
    tool.convert_on_hosts([".", "."], *flags, wrappers=[(), SLOW])
    assert digest_in(tool.output) == digest
    assert tool.report()["records_dropped"] == {"damaged": 1}
