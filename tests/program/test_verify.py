import gzip
import os
import random
import shutil

import h5py
import numpy as np
import pytest
import xxhash
from harness import only_complaint, write_jsonl
from reader import arrays_in, flip_bit, ids_in


@pytest.fixture
def made(tool, corpus):
    (tool.folder / "a.jsonl").write_bytes(b"oops\n".join([corpus.read_bytes()] * 2))
    tool.convert("a.jsonl", "--part-size", "100K", "--bad-records", "skip")
    return tool


def fault(tool, *flags, **options):
    done = tool.verify(*flags, status=1, **options)
    assert done.stdout == ""
    return only_complaint(done.stderr)


def rewrite(path, name, change):
    """As a faulty writer would: with a checksum that matches."""
    with h5py.File(path, "r+") as file:
        values = file[name][:]
        change(values)
        file[name][:] = values
        file[name].attrs.modify("xxh3", np.uint64(xxhash.xxh3_64_intdigest(values.tobytes())))


def test_a_sound_dataset_on_any_number_of_ranks(made):
    verdicts = {made.verify("--against-input", "-j", ranks).stdout for ranks in (1, 2, 7)}
    assert len(verdicts) == 1
    assert f"digest {made.report()['digest']}\n1,200 documents encoded again" in verdicts.pop()


def test_a_flipped_bit_in_any_array(made):
    for path in (made.shards()[1], made.output / "index.h5"):
        sound = path.read_bytes()
        for array in arrays_in(path):
            for fraction in (0, 0.5, 1):
                flip_bit(path, array, fraction)
                assert f"{path} is damaged" in fault(made), array
                path.write_bytes(sound)


def test_a_flipped_bit_anywhere_is_named_or_harmless(tool):
    tool.convert(write_jsonl(tool.folder / "a.jsonl", ["one", "two"]))
    ids = ids_in(tool.output)
    generator = random.Random(1)
    for path in (tool.shards()[0], tool.output / "index.h5"):
        sound = path.read_bytes()
        for at in generator.sample([i for i, byte in enumerate(sound) if byte], 60):
            flipped = sound[at] ^ (1 << generator.randrange(8))
            path.write_bytes(sound[:at] + bytes([flipped]) + sound[at + 1 :])
            done = tool.verify(status=None)
            if done.returncode == 0:
                assert ids_in(tool.output) == ids, at
            else:
                assert str(tool.output) in only_complaint(done.stderr), at
        path.write_bytes(sound)


def test_missing_truncated_swapped_and_stray_shards_are_all_named(made):
    first, second, third, fourth = made.shards()[:4]
    first.unlink()
    os.truncate(second, second.stat().st_size - 1)
    spare = third.rename(made.output / "spare")
    fourth.rename(third)
    spare.rename(fourth)
    (made.output / "shards/stray.h5").touch()
    stderr = made.verify(status=1, ranks=2).stderr
    assert f"{first} is missing" in stderr
    assert all(f"{path} is not the " in stderr for path in (second, third, fourth))
    assert "stray.h5 is not in the index" in stderr
    assert "has 5 faults" in stderr


def test_a_shard_of_the_same_size_from_another_dataset(tool):
    for name, text in (("dataset", "12"), ("another", "21")):
        tool.convert(write_jsonl(tool.folder / "a.jsonl", [text]), "--output", tool.folder / name)
    other = next(tool.folder.glob("another/shards/*"))
    assert other.stat().st_size == tool.shards()[0].stat().st_size
    shutil.copy(other, tool.shards()[0])
    assert f"{other.name} is not the shard that the index records" in fault(tool)


@pytest.mark.parametrize(
    ("array", "change", "named"),
    [
        ("data", lambda ids: ids.put(5, 700), "it has id 700, in a vocabulary of 700"),
        ("data", lambda ids: ids.put(5, ids[5] ^ 1), "do not give its digest"),
        ("offsets", lambda at: at.put(1, at[3]), "/offsets is disordered"),
        ("offsets", lambda at: at.put(-1, at[-1] - 1), "/offsets does not span /data"),
        ("origin/starts", lambda at: at.put(-1, 1), "/origin does not span"),
        ("histogram/counts", lambda counts: counts.put(0, 1), "a histogram that is not"),
        ("document_starts", lambda at: at.put(1, at[1] + 1), "its totals are not"),
    ],
)
def test_wrong_content_under_a_right_checksum(made, array, change, named):
    in_index = array in ("histogram/counts", "document_starts")
    rewrite(made.output / "index.h5" if in_index else made.shards()[0], array, change)
    assert named in fault(made)


def test_the_files_beside_the_shards(made):
    rejected = next(made.output.glob("rejected/*"))
    for path, named in (
        (rejected, "lists 0 of 1"),
        (made.output / "tokenizer/tokenizer.model", ""),
    ):
        sound = path.read_bytes()
        path.write_bytes(sound[:-1])
        assert f"{path} {named}" in fault(made)
        path.write_bytes(sound)
    (made.output / "index.h5").unlink()
    assert "not finished" in fault(made)


def test_against_an_input_that_has_changed_or_moved(made):
    corpus = made.folder / "a.jsonl"
    corpus.write_bytes(corpus.read_bytes().replace(b'"text": "', b'"text":"Z', 1))
    made.verify()
    message = fault(made, "--against-input")
    assert f"document 0 in {made.shards()[0]} is not what {corpus}, byte 0 gives now" in message
    corpus.unlink()
    assert "the input a.jsonl is not found" in fault(made, "--against-input")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("a.txt.gz", ["--document", "file", "--cut-text-at", "20K", "--bos", "<s>"]),
        ("a.txt", ["--document", "paragraph", "--max-length", "50", "--overlong", "split"]),
        ("a.txt", ["--separator", ", ", "--max-length", "9", "--encoding", "CP1251"]),
        ("a.jsonl.gz", ["--text-pattern", "{id}: {text}", "--add-token", "😀"]),
    ],
)
def test_against_input_follows_the_jobs_options(tool, corpus, texts, name, flags):
    content = corpus.read_bytes() if "jsonl" in name else "\n\n".join(texts).encode()
    (tool.folder / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    tool.convert(name, *flags, "--invalid-utf8", "replace", "--part-size", "50K")
    assert "gave the same ids" in tool.verify("--sample", 300).stdout
