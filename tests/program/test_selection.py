"""--where, --keep-share, --min-length and --keep-field, in every format."""

import csv
import datetime
import gzip
import io
import json
import pickle
import shutil
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import faults
from loopback.isolation import only_loopback
from PIL import Image
from reader import digest_in, flip_bit
from remote import RemoteTool, hub_server, web_site

import tokenmill

ROWS = [
    {"text": f"page {i}", "score": i / 2, "n": i, "lang": ["en", "de", 'q"é'][i % 3]}
    for i in range(12)
]
FORMATS = ["jsonl", "json", "csv", "tsv", "parquet", "arrow", "tar", "zip", "jsonl.gz"]
KEEP = ["--keep-field=score", "--keep-field=n", "--keep-field=lang"]


def write_tar(tool, name, members):
    (tool.folder / name).parent.mkdir(exist_ok=True)
    with tarfile.open(tool.folder / name, "w") as archive:
        for member, content in members.items():
            entry = tarfile.TarInfo(member)
            data = content if isinstance(content, bytes) else content.encode()
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return name


def write_rows(tool, kind, rows):
    name = f"rows.{kind}"
    if kind == "jsonl":
        return tool.save(rows, name)
    if kind == "json":
        return tool.write(name, json.dumps(rows, indent=1))
    if kind == "tar":
        return write_tar(tool, name, {"in/a.jsonl": "\n".join(map(json.dumps, rows))})
    if kind == "zip":
        with zipfile.ZipFile(tool.folder / name, "w") as archive:
            archive.write(tool.folder / write_rows(tool, "csv", rows), "in/a.csv")
        return name
    if kind == "jsonl.gz":
        return tool.write(name, gzip.compress("\n".join(map(json.dumps, rows)).encode("utf-16")))
    if kind in ("csv", "tsv"):
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0], delimiter="," if kind == "csv" else "\t")
        writer.writeheader()
        writer.writerows(rows)
        return tool.write(name, text.getvalue())
    table = pa.Table.from_pylist(rows)
    if kind == "parquet":
        pq.write_table(table, tool.folder / name, row_group_size=5)
    else:
        with pa.ipc.new_stream(tool.folder / name, table.schema) as stream:
            stream.write_table(table, max_chunksize=5)
    return name


def fields_in(folder):
    return [document.fields for document in tokenmill.open(folder, verify=True).documents()]


def kept(tool, *arguments):
    tool.documents(*arguments)
    tool.verify("--against-input")
    return fields_in(tool.output)


@pytest.mark.parametrize("kind", FORMATS)
def test_conditions_and_fields_are_the_same_in_every_format(byte_tool, kind):
    rows = [*ROWS, {"text": "unrated", "score": None, "n": 12, "lang": "en"}]
    name = write_rows(byte_tool, kind, rows)
    where = ["--where", "score >= 1.5", "--where", r'LANG in [en, "q\"é"]', "--where", "n != 8"]
    expected = [row for row in ROWS if row["n"] in (3, 5, 6, 9, 11)]
    found = kept(byte_tool, name, *where, *KEEP, "--keep-field=text")
    assert json.dumps(found, sort_keys=True) == json.dumps(expected, sort_keys=True)
    assert byte_tool.report()["records_dropped"] == {"where": 8}
    assert byte_tool.texts(name, "--where", "score == null") == ["unrated"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_wrong_field_or_type_fails_at_once_even_if_bad_records_are_skipped(byte_tool, kind):
    job = [write_rows(byte_tool, kind, ROWS), "--bad-records=skip"]
    for flags in (["--where", "scroe > 1"], ["--keep-field=scroe"]):
        message = byte_tool.failure(*job, *flags)
        assert 'no field "scroe" (found "text", "score", "n", "lang")' in message
        assert not byte_tool.output.exists()
    assert 'field "lang" is a string ("en")' in byte_tool.failure(*job, "--where", "lang > 1")


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "arrow"])
def test_nested_values_can_be_tested_and_kept(byte_tool, kind):
    rows = [
        {"meta": {"tags": [f"t{i}", "é\n"], "ok": i % 2 == 0}, "text": "a", "id": 2**62 + i}
        for i in range(4)
    ]
    name = write_rows(byte_tool, kind, rows)
    where = ["--where", "meta.ok == true", "--where", "meta.tags[0] != t0", "--keep-field=id"]
    assert kept(byte_tool, name, *where, "--keep-field=meta.tags[1]") == [
        {"id": 2**62 + 2, "meta.tags[1]": "é\n"}
    ]
    assert kept(byte_tool, name, *where, "--keep-field=meta") == [
        {"id": 2**62 + 2, "meta": rows[2]["meta"]}
    ]


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_column_of_a_type_that_cannot_be_kept_fails_at_once(byte_tool, kind):
    name = write_rows(byte_tool, kind, [{"text": "a", "wait": datetime.timedelta(1)}])
    for flag in ("--keep-field=wait", "--where=wait > 0"):
        assert 'field "wait" holds' in byte_tool.failure(name, flag, "--bad-records=skip")


def test_json_values_are_kept_as_python_reads_them(byte_tool):
    values = ["1e999", "-0.0", str(10**30), r'"a\u0000\ud83d\ude00"', '""', "[]", '{"a": [1.50]}']
    lines = [f'{{"V": 0, "v": 1, "text": "a", "v" : {value} , "V": 2}}\n' for value in values]
    name = byte_tool.write("a.jsonl", "".join(lines))
    assert repr(kept(byte_tool, name, "--keep-field=v")) == repr(
        [{"v": json.loads(value)} for value in values]
    )
    shown = byte_tool.run("inspect", byte_tool.output, "--document=6", "--json").stdout
    assert json.loads(shown)["fields"] == {"v": {"a": [1.5]}}
    assert f"Field v: {10**30}\n" in byte_tool.run("inspect", "dataset", "--document=2").stdout
    assert byte_tool.report()["format_version"] == 1


def test_one_record_with_a_missing_or_mistyped_field_is_a_bad_record(byte_tool):
    odd = [{"text": "b", "score": "3"}, {"text": "c"}, {"lang": "xx"}]
    job = [byte_tool.save([*ROWS, *odd]), "--where", "score > 4", "--where", "_path != a"]
    assert 'is a string ("3")' in byte_tool.failure(*job)
    assert len(byte_tool.texts(*job, "--bad-records=skip")) == 3
    dropped = byte_tool.report()["records_dropped"]
    assert dropped == {"where": 9, "wrong_type": 1, "missing_field": 2}
    # A condition that is false excuses the other fields.
    name = byte_tool.save([*ROWS, {"lang": "xx"}])
    assert len(byte_tool.texts(name, "--where", "score > 4", "--where", "lang != xx")) == 3


def test_a_kept_field_that_some_records_lack_is_null_and_counted(byte_tool):
    inputs = [
        byte_tool.write("a.txt", "plain\n" * 1500),
        write_rows(byte_tool, "parquet", ROWS[:1]),
    ]
    assert kept(byte_tool, *inputs, "--keep-field=n") == [{"n": None}] * 1500 + [{"n": 0}]
    assert "in 1,500 records a field of --keep-field is missing" in byte_tool.stderr
    assert 'a.txt: no field "n" (found "text")' in byte_tool.failure(*inputs, "--where=n>0")


def test_wet_records_have_their_headers_as_fields(byte_tool):
    def record(url, language):
        header = f"WARC-Identified-Content-Language: {language}\r\n" if language else ""
        return (
            f"WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: {url}\r\n{header}"
            "WARC-Date: 2024-05-01T00:00:00Z\r\nContent-Length: 2\r\n\r\nhi\r\n\r\n"
        )

    name = byte_tool.write("a.wet", record("u1", "eng") + record("u2", "") + record("u3", "fra"))
    where = ["--where", "language == eng", "--where", "date >= 2024-01-01"]
    assert kept(byte_tool, name, *where, "--keep-field=url") == [{"url": "u1"}]


def test_every_record_has_its_path(byte_tool):
    byte_tool.write("in/sub/a.txt", "one")
    byte_tool.write("in/sub/b.txt", "skipped")
    write_tar(byte_tool, "in/t.tar", {"x/c.txt": "two"})
    flags = ["--keep-field=_path", "--text-pattern={_path}: {text}", "--where=_path != sub/b.txt"]
    assert byte_tool.texts("in", *flags) == ["sub/a.txt: one", "t.tar::x/c.txt: two"]
    byte_tool.verify("--against-input")
    paths = [{"_path": "a.txt"}, {"_path": "x/c.txt"}]
    assert kept(byte_tool, "in/sub/a.txt", "in/t.tar", *flags) == paths
    (byte_tool.folder / "in/t.tar").unlink()
    byte_tool.documents("in", *flags)
    assert "other values of _path" in byte_tool.convert("in/sub", *flags, status=1).stderr


def test_the_path_of_a_remote_record_has_no_secret(byte_tool):
    remote = RemoteTool(byte_tool.folder / "remote", byte_tool.model)
    content = json.dumps(ROWS[0]).encode()
    with only_loopback(), web_site(None) as site, hub_server() as hub:
        remote.settings["HF_ENDPOINT"] = hub.url
        site.files = {"in/a.jsonl": content}
        hub.commit("datasets/org/data", {"data/en/b.jsonl": content})
        inputs = [f"{site.url}/in/a.jsonl?key=secret", "hf://datasets/org/data/data"]
        remote.convert(*inputs, "--keep-field=_path", "--where=n == 0")
    assert fields_in(remote.output) == [{"_path": "a.jsonl"}, {"_path": "en/b.jsonl"}]


def test_a_share_depends_on_the_text_and_the_seed_alone(byte_tool):
    rows = [{"text": f"text {i}"} for i in range(4000)]
    name = byte_tool.save(rows)
    tenth = byte_tool.texts(name, "--keep-share=0.1")
    assert 330 < len(tenth) < 470
    assert not byte_tool.warnings()
    reverse = write_rows(byte_tool, "parquet", rows[::-1])
    assert byte_tool.texts(reverse, "--keep-share=0.1") == tenth[::-1]
    assert set(tenth) < set(byte_tool.texts(name, "--keep-share=0.2"))
    assert len(set(tenth) & set(byte_tool.texts(name, "--keep-share=0.1", "--seed=1"))) < 80
    assert "--seed 1" in byte_tool.convert(name, "--keep-share=0.1", status=1).stderr


def test_no_document_is_shorter_than_the_minimum(byte_tool):
    name = byte_tool.save({"text": "x" * size} for size in (3, 4, 9, 10, 14, 99_998, 300_000))

    def lengths(*flags):
        return [len(document.ids) for document in byte_tool.documents(name, *flags)]

    assert lengths("--min-length=5") == [5, 10, 11, 15, 99_999, 300_001]
    assert lengths("--min-length=100000") == [300_001]
    assert byte_tool.report()["records_dropped"] == {"too_short": 6}
    name = byte_tool.save({"text": "x" * size} for size in (3, 4, 9, 10, 14, 98, 300))
    pieces = lengths("--min-length=5", "--max-length=10", "--overlong=split")
    assert pieces == [5, 10, 10, 10, 5, *[10] * 9, 9, *[10] * 30]
    assert "in 2 records the last piece" in byte_tool.stderr
    byte_tool.verify("--against-input")


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_pairs_are_selected_whole_and_both_sides_keep_the_fields(byte_tool, kind):
    rows = [{"prompt": "q", "chosen": "a" * 20, "rejected": "b" * i, "n": i} for i in range(1, 41)]
    job = [write_rows(byte_tool, kind, rows), "--template=chatml", "--keep-field=n"]
    shortest = len(byte_tool.documents(*job)[1].ids)
    found = kept(byte_tool, *job, "--where=n<20", f"--min-length={shortest + 2}")
    assert [fields["n"] for fields in found] == np.repeat(range(3, 20), 2).tolist()
    assert byte_tool.report()["unused_fields"] == {}
    dataset = tokenmill.open(byte_tool.output)
    assert len(dataset.select(dataset.column("n") > 17).pairs()) == 2
    with pytest.raises(ValueError, match="pair"):
        dataset.select([1, 2])
    half = kept(byte_tool, *job, "--keep-share=0.5")
    assert 20 < len(half) < 60
    assert kept(byte_tool, byte_tool.save(rows), *job[1:], "--keep-share=0.5") == half


def test_records_that_are_read_ahead_for_their_images_keep_their_own_fields(byte_tool):
    Image.new("RGB", (56, 56)).save(byte_tool.folder / "a.png")
    ids = [str(i) * (5000 if i % 50 == 49 else 1) for i in range(150)]
    rows = [{"prompt": "<image>", "response": "a", "images": ["a.png"], "id": id} for id in ids]
    found = kept(byte_tool, byte_tool.save(rows), "--template=qwen2_vl", "--keep-field=id")
    assert [fields["id"] for fields in found] == ids


def test_a_webdataset_is_selected_by_its_json_members(byte_tool):
    image = io.BytesIO()
    Image.new("RGB", (56, 56)).save(image, "png")
    members = {}
    for i in range(3):
        members[f"{i}.json"] = json.dumps({"prompt": "<image>", "response": "a", "n": i})
        members[f"{i}.png"] = image.getvalue()
    job = [write_tar(byte_tool, "a.tar", members), "--template=qwen2_vl", "--where=n != 1"]
    assert kept(byte_tool, *job, "--keep-field=_path") == [{"_path": "0.json"}, {"_path": "2.json"}]
    assert not byte_tool.warnings()


def test_fields_survive_a_merge_of_other_types_and_other_names(byte_tool):
    byte_tool.documents(byte_tool.save(ROWS[:2]), *KEEP)
    shutil.move(byte_tool.output, byte_tool.folder / "one")
    other = byte_tool.save([{"text": "z", "n": "x", "ok": True}], "b.jsonl")
    byte_tool.documents(other, "--keep-field=ok", "--keep-field=n")
    summary = byte_tool.run("merge", "one", "dataset", "-o", "all").stdout
    assert "score, n, lang, ok" in summary
    byte_tool.run("verify", "all", "--against-input")
    dataset = tokenmill.open(byte_tool.folder / "all")
    assert dataset.fields == ("score", "n", "lang", "ok")
    assert dataset.document(2).fields == {"score": None, "n": "x", "lang": None, "ok": True}
    assert dataset.column("n").tolist() == [0, 1, "x"]
    assert dataset.column("ok").tolist() == [None, None, True]
    assert np.array_equal(dataset.column("score"), [0, 0.5, np.nan], equal_nan=True)


def test_python_selects_by_column(byte_tool):
    byte_tool.documents(byte_tool.save(ROWS), *KEEP, "--part-size=200")
    dataset = tokenmill.open(byte_tool.output).shuffled(3)
    order = [document.number for document in dataset.documents()]
    assert dataset.column("n").dtype == np.int64
    assert dataset.column("n").tolist() == order
    best = pickle.loads(pickle.dumps(dataset.select(dataset.column("score") >= 4)))
    assert best.column("n").tolist() == [number for number in order if number >= 8]
    assert best.tokens == sum(map(len, best)) == 30
    repeated = dataset.select([-1] + [0] * 11)
    assert repeated.column("n").tolist() == [order[-1]] + [order[0]] * 11
    assert repeated.tokens == sum(map(len, repeated))
    assert np.array_equal(best.windows(30)[0], np.concatenate(list(best)))
    halves = [half.column("n") for half in best.split(0.5)]
    assert sorted(np.concatenate(halves)) == [8, 9, 10, 11]
    assert dataset[2:8:3].column("n").tolist() == order[2:8:3]
    assert len(dataset.select([]).column("lang")) == 0
    with pytest.raises(KeyError, match="score, n, lang"):
        dataset.column("scroe")
    for wrong in ([12], [True], [0.5]):
        with pytest.raises((IndexError, TypeError)):
            dataset.select(wrong)


def test_verify_notices_a_field_that_is_damaged_or_has_changed(byte_tool):
    name = byte_tool.save(ROWS)
    byte_tool.documents(name, *KEEP)
    byte_tool.write(name, (byte_tool.folder / name).read_text().replace('"de"', '"fr"'))
    assert "is not what" in byte_tool.verify("--against-input", status=1).stderr
    flip_bit(byte_tool.shards()[0], "columns/2_bytes")
    assert "/columns/2_bytes" in byte_tool.verify(status=1).stderr


def test_long_fields_fit_the_memory_limit_and_survive_a_kill(byte_tool):
    rows = [{"text": f"t{i}", "n": i, "html": f"{i:05}" * 4000} for i in range(4000)]
    job = [byte_tool.save(rows), "--keep-field=html", "--where=n >= 9", "--memory-limit=72M"]
    killer = faults(path=byte_tool.output / "shards", fault="rename 3 kill")
    byte_tool.convert(*job, "--part-size=1G", wrapper=killer, status=-9)
    byte_tool.convert(*job, "--part-size=1G")
    report = byte_tool.report()
    assert (report["parts_reused"], report["records_dropped"]) == (2, {"where": 9})
    assert report["peak_memory_bytes"] <= report["memory_limit_bytes"]
    column = tokenmill.open(byte_tool.output).column("html")
    assert column.tolist() == [row["html"] for row in rows[9:]]
    digest = digest_in(byte_tool.output)
    byte_tool.documents(job[0], "--where=n >= 9", ranks=3)
    assert digest_in(byte_tool.output) == digest


def test_dropping_nearly_everything_is_never_silent(byte_tool):
    name = byte_tool.save(ROWS)
    byte_tool.documents(name, "--where=n > 10")
    assert "drops 91.7% of the records; check --where" in byte_tool.warnings()[0]
    assert "12 gopher_short_doc); check --filter" in byte_tool.failure(
        name, "--filter=gopher-quality"
    )


def test_estimate_shows_each_rule_with_examples(byte_tool):
    flags = ["--where=lang != de", "--where=n < 11", "--min-length=8"]
    job = ["estimate", byte_tool.save(ROWS), "--tokenizer", byte_tool.model, *flags]
    drops = json.loads(byte_tool.run(*job, "--json").stdout)["drops"]
    assert [(d["reason"], d.get("condition"), d["records"]) for d in drops] == [
        ("where", "lang != de", 4),
        ("where", "n < 11", 1),
        ("too_short", None, 7),
    ]
    assert [example["text"] for example in drops[2]["examples"]] == ["page 0", "page 2", "page 3"]
    done = byte_tool.run(*job)
    assert '  where lang != de: 4 records (33.3%)\n    a.jsonl, byte 55: "de"\n' in done.stdout
    assert "drops 100.0%" in done.stderr


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--where", "score"], "FIELD OP VALUE"),
        (["--where", "n > 1 and n < 5"], "repeat --where"),
        (["--keep-share=10"], "up to 1"),
        (["--seed=1"], "--keep-share"),
        (["--min-length=9", "--max-length=8"], "above --max-length"),
    ],
)
def test_a_wrong_option_is_refused(byte_tool, flags, expected):
    assert expected in byte_tool.refusal(byte_tool.save(ROWS), *flags, status=2)
