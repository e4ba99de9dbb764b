"""Mixes and large shuffles."""

import json
import random
import re
from collections import Counter

import numpy as np
import pytest
from byte_tool import ByteTool
from exports import READERS, exported, flat, megatron_in
from harness import MIB, only_complaint
from python_datasets import permuted
from python_package import TRAINERS, run_python
from reader import ids_in
from test_memory import named_limit, run_within

READ_WITH_MEGATRON = """
import json, sys
from megatron.core.datasets.indexed_dataset import IndexedDataset
read = IndexedDataset(sys.argv[1])
print(json.dumps([read[i].tolist() for i in range(len(read))]))
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Every document starts with the letter of its dataset."""
    tool = ByteTool(tmp_path_factory.mktemp("sources"))
    generator = random.Random(1)
    for name, count, longest in (("a", 5000, 60), ("b", 300, 200), ("c", 40, 30)):
        lines = (f"{name}{n}" + "." * generator.randrange(longest) for n in range(count))
        flags = ["--part-size", "64K", "--compression", "gzip" if name == "b" else "none"]
        tool.convert(tool.write(f"{name}.txt", "\n".join(lines)), "-o", name, *flags)
    return [tool.folder / name for name in "abc"]


def by_source(documents, sources):
    letters = [ids_in(source)[0][0] for source in sources]
    return [[tuple(ids) for ids in documents if ids[0] == letter] for letter in letters]


@pytest.mark.parametrize("order", [[], ["--shuffle"]])
def test_a_mix_has_its_weights_and_its_size(tool, sources, order):
    flags = [*sources, "--weights", "5,4,1", "--tokens", "0.2M", *order]
    mixed = exported(tool, *flags, "--json")
    told = json.loads(tool.done.stdout)["sources"]
    for source, given, target, row in zip(
        sources, by_source(mixed, sources), (100_000, 80_000, 20_000), told, strict=True
    ):
        whole = list(map(tuple, ids_in(source)))
        assert abs(len(flat(given)) - target) <= max(map(len, whole)) / 2
        assert (row["documents"], row["tokens"]) == (len(given), len(flat(given)))
        assert row["epochs"] == pytest.approx(target / len(flat(whole)), 0.01)
        # No document is repeated before all have been used.
        for start in range(0, len(given), len(whole)):
            epoch = given[start : start + len(whole)]
            assert len(set(epoch)) == len(epoch)
            assert (epoch == [ids for ids in whole if ids in set(epoch)]) == (not order)
    for quarter in np.array_split(np.arange(len(mixed)), 4):
        shares = [len(flat(own)) for own in by_source([mixed[i] for i in quarter], sources)]
        assert np.array(shares) / sum(shares) == pytest.approx([0.5, 0.4, 0.1], abs=0.04)
    assert exported(tool, *flags, ranks=3) == mixed
    assert re.search(r" 40\.0% +2\.\d\d .*/b\n", tool.done.stdout)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--shuffle --split train --validation-share 0.2 --seed 3",
        "--tokens 50k --split validation --split-by content --validation-share 0.3",
        "--weights 0.7,0,0.3 --shuffle --seed 1 --shuffle-seed 2 --split train",
    ],
)
def test_every_format_gives_the_same_mix(tool, sources, flags):
    """The export to LLaMA-Factory computes the order in Python."""
    arguments = [*sources, *flags.split(), "--file-size", "40K"]
    mixed = exported(tool, *arguments)
    for target in READERS:
        expected = flat(mixed) if target == "cerebras" else mixed
        assert exported(tool, *arguments, to=target) == expected, target


def test_datasets_without_weights_are_exported_as_their_merge(tool, sources):
    tool.run("merge", *sources, "-o", "merged")
    for order in ([], ["--shuffle", "--seed", "4"]):
        assert exported(tool, *sources, *order) == exported(tool, "merged", *order)


@pytest.mark.parametrize("mix", [[], ["--tokens", "70000"]])
def test_the_shuffle_seed_changes_the_order_alone(tool, sources, mix):
    flags = [sources[0], "--split", "train", "--validation-share", "0.3", "--shuffle", *mix]
    first, second, third = (
        exported(tool, *flags, *seeds.split())
        for seeds in ("--seed 1", "--seed 1 --shuffle-seed 2", "--seed 2")
    )
    assert first != second
    assert sorted(first) == sorted(second) != sorted(third)
    assert exported(tool, *flags, "--seed", "1", "--shuffle-seed", "1") == first


def test_what_a_mix_cannot_do_is_said(tool, sources, corpus):
    def complaint(*arguments, status=1):
        done = tool.run("export", *arguments, "--to", "raw", "-o", "x", status=status)
        return only_complaint(done.stderr)

    tool.convert(corpus)
    assert "one tokenizer" in complaint(sources[0], tool.output)
    assert "would repeat" in complaint(sources[2], "--tokens", "1B")
    assert "no document" in complaint(sources[1], "--tokens", "1")
    assert not (tool.folder / "x").exists()
    assert "in place of 200" in complaint(sources[1], "--tokens", "200", status=0)


@pytest.mark.trainers
def test_megatron_reads_a_mix(tool, sources):
    mixed = exported(tool, *sources, "--weights", "1,1,1", "--tokens", "30k", "--shuffle", ranks=2)
    done = run_python("-c", READ_WITH_MEGATRON, tool.folder / "as-megatron", python=TRAINERS)
    assert json.loads(done.stdout.splitlines()[-1]) == mixed


def convert_numbered_lines(tool, megabytes, *flags):
    """Each line is its number, again and again. The ids take twice as much."""
    with (tool.folder / "a.txt").open("w") as file:
        for number in range(megabytes * 1000):
            print(f"{number:09} " * (20 + number % 161), file=file)
    tool.convert("a.txt", "--overwrite", *flags)
    (tool.folder / "a.txt").unlink()
    return megabytes * 1000


def lengths_in(prefix):
    index = np.fromfile(f"{prefix}.idx", np.uint8)
    return index[34 : 34 + 4 * int(index[18:26].view("<u8")[0])].view("<i4")


def bytes_read(tool, *arguments):
    """A shell's count includes that of the children that it has waited for."""
    wrapper = ["bash", "-c", '"$@" >&2 && grep rchar /proc/$$/io', "-"]
    done = tool.run(*arguments, wrapper=wrapper)
    return int(done.stdout.split()[1]), done.stderr


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize("megabytes", [30, pytest.param(800, marks=pytest.mark.long)])
def test_a_large_shuffle_reads_the_ids_twice(byte_tool, compression, megabytes):
    count = convert_numbered_lines(byte_tool, megabytes, "--compression", compression)
    arguments = ["export", "dataset", "--to", "megatron", "-o", "out/x", "--shuffle"]
    limit = named_limit(byte_tool.run(*arguments, "--memory-limit", "1M", status=1).stderr)
    read, messages = bytes_read(byte_tool, *arguments, "--memory-limit", f"{limit}M")
    size = (byte_tool.folder / "out/x.bin").stat().st_size
    print(f"{size / limit / MIB:.1f} times the limit: read {read / size:.2f} times the ids")
    assert read < (2.3 if megabytes < 100 else 3.5) * size
    assert "sorting takes up to" in messages
    assert {path.name for path in byte_tool.folder.iterdir()} == {"dataset", "out"}
    order = np.array(permuted(count, 0, 0))
    assert np.array_equal(lengths_in(byte_tool.folder / "out/x"), 10 * (20 + order % 161) + 1)


def test_ranks_shuffle_within_the_limit_in_the_scratch_folder(byte_tool):
    count = convert_numbered_lines(byte_tool, 20, "--part-size", "1M")
    arguments = ["export", "dataset", "--to", "megatron", "-o", "x", "--shuffle", "--scratch", "s"]
    limit = named_limit(byte_tool.run(*arguments, "--memory-limit", "1M", ranks=3, status=1).stderr)
    assert " in s until" in run_within(byte_tool, limit, *arguments, ranks=3).stderr
    assert not list((byte_tool.folder / "s").iterdir())
    documents = ids_in(byte_tool.output)
    assert megatron_in(byte_tool.folder / "x") == [documents[i] for i in permuted(count, 0, 0)]


def test_all_ranks_can_send_to_one(byte_tool):
    convert_numbered_lines(byte_tool, 8, "--part-size", "256K")
    arguments = ["dataset", "--shuffle", "--memory-limit", "80M", "--file-size", "1G"]
    shuffled = exported(byte_tool, *arguments, to="raw", ranks=5)
    assert Counter(map(len, shuffled)) == Counter(map(len, ids_in(byte_tool.output)))
    assert shuffled == exported(byte_tool, *arguments, to="raw")
