import json
import re

import h5py
import pytest
from harness import ROOT, only_complaint, write_jsonl
from reader import expected_ids, ids_in, reference


def test_inspect_shows_the_closing_summary_again(tool, corpus, texts):
    summary = tool.convert(corpus, ranks=2).stdout
    assert tool.run("inspect", tool.output).stdout == summary
    lengths = sorted(map(len, expected_ids(tool.model, texts)))
    shown = [lengths[at] for at in (0, 299, 539, 593, 599)]
    assert "min {}, p50 {}, p90 {}, p99 {}, max {}".format(*shown) in summary
    assert f"Tokens         {sum(lengths):,}\n" in summary
    assert "EOS            </s> (id 2)\n" in summary
    assert json.loads(tool.run("inspect", tool.output, "--json").stdout) == tool.report()


def test_inspect_decodes_a_document_of_a_moved_dataset_and_names_its_origin(tool, corpus, texts):
    tool.convert(corpus, "--part-size", "1K")
    tool.output.rename(tool.folder / "moved")
    lines = corpus.read_bytes().splitlines(keepends=True)
    for number in (0, 123, 599):
        position = sum(map(len, lines[:number]))
        assert json.loads(tool.run("inspect", "moved", "--document", number, "--json").stdout) == {
            "document": number,
            "file": str(corpus),
            "position": position,
            "text": texts[number],
            "ids": expected_ids(tool.model, [texts[number]])[0],
        }
        shown = tool.run("inspect", "moved", "--document", number).stdout
        assert f"from {corpus}, position {position}\n" in shown
        assert shown.endswith(f"\n\n{texts[number]}\n")
    assert "from 0 to 599" in tool.run("inspect", "moved", "--document", 600, status=1).stderr


def test_a_document_cannot_steer_the_terminal(tool):
    tool.convert(write_jsonl(tool.folder / "a.jsonl", ["a\x1b[2Jb"]))
    assert r"a\x1b[2Jb" in tool.run("inspect", tool.output, "--document", 0).stdout


def test_inspect_refuses_what_is_not_a_whole_dataset_of_this_format(tool, corpus):
    def complaint():
        return only_complaint(tool.run("inspect", tool.output, status=1).stderr)

    assert "not a dataset" in complaint()
    tool.convert(corpus)
    (tool.output / "report.json").unlink()
    assert "Documents      600" in tool.run("inspect", tool.output).stdout
    shard = tool.shards()[0]
    shard.unlink()
    assert f"{shard.name} is missing" in complaint()
    with h5py.File(tool.output / "index.h5", "r+") as index:
        index.attrs["format_version"] = 3
    assert "format version 3" in complaint()
    (tool.output / "index.h5").unlink()
    assert "not finished" in complaint()


def test_training_samples_the_whole_corpus_and_repeats_itself(tool, texts):
    regions = [[f"{text} {word} {word}" for text in texts] for word in ("first", "middle", "last")]
    corpus = write_jsonl(tool.folder / "a.jsonl", sum(regions, []))
    arguments = ["train-tokenizer", corpus, "--vocab-size", 500, "--sample-size", "40K", "--output"]
    tool.run(*arguments, "a.model")
    tool.run(*arguments, "new/b.model", ranks=2)
    tool.model = tool.folder / "a.model"
    assert tool.model.read_bytes() == (tool.folder / "new/b.model").read_bytes()
    pieces = reference(tool.model).encode("first middle last", out_type=str)
    assert pieces == ["▁first", "▁middle", "▁last"]
    assert "a.model exists" in only_complaint(tool.run(*arguments, "a.model", status=1).stderr)
    tool.convert(corpus)
    assert ids_in(tool.output) == expected_ids(tool.model, sum(regions, []))


def test_training_that_fails_leaves_no_file(tool, corpus):
    done = tool.run("train-tokenizer", corpus, "--vocab-size", 90000, "--output", "m", status=1)
    assert re.search(r"use --vocab-size \d+ or less", done.stderr)
    assert not list(tool.folder.iterdir())


def test_tasks_of_srun_that_mpi_does_not_join_are_refused(tool, corpus):
    assert "--mpi=pmix" in tool.refusal(corpus, environment={"SLURM_STEP_NUM_TASKS": "4"})


def test_version(tool):
    assert re.fullmatch(r"tokenmill \d+\.\d+\.\d+\n", tool.run("--version", ranks=2).stdout)


@pytest.mark.parametrize("command", ["convert", "inspect", "curate", "train-tokenizer"])
def test_the_manual_has_every_flag_of_the_help(tool, command):
    assert f"tokenmill {command} " in tool.run("--help").stdout
    flags = set(re.findall(r"--[a-z-]+", tool.run(command, "--help").stdout))
    pages = ["usage.md", "curating.md"] if command == "curate" else ["usage.md"]
    manual = "".join((ROOT / "docs" / page).read_text() for page in pages)
    assert flags <= set(re.findall(r"--[a-z-]+", manual))


def test_training_samples_all_along_one_long_record(tool):
    corpus = write_jsonl(tool.folder / "a.jsonl", ["first " * 100_000 + "last " * 100_000])
    arguments = ["train-tokenizer", corpus, "--vocab-size", 275, "--overwrite", "--output"]
    assert "training on 1.0 MiB" in tool.run(*arguments, "a.model").stderr
    tool.run(*arguments, "a.model", "--sample-size", "10K")
    assert reference(tool.folder / "a.model").piece_to_id("l") > 0
    assert "one of the inputs" in tool.run(*arguments, corpus, status=1).stderr
    assert "is a folder" in tool.run(*arguments, "new/", status=1).stderr
