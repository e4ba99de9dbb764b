"""Shards with --compression gzip."""

import json

import h5py
import pytest
from chat_models import make_model
from chat_records import sharegpt
from harness import faults, only_complaint
from reader import digest_in, labelled_in
from test_export import numbered_words
from test_memory import convert_within, named_limit

GZIP = ["--compression", "gzip"]


def compressions(tool, array="data"):
    found = []
    for path in tool.shards():
        with h5py.File(path) as shard:
            found.append(shard[array].compression)
    return found


def test_the_same_dataset_in_less_room_and_the_least_memory(tool, large):
    tool.convert(large.path, "--output", "plain")
    plain = json.loads((tool.folder / "plain/report.json").read_text())
    least = named_limit(tool.refusal(large.path, *GZIP, "--memory-limit", "1M"))
    convert_within(tool, least, large.path, *GZIP)
    assert set(compressions(tool)) == {"gzip"}
    assert digest_in(tool.output) == large.digest
    assert tool.report()["output_bytes"] < 0.7 * plain["output_bytes"]
    tool.verify("--sample", 50)
    shown = [tool.run("inspect", at, "--document", 8999).stdout for at in ("plain", tool.output)]
    assert shown[0] == shown[1]


def test_masks_and_empty_shards(tool, texts):
    tool.model = make_model(tool.folder / "model", "qwen")
    records = [sharegpt(f"human: {text}", f"gpt: {text}") for text in [*texts, "a b" * 50_000]]
    (tool.folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = ["a.jsonl", "--template", "qwen", "--part-size", "128K"]
    tool.convert(*flags, "--output", "plain")
    tool.convert(*flags, *GZIP, ranks=2)
    assert set(compressions(tool, "loss_mask")) == {"gzip"}
    assert labelled_in(tool.output) == labelled_in(tool.folder / "plain")
    tool.verify()


def test_ids_of_four_bytes(tool):
    documents = numbered_words(tool, 70_000, *GZIP)
    assert compressions(tool) == ["gzip"]
    assert documents[1] == [1, 69_999, 50, 7, 2]


def test_a_job_goes_on_with_another_compression(tool, large):
    flags = [large.path, "--part-size", "2M"]
    killed = faults(path=tool.output / "shards", fault="rename 3 kill")
    tool.convert(*flags, *GZIP, wrapper=killed, status=-9)
    tool.convert(*flags)
    assert compressions(tool)[:3] == ["gzip", "gzip", None]
    assert digest_in(tool.output) == large.digest


@pytest.mark.parametrize("kib", [8, 200])
def test_a_write_that_fails(tool, large, kib):
    limited = ["bash", "-c", f'ulimit -f {kib}; exec "$@"', "-"]
    assert "File too large" in tool.refusal(large.path, *GZIP, wrapper=limited)
    assert not list(tool.output.glob("**/*.partial"))


def test_damage_is_named_and_mended(tool, corpus):
    tool.convert(corpus, *GZIP)
    digest = digest_in(tool.output)
    [path] = tool.shards()
    with h5py.File(path) as shard:
        chunk = shard["data"].id.get_chunk_info(0)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset + chunk.size // 2] ^= 1
    path.write_bytes(content)
    assert f"{path.name} is damaged" in only_complaint(tool.verify(status=1).stderr)
    tool.convert(corpus, *GZIP)
    assert digest_in(tool.output) == digest
