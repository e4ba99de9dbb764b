"""Every file is read once or reported, and every dropped record can be found."""

import gzip
import os
import shutil

import pytest
from byte_tool import CASES
from reader import digest_in


@pytest.mark.parametrize("case", ["summary", "committed"])
def test_the_bookkeeping_of_spark_is_not_data(byte_tool, case):
    folder = shutil.copytree(CASES / "spark-folder" / case, byte_tool.folder / "in")
    byte_tool.write("in/_temporary/0/part-1.parquet", (folder / "part-0.parquet").read_bytes())
    for inputs in (["in"], sorted(folder.iterdir()), ["in/**/*.parquet"]):
        assert byte_tool.texts(*inputs) == ["pear", "plum"]
    assert byte_tool.texts("in/_temporary") == ["pear", "plum"]
    byte_tool.write("in/_notes.txt", "fig")
    byte_tool.write("in/_committed_sins/a.txt", "lime")
    assert byte_tool.texts("in") == ["lime", "fig", "pear", "plum"]


def test_a_delta_table_gets_a_warning(byte_tool):
    byte_tool.write("in/a.txt", "a")
    byte_tool.write("in/_delta_log/0.json", '{"remove": {}}')
    assert byte_tool.texts("in") == ["a"]
    assert "Delta table" in byte_tool.warnings()[0]


def test_a_datasets_own_files_are_never_input(byte_tool):
    byte_tool.write("in/a.jsonl", '{"text": "a"}\n{"text": ""}\n{}\n')
    byte_tool.output = byte_tool.folder / "in/v1"
    byte_tool.convert("in", "--bad-records=skip")
    byte_tool.output = byte_tool.folder / "in/v2"
    byte_tool.write("in/tokenizer/report.json", "b")
    assert byte_tool.texts("in", "--format=text") == ['{"text": "a"}', '{"text": ""}', "{}", "b"]


def test_overwrite_deletes_nothing_before_the_inputs_are_checked(byte_tool):
    byte_tool.output = byte_tool.folder / "f"
    byte_tool.save([{"text": "a"}], "f/a.jsonl")
    byte_tool.convert("f/a.jsonl")
    digest = digest_in(byte_tool.output)
    byte_tool.convert("f/a.jsonl", "f/job.jsonl", "--overwrite")  # What f/*.jsonl now gives.
    assert digest_in(byte_tool.output) == digest
    for wrong in ("f/job.jsonl", byte_tool.save([{"id": 1}], "f/b.jsonl")):
        byte_tool.convert(wrong, "--overwrite", status=1)
        assert digest_in(byte_tool.output) == digest


def test_held_out_files_are_named(byte_tool):
    folder = CASES / "held-out-files/data"
    assert len(byte_tool.texts(folder)) == 3
    (warning,) = byte_tool.warnings()
    assert f"{folder}/test.jsonl, {folder}/validation.jsonl" in warning
    for name in ("test/a.txt", "test/contest.txt", "test/validity.txt"):
        byte_tool.write(name, "a")
    for inputs in ("test", folder / "test.jsonl"):
        byte_tool.texts(inputs)
        assert byte_tool.warnings() == []


def test_a_file_that_is_read_twice_is_named(byte_tool):
    for name in ("d/a.txt", "d/b.txt"):
        os.utime(byte_tool.folder / byte_tool.write(name, "a"), (1, 1))
    byte_tool.texts("d")
    assert byte_tool.warnings() == []
    assert len(byte_tool.texts("d", "./d/a.txt")) == 3
    assert "d/a.txt and ./d/a.txt are the same file" in byte_tool.warnings()[0]
    (byte_tool.folder / "d/link.txt").symlink_to("b.txt")
    byte_tool.texts("d")
    assert "d/b.txt and d/link.txt are the same file" in byte_tool.warnings()[0]


def test_ignored_bytes_are_reported_by_extension(byte_tool):
    for name, size in {"a.txt": 12, "README.md": 9, "b.py": 3000, "c.py": 72, "d.rst": 100}.items():
        byte_tool.write(f"in/{name}", "x" * size)
    byte_tool.texts("in")
    (warning,) = byte_tool.warnings()
    assert "more is ignored than read" in warning
    assert "(.py 3.0 KiB, .rst 100 B, .md 9 B), such as in/b.py" in warning
    assert byte_tool.report()["ignored_bytes"] == {".md": 9, ".py": 3072, ".rst": 100}
    assert ".py 3.0 KiB" in (byte_tool.output / "report.html").read_text()


def test_a_short_binary_file_is_ignored_and_text_in_another_encoding_is_not(byte_tool):
    byte_tool.write("in/a.txt", "text")
    byte_tool.write("in/blob", bytes(range(0, 256, 3)))
    assert byte_tool.texts("in") == ["text"]
    assert sum(byte_tool.report()["ignored_bytes"].values()) == 86
    byte_tool.write("in/log", "\x1b[1mда\x1b[0m \x1b[1mнет\x1b[0m".encode("cp1251"))
    assert "in/log" in byte_tool.failure("in")


@pytest.mark.parametrize("pattern", ["d", "d/*/*.txt", "d/**/*.txt", "d/2024", "d/2024/*.txt"])
def test_a_link_to_nothing_fails(byte_tool, pattern):
    byte_tool.write("d/2023/a.txt", "a")
    (byte_tool.folder / "d/2024").symlink_to("../unmounted")
    assert "d/2024 is a link to ../unmounted, which does not exist" in byte_tool.failure(pattern)


def test_a_name_decides_for_text_and_for_records(byte_tool):
    byte_tool.write("in/a.txt", 'prose\n{"text": "hi"}\n')
    byte_tool.write("in/b.txt", "<html>")
    byte_tool.write("in/license.jsonl", '{"text": "c"}')
    byte_tool.write("in/LICENSE.txt", "no")
    assert byte_tool.texts("in", "--bad-records=skip") == ["prose", '{"text": "hi"}', "<html>", "c"]
    assert "in/b.txt is a web page" in byte_tool.warnings()[0]


@pytest.mark.parametrize("part_size", [1, 3, 1000])
def test_empty_files_are_records_if_each_file_is_one(byte_tool, part_size):
    contents = {"0.txt": "", "1.txt": "abc", "2.txt": "", "3.txt": "de", "4.txt": ""}
    for name, content in (contents | {"5.txt.gz": gzip.compress(b""), "6.txt": ""}).items():
        byte_tool.write(f"in/{name}", content)
    assert byte_tool.texts("in", "--document=file", f"--part-size={part_size}") == ["abc", "de"]
    empty = ["0.txt", "2.txt", "4.txt", "5.txt.gz", "6.txt"]
    assert byte_tool.dropped() == [(f"in/{name}", 0, "empty") for name in empty]
    assert byte_tool.report()["records_dropped"] == {"empty": 5}
    byte_tool.verify()


def test_dropped_records_are_listed_by_position(byte_tool):
    case = CASES / "unlisted-drops/data.jsonl"
    first, second, _ = map(len, case.read_bytes().splitlines(keepends=True))
    byte_tool.texts(case, "--template=qwen3", "--max-length=50", "--overlong=drop")
    expected = [(first, "too_long"), (first + second, "empty")]
    assert byte_tool.dropped() == [(str(case), *entry) for entry in expected]
    byte_tool.convert(byte_tool.write("a.txt", "a"), "--overwrite")
    assert not (byte_tool.output / "dropped.jsonl").exists()


def test_the_list_stops_at_its_stated_cap_for_each_reason(byte_tool):
    name = byte_tool.write("a.txt", "a" + "\n" * 25_001 + "too long")
    done = byte_tool.convert(name, "--max-length=5", "--overlong=drop", "--part-size=12K", ranks=2)
    assert byte_tool.report()["max_listed_drops"] == 10_000
    assert "dropped.jsonl lists up to 10,000" in done.stdout
    listed = [(name, 2 + i, "empty") for i in range(10_000)]
    assert byte_tool.dropped() == [*listed, (name, 25_002, "too_long")]


def test_a_split_that_parts_records_gets_a_warning(byte_tool):
    export = ["export", "dataset", "--to=megatron", "--output=out/a", "--overwrite"]
    split = ["--split=validation", "--validation-share=0.25"]
    byte_tool.texts(CASES / "pieces-on-both-sides/data.jsonl")
    assert "warning" not in byte_tool.run(*export, *split).stderr
    byte_tool.texts(CASES / "pieces-on-both-sides/data.jsonl", "--max-length=8", "--overlong=split")
    assert "on both sides" in byte_tool.run(*export, *split).stderr
    assert "warning" not in byte_tool.run(*export, "--append-eos").stderr


def test_a_pattern_applies_to_plain_text(byte_tool):
    name = byte_tool.write("a", "one\n\ntwo words here and there")
    expected = ["Q: one.", "Q: two words here and there."]
    assert byte_tool.texts(name, "--text-pattern=Q: {text}.") == expected
    pieces = byte_tool.texts(name, "--text-pattern=Q: {text}.", "--cut-text-at=8")
    assert len(pieces) > 2
    assert "".join(pieces) == "".join(expected)
    assert "has {body}" in byte_tool.failure(byte_tool.write("a.txt", "a"), "--text-pattern={body}")


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("a.txt", "--field=body"),
        ("a.txt", "--quoting=none"),
        ("a.jsonl", "--header=yes"),
        ("a.jsonl", "--document=file"),
        ("a.jsonl", "--separator=x"),
    ],
)
def test_an_option_for_another_format_gets_a_warning(byte_tool, name, flag):
    byte_tool.write(name, "a" if name == "a.txt" else '{"text": "a"}')
    assert byte_tool.texts(name, flag) == ["a"]
    (warning,) = byte_tool.warnings()
    assert f"{flag.partition('=')[0]} has no effect" in warning


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.jsonl.gz", "a copy of in/a.jsonl"), ("b.jsonl.part", "an unfinished download")],
)
def test_leftovers_in_a_folder_are_named(byte_tool, name, kind):
    line = b'{"text": "a"}\n'
    byte_tool.write("in/a.jsonl", line)
    byte_tool.write(f"in/{name}", gzip.compress(line) if name.endswith(".gz") else line)
    assert byte_tool.texts("in") == ["a", "a"]
    (warning,) = byte_tool.warnings()
    assert f"in/{name} is {kind}" in warning
