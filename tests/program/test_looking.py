"""Random documents, search, decode, slices, windows with boundaries, and suggestions."""

import json
import multiprocessing

import numpy as np
import pytest
from chat_records import sharegpt
from harness import PROGRAM, only_complaint

import tokenmill


@pytest.fixture
def dataset(tool, corpus, monkeypatch):
    monkeypatch.setenv("TOKENMILL", str(PROGRAM))
    tool.convert(corpus, "--part-size", "16K")
    return tokenmill.open(tool.output)


def numbers_shown(tool, *flags, **options):
    done = tool.run("inspect", tool.output, "--json", *flags, **options)
    return [json.loads(line)["document"] for line in done.stdout.splitlines()]


def test_random_documents(tool, dataset):
    drawn = numbers_shown(tool, "--random", 5, "--seed", 1)
    assert (
        drawn
        == numbers_shown(tool, "--random", 5, "--seed", 1)
        != numbers_shown(tool, "--random", 5)
    )
    assert sorted(numbers_shown(tool, "--random", 9999)) == list(range(len(dataset)))
    shown = tool.run("inspect", tool.output, "--random", 2, "--seed", 1).stdout
    assert shown.startswith(tool.run("inspect", tool.output, "--document", drawn[0]).stdout)


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_search_does_not_depend_on_the_tokens(tool, dataset, texts, ranks):
    for sought in (next(text for text in texts if len(text) > 200)[101:104], "😀的", "\\"):
        expected = [number for number, text in enumerate(texts) if sought in text]
        assert numbers_shown(tool, "--search", sought, "--limit", 999, ranks=ranks) == expected
    done = tool.run("inspect", tool.output, "--search", "\\", "--limit", 2, ranks=ranks)
    assert done.stdout.startswith(f"Document {expected[0]}, from ")
    assert (len(done.stdout.splitlines()), "raise --limit" in done.stderr) == (4, True)


def test_a_search_across_blocks_and_for_special_tokens(byte_tool):
    byte_tool.convert(byte_tool.write("a.txt", "." * 65_533 + "needle\nnee\ndle"))
    assert numbers_shown(byte_tool, "--search", "needle") == [0]
    assert numbers_shown(byte_tool, "--search", "ee<|endoftext|>") == [1]
    assert "no document" in byte_tool.run("inspect", "dataset", "--search", "Needle").stderr


def decode_first(dataset):
    return dataset.decode(dataset[0])


def test_decode(dataset, texts):
    assert [dataset.decode(ids) for ids in dataset[:50]] == texts[:50]
    assert dataset.decode(dataset[0].tolist(), special_tokens=True).endswith("</s>")
    assert dataset.decode([]) == ""
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(decode_first, [dataset] * 4) == [texts[0]] * 4
    assert decode_first(dataset) == texts[0]
    with pytest.raises(ValueError, match="no id -100"):
        dataset.decode([1, -100])


def test_decode_without_the_program(byte_tool, monkeypatch):
    byte_tool.convert(byte_tool.write("a.txt", "é <x> ."), "--add-token", "<x>")
    monkeypatch.delenv("TOKENMILL", raising=False)
    monkeypatch.setenv("PATH", "")
    assert decode_first(tokenmill.open(byte_tool.output)) == "é <x> ."


def test_any_view_has_slices(dataset):
    for view in (dataset, dataset.windows(50).shuffled()):
        every = [ids.tolist() for ids in view]
        for part in (slice(3, 9), slice(None, None, -7), slice(-2, None), slice(5, 2)):
            assert [ids.tolist() for ids in view[part]] == every[part]
            assert view[part].lengths().tolist() == list(map(len, every[part]))


@pytest.mark.parametrize(("length", "stride"), [(1, 997), (64, None), (3000, 2001)])
def test_windows_know_their_documents(dataset, length, stride):
    for source in (dataset, dataset.shuffled(1)):
        starts = np.concatenate([np.arange(size) == 0 for size in source.lengths()])
        bare, windows = (source.windows(length, stride, boundaries=b) for b in (False, True))
        assert len(bare) == len(windows) > 10
        for number, window in enumerate(windows):
            at = number * (stride or length)
            firsts = [0, *(np.flatnonzero(starts[at + 1 : at + length]) + 1)]
            assert np.array_equal(window.ids, bare[number])
            assert window.boundaries.tolist() == [*firsts, length]
            assert np.flatnonzero(window.position_ids == 0).tolist() == firsts
            assert np.array_equal(window.mask, window.position_ids > 0)


def test_a_batch_of_windows_keeps_documents_apart_and_masks_whole(byte_tool):
    records = [sharegpt(f"human: {'q' * n}", "gpt: aaa") for n in range(1, 30)]
    byte_tool.convert(byte_tool.save(records), "--template", "chatml")
    dataset = tokenmill.open(byte_tool.output)
    windows = dataset.windows(100, boundaries=True)
    batch = tokenmill.Collator(dataset, packing="sdpa", tensors="np")([windows[0], windows[1]])
    masks = np.concatenate([document.mask for document in dataset.documents()])[:200]
    assert np.array_equal(
        batch["labels"].ravel() != -100, masks * (batch["position_ids"].ravel() > 0)
    )
    assert batch["cu_seq_lens_q"].tolist() == [
        *windows[0].boundaries,
        *windows[1].boundaries[1:] + 100,
    ]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("convret a", "convert"),
        ("train a", "train-tokenizer"),
        ("convert a --tokeniser=x", "--tokenizer"),
        ("convert a --max_length 3", "--max-length"),
        ("convert a --memory 1G", "--memory-limit"),
        ("convert --config job.ini", "overwrite"),
        ("export a --to llmc -o x", "llm.c"),
        ("export a --to raw -o x --split val", "validation"),
        ("curate a -o x --dedup naer", "near"),
        ("convert a --zzz", None),
    ],
)
def test_did_you_mean(tool, words, meant):
    (tool.folder / "job.ini").write_text("overwite = true")
    message = only_complaint(tool.run(*words.split(), status=2).stderr)
    assert message.endswith(f'did you mean "{meant}"?') if meant else "mean" not in message
