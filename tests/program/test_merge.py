import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import faults, only_complaint, write_jsonl
from reader import digest_in, expected_ids, ids_in


@pytest.fixture
def parts(tool, texts):
    """Datasets a, b and c, of which b was read in another way and has a rejected record."""
    write_jsonl(tool.folder / "a1.jsonl", texts[:100])
    write_jsonl(tool.folder / "a2.jsonl", texts[100:200])
    second = write_jsonl(tool.folder / "b.jsonl", texts[200:500])
    second.write_bytes(second.read_bytes().replace(b'"text"', b'"body"') + b"oops\n")
    write_jsonl(tool.folder / "c.jsonl", texts[500:])
    tool.convert("a1.jsonl", "a2.jsonl", "--output", "a", "--part-size", "20K")
    tool.convert("b.jsonl", "--output", "b", "--field", "body", "--bad-records", "skip")
    tool.convert("c.jsonl", "--output", "c")
    return tool


def merge(tool, *arguments, **options):
    return tool.run("merge", "--output", tool.output, *arguments, **options)


def test_a_corpus_grows_by_links(parts, texts):
    tool = parts
    merge(tool, "a", "b", "--output", "ab")
    merge(tool, "ab", "c")
    assert {path.stat().st_nlink for path in tool.shards()} == {2, 3}
    for name in ("a", "b", "c", "ab"):
        shutil.rmtree(tool.folder / name)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert tool.report()["records_dropped"] == {"invalid_json": 1}
    assert "600 documents encoded again" in tool.verify("--against-input").stdout
    assert "from b.jsonl" in tool.run("inspect", tool.output, "--document", 200).stdout


def test_across_filesystems_it_copies_and_goes_on_after_a_kill(parts):
    tool = parts
    merge(tool, "a", "b", "c")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        arguments = ["a", "b", "c", "--output", elsewhere]
        wrapper = faults(path=f"{elsewhere}/shards", fault="rename 3 kill")
        merge(tool, *arguments, wrapper=wrapper, status=-signal.SIGKILL)
        copied = {path: path.stat().st_ino for path in Path(elsewhere).glob("shards/*.h5")}
        merge(tool, *arguments)
        assert [path.stat().st_ino for path in copied] == list(copied.values()) != []
        assert digest_in(Path(elsewhere)) == digest_in(tool.output)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--eos", "none"], 'c was made with --eos "none", not 2, unlike a'),
        (["--add-token", "<x>"], "--add-token"),
        (["--special-tokens", "parse"], "--special-tokens"),
        (["--tokenizer", None], "another tokenizer"),
    ],
)
def test_other_tokens_are_refused(parts, unigram_model, flags, named):
    parts.convert("c.jsonl", "--output", "c", "--overwrite", flags[0], flags[1] or unigram_model)
    assert named in only_complaint(merge(parts, "a", "c", status=1).stderr)
    assert not parts.output.exists()


def test_no_dataset_is_replaced_unasked(parts):
    tool = parts
    assert "both merged and the output" in merge(tool, "a", "b", "--output", "a/", status=1).stderr
    assert "c holds a conversion" in merge(tool, "a", "b", "--output", "c", status=1).stderr
    merge(tool, "a", "b")
    assert "holds a merge" in merge(tool, "b", "a", status=1).stderr
    assert "holds a merge" in tool.convert("c.jsonl", status=1).stderr
    assert "the same documents" in merge(tool, "c", "c", "--overwrite").stderr
    assert ids_in(tool.output) == 2 * ids_in(tool.folder / "c")
    (tool.folder / "a/index.h5").unlink()
    assert "not finished" in merge(tool, "a", "b", status=1).stderr
