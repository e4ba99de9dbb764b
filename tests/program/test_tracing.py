"""From an export's sequences, and from the items of a view, back to their documents."""

import json
import random
import shutil

import numpy as np
import pytest
from chat_records import pair
from exports import exported, flat
from harness import make_texts, only_complaint, write_jsonl
from reader import digest_in, expected_ids

import tokenmill

MIX = ["web", "books", "--weights", "3,1", "--tokens", "400k", "--shuffle", "--split", "train"]


@pytest.fixture
def datasets(tool):
    for seed, name in enumerate(("web", "books")):
        corpus = write_jsonl(tool.folder / f"{name}.jsonl", make_texts(seed, 500))
        tool.convert(corpus.name, "--output", name, "--part-size", "32K")
    return [tokenmill.open(tool.folder / name) for name in ("web", "books")]


def text_at(folder, file, position):
    with (folder / file).open("rb") as source:
        source.seek(position)
        return json.loads(source.readline())["text"]


def inspect(tool, *arguments):
    return list(map(json.loads, tool.run("inspect", *arguments, "--json").stdout.splitlines()))


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("megatron", ["-j2"]),
        ("raw", ["--file-size", "64K", "-j2"]),
        ("llm.c", []),
        ("nanotron", []),
        ("parquet", ["--file-size", "200K", "--pack", "2048"]),
        ("llama-factory", []),
    ],
)
def test_random_sequences_lead_to_their_text(tool, datasets, target, flags):
    sequences = exported(tool, *MIX, *flags, to=target)
    traces = inspect(tool, f"as-{target}", "--random", 1000, "--seed", 1)
    assert len({trace["sequence"] for trace in traces}) == min(1000, len(sequences))
    assert len(traces) == 1000 or "--pack" in flags
    texts = [text_at(tool.folder, d["file"], d["position"]) for t in traces for d in t["documents"]]
    assert flat(expected_ids(tool.model, texts)) == flat(sequences[t["sequence"]] for t in traces)
    by_folder = {str(dataset.folder): dataset for dataset in datasets}
    for trace in traces:
        parts = [by_folder[d["dataset"]][d["document"]].tolist() for d in trace["documents"]]
        assert flat(parts) == sequences[trace["sequence"]]

    ends = np.cumsum(list(map(len, sequences)))
    for token, number in (
        (0, 0),
        (ends[99] - 1, 99),
        (ends[99], 100),
        (ends[-1] - 1, len(ends) - 1),
    ):
        found = inspect(tool, f"as-{target}", "--token", token)
        assert found[0]["sequence"] == number
    assert found == inspect(tool, f"as-{target}", "--document", number)
    [manifest] = inspect(tool, f"as-{target}")
    assert [source["digest"] for source in manifest["sources"]] == [d.digest for d in datasets]
    assert manifest["options"]["split"] == ["train"]


def test_a_dataset_may_move_with_its_export_and_not_change(tool, datasets):
    exported(tool, "web", to="raw")
    assert "from web.jsonl, position 0" in tool.run("inspect", "as-raw", "--document", 0).stdout
    done = tool.run("inspect", "as-raw", "--document", 500, status=1)
    assert "from 0 to 499" in only_complaint(done.stderr)
    for name in ("web", "as-raw"):
        shutil.move(tool.folder / name, tool.folder / "moved" / name)
    [trace] = inspect(tool, "moved/as-raw", "--document", 7)
    assert (trace["dataset"], trace["document"]) == (str(tool.folder / "moved/web"), 7)
    digest = digest_in(tool.folder / "moved/web")
    tool.convert("books.jsonl", "--output", "moved/web", "--overwrite")
    done = tool.run("inspect", "moved/as-raw", "--document", 7, status=1)
    assert f"document 7 of the dataset with digest {digest}" in only_complaint(done.stderr)


def test_a_row_of_pairs_leads_to_both_sides(byte_tool):
    pairs = [pair(f"human: {n}", chosen="yes", rejected="no") for n in range(5)]
    byte_tool.convert(byte_tool.save(pairs), "--template", "chatml")
    byte_tool.run("export", "dataset", "--to", "llama-factory", "-o", "x")
    [trace] = inspect(byte_tool, "x", "--document", 3)
    assert [document["document"] for document in trace["documents"]] == [6, 7]
    assert [d.number for d in tokenmill.open(byte_tool.output).pairs().sources(3)] == [6, 7]


VIEWS = {
    "documents": lambda train: train,
    "packed": lambda train: tokenmill.pack(train[:300], 1024),
    "windows": lambda train: train.windows(100, 60),
    "boundaries": lambda train: train.windows(100, boundaries=True),
}


@pytest.mark.parametrize("kind", VIEWS)
def test_random_items_of_a_view_lead_to_their_text(tool, datasets, kind):
    views = [VIEWS[kind](dataset.split(0.1)[0].shuffled(seed=2)) for dataset in datasets]
    view = tokenmill.mix(views, [3, 1], size=5000).shuffled(seed=3)[10:]
    for number in random.Random(1).sample(range(len(view)), 1000):
        item, sources = view[number], view.sources(number)
        ids = np.asarray(getattr(item, "ids", item)).tolist()
        whole = flat(document.ids.tolist() for document in sources)
        starts = range(
            max(0, len(whole) - len(ids) - len(sources[-1].ids) + 1), len(sources[0].ids)
        )
        assert any(whole[start : start + len(ids)] == ids for start in starts)
        assert ids == whole or kind in ("windows", "boundaries")
        if number % 50 == 0:
            texts = [text_at(tool.folder, d.origin.file, d.origin.position) for d in sources]
            assert flat(expected_ids(tool.model, texts)) == whole
