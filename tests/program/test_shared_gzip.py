"""Ranks that share one gzip file, each starting from the bookmark of the rank before it."""

import gzip
import os
import re
import shutil
import sys

import pytest
from harness import ROOT, make_texts
from reader import digest_in, read_dataset

sys.path.append(str(ROOT / "scripts"))
from benchmark.large_text import write_large_text

COUNT_READS = '"$@" && grep rchar /proc/$$/io'


def places_in(folder):
    return [(document.position, document.ids.tolist()) for document in read_dataset(folder)]


def bytes_read(tool, *arguments, ranks):
    shutil.rmtree(tool.output, ignore_errors=True)
    done = tool.convert(*arguments, ranks=ranks, wrapper=["sh", "-c", COUNT_READS, "-"])
    return sum(map(int, re.findall(r"rchar: (\d+)", done.stdout)))


def passes_over(tool, corpus, ranks):
    """How often all ranks together read the file, and so unpack it."""
    (tool.folder / "one.txt").write_text("One line.\n")
    start_up = bytes_read(tool, "one.txt", ranks=ranks)
    return (bytes_read(tool, corpus, ranks=ranks) - start_up) / corpus.stat().st_size


def test_the_work_does_not_grow_with_the_ranks(tool, large):
    corpus = tool.folder / "a.jsonl.gz"
    corpus.write_bytes(gzip.compress(large.path.read_bytes() * 6, 1))
    assert passes_over(tool, corpus, 12) < 2.5  # Without bookmarks it is 6.5.
    digest = digest_in(tool.output)
    tool.convert(corpus, "--output", "alone")
    assert digest == digest_in(tool.folder / "alone")


@pytest.mark.long
def test_48_ranks_unpack_a_large_file_twice(tool, real_data):
    write_large_text([real_data / "corpora/en.jsonl"], 10**9, tool.folder / "a.txt")
    with (
        (tool.folder / "a.txt").open("rb") as text,
        gzip.open(tool.folder / "a.txt.gz", "wb", 1) as out,
    ):
        shutil.copyfileobj(text, out)
    passes = passes_over(tool, tool.folder / "a.txt.gz", 48)
    print(f"48 ranks read the file {passes:.3f} times, in {tool.report()['seconds']:.1f} s")
    assert passes <= 2


def in_members(content):
    return b"".join(
        gzip.compress(content[at : at + 70_000]) for at in range(0, len(content), 70_000)
    )


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("lines", []),
        ("lines", ["--document", "paragraph"]),
        ("lines", ["--document", "file", "--cut-text-at", "64K"]),
        ("lines", ["--separator", "😀"]),
        ("long lines", []),
        ("long records", ["--max-record-size", "500K", "--bad-records", "skip"]),
    ],
)
def test_any_boundary_gives_the_documents_of_one_rank(tool, name, flags):
    texts = make_texts(7, 1500)
    long = ["word " * count for count in (9, 90_000, 3, 130_000, 60_000, 1, 5)]
    content = {
        "lines": "\r\n\n".join(texts),
        "long lines": "\n".join(long),
        "long records": "".join(f'{{"text": "{text}"}}\n' for text in long),
    }[name]
    corpus = tool.folder / ("a.jsonl.gz" if name == "long records" else "a.txt.gz")
    corpus.write_bytes(in_members(content.encode()))
    tool.convert(corpus, *flags, "--output", "alone")
    tool.convert(corpus, *flags, ranks=7)
    assert places_in(tool.output) == places_in(tool.folder / "alone")


def test_a_shard_answers_for_the_bytes_that_other_ranks_unpacked(tool, large):
    corpus = tool.folder / "a.jsonl.gz"
    corpus.write_bytes(gzip.compress(large.path.read_bytes(), 1, mtime=0))
    tool.convert(corpus, ranks=5)
    os.utime(corpus, (1, 1))
    assert "nothing is left" in tool.convert(corpus, ranks=2).stderr
    for shard in tool.shards()[1::2]:
        shard.unlink()
    tool.convert(corpus, "--part-size", "200K", ranks=4)
    assert (digest_in(tool.output), tool.report()["parts_reused"] > 0) == (large.digest, True)
    corpus.write_bytes(gzip.compress(large.path.read_bytes(), 1, mtime=1))
    tool.convert(corpus, "--overwrite", ranks=3)
    assert tool.report()["parts_reused"] == 0


@pytest.mark.parametrize("damage", ["the file is cut", "its last record is cut"])
def test_damage_is_counted_once(tool, large, damage):
    """The last lines unpack far less than the first, so the last ranks start past the end."""
    content = (
        b'{"text": "%s"}\n' % (b"a " * 500) * 4500 + large.path.read_bytes()[:3_000_000] + b"x"
    )
    packed = in_members(content) if "record" in damage else gzip.compress(content, 0)[:-9999]
    (corpus := tool.folder / "a.jsonl.gz").write_bytes(packed)
    assert "is damaged" in tool.convert(corpus, ranks=6, status=1).stderr
    shutil.rmtree(tool.output, ignore_errors=True)
    tool.convert(corpus, "--damaged-files", "salvage", "--output", "alone")
    tool.convert(corpus, "--damaged-files", "salvage", ranks=6)
    assert places_in(tool.output) == places_in(tool.folder / "alone")
    assert tool.report()["records_dropped"] == {"damaged": 1}
