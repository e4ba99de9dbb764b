"""Packed rows, text and conversations in one mix, and the exports nanotron and jsonl."""

import json
import random

import numpy as np
import pytest
from byte_tool import EOS, decoded
from chat_records import sharegpt
from exports import content_of, exported, flat, nanotron_in, numbered_words, parquet_table
from harness import make_texts, only_complaint, write_jsonl
from python_package import TRL, run_python
from reader import ids_in, labelled_in
from test_filters import DATATROVE
from test_memory import named_limit, run_within

import tokenmill

READ_WITH_DATATROVE = """
import json, sys
sys.path.append(sys.argv[1])
from datatrove.utils.dataset import DatatroveFolderDataset
width = int(sys.argv[3])
windows = DatatroveFolderDataset(sys.argv[2], 15, token_size=width, return_positions=True)
print(json.dumps([{k: v.tolist() for k, v in windows[i].items()} for i in range(len(windows))]))
"""


def convert_both(tool):
    """In `text` the letter t is trained on. In `chats`, a is, and q is not."""
    texts = [{"text": "t" * n, "id": n} for n in range(1, 200)]
    tool.convert(tool.save(texts), "--output", "text", "--keep-field", "id", "--part-size", "8K")
    chats = [sharegpt(f"human: {'q' * n}", f"gpt: {'a' * (n % 50)}a") for n in range(1, 100)]
    tool.convert(tool.save(chats, "b.jsonl"), "--output", "chats", "--template", "chatml")
    text = [[ids, ids] for ids in ids_in(tool.folder / "text")]
    return text + labelled_in(tool.folder / "chats")


def unpacked(table):
    """The ids and labels of each document."""
    for row in table.to_pylist():
        ends = np.cumsum(row["seq_lengths"]).tolist()
        assert ends[-1] == len(row["input_ids"])
        for start, end in zip([0, *ends], ends, strict=False):
            yield [row[name][start:end] for name in ("input_ids", "labels") if name in row]


def without_first_labels(documents):
    return sorted([ids, [-100, *labels[1:]]] for ids, labels in documents)


def test_real_conversations_fill_their_rows(tool, real_data):
    names = "azure-foundry/chat_train.jsonl fastchat/dummy_conversation.json"
    names += " llama-factory/alpaca_zh_demo.json llama-factory/glaive_toolcall_en_demo.json"
    tool.model = real_data / "tokenizers/qwen3/tokenizer.json"
    files = [real_data / "finetune" / name for name in names.split()]
    tool.convert(*files, "--template", "qwen", "--max-length", 4096)
    exported(tool, tool.output, "--pack", 4096, "--json", to="parquet")
    table = parquet_table(tool.folder / "as-parquet")
    lengths = list(map(len, table["input_ids"].to_pylist()))
    fill = sum(lengths) / (4096 * len(lengths))
    print(f"{len(lengths)} rows, {fill:.2%} full")
    assert (max(lengths) <= 4096, fill >= 0.98) == (True, True)
    assert json.loads(tool.done.stdout)["fill"] == pytest.approx(fill)
    assert sorted(unpacked(table)) == without_first_labels(labelled_in(tool.output))
    alone = content_of(tool.folder / "as-parquet")
    exported(tool, tool.output, "--pack", 4096, to="parquet", ranks=3)
    assert content_of(tool.folder / "as-parquet") == alone


@pytest.mark.parametrize("order", [[], ["--shuffle", "--file-size", "4M"]])
def test_packing_many_windows_keeps_to_the_limit_and_loses_nothing(byte_tool, order):
    generator = random.Random(2)
    lines = [f"{n} {'x' * int(generator.triangular(0, 500, 0))}" for n in range(60_000)]
    byte_tool.convert(byte_tool.write("a.txt", "\n".join(lines)), "--part-size", "1M")
    arguments = ["export", byte_tool.output, "--to", "parquet", "--pack", 512, *order]
    message = byte_tool.run(*arguments, "-o", "x", "--memory-limit", "64M", status=1).stderr
    done = run_within(byte_tool, named_limit(message), *arguments, "-o", "x", "--json")
    assert json.loads(done.stdout)["fill"] > 0.99
    table = parquet_table(byte_tool.folder / "x")
    assert sorted(ids for [ids] in unpacked(table)) == sorted(ids_in(byte_tool.output))
    byte_tool.run(*arguments, "-o", "y", ranks=2)
    assert parquet_table(byte_tool.folder / "y") == table


@pytest.mark.parametrize(
    "flags", [[], ["--shuffle"], ["--pack", 512], ["--pack", 2**17, "--shuffle"]]
)
def test_every_refusal_of_a_parquet_export_names_a_limit_that_works(byte_tool, flags):
    byte_tool.convert(byte_tool.write("a.txt", "one\ntwo\n"))
    arguments = ["export", byte_tool.output, "--to", "parquet", "-o", "x", *flags]
    limits = {
        named_limit(byte_tool.run(*arguments, "--memory-limit", f"{limit}M", status=1).stderr)
        for limit in range(32, 100, 6)
    }
    run_within(byte_tool, min(limits), *arguments)


def test_a_document_that_fits_no_row(byte_tool):
    byte_tool.convert(byte_tool.write("a.txt", "ab\n0123456789\ncd\n"))
    done = byte_tool.run("export", "dataset", "--to", "parquet", "--pack", 6, "-o", "x", status=1)
    assert "curate --max-length 6" in only_complaint(done.stderr)
    dataset = tokenmill.open(byte_tool.output)
    with pytest.raises(ValueError, match='overlong="split"'):
        tokenmill.pack(dataset, 6)
    with pytest.warns(UserWarning, match="drops 1 long documents, of 11 tokens"):
        [row] = tokenmill.pack(dataset, 6, overlong="drop")
    assert decoded(row.ids) == f"ab{EOS}cd{EOS}"
    rows = tokenmill.pack(dataset, 6, overlong="split")
    assert [decoded(row.ids) for row in rows] == ["012345", f"6789{EOS}", f"ab{EOS}cd{EOS}"]
    assert [decoded(d.ids) for d in rows.sources(1)] == [f"0123456789{EOS}"]


@pytest.mark.parametrize("order", [[], ["--shuffle", "-j2"]])
def test_a_mix_on_disk_trains_on_the_text_and_the_answers(byte_tool, order):
    expected = convert_both(byte_tool)
    exported(byte_tool, "text", "chats", *order, to="parquet")
    rows = parquet_table(byte_tool.folder / "as-parquet").to_pylist()
    assert sorted([row["input_ids"], row["labels"]] for row in rows) == sorted(expected)
    mask = [label != -100 for row in rows for label in row["labels"]]
    for target, name in (("raw", "tokens-00000.mask"), ("nanotron", "tokens-00000.ds.loss")):
        exported(byte_tool, "text", "chats", *order, to=target)
        assert np.fromfile(byte_tool.folder / f"as-{target}" / name, np.bool_).tolist() == mask
    exported(byte_tool, "text", "chats", *order, "--pack", 256, to="parquet")
    packed = parquet_table(byte_tool.folder / "as-parquet")
    assert sorted(unpacked(packed)) == without_first_labels(expected)


@pytest.mark.parametrize("target", ["megatron", "cerebras", "llm.c", "jsonl"])
def test_a_format_with_no_place_for_masks_refuses_the_mix(byte_tool, target):
    convert_both(byte_tool)
    done = byte_tool.run("export", "text", "chats", "--to", target, "-o", "out/x", status=1)
    assert "loss masks" in only_complaint(done.stderr)


def test_a_mix_in_python_trains_on_the_text_and_the_answers(byte_tool):
    expected = convert_both(byte_tool)
    both = [tokenmill.open(byte_tool.folder / name) for name in ("text", "chats")]
    collator = tokenmill.Collator(both[0], tensors="np")

    def rows_of(view):
        batches = (collator([item]) for item in view)
        return sorted([b["input_ids"][0].tolist(), b["labels"][0].tolist()] for b in batches)

    assert rows_of(tokenmill.mix(both, list(map(len, both)))) == sorted(expected)
    windows = []
    for documents in (expected[: len(both[0])], expected[len(both[0]) :]):
        ids, labels = map(flat, zip(*documents, strict=True))
        windows += [[ids[i : i + 64], labels[i : i + 64]] for i in range(0, len(ids) - 63, 64)]
    views = [dataset.windows(64).shuffled(seed=1) for dataset in both]
    assert rows_of(tokenmill.mix(views, list(map(len, views)))) == sorted(windows)


@pytest.mark.parametrize("order", [[], ["--shuffle", "-j2"]])
def test_a_missing_eos_is_reported_or_appended(byte_tool, order):
    convert_both(byte_tool)
    byte_tool.run("curate", "text", "-o", "pieces", "--max-length", 100, "--overlong", "split")
    pieces = exported(byte_tool, "pieces", *order)
    assert "100 of 299 documents do not end in the EOS" in byte_tool.done.stderr
    eos = tokenmill.open(byte_tool.folder / "text").eos_id
    ended = exported(byte_tool, "pieces", *order, "--append-eos")
    assert ended == [ids if ids[-1] == eos else [*ids, eos] for ids in pieces]
    assert "warning" not in byte_tool.done.stderr

    exported(byte_tool, "pieces", "chats", *order, "--append-eos", to="parquet")
    rows = parquet_table(byte_tool.folder / "as-parquet").to_pylist()
    chats = [
        [[*ids, eos], [*labels, -100]] for ids, labels in labelled_in(byte_tool.folder / "chats")
    ]
    expected = chats + [[ids, ids] for ids in ended]
    assert sorted([row["input_ids"], row["labels"]] for row in rows) == sorted(expected)


@pytest.mark.trainers
@pytest.mark.parametrize(("size", "width"), [(3000, 2), (70_000, 4)])
def test_datatrove_reads_the_nanotron_export(tool, size, width):
    documents = numbered_words(tool, size)
    assert exported(tool, tool.output, "--tokenizer-name", "org/m", to="nanotron") == documents
    folder = tool.folder / "as-nanotron"
    ids = flat(documents)
    assert (folder / "tokens-00000.ds.metadata").read_text().split()[:2] == [
        f"org/m|{width}",
        str(len(ids)),
    ]
    done = run_python("-c", READ_WITH_DATATROVE, DATATROVE, folder, width, python=TRL)
    windows = json.loads(done.stdout)
    assert flat(window["input_ids"] for window in windows) == ids[: len(ids) // 16 * 16]
    assert windows[0]["positions"][:10] == [*range(4), *range(5), 0]
    exported(tool, tool.output, "--file-size", "1K", to="nanotron", ranks=2)
    assert nanotron_in(folder) == documents


def records_in(folder):
    paths = sorted(folder.glob("*.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def test_the_jsonl_export_is_the_source(byte_tool):
    texts = [*make_texts(4, 300), f" \r\n\0\x7f\u2028 {EOS}", EOS, "e\u0301 <think>"]
    source = write_jsonl(byte_tool.folder / "a.jsonl", texts)
    byte_tool.convert(source, "--keep-field", "id", "--bos", "<|im_start|>")
    flags = ["--to", "jsonl", "-o", "x", "--file-size", "32K"]
    assert "warning" not in byte_tool.run("export", "dataset", *flags, ranks=2).stderr
    assert records_in(byte_tool.folder / "x") == [{"id": n, "text": t} for n, t in enumerate(texts)]
    byte_tool.convert("x", "--keep-field", "id", "--bos", "<|im_start|>", "--output", "again")
    assert ids_in(byte_tool.folder / "again") == ids_in(byte_tool.output)


@pytest.mark.parametrize("name", ["gpt2", "llama3", "bert"])
def test_real_text_comes_back_or_the_export_warns(tool, real_data, name):
    with (real_data / "corpora/multi.jsonl").open("rb") as file:
        lines = file.readlines()[::20]
    (tool.folder / "a.jsonl").write_bytes(b"".join(lines))
    tool.convert("a.jsonl", "--tokenizer", real_data / "tokenizers" / name / "tokenizer.json")
    done = tool.run("export", "dataset", "--to", "jsonl", "-o", "x")
    is_equal = records_in(tool.folder / "x") == [{"text": json.loads(x)["text"]} for x in lines]
    assert (is_equal, "loses text" in done.stderr) == (name != "bert", name == "bert")
