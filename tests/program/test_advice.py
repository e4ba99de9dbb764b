"""A message suggests a flag only if that flag gives the user's corpus."""

import json
import re
import shlex

import pytest
from byte_tool import CASES
from saved import as_lines, as_parquet

TEXTS = ["Plums ripen late.", "Pears keep well."]
HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"


def lines(make):
    return as_lines(make(text) for text in TEXTS)


# A file, and the flag that its message must suggest.
ADVISED = {
    "content": ("a.jsonl", lines(lambda t: {"id": HASH, "sha": HASH, "content": t}), "--field"),
    "url": ("a.jsonl", lines(lambda t: {"link": f"http://a/{HASH}", "body": t}), "--field"),
    "nested": ("a.jsonl", lines(lambda t: {"text": {"raw": t}, "kind": "a b"}), "--field"),
    "spaces": ("a.jsonl", lines(lambda t: {"it's the text": t}), "--field"),
    "one record": ("a.json", as_lines([{"body": " ".join(TEXTS)}]), "--field"),
    "prose": ("a.jsonl", "\n".join(TEXTS).encode(), "--format"),
    "utf-16 le": ("a.txt", "\n".join(TEXTS).encode("utf-16-le"), "--encoding"),
    "utf-16 be": ("a.txt", "\n".join(TEXTS).encode("utf-16-be"), "--encoding"),
    "unknown kind": ("in/a.rst", "\n".join(TEXTS).encode(), "--format"),
}


@pytest.mark.parametrize("case", ADVISED)
def test_following_the_advice_gives_the_corpus(byte_tool, case):
    name, content, flag = ADVISED[case]
    target = byte_tool.write(name, content).split("/")[0]
    message = byte_tool.failure(target)
    advice = shlex.split(message[message.index(flag) :])[:2]
    found = byte_tool.texts(target, advice[0], advice[1].rstrip(","))
    assert " ".join(found) == " ".join(TEXTS)


RECORDS = [{"text": text} for text in TEXTS]

# A file for which no --field or --format would be right, and what its message says instead.
EXPLAINED = {
    "wrapped": ((CASES / "wrapped-json/data.json").read_bytes(), "give --records data"),
    "wrapped with a title": (
        as_lines([{"title": "A fine set", "rows": RECORDS}]),
        "give --records rows",
    ),
    "wrapped deep": (
        as_lines([{"about": "a set", "data": {"train": RECORDS}}]),
        "--records data.train",
    ),
    "columns": ((CASES / "wrapped-json/columns.json").read_bytes(), "pandas' layout by columns"),
    "index": (as_lines([dict(enumerate(RECORDS))]), 'orient="records"'),
    "by id": (as_lines([dict(zip("ab", RECORDS, strict=True))]), "the values of this one object"),
    "state": ((CASES / "save-to-disk/data/state.json").read_bytes(), 'no field "text"'),
    "lists": (lines(lambda t: {"title": "A b", "paragraphs": [t, t]}), "in a list"),
    "chat": (lines(lambda t: {"instruction": "Say it.", "output": t}), "give --template"),
    "changing keys": (as_lines([{"title": "A b"}, {"body": "c d"}]), "every record"),
    "only ids": (lines(lambda t: {"version": "two", "checksum": HASH}), "every record"),
    "one odd record": (as_lines([*RECORDS, {"title": "A b"}]), "repair it"),
    "one odd line": (b"A title\n" + as_lines(RECORDS), "repair it"),
}


@pytest.mark.parametrize("case", EXPLAINED)
def test_no_flag_is_suggested_that_would_give_another_corpus(byte_tool, case):
    content, expected = EXPLAINED[case]
    message = byte_tool.failure(byte_tool.write("a.json", content))
    assert expected in message
    assert not re.search(r"--(field|format) \S", message)


def test_wrapped_conversations_are_explained(byte_tool):
    wrapper = {"version": "1", "data": [{"prompt": "q", "output": "a"}]}
    name = byte_tool.write("a.json", json.dumps(wrapper))
    assert "give --records data" in byte_tool.failure(name, "--template=chatml")
    assert len(byte_tool.documents(name, "--template=chatml", "--records=data")) == 1


def test_a_saved_arrow_dataset_needs_no_flag(byte_tool):
    folder = CASES / "save-to-disk/data"
    for target in (folder, folder / "data-00000-of-00001.arrow"):
        assert len(byte_tool.texts(target)) == 2


def test_format_text_is_not_suggested_beside_records(byte_tool):
    byte_tool.write("in/a.parquet", as_parquet({"text": TEXTS}))
    byte_tool.write("in/load.py", "pass")
    assert byte_tool.texts("in") == TEXTS
    assert "in/load.py" in byte_tool.stderr
    assert "--format" not in byte_tool.stderr


def test_the_suggested_roles_give_the_conversation(byte_tool):
    turns = [{"role": "me", "content": "q"}, {"role": "bot", "content": "a"}]
    arguments = [byte_tool.save([{"messages": turns}])]
    for _ in turns:
        message = byte_tool.failure(*arguments, "--template=chatml")
        arguments += re.search(r"--role \w+=\w+", message)[0].split()
    assert byte_tool.answers(*arguments) == [["a"]]


def test_quotes_that_are_text_lead_to_quoting_none(byte_tool):
    name = byte_tool.write("a.tsv", 'id\ttext\n1\t"Hello\n2\tsecond\n3\tsize 5"\n')
    assert len(byte_tool.texts(name)) == 1
    assert "--quoting none" in byte_tool.warnings()[0]
    assert byte_tool.texts(name, "--quoting=none") == ['"Hello', "second", 'size 5"']
    assert byte_tool.texts(byte_tool.write(name, 'id\ttext\n1\t"a\nb"\n')) == ["a\nb"]
    assert byte_tool.warnings() == []

    name = byte_tool.write("a.csv", 'id,text\n1,a\n2,"b\n3,c\n')
    assert re.search("quote at byte 14 .* --quoting none", byte_tool.failure(name))
    assert byte_tool.texts(name, "--quoting=none") == ["a", '"b', "c"]


@pytest.mark.parametrize(
    "table",
    [
        "id,content,type\n1,first,text\n2,second,image\n",
        "content,type\nfirst,text\nsecond,image\nthird,text\n",
    ],
)
def test_a_record_that_holds_the_columns_name_is_no_header(byte_tool, table):
    assert 'no column "text"' in byte_tool.failure(byte_tool.write("a.csv", table))
    assert byte_tool.texts("a.csv", "--field=content")[:2] == ["first", "second"]


def test_a_full_row_above_the_header_is_reported(byte_tool):
    assert byte_tool.texts(byte_tool.write("a.csv", "Exported,2024\nid,text\n1,a\n")) == ["a"]
    (warning,) = byte_tool.warnings()
    assert '"id,text" is taken as the header, and 1 full row above it is skipped' in warning


def test_quotes_with_a_backslash_are_not_called_plain_text(byte_tool):
    message = byte_tool.failure(byte_tool.write("a.csv", 'id,text\n1,"a \\"b\\" c"\n2,d\n'))
    assert "backslash" in message
    assert "--quoting none" not in message


def test_a_misspelt_answer_field_is_shown(byte_tool):
    name = byte_tool.save([{"prompt": "q", "response": "a"}])
    message = byte_tool.failure(name, "--template=chatml", "--response-field=respnse")
    assert "--response-field respnse matches no field" in message
