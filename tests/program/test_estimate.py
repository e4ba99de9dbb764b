"""What estimate says, beside what convert then does."""

import json

import pytest
import saved
import zstandard
from chat_models import make_model
from chat_records import sharegpt
from harness import faults, write_jsonl
from test_memory import run_within


def estimate(tool, *arguments, **options):
    done = tool.run("estimate", "--tokenizer", tool.model, "--json", *arguments, **options)
    return json.loads(done.stdout)


def errors_of(tool, *arguments):
    """The relative errors in tokens, bytes on disk and documents."""
    foreseen = estimate(tool, *arguments)
    tool.convert(*arguments, "--overwrite")
    report = tool.report()
    assert report["peak_memory_bytes"] <= foreseen["memory_bytes"]
    disk = sum(path.stat().st_size for path in tool.output.rglob("*") if path.is_file())
    real = {"tokens": report["tokens"], "output_bytes": disk, "documents": report["documents"]}
    return [abs(foreseen[key] / value - 1) for key, value in real.items()]


@pytest.mark.parametrize("flags", [[], ["--max-length", "20", "--overlong", "split"]])
def test_a_small_corpus_is_counted_and_nothing_is_written(tool, corpus, texts, flags):
    wrapper = faults(path="/", log=tool.folder / "calls")
    foreseen = estimate(tool, corpus, "--output", tool.output, *flags, wrapper=wrapper)
    calls = (tool.folder / "calls").read_text() if (tool.folder / "calls").exists() else ""
    assert {line.split()[1] for line in calls.splitlines()} <= {"close"}
    assert not tool.output.exists()

    tool.convert(corpus, *flags)
    report = tool.report()
    assert foreseen["is_complete"]
    assert [foreseen[key] - report[key] for key in ("documents", "tokens")] == [0, 0]
    assert all(foreseen["lengths"][key] == report["lengths"][key] for key in ("p50", "p90", "p99"))
    assert texts[0].startswith(foreseen["example"]["text"][:10])
    assert foreseen["example"]["position"] == 0


def test_conversations(tool, texts):
    tool.model = make_model(tool.folder / "model", "qwen")
    records = [sharegpt(f"human: {text}", "gpt: yes") for text in ["q", *texts]] * 4
    (tool.folder / "a.json").write_text(json.dumps(records))
    tokens, disk, documents = errors_of(tool, "a.json", "--template", "qwen")
    assert (tokens, documents) == (0, 0)
    assert disk < 0.05
    shown = tool.run("estimate", "a.json", "--tokenizer", tool.model, "--template", "qwen").stdout
    assert "yes<|im_end|>" in shown.split("\n+")[1]


def test_bad_records_are_shown_and_do_not_stop_it(tool):
    (tool.folder / "a.jsonl").write_text('{"text": "a\\u001b[2J"}\n{"text": \n{"text": ""}\n')
    foreseen = estimate(tool, "a.jsonl", "-j", "5")
    assert [foreseen[key] for key in ("documents", "bad_records", "records_dropped")] == [1, 1, 2]
    assert "a.jsonl, byte 23: invalid JSON" in foreseen["problems"][0]
    assert list(foreseen["seconds_by_ranks"]) == ["1", "5"]
    shown = tool.run("estimate", "a.jsonl", "--tokenizer", tool.model, ranks=2).stdout
    assert shown.count("--bad-records skip") == 1
    assert "\x1b" not in shown


def test_a_corpus_with_no_documents(tool):
    foreseen = estimate(tool, write_jsonl(tool.folder / "a.jsonl", [""]))
    assert (foreseen["documents"], foreseen["example"]) == (0, None)


def test_books_among_short_records(tool, texts):
    """A window mostly begins inside a book, and the records after that are not like it."""
    block = saved.as_jsonl(["etaoin " * 30_000, *["的 1"] * 1000])
    (tool.folder / "a.jsonl").write_bytes(block * 200)
    tokens, disk, documents = errors_of(tool, "a.jsonl")
    assert max(tokens, disk) < 0.05
    assert documents < 0.15


def test_files_that_cannot_be_entered_midway(tool, texts):
    (tool.folder / "in").mkdir()
    for number in range(20):
        (tool.folder / f"in/{number}.jsonl.zst").write_bytes(
            zstandard.compress(saved.as_jsonl(texts))
        )
    (tool.folder / "in/a.csv").write_bytes(saved.as_table(texts * 40))
    (tool.folder / "in/a.parquet").write_bytes(saved.as_parquet({"text": texts * 40}))
    assert max(errors_of(tool, "in")) < 0.05
    run_within(tool, 128, "estimate", "in", "--tokenizer", tool.model)


@pytest.mark.parametrize(
    ("names", "model", "flags"),
    [
        ("en ru zh multi", "llama2/tokenizer.model", []),
        ("multi", "llama3", ["--compression", "gzip"]),
        *(
            pytest.param(names, model, flags, marks=pytest.mark.long)
            for names in ("en", "ru", "zh", "multi", "en ru zh multi")
            for model, flags in [("gpt2", []), ("qwen3", []), ("llama3", ["--compression", "gzip"])]
        ),
    ],
)
def test_within_five_percent_on_real_corpora(tool, real_data, names, model, flags):
    tool.model = real_data / "tokenizers" / model
    inputs = [real_data / f"corpora/{name}.jsonl" for name in names.split()]
    errors = errors_of(tool, *inputs, *flags)
    print(names, model, errors)
    assert max(errors[:2]) < 0.05
