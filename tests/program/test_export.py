"""Exports to Megatron and Cerebras, and what all formats share."""

import json
import os
import subprocess
from itertools import count

import pytest
from chat_models import make_model
from chat_records import pair, sharegpt
from exports import READERS, cerebras_in, export, flat, megatron_in, numbered_words
from harness import MPI_SETTINGS, ROOT, Tool, faults, only_complaint
from reader import flip_bit, ids_in
from test_memory import run_within

import tokenmill

WITH_MEGATRON = """
import json, sys, numpy, torch
from megatron.core.datasets.indexed_dataset import DType, IndexedDataset, IndexedDatasetBuilder
for prefix, vocab_size, documents in json.load(sys.stdin):
    builder = IndexedDatasetBuilder(prefix + "-theirs.bin", dtype=DType.optimal_dtype(vocab_size))
    for ids in documents:
        builder.add_document(torch.tensor(ids), [len(ids)])
    builder.finalize(prefix + "-theirs.idx")
    read = IndexedDataset(prefix)
    assert [read[i].tolist() for i in range(len(read))] == documents
"""


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, model, corpus):
    """Of several shards, compressed and not."""
    tool = Tool(tmp_path_factory.mktemp("export"), model)
    tool.convert(corpus, "--part-size", "64K", "--output", "plain")
    tool.convert(corpus, "--part-size", "64K", "--output", "packed", "--compression", "gzip")
    tool.run("merge", "plain", "packed", "--output", tool.output)
    return tool.output


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_whole_in_order(tool, dataset, ranks):
    documents = ids_in(dataset)
    assert "1,200 documents" in export(tool, dataset, "megatron", ranks=ranks).stdout
    assert megatron_in(tool.folder / "out/x") == documents
    export(tool, dataset, "cerebras", "--file-size", "100K", ranks=ranks)
    assert cerebras_in(tool.folder / "out/x") == flat(documents)
    names = ["x", "x.bin", "x.export.json", "x.idx", "x.sources"]
    assert sorted(path.name for path in (tool.folder / "out").iterdir()) == names


def test_at_most_256_files_for_cerebras(tool, dataset):
    export(tool, dataset, "cerebras", "--file-size", "1")
    assert len(list((tool.folder / "out/x").glob("[!.]*"))) == 256
    assert cerebras_in(tool.folder / "out/x") == flat(ids_in(dataset))


@pytest.mark.parametrize("side", ["train", "validation"])
def test_a_side_is_that_of_the_python_package(tool, dataset, side):
    flags = ["--split", side, "--validation-share", "0.1", "--seed", "7", "--overwrite"]
    train, validation = tokenmill.open(dataset).split(0.1, seed=7)
    view = train if side == "train" else validation
    expected = [view[i].tolist() for i in range(len(view))]
    assert len(expected) == (1080 if side == "train" else 120)
    export(tool, dataset, "megatron", *flags, "--shuffle", ranks=2 if side == "train" else None)
    assert megatron_in(tool.folder / "out/x") == expected
    export(tool, dataset, "cerebras", *flags, "--shuffle", "--file-size", "30K")
    assert cerebras_in(tool.folder / "out/x") == flat(expected)

    export(tool, dataset, "megatron", *flags)
    in_order = megatron_in(tool.folder / "out/x")
    assert sorted(in_order) == sorted(expected)
    whole = iter(ids_in(dataset))
    assert all(document in whole for document in in_order)


@pytest.mark.parametrize(("size", "width"), [(65499, 2), (65500, 4), (70000, 4)])
def test_the_width_that_megatron_chooses(tool, size, width):
    documents = numbered_words(tool, size)
    export(tool, tool.output, "megatron")
    assert megatron_in(tool.folder / "out/x") == documents
    assert (tool.folder / "out/x.bin").stat().st_size == width * len(flat(documents))


@pytest.mark.trainers
def test_byte_for_byte_what_megatron_writes(tool, dataset):
    tool.run("export", dataset, "--to", "megatron", "--output", "small", ranks=3)
    jobs = [("small", 700, ids_in(dataset))]
    for size in (65499, 65500, 70000):
        jobs.append((f"of{size}", size, numbered_words(tool, size)))
        tool.run("export", tool.output, "--to", "megatron", "--output", f"of{size}", ranks=2)
    python = os.environ.get("TOKENMILL_LLAMA_FACTORY", ROOT / "build/llama-factory/bin/python")
    given = json.dumps(jobs).encode()
    subprocess.run([python, "-c", WITH_MEGATRON], input=given, cwd=tool.folder, check=True)
    for prefix, _, _ in jobs:
        for suffix in (".bin", ".idx"):
            ours, theirs = (tool.folder / f"{prefix}{whose}{suffix}" for whose in ("", "-theirs"))
            assert ours.read_bytes() == theirs.read_bytes()


def test_a_shuffle_of_more_than_fits_in_memory(tool):
    lines = [f"{number % 10}" * (1 + number % 7) for number in range(70)] * 6000
    (tool.folder / "a.txt").write_text("\n".join([*lines, "1 2 " * 1_500_000]))
    tool.convert("a.txt", "--cut-text-at", "64M")
    arguments = ["export", tool.output, "--to", "megatron", "--output", "x", "--shuffle"]
    least = only_complaint(tool.run(*arguments, "--memory-limit", "1M", status=1).stderr)
    run_within(tool, int(least.split("--memory-limit ")[1].split("M")[0]), *arguments)
    tight = [(tool.folder / name).read_bytes() for name in ("x.bin", "x.idx")]
    tool.run(*arguments, "--overwrite")
    assert [(tool.folder / name).read_bytes() for name in ("x.bin", "x.idx")] == tight
    assert len(tight[0]) == 2 * tool.report()["tokens"] > 6_000_000


@pytest.mark.parametrize("target", ["megatron", "cerebras", "llm.c"])
def test_masks_are_never_lost(tool, target):
    tool.model = make_model(tool.folder / "model", "qwen")

    def convert(record, *flags):
        (tool.folder / "a.jsonl").write_text(json.dumps(record))
        tool.convert("a.jsonl", "--template", "qwen", "--overwrite", *flags)

    for record in (sharegpt("human: q", "gpt: a"), pair("human: q", chosen="a", rejected="b")):
        convert(record)
        assert "loss masks" in only_complaint(export(tool, tool.output, target, status=1).stderr)
        assert not (tool.folder / "out").exists()
    convert(sharegpt("human: q", "gpt: a"), "--train-on-prompt")
    export(tool, tool.output, target)


@pytest.mark.parametrize("target", ["megatron", "cerebras"])
@pytest.mark.parametrize("order", [[], ["--shuffle", "-j2"]])
def test_a_damaged_shard_is_named(tool, corpus, target, order):
    tool.convert(corpus)
    flip_bit(tool.shards()[0], "data")
    assert tool.shards()[0].name in export(tool, tool.output, target, *order, status=1).stderr
    assert not (tool.folder / "out").exists()


@pytest.mark.parametrize("target", ["megatron", "cerebras", "raw", "parquet"])
@pytest.mark.parametrize("ending", ["", " kill"])
def test_an_unfinished_export_never_looks_complete(tool, dataset, target, ending):
    """Each run replaces an earlier export, and is broken off at another sync."""
    read = READERS[target]
    place = tool.folder / "out/x"
    flags = ["--file-size", "400K", "--overwrite"]
    results = []
    for order in (["--shuffle"], []):
        export(tool, dataset, target, *flags, *order)
        results.append(read(place))
    for nth in count(1):
        wrapper = faults(path=tool.folder / "out", fault=f"sync {nth}{ending}")
        done = export(tool, dataset, target, *flags, "--shuffle", wrapper=wrapper, status=None)
        try:
            assert read(place) in results
        except (OSError, ValueError):
            assert done.returncode != 0
            export(tool, dataset, target, "--file-size", "400K")
        if done.returncode == 0:
            break
    assert nth > 4
    assert read(place) == results[0]
    assert not list(tool.folder.glob("out/**/*.partial"))


def test_what_is_there_is_kept(tool, dataset):
    (tool.folder / "out/x").mkdir(parents=True)
    for name in ("x.bin", "x/mine.h5"):
        (tool.folder / "out" / name).write_text("mine")
    assert "x.bin exists" in export(tool, dataset, "megatron", status=1).stderr
    assert "mine.h5" in export(tool, dataset, "cerebras", "--overwrite", status=1).stderr
    assert [(tool.folder / "out" / n).read_text() for n in ("x.bin", "x/mine.h5")] == ["mine"] * 2
    (tool.folder / "out/x/mine.h5").unlink()
    export(tool, dataset, "cerebras")
    assert "--overwrite" in export(tool, dataset, "cerebras", status=1).stderr


def test_hosts_that_share_no_filesystem_are_refused(tool, dataset):
    own = Tool.command("export", dataset, "--to", "megatron", "--output", "x")
    launch = []
    for host in "ab":
        (tool.folder / host).mkdir()
        launch += [":", "-n", "1", "--wdir", tool.folder / host, *own]
    command = ["mpirun", "--oversubscribe", *launch[1:]]
    done = subprocess.run(command, env=os.environ | MPI_SETTINGS, capture_output=True, text=True)
    assert "export on one host" in only_complaint(done.stderr)
    assert not list(tool.folder.glob("*/x*"))


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--to", "megatorn"], 'did you mean "megatron"?'),
        (["--split-by", "content"], "--split"),
        (["--shuffle-seed", "1"], "--shuffle"),
        (["--media-dir", "a"], "llama-factory"),
        (["--weights", "1,2"], "2 numbers for 1 dataset"),
        (["--weights", "1,"], "0.7,0.3"),
        (["--weights", "-1"], "0.7,0.3"),
        (["--weights", "0"], "above 0"),
        (["--tokens", "3 tokens"], "1.5B"),
        (["--to", "nemo"], "megatron"),
        (["--split", "train", "--validation-share", "10"], "between 0 and 1"),
        (["--validation-share", "0.1"], "--split"),
        (["--output", "out/"], "data/train"),
    ],
)
def test_wrong_usage(tool, dataset, flags, named):
    assert named in only_complaint(export(tool, dataset, "megatron", *flags, status=2).stderr)
