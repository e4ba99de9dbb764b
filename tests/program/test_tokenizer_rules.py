"""Settings that the first release ignored change ids, and no dataset may mix old and new ids."""

import json
import shutil

import pytest
from compare import stored_ids
from folders import CASES, documents_of, write_settings
from harness import ROOT
from reader import flip_bit

import tokenmill

# Each is a dataset that the first release made: its model, input, flags and text.
OLD = {
    "offset": ("fairseq-offset/model", "fairseq-offset/text.txt", [], "plum pear"),
    "chat": (
        "added-tokens-ignored/sp",
        "added-tokens-ignored/data.jsonl",
        ["--template=chatml"],
        "<|im_start|> user\na<|im_end|> \n<|im_start|> assistant\n fig<|im_end|> \n",
    ),
}


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


@pytest.fixture(params=OLD)
def old(request, tool):
    """Puts an old dataset at the output. Returns the arguments that made it, and its text."""
    model, data, flags, text = OLD[request.param]
    shutil.copytree(ROOT / "tests/datasets/v1/ignored-settings" / request.param, tool.output)
    tool.model = CASES / model
    shutil.copy(CASES / data, tool.folder)
    return [data.split("/")[1], *flags], text


def test_an_old_dataset_is_decoded_by_the_old_rules(tool, old):
    shown = json.loads(tool.run("inspect", tool.output, "--document=0", "--json").stdout)
    assert shown["text"] == old[1]
    tool.verify()


def test_a_rerun_changes_nothing_and_says_how_to_upgrade(tool, old):
    before, ids = contents(tool.output), list(stored_ids(tool))
    messages = tool.convert(*old[0], ranks=2).stderr
    assert contents(tool.output) == before
    assert messages.count("convert it again with --overwrite") == 1
    assert documents_of(tool, tool.model, *old[0])[0] != ids
    assert "--overwrite" not in tool.convert(*old[0]).stderr


def test_a_damaged_shard_never_gets_new_ids(tool, old):
    ids = list(stored_ids(tool))
    flip_bit(tool.shards()[0], "data")
    if tool.convert(*old[0], status=None).returncode == 0:
        assert list(stored_ids(tool)) == ids
        tool.verify("--against-input")


def test_an_unfinished_job_is_refused(tool, old):
    (tool.output / "index.h5").unlink()
    assert "tokenizer settings" in tool.refusal(*old[0])


def test_old_and_new_ids_are_not_merged(tool, old):
    tool.convert(*old[0], "--output=new")
    done = tool.run("merge", tool.output, "new", "--output=merged", status=1)
    assert "tokenizer settings" in done.stderr


def test_only_settings_that_change_ids_are_part_of_the_job(tool):
    tool.model = shutil.copytree(CASES / "config-overrides/model", tool.folder / "model")
    text = CASES / "config-overrides/text.txt"

    def convert(*flags, status=0, **settings):
        write_settings(tool.model, tokenizer_config={"tokenizer_class": "GPT2Tokenizer"} | settings)
        return tool.convert(text, *flags, status=status).stderr

    convert(add_prefix_space=False)
    assert "tokenizer_settings_xxh3" not in tokenmill.open(tool.output).job
    assert "tokenizer settings" in convert(add_prefix_space=True, status=1)
    convert("--overwrite", add_prefix_space=True)
    assert "nothing is left to do" in convert(add_prefix_space=True, model_max_length=9)
    assert "tokenizer settings" in convert(add_prefix_space=True, pad_token="<new>", status=1)
    assert "tokenizer settings" in convert(status=1)
