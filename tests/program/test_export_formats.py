"""The exports raw, llm.c and parquet, and the program's way to the one for LLaMA-Factory."""

import json

import numpy as np
import pytest
from chat_records import sharegpt
from exports import content_of, export, exported, llm_c_in, numbered_words, parquet_table, raw_in
from harness import only_complaint
from python_package import TRL, run_python
from reader import ids_in
from test_memory import named_limit, run_within

import tokenmill

LOAD = """
import datasets, json, sys
loaded = datasets.load_dataset(sys.argv[1], cache_dir=sys.argv[2])
print(json.dumps({name: split.to_list() for name, split in loaded.items()}))
"""


def convert_chats(tool):
    records = [sharegpt(f"human: q{n}", f"gpt: {'a' * n}") | {"id": n} for n in range(1, 60)]
    tool.convert(tool.save(records), "--template", "chatml", "--keep-field", "id")
    return list(tokenmill.open(tool.output).documents())


@pytest.mark.parametrize("target", ["raw", "llm.c", "parquet"])
@pytest.mark.parametrize("order", [[], ["--shuffle"]])
def test_the_files_do_not_depend_on_the_ranks(tool, corpus, target, order):
    tool.convert(corpus, "--part-size", "64K", "--keep-field", "id")
    documents = exported(tool, tool.output, "--file-size", "10K", *order, to=target)
    assert documents == exported(tool, tool.output, *order)
    assert sorted(documents) == sorted(ids_in(tool.output))
    alone = content_of(tool.folder / f"as-{target}")
    assert len(alone) > 5
    exported(tool, tool.output, "--file-size", "10K", *order, to=target, ranks=3)
    assert content_of(tool.folder / f"as-{target}") == alone


@pytest.mark.parametrize(("size", "dtype"), [(65536, "<u2"), (65537, "<u4")])
def test_the_width_of_ids(tool, size, dtype):
    documents = numbered_words(tool, size)
    assert ("uint32" in export(tool, tool.output, "raw").stderr) == (dtype == "<u4")
    assert raw_in(tool.folder / "out/x", dtype) == documents
    done = export(tool, tool.output, "llm.c", "--overwrite")
    assert ("llama-3" in done.stderr) == (dtype == "<u4")
    assert llm_c_in(tool.folder / "out/x") == documents
    assert exported(tool, tool.output, to="parquet") == documents


@pytest.mark.parametrize("order", [[], ["--shuffle", "-j2"]])
def test_masks_go_beside_the_ids_or_into_labels(byte_tool, order):
    documents = convert_chats(byte_tool)
    exported(byte_tool, byte_tool.output, *order, to="parquet")
    rows = parquet_table(byte_tool.folder / "as-parquet").to_pylist()
    documents = [documents[row["id"] - 1] for row in rows]
    assert len({row["id"] for row in rows}) == 59
    for row, document in zip(rows, documents, strict=True):
        assert row["input_ids"] == document.ids.tolist()
        assert row["labels"] == np.where(document.mask, document.ids.astype(int), -100).tolist()
    exported(byte_tool, byte_tool.output, *order, to="raw")
    mask = np.fromfile(byte_tool.folder / "as-raw/tokens-00000.mask", np.bool_)
    assert np.array_equal(mask, np.concatenate([document.mask for document in documents]))


@pytest.mark.parametrize("order", [[], ["--shuffle", "-j2"]])
def test_a_column_holds_every_value_of_its_field(byte_tool, order):
    long = "é" * 40_000
    values = {
        "whole": ([1, None], "int64", [1, None]),
        "number": ([1, 0.5], "double", [1.0, 0.5]),
        "wide": ([2**60 + 1, 0.5], "string", [str(2**60 + 1), "0.5"]),
        "flag": ([True, False], "bool", [True, False]),
        "name": ([long, ""], "string", [long, ""]),
        "mixed": (["a", [1]], "string", ['"a"', "[1]"]),
        "labels": ([3, 4], "int64", [3, 4]),
    }
    records = [{"text": "ab"[i]} | {k: v[0][i] for k, v in values.items()} for i in range(2)]
    byte_tool.convert(byte_tool.save(records), *(f"--keep-field={name}" for name in values))
    exported(byte_tool, byte_tool.output, *order, to="parquet")
    assert "kept_labels" in byte_tool.done.stderr
    table = parquet_table(byte_tool.folder / "as-parquet").sort_by("kept_labels")
    for name, (_, kind, expected) in values.items():
        column = table[name.replace("labels", "kept_labels")]
        assert (str(column.type), column.to_pylist()) == (kind, expected)


def test_parquet_keeps_to_the_limit_that_it_names(byte_tool):
    lines = [f"{number} " * 200 for number in range(8000)] + ["x" * 2_000_000]
    byte_tool.convert(byte_tool.write("a.txt", "\n".join(lines)))
    arguments = ["export", byte_tool.output, "--to", "parquet", "-o", "x", "--shuffle"]
    message = byte_tool.run(*arguments, "--memory-limit", "64M", status=1).stderr
    run_within(byte_tool, named_limit(message), *arguments)
    assert parquet_table(byte_tool.folder / "x").num_rows == len(lines)


@pytest.mark.trainers
def test_datasets_loads_the_parquet_export(byte_tool):
    convert_chats(byte_tool)
    exported(byte_tool, byte_tool.output, "--file-size", "2K", to="parquet")
    folder = byte_tool.folder / "as-parquet"
    loaded = json.loads(run_python("-c", LOAD, folder, folder.parent / "cache", python=TRL).stdout)
    assert loaded == {"train": parquet_table(folder).to_pylist()}


def test_the_program_exports_to_llama_factory(byte_tool):
    documents = [document.ids.tolist() for document in convert_chats(byte_tool)]
    assert exported(byte_tool, "dataset", "-j2", to="llama-factory") == documents
    assert "template: chatml" in byte_tool.done.stdout
    assert "--ranks has no effect" in byte_tool.done.stderr
    arguments = ["export", "dataset", "--to", "llama-factory", "-o", "as-llama-factory"]
    assert "--overwrite" in byte_tool.run(*arguments, status=1).stderr.splitlines()[-1]
    done = byte_tool.run(*arguments, environment={"TOKENMILL_PYTHON": "no-python"}, status=1)
    assert "cannot run no-python" in only_complaint(done.stderr)
