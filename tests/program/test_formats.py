"""Each way of saving a corpus gives the dataset of its clean form."""

import gzip
import json
import os
import shutil

import pyarrow
import pytest
import zstandard
from harness import write_jsonl
from reader import expected_ids, ids_in, read_dataset
from saved import (
    PACKERS,
    as_jsonl,
    as_lines,
    as_parquet,
    as_table,
    as_utf_16,
    in_members,
    records,
)

BOM = "\ufeff".encode()
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x02\0\0\0hi"
ODD_VALUES = [None, "a string", {"an": ["object"]}, float("nan")]


def indented(rows):
    return "".join(json.dumps(row, indent=2) + "\n" for row in rows).encode()


def with_named_member(data):
    packed = gzip.compress(data)
    return packed[:3] + b"\x08" + packed[4:10] + b"n" * 9000 + b"\0" + packed[10:]


# A name, then the file's name, how to make it of the texts, and the flags that it needs.
FORMS = {
    "crlf": ("a.jsonl", lambda t: as_lines(records(t), "\r\n")),
    "no final newline": ("a.jsonl", lambda t: as_jsonl(t)[:-1]),
    "blank lines": ("a.jsonl", lambda t: as_lines(records(t), "\n \n\n")),
    "boms": ("a.jsonl", lambda t: BOM + as_jsonl(t[:9]) + BOM + as_jsonl(t[9:])),
    "odd fields": (
        "a.jsonl",
        lambda t: as_lines({"score": ODD_VALUES[i % 4], "text": x} for i, x in enumerate(t)),
    ),
    **{
        f"{name} members": (f"a.jsonl.{name}", lambda t, pack=pack: in_members(pack, as_jsonl(t)))
        for name, pack in PACKERS.items()
    },
    "gzip named jsonl": ("a.jsonl", lambda t: gzip.compress(as_jsonl(t))),
    "gzip padded": ("a.gz", lambda t: with_named_member(as_jsonl(t)) + b"\0" * 700),
    "pzstd": ("a.zst", lambda t: SKIPPABLE_FRAME + zstandard.compress(as_jsonl(t))),
    "unpacked by a browser": ("a.jsonl.gz", as_jsonl),
    "array": ("a.jsonl", lambda t: json.dumps(records(t)).encode()),
    "indented array": ("a.txt", lambda t: indented([records(t)]).replace(b"\n", b"\r\n")),
    "joined arrays": (
        "a.json",
        lambda t: indented([records(t[:9]), []]) + BOM + indented([records(t[9:])]),
    ),
    "indented objects": ("a.jsonl", lambda t: indented(records(t))),
    "packed array": ("a.json.zst", lambda t: zstandard.compress(indented([records(t)]))),
    "csv": ("a.csv", as_table),
    "csv with crlf inside": ("a.csv", lambda t: as_table([x.replace("\n", "\r\n") for x in t])),
    "semicolons": ("a.csv", lambda t: BOM + b"sep=;\r\n" + as_table(t, delimiter=";")),
    "title rows": (
        "a.csv",
        lambda t: b"Text;\n;\n\n" + as_table(t, ("Nr", " TEXT "), delimiter=";") + b"\n",
    ),
    "joined csv": ("a.csv", lambda t: BOM + as_table(t[:9]) + BOM + as_table(t[9:])),
    "no header": ("a.csv", lambda t: as_table(t, None), "--field=2", "--header=no"),
    "by number": ("a.csv", lambda t: as_table(t, delimiter="|"), "--field=2", "--header=yes"),
    "tsv": ("a.tsv.gz", lambda t: gzip.compress(as_table(t, delimiter="\t"))),
    "utf-16": ("a.jsonl", lambda t: as_utf_16(as_jsonl(t[:9])) + as_utf_16(as_jsonl(t[9:]))),
    "utf-16 table": ("a.csv.gz", lambda t: gzip.compress(as_utf_16(as_table(t), "be"))),
    "gb18030": ("a.jsonl", lambda t: as_jsonl(t).decode().encode("gb18030"), "--encoding=gb18030"),
    "parquet": ("a.bin", lambda t: as_parquet({"id": range(len(t)), "text": t}, row_group_size=70)),
    "nested parquet": (
        "a.parquet",
        lambda t: as_parquet(
            {"a": [{"b": [{"c": "no"}, {"c": x}, None]} for x in t]},
            data_page_size=999,
            write_batch_size=7,
            compression="zstd",
        ),
        "--field=a.b[1].c",
    ),
}


def write(tool, name, content):
    (tool.folder / name).parent.mkdir(exist_ok=True)
    (tool.folder / name).write_bytes(content)
    return name


def ids_given(tool, *arguments, **options):
    shutil.rmtree(tool.output, ignore_errors=True)
    tool.convert(*arguments, **options)
    return ids_in(tool.output)


@pytest.mark.parametrize("form", FORMS)
def test_the_same_documents_in_any_form_and_on_any_parts(tool, texts, form):
    name, make, *flags = FORMS[form]
    write(tool, name, make(texts))
    expected = expected_ids(tool.model, texts)
    assert ids_given(tool, name, *flags) == expected
    assert ids_given(tool, name, *flags, "--part-size=40K") == expected
    assert len(tool.shards()) > 3


def test_all_forms_together_on_several_ranks(tool, texts):
    chosen = [form for form in FORMS.values() if len(form) == 2]
    for number, (name, make) in enumerate(chosen):
        write(tool, f"in/{number:02}{name}", make(texts[:200]))
    write(tool, "in/05.txt", b"")
    write(tool, "in/05.zst", b"")
    write(tool, "in/06.gz", gzip.compress(b""))
    write(tool, "in/07.parquet", as_parquet({"text": pyarrow.array([], pyarrow.string())}))
    expected = expected_ids(tool.model, texts[:200]) * len(chosen)
    assert ids_given(tool, "in", "--part-size=100K", ranks=3) == expected


@pytest.mark.parametrize("name", ["a.gz", "a.csv", "a.json", "a.parquet"])
def test_files_with_no_records_are_no_documents(tool, name):
    empty = {"a.gz": gzip.compress(b""), "a.csv": b"id,text\n", "a.json": b"[]"}
    write(tool, name, empty.get(name) or as_parquet({"text": pyarrow.array([], pyarrow.string())}))
    assert "no documents" in tool.refusal(name)


def test_ranks_share_one_compressed_file_and_the_run_says_so(tool, texts):
    write(tool, "a.txt.zst", zstandard.compress("\n\n".join(texts * 4).encode()))
    write(tool, "a.txt", "\n\n".join(texts * 4).encode())
    flags = ["--document=paragraph", "--cut-text-at=700"]
    tool.convert("a.txt", *flags)
    plain = read_dataset(tool.output)
    done = tool.convert("a.txt.zst", *flags, "--overwrite", ranks=3)
    assert "a.txt.zst can only be read from its start" in done.stderr
    assert [(d.ids.tolist(), d.position) for d in read_dataset(tool.output)] == [
        (d.ids.tolist(), d.position) for d in plain
    ]


def test_a_file_that_unpacks_to_far_more_than_thought(tool):
    line = b"one and the same line\n"
    write(tool, "a.txt.gz", gzip.compress(line * 100_000))
    tool.convert("a.txt.gz", "--part-size=100K")
    digest, shards = tool.report()["digest"], tool.shards()
    assert tool.report()["documents"] == 100_000
    assert len(shards) >= len(line) * 100_000 // (150 << 10)
    for shard in (shards[1], shards[-3], shards[-1]):
        shard.unlink()
    os.utime(tool.folder / "a.txt.gz", (1, 1))
    tool.convert("a.txt.gz", ranks=2)
    assert (tool.report()["digest"], tool.report()["parts_reused"]) == (digest, len(shards) - 3)


def test_half_pairs_nuls_and_other_line_ends(tool):
    write(tool, "a.jsonl", rb'{"text":"x\ud83dy"}' b"\n" rb'{"text":"ab\u0000cd"}')
    write(tool, "b.txt", "a\u2028b\x85c\fd\n".encode())
    expected = expected_ids(tool.model, ["x\ufffdy", "ab\0cd", "a\u2028b\x85c\fd"])
    assert ids_given(tool, "a.jsonl", "b.txt") == expected
    assert tool.report()["replaced_characters"] == 1


def test_each_bad_record_has_its_own_reason(tool):
    write(tool, "a.jsonl", b'[]\n{}\n{"text":7}\n{"text":"ok"}\n')
    write(tool, "b.json", b'[{}, {"text":7}, [], {"text":"ok"}]')
    tool.convert("a.jsonl", "b.json", "--bad-records=skip")
    reasons = {"missing_field": 2, "not_a_string": 2, "not_an_object": 2}
    assert tool.report()["records_dropped"] == reasons


@pytest.mark.parametrize("form", ["array", "csv", "parquet", "zst members"])
def test_a_wrong_field_fails_at_once_and_lists_those_found(tool, texts, form):
    name, make = FORMS[form]
    message = tool.refusal(write(tool, name, make(texts)), "--field=body", "--bad-records=skip")
    assert '"body" (found "id", "text")' in message
    assert not tool.output.exists()


def test_text_patterns_in_each_format(tool):
    rows = [{"n": 1, "title": "One", "body": "first"}, {"n": 2, "title": None, "body": "second"}]
    write(tool, "in/a.jsonl", as_lines(rows))
    write(tool, "in/b.json", indented([rows]))
    write(tool, "in/c.csv", b"N,Title,Body\n1,One,first\n2,,second\n,,\n")
    write(tool, "in/d.parquet", as_parquet({key: [row[key] for row in rows] for key in rows[0]}))
    expected = expected_ids(tool.model, ["{1} One\n\nfirst", "{2} \n\nsecond"] * 4)
    assert ids_given(tool, "in", r"--text-pattern={{{n}}} {title}\n\n{body}") == expected
    assert tool.report()["records_dropped"] == {"empty": 1}


RUSSIAN = ["Привет, мир", "ещё «одна» строка — №2"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\n".join(RUSSIAN).encode()),
        ("a.jsonl", as_jsonl(RUSSIAN)),
        ("a.csv", as_table(RUSSIAN, ("№", "Text"))),
    ],
    ids=["text", "jsonl", "csv"],
)
def test_cp1251(tool, name, content):
    write(tool, name, content.decode().encode("cp1251"))
    assert "--encoding CP1251" in tool.refusal(name)
    assert ids_given(tool, name, "--encoding=cp1251") == expected_ids(tool.model, RUSSIAN)


def test_invalid_bytes_are_replaced_as_python_does(tool):
    broken = b"a\xffb\xe2\x82 c\xed\xa0\x80d\xf0\x9f\x98"
    write(tool, "in/a.txt", broken)
    write(tool, "in/b.jsonl", b'{"text":"%s"}\n' % broken)
    write(tool, "in/c.csv", b"id,text\n1," + broken)
    write(tool, "in/d.parquet", as_parquet({"text": [broken]}))
    mended = broken.decode(errors="replace")
    assert ids_given(tool, "in", "--invalid-utf8=replace") == expected_ids(tool.model, [mended] * 4)
    assert tool.report()["replaced_characters"] == 4 * mended.count("\ufffd")


def test_in_a_folder_files_of_unknown_kinds_are_counted_as_ignored(tool):
    for name in ("a.txt", "wiki_00", "README.md", "load.py", ".hidden.txt"):
        write(tool, f"in/{name}", name.encode())
    write(tool, "in/cover.png", b"\x89PNG\0\0\0\0\0")
    (tool.folder / "in/loop").symlink_to("loop")
    done = tool.convert("in", ranks=2)
    assert ids_in(tool.output) == expected_ids(tool.model, ["a.txt", "wiki_00"])
    assert tool.report()["ignored_files"] == 3
    assert "3 files of unknown kinds" in done.stdout
    assert ids_given(tool, "in/load.py") == expected_ids(tool.model, ["load.py"])
    assert len(ids_given(tool, "in", "--format=text")) == 4


def test_wrapped_prose_gets_a_warning(tool):
    line = b"it was very difficult to keep off the English whenever there was a bit\n"
    write(tool, "a.txt", (line * 5 + b"of water.\n\n") * 9)
    assert "--document paragraph" in tool.convert("a.txt").stderr
    assert "warning" not in tool.convert("a.txt", "--document=paragraph", "--overwrite").stderr


@pytest.mark.parametrize("most", [2, 30, 200_000])
def test_max_length(tool, texts, most):
    texts = [*texts[:100], " ".join(texts * 10)]
    flags = [write_jsonl(tool.folder / "a.jsonl", texts), "--bos=<s>", f"--max-length={most}"]
    whole = [[1, *ids] for ids in expected_ids(tool.model, texts)]
    over = sum(len(ids) > most for ids in whole)
    assert ids_given(tool, *flags) == [[*ids[:-1][: most - 1], ids[-1]] for ids in whole]
    assert tool.report()["records_truncated"] == over > 0
    pieces = [ids[at : at + most] for ids in whole for at in range(0, len(ids), most)]
    assert ids_given(tool, *flags, "--overlong=split") == pieces
    assert (tool.report()["records_split"], tool.report()["records_written"]) == (over, len(texts))
    if over < len(texts):
        assert ids_given(tool, *flags, "--overlong=drop") == [i for i in whole if len(i) <= most]
        assert tool.report()["records_dropped"] == {"too_long": over}


def test_a_tokenizer_is_trained_on_a_compressed_corpus_as_on_the_plain_one(tool, texts):
    write(tool, "a.jsonl", as_jsonl(texts))
    write(tool, "a.jsonl.gz", gzip.compress(as_jsonl(texts)))
    for name in ("a.jsonl", "a.jsonl.gz"):
        tool.run("train-tokenizer", name, "--vocab-size=500", f"--output={name}.model")
    assert (tool.folder / "a.jsonl.model").read_bytes() == (
        tool.folder / "a.jsonl.gz.model"
    ).read_bytes()
