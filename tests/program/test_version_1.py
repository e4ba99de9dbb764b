"""The committed datasets of format version 1, which both readers must always open."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ROOT
from reader import digest_in

import tokenmill

DATASETS = ROOT / "tests/datasets/v1"
KINDS = ["text", "chat", "preference"]


def expected_in(kind):
    return list(map(json.loads, (DATASETS / f"{kind}.expected.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("kind", KINDS)
def test_the_python_reader(kind):
    dataset = tokenmill.open(DATASETS / kind, media_dir="/media", verify=True)
    assert dataset.kind == kind
    for document, expected in zip(dataset.documents(), expected_in(kind), strict=True):
        assert document.ids.tolist() == expected["ids"]
        assert (None if kind == "text" else document.mask.tolist()) == expected["loss_mask"]
        assert document.origin == (expected["file"], expected["position"])
        paths = [Path(path) for media in document.media for path in media.paths]
        assert paths == [Path("/media", file["path"]) for file in expected["media"]]
        names = {0: "image", 2: "frames"}
        assert [(media.kind, list(media.grid)) for media in document.media] == [
            (names[file["kind"]], file["grid"]) for file in expected["media"] if file["kind"] != 3
        ]


@pytest.mark.parametrize("kind", KINDS)
def test_the_program(tool, kind):
    tool.run("verify", DATASETS / kind)
    for number, expected in enumerate(expected_in(kind)):
        shown = tool.run("inspect", DATASETS / kind, "--document", number, "--json").stdout
        found = {"loss_mask": None, "media": []} | json.loads(shown)
        expected["text"] = expected["text"].removesuffix("</s>")  # Shown without the EOS.
        for document in (found, expected):
            document["media"] = [(file["path"], file["grid"]) for file in document["media"]]
        assert {key: found[key] for key in expected} == expected


def test_an_unfinished_dataset_resumes(tool):
    unfinished = DATASETS / "unfinished"
    shutil.copytree(unfinished / "dataset", tool.output)
    tool.model = DATASETS / "text/tokenizer"
    tool.convert(unfinished / "corpus.jsonl", ranks=2)
    assert tool.report()["parts_reused"] == 2
    assert digest_in(tool.output) == (unfinished / "digest.txt").read_text().strip()
    assert not list(tool.output.rglob("*.partial"))
