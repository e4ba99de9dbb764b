"""The steps of `curate` that select documents by their fields and lengths, and cut them."""

import gzip
import json
import random

import pytest
from byte_tool import decoded
from chat_records import pair, sharegpt
from curating import comparable, removals_in, report_in
from harness import make_texts
from reader import digest_in, flip_bit, read_dataset
from test_memory import run_within

import tokenmill

URLS = [f"https://é.example/{number}" for number in range(300)]
LENGTHS = [
    "--min-length 40",
    "--max-length 50",
    "--max-length 2",
    "--max-length 50 --overlong drop --min-length 9",
    "--max-length 50 --overlong split",
    "--max-length 64 --overlong split --min-length 20",
    "--max-length 70000 --overlong split",
]


def convert_pages(curator, *flags):
    texts = make_texts(3, len(URLS) - 1) + ["long " * 60_000]
    pages = [
        {"text": text, "url": url, "id": number, "score": None if number == 7 else number % 5}
        for number, (text, url) in enumerate(zip(texts, URLS, strict=True))
    ]
    (curator.folder / "a.jsonl").write_text("".join(json.dumps(page) + "\n" for page in pages))
    fields = [f"--keep-field={name}" for name in ("url", "id", "score")]
    curator.convert("a.jsonl", "--part-size", "32K", *fields, *flags)


def whole_documents(folder):
    fields = [document.fields for document in tokenmill.open(folder).documents()]
    return list(zip(map(comparable, read_dataset(folder)), fields, strict=True))


def validation_of(folder):
    side = tokenmill.open(folder).split(0.3, by="content")[1]
    return {document.origin for document in side.documents()}


@pytest.mark.parametrize("lengths", LENGTHS)
@pytest.mark.parametrize("layout", [[], ["--compression", "gzip", "--bos", "<|im_start|>"]])
def test_lengths_give_what_convert_gives(curator, lengths, layout):
    convert_pages(curator, *layout)
    convert_pages(curator, *layout, *lengths.split(), "--output", "direct")
    curator.curate(*lengths.split(), ranks=2 if layout else None)
    assert digest_in(curator.curated) == digest_in(curator.folder / "direct")
    assert whole_documents(curator.curated) == whole_documents(curator.folder / "direct")
    curator.run("verify", curator.curated, "--against-input")
    assert ("last piece" in curator.stderr) == lengths.endswith("split --min-length 20")
    origins = {document.origin for document in tokenmill.open(curator.curated).documents()}
    assert validation_of(curator.curated) == validation_of(curator.output) & origins


def test_pieces_can_be_cut_again_and_a_dry_run_counts_them(curator):
    convert_pages(curator, "--max-length", 100, "--overlong", "split")
    convert_pages(curator, "--max-length", 25, "--overlong", "split", "--output", "direct")
    curator.curate("--max-length", 25, "--overlong", "split", "--dry-run")
    assert report_in(curator.curated)["digest"] == digest_in(curator.folder / "direct")
    curator.curate("--max-length", 25, "--overlong", "split")
    assert validation_of(curator.curated) == validation_of(curator.folder / "direct")
    assert "--overwrite" in curator.curate("--max-length", 26, status=1).stderr


def test_a_damaged_shard_is_not_cut(curator):
    convert_pages(curator)
    flip_bit(curator.shards()[0], "data")
    assert "damaged" in curator.complaint("--max-length", 50)


def test_conditions_give_what_convert_gives(curator):
    conditions = ["--where", "score >= 2", "--where", f'url not in ["{URLS[2]}", "{URLS[3]}"]']
    convert_pages(curator)
    convert_pages(curator, *conditions, "--output", "direct")
    removals = curator.removals(*conditions, "--min-length", 2)
    assert digest_in(curator.curated) == digest_in(curator.folder / "direct")
    assert [r["document"] for r in removals if r["condition"].startswith("url")] == [2, 3]
    curator.check("--against-input")


def test_no_duplicate_goes_for_a_document_that_a_condition_removes(curator):
    curator.make(["same", "same", "other"], "--keep-field", "id")
    removals = curator.removals("--where", "id > 0", "--dedup", "exact")
    assert [(r["document"], r["reason"]) for r in removals] == [(0, "where")]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.rstrip().encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: gzip.compress((text * 2).encode()),
    ],
)
def test_a_list_removes_its_values_and_names_those_not_found(curator, save):
    convert_pages(curator)
    listed = [URLS[299], "https://gone.example", URLS[0], URLS[150]]
    (curator.folder / "urls").write_bytes(save("\n".join(listed) + "\n"))
    (curator.folder / "ids").write_text("20\n150\n")
    removals = curator.removals("--remove", "url=urls", "--remove", "id=ids", ranks=2)
    found = {r["document"]: r["list"] for r in removals}
    assert found == {0: "urls", 20: "ids", 150: "urls", 299: "urls"}
    [warning] = [line for line in curator.stderr.splitlines() if "warning" in line]
    assert '1 of the 4 values in urls is no document\'s url: "https://gone.example"' in warning
    lists = report_in(curator.curated)["lists"]
    assert [(each["values"], each["not_found"]) for each in lists] == [(4, 1), (2, 0)]
    curator.check()
    (curator.folder / "ids").write_text("21\n150\n")
    again = curator.curate("--remove", "url=urls", "--remove", "id=ids", status=1)
    assert "--overwrite" in again.stderr


@pytest.mark.parametrize(
    ("count", "limit"), [(1_500_000, 80), pytest.param(10_000_000, 256, marks=pytest.mark.long)]
)
def test_a_long_list_keeps_to_the_memory_limit(curator, count, limit):
    convert_pages(curator)
    chosen = sorted(random.Random(1).sample(range(len(URLS)), 100))
    with (curator.folder / "urls").open("w") as file:
        file.writelines(f"https://other.example/pages/{n}.html\n" for n in range(count - 100))
        file.writelines(URLS[number] + "\n" for number in chosen)
    arguments = ["curate", curator.output, "-o", curator.curated, "--remove", "url=urls"]
    assert f"{count - 100:,} of the {count:,}" in run_within(curator, limit, *arguments).stderr
    assert [removal["document"] for removal in removals_in(curator.curated)] == chosen


def test_mistakes_are_named(curator):
    convert_pages(curator)
    (curator.folder / "blank").write_text("\n \n")
    assert '"url", "id", "score"' in curator.complaint("--where", "lang == en")
    assert "--keep-field" in curator.complaint("--remove", "link=blank")
    assert "is empty" in curator.complaint("--remove", "url=blank")
    assert "nothing" in curator.complaint("--remove", "url=nothing")
    assert "url=takedowns.txt" in curator.complaint("--remove", "blank", status=2)
    assert "--max-length" in curator.complaint("--overlong", "drop", status=2)
    assert "document 0" in curator.complaint("--where", "url > 3")
    assert "every document" in curator.complaint("--min-length", 10**6, "--overwrite")


def test_conversations_are_dropped_and_never_cut(byte_tool):
    pairs = [pair("human: q", chosen="a" * n, rejected="b" * 20) for n in (1, 90, 30)]
    for records in (pairs, [sharegpt("human: q", "gpt: " + "a" * n) for n in (1, 90, 30)]):
        whole = byte_tool.documents(byte_tool.save(records), "--template", "chatml")
        curate = ["curate", "dataset", "-o", "short", "--overwrite", "--max-length", 80]
        assert "--overlong drop" in byte_tool.run(*curate, status=1).stderr
        byte_tool.run(*curate, "--overlong", "drop")
        kept = [comparable(d) for d in whole if d.position != whole[len(whole) // 2].position]
        assert list(map(comparable, read_dataset(byte_tool.folder / "short"))) == kept
        assert not any("a" * 90 in decoded(document.ids) for document in kept)
