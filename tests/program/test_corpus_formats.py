"""Arrow, WET, records inside a JSON object, and source trees."""

import datetime
import decimal
import gzip
import io
import json
import os
import shutil

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from byte_tool import CASES
from reader import digest_in, read_dataset

import tokenmill


def arrow_of(table, new=pyarrow.ipc.new_stream, **options):
    sink = io.BytesIO()
    with new(sink, table.schema, options=pyarrow.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=37)
    return sink.getvalue()


def wet_record(body, kind="conversion", length=None, **headers):
    lines = {"WARC-Type": kind, "Content-Length": length or len(body)} | headers
    head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    return f"WARC/1.0\r\n{head}\r\n".encode() + body + b"\r\n\r\n"


def table_of(texts, kind=None):
    return pyarrow.table({"id": range(len(texts)), "text": pyarrow.array(texts, kind)})


def nested(texts):
    records = [{"text": text, "data": [1]} for text in texts]
    articles = [{"title": "]}", "paragraphs": records[at : at + 7]} for at in range(0, 600, 7)]
    return {"before": {"data": "no"}, "data": [*articles, {"paragraphs": None}], "version": 2.0}


FORMS = {
    "stream.arrow": lambda texts: arrow_of(table_of(texts)),
    "no-name": lambda texts: arrow_of(table_of(texts, pyarrow.large_string())),
    "file.arrow": lambda texts: arrow_of(table_of(texts), pyarrow.ipc.new_file),
    "lz4.feather": lambda texts: arrow_of(table_of(texts), pyarrow.ipc.new_file, compression="lz4"),
    "view.arrow.gz": lambda texts: gzip.compress(arrow_of(table_of(texts, pyarrow.string_view()))),
    "dictionary.arrow": lambda texts: arrow_of(
        pyarrow.table({"text": pyarrow.array(texts).dictionary_encode()}), compression="zstd"
    ),
    "a.wet": lambda texts: b"".join(wet_record(text.encode()) for text in texts),
    "a.warc.wet.gz": lambda texts: b"".join(
        map(gzip.compress, [wet_record(b"x", "warcinfo"), *(wet_record(t.encode()) for t in texts)])
    ),
    "line.json": lambda texts: json.dumps(nested(texts)).encode(),
    "indented.json": lambda texts: json.dumps([nested(texts)], indent=2).encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_same_documents_give_the_same_ids(tool, corpus, texts, name):
    tool.convert(corpus)
    expected = digest_in(tool.output)
    (tool.folder / name).write_bytes(FORMS[name](texts))
    flags = ["--records=data[].paragraphs"] if name.endswith(".json") else []
    for ranks, part_size in ((None, "1G"), (3, "11K")):
        shutil.rmtree(tool.output)
        stderr = tool.convert(name, *flags, "--part-size", part_size, ranks=ranks).stderr
        assert digest_in(tool.output) == expected
        assert "warning" not in stderr
    tool.verify("--against-input", "--sample=20")
    if "arrow" in name:
        assert [document.position for document in read_dataset(tool.output)] == list(range(600))

    whole = FORMS[name](texts)
    for size in (len(whole) // 2, len(whole) - 8):
        shutil.rmtree(tool.output)
        (tool.folder / name).write_bytes(whole[:size])
        assert f"{name} is damaged" in tool.refusal(name, *flags)
        tool.output.mkdir(exist_ok=True)


def test_a_save_to_disk_folder(byte_tool):
    shutil.copytree(CASES / "save-to-disk/data", byte_tool.folder / "data")
    byte_tool.write("data/cache-0123abcd.arrow", arrow_of(table_of(["of a map() call"])))
    byte_tool.write("data/data-00001-of-00002.arrow", arrow_of(table_of(["of an earlier save"])))
    assert len(byte_tool.texts("data")) == 2
    assert byte_tool.warnings() == []


def test_wet_stays_wet_beside_text_that_is_read_by_file(byte_tool):
    byte_tool.write("in/a.wet", wet_record(b"one\ntwo"))
    byte_tool.write("in/b.txt", "three\nfour")
    assert byte_tool.texts("in", "--document=file") == ["one\ntwo", "three\nfour"]


def test_a_list_of_urls_without_its_at_sign_is_warned_of(byte_tool):
    byte_tool.texts(byte_tool.write("urls.txt", "s3://bucket/a.jsonl\r\ns3://bucket/b.jsonl\r\n"))
    assert "give @urls.txt" in byte_tool.stderr
    byte_tool.texts(byte_tool.write("a.txt", "s3://bucket/a.jsonl\nis where the data lies now\n"))
    assert byte_tool.warnings() == []


@pytest.mark.parametrize("output", ["s3:/bucket/a", "s3://bucket//a", "s3:///bucket"])
def test_a_slash_too_few_or_too_many_in_the_output_is_refused(byte_tool, output):
    done = byte_tool.convert(byte_tool.write("a.txt", "one"), "-o", output, status=2)
    assert "two slashes" in done.stderr


def test_a_short_option_may_have_an_equals_sign(byte_tool):
    byte_tool.convert(byte_tool.write("a.txt", "one"), "-o=out")
    assert len(read_dataset(byte_tool.folder / "out")) == 1


def test_arrow_values_have_the_text_that_they_have_in_parquet(byte_tool):
    moment = datetime.datetime(1969, 1, 15, 12, 30, 0, 250000)
    table = pyarrow.table(
        {
            "a": pyarrow.array([-7], pyarrow.int8()),
            "b": pyarrow.array([2**64 - 1], pyarrow.uint64()),
            "c": [18.0],
            "d": pyarrow.array([decimal.Decimal("-0.05")]),
            "e": [moment.date()],
            "f": pyarrow.array([moment], pyarrow.timestamp("ms", "UTC")),
            "g": [moment.time()],
            "h": [True],
            "i": [{"j": ["x", "y"]}],
            "k": pyarrow.array([[("l", "m")]], pyarrow.map_(pyarrow.string(), pyarrow.string())),
            "n": pyarrow.array(['{"o": "p"}'], pyarrow.json_()),
            "q": pyarrow.array([None], pyarrow.string()),
        }
    )
    pyarrow.parquet.write_table(table, byte_tool.folder / "a.parquet")
    byte_tool.write("a.arrow", arrow_of(table))
    pattern = "--text-pattern={a} {b} {c} {d} {e} {f} {g} {h} {i.j[1]} {k.l} {n.o} {q}"
    assert byte_tool.texts("a.arrow", pattern) == byte_tool.texts("a.parquet", pattern)
    assert 'no column "text" (found "a", "b"' in byte_tool.failure("a.arrow")
    assert "not strings" in byte_tool.failure("a.arrow", "--field=c")


def test_conversations_and_images_in_arrow(byte_tool):
    table = pyarrow.parquet.read_table(path := CASES / "image-bytes/data.parquet")
    (expected,) = byte_tool.documents(path, "--template=qwen2_vl")
    image = tokenmill.open(byte_tool.output).document(0).media[0].read()
    byte_tool.write("a.arrow", arrow_of(table, pyarrow.ipc.new_file))
    (document,) = byte_tool.documents("a.arrow", "--template=qwen2_vl")
    assert document.ids.tolist() == expected.ids.tolist()
    assert tokenmill.open(byte_tool.output).document(0).media[0].read() == image
    assert not (byte_tool.output / "media").exists()


def test_two_arrow_streams_in_one_file_are_not_half_read(byte_tool):
    byte_tool.write("a.arrow", arrow_of(table_of(["one"])) * 2)
    assert "more follows the end" in byte_tool.failure("a.arrow")


def test_an_arrow_batch_beyond_the_limit_names_one_that_does(tool):
    table = table_of([os.urandom(1 << 19).hex() for _ in range(37)])
    (tool.folder / "a.arrow").write_bytes(arrow_of(table))
    limit = tool.refusal("a.arrow", "--memory-limit=110M").split()[-3]
    tool.convert("a.arrow", "--memory-limit", limit, "--max-length=8", "--overwrite")
    assert tool.report()["peak_memory_bytes"] < int(limit[:-1]) << 20


def test_wet(byte_tool):
    path = CASES / "wet/data.warc.wet.gz"
    assert byte_tool.texts(path) == ["Plums\nThey ripen late in summer.\n"]
    pattern = "--text-pattern={url} {date} [{language}]"
    assert byte_tool.texts(path, pattern) == ["http://example.com/plums 2024-01-01T00:00:00Z []"]
    assert '"url", "date", "language"' in byte_tool.failure(path, "--field=title")
    inner = wet_record(b"a page about WARC")
    assert byte_tool.texts(byte_tool.write("a.wet", wet_record(inner))) == [inner.decode()]
    byte_tool.write("a.wet", wet_record(b"one two", length=3) + inner)
    assert "the length of the one before is wrong" in byte_tool.failure("a.wet")
    byte_tool.write("a.warc", wet_record(b"<html>", "response"))
    assert "WET files, not its WARC" in byte_tool.failure("a.warc")


def test_records_inside_an_object(byte_tool, texts):
    path = CASES / "wrapped-json/data.json"
    assert byte_tool.failure(path).endswith("give --records data")
    assert len(byte_tool.texts(path, "--records=data")) == 2
    assert 'has no "rows" (found "' in byte_tool.failure(path, "--records=rows")
    assert "needs a list here" in byte_tool.failure(path, "--records=version")
    byte_tool.write("a.json", json.dumps({"data": nested(texts)["data"]}))
    assert "--records 'data[].paragraphs'" in byte_tool.failure("a.json", "--records=data")
    byte_tool.save([{"a.b": {"c": [{"text": word}]}} for word in ("one", "two")])
    assert byte_tool.texts("a.jsonl", "--records=a.b.c") == ["one", "two"]
    byte_tool.texts(byte_tool.write("a.txt", "one"), "--records=data")
    assert "--records has no effect" in byte_tool.stderr


def test_a_source_tree(byte_tool):
    names = ["README.md", "a.py", "b.json", "src/c.py", "src/gen/d.py", "tests/e.py", ".git/f.py"]
    for name in names:
        byte_tool.write(f"tests/repo/{name}", f"{name}\nmore")
    byte_tool.write("tests/repo/g.py", b"\0\0\0\0\0\0")
    (byte_tool.folder / "tests/repo/tests/link").symlink_to("nowhere")

    def read(*flags):
        texts = byte_tool.texts("tests/repo", "--document=file", "--exclude=tests", *flags)
        return [text.removesuffix("\nmore") for text in texts]

    assert read("--include=*.py") == ["a.py", "src/c.py", "src/gen/d.py"]
    assert "leave out 3 paths" in byte_tool.stderr
    assert "g.py" in byte_tool.stderr
    byte_tool.verify("--against-input")
    assert read("--include=src/*.py", "--include=*.md", "--include=*.json") == [
        "README.md",
        "b.json",
        "src/c.py",
    ]
    assert read("--include=/*.py", "--include=/gen", "--include=*.{c,h}") == ["a.py"]
    assert "below the input" in byte_tool.stderr
    assert "braces" in byte_tool.stderr
    assert read("--include=src", "--exclude=**/gen/**", "--include=*.go") == ["src/c.py"]
    assert byte_tool.warnings() == ["tokenmill: warning: --include '*.go' matches no file"]
    other = byte_tool.convert("tests/repo", "--document=file", "--exclude=tests", status=1)
    assert "was made with --exclude" in other.stderr
    assert "no input is left" in byte_tool.failure("tests/repo", "--exclude=*")


def test_short_flags(tool, corpus):
    tool.run("convert", corpus, "--tokenizer", tool.model, "-o", "dataset", "-j", "auto")
    assert 1 <= tool.report()["ranks"] <= len(os.sched_getaffinity(0))
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    tool.convert(corpus, "-j", "auto", "--overwrite", "--eos=none", wrapper=one_core)
    assert tool.report()["ranks"] == 1
    assert "auto or a whole number" in tool.convert(corpus, "-j", "all", status=2).stderr
