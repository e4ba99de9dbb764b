"""A damaged file fails the run, whatever --bad-records says, unless it is to be salvaged."""

import gzip
import json
import shutil

import pytest
import zstandard
from harness import make_texts
from reader import expected_ids, ids_in
from saved import PACKERS, as_jsonl, as_parquet, as_table, records

TEXTS = make_texts(seed=3, count=1500)
PAGE = b"<!DOCTYPE html>\n<html><body>429 Too Many Requests</body></html>\n"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 99\n"


def cut(data):
    return data[: len(data) * 2 // 3]


def flip(data, at=None):
    at = len(data) * 2 // 3 if at is None else len(data) + at
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]


JSONL = as_jsonl(TEXTS)
PARQUET = as_parquet(
    {"text": TEXTS}, row_group_size=400, write_page_checksum=True, use_dictionary=False
)
CHECKED_ZSTD = zstandard.ZstdCompressor(write_checksum=True).compress(JSONL)

# A name, then the file's name, its sound content, and how it is damaged.
CASES = {
    **{f"cut {name}": (f"b.{name}", pack(JSONL), cut) for name, pack in PACKERS.items()},
    "gzip checksum": ("b.gz", gzip.compress(JSONL), lambda data: flip(data, -6)),
    "zstd checksum": ("b.zst", CHECKED_ZSTD, lambda data: flip(data, -2)),
    "after gzip": ("b.gz", gzip.compress(JSONL), lambda data: data + PAGE),
    "cut jsonl": ("b.jsonl", JSONL, cut),
    "cut array": ("b.json", json.dumps(records(TEXTS)).encode(), cut),
    "cut csv": (
        "b.csv",
        as_table(TEXTS),
        lambda data: data[: data.index(b',"', len(cut(data))) + 5],
    ),
    "cut parquet": ("b.parquet", PARQUET, cut),
    "parquet page": ("b.parquet", PARQUET, flip),
    "web page": ("b.jsonl.zst", CHECKED_ZSTD, lambda _: PAGE),
    "pointer": ("b.parquet", PARQUET, lambda _: POINTER),
}


@pytest.fixture(params=CASES)
def damaged(request, tool, corpus):
    name, sound, damage = CASES[request.param]
    (tool.folder / name).write_bytes(damage(sound))
    return name, sound, [corpus, name, "--part-size=200K"]


def test_it_fails_the_run_until_the_file_is_replaced(tool, texts, damaged):
    name, sound, arguments = damaged
    assert f"{name} is damaged" in tool.refusal(*arguments, "--bad-records=skip")
    of_first_file = {shard: shard.stat().st_mtime_ns for shard in tool.shards()[:2]}
    (tool.folder / name).write_bytes(sound)
    tool.convert(*arguments)
    assert ids_in(tool.output) == expected_ids(tool.model, texts + TEXTS)
    assert {shard: shard.stat().st_mtime_ns for shard in of_first_file} == of_first_file


def test_salvage_keeps_whole_records_and_reports_the_rest(tool, texts, damaged):
    name, _, arguments = damaged
    tool.convert(*arguments[:2], "--damaged-files=salvage")
    kept = ids_in(tool.output)
    whole = iter(expected_ids(tool.model, texts + TEXTS))
    assert all(ids in whole for ids in kept)
    assert len(kept) > len(texts) + 500 or name == "b.parquet" or len(kept) == len(texts)
    shutil.rmtree(tool.output)
    tool.convert(*arguments, "--damaged-files=salvage", ranks=2)
    assert ids_in(tool.output) == kept
    assert tool.report()["records_dropped"] == {"damaged": 1}
    (listed,) = (tool.output / "rejected").iterdir()
    assert json.loads(listed.read_text())["file"] == name
    assert "--damaged-files salvage" in tool.convert(*arguments, status=1).stderr
