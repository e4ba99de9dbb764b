"""A file that was saved in another way gives the clean file's documents, or names the cause."""

import csv
import io
import json

import pytest

ROWS = [
    {"prompt": "Name a fruit.", "text": 'A "plum", née damson; ripe.'},
    {"prompt": "And two?", "text": "Pear\nand fig."},
]


def in_format(name, rows, delimiter=None):
    if name == "txt":
        return "".join(row["prompt"] + "\n" for row in ROWS)
    if name == "json":
        return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
    if name == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    table = io.StringIO()
    delimiter = delimiter or {"csv": ",", "tsv": "\t"}[name]
    writer = csv.DictWriter(table, rows[0], delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()


def variants(name, rows):
    """The file saved in each way that has only one meaning."""
    clean = in_format(name, rows)
    yield from (("\ufeff" + clean).encode(code) for code in ("utf-8", "utf-16-le", "utf-32-be"))
    yield from (clean.replace("\n", "\r\n"), clean.rstrip("\n"), f"\n\n{clean}\n\n")
    for change in (str.upper, str.title):
        yield in_format(name, [{change(key): v for key, v in row.items()} for row in rows])
    if name.startswith("json"):
        yield clean.replace("\n", "\r")
    if name.endswith("sv"):
        yield from (in_format(name, rows, delimiter) for delimiter in ",;|\t")
        yield f"Our fruit\n\n{clean}"
        yield in_format(name, [rows[0], dict.fromkeys(rows[0], ""), rows[1]])


@pytest.mark.parametrize("name", ["txt", "json", "jsonl", "csv", "tsv"])
def test_text(byte_tool, name):
    files = [byte_tool.write(f"{i}.{name}", file) for i, file in enumerate(variants(name, ROWS))]
    expected = [row["prompt" if name == "txt" else "text"] for row in ROWS]
    assert byte_tool.texts(*files) == expected * len(files)


@pytest.mark.parametrize("name", ["json", "jsonl", "csv", "tsv"])
def test_conversations(byte_tool, name):
    rows = [{"question": row["prompt"], "answer": row["text"]} for row in ROWS]
    expected = byte_tool.texts(byte_tool.save(rows), "--template=chatml")
    files = [byte_tool.write(f"{i}.{name}", file) for i, file in enumerate(variants(name, rows))]
    assert byte_tool.texts(*files, "--template=chatml") == expected * len(files)
    assert byte_tool.warnings() == []


def test_roles_in_any_case_and_with_spaces(byte_tool):
    turns = [{"Role": " User ", "Content": "q"}, {"ROLE": "ASSISTANT", "CONTENT": "a"}]
    assert byte_tool.answers(byte_tool.save([{"Messages": turns}])) == [["a"]]


CLEAN = in_format("jsonl", ROWS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"```json\n{CLEAN}```\n".encode(), "Markdown code fence"),
        (f"// exported\n{CLEAN}".encode(), "a comment"),
        (f"Our fruit\n{CLEAN}".encode(), 'starts with "Our fruit"'),
        (CLEAN.replace("}", ",}").encode(), "trailing comma"),
        (CLEAN.encode("cp1252"), "name the file's encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding UTF-16LE"),
    ],
    ids=range(6),
)
def test_a_refusal_names_the_cause(byte_tool, content, cause):
    assert cause in byte_tool.failure(byte_tool.write("a.jsonl", content))
