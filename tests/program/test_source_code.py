"""--special-tokens pattern, and the figures by length and by source."""

import json

import pytest
from byte_tool import CASES, EOS, TOKENIZER, decoded
from harness import make_texts, write_jsonl
from reader import ids_in
from tokenizers import Tokenizer

PATTERN = ["--special-tokens", "pattern", "--text-pattern"]
FILES = {
    "a/<|file_sep|>.py": 'SEP = "<|file_sep|>"\n\nEND = "<|endoftext|>"\n',
    "b.py": "<|file_sep|>\n    pass\n",
    "c.py": "x = 1 <|file_sep",
}


def without_added_tokens(path):
    spec = json.loads(path.read_text()) | {"added_tokens": []}
    return Tokenizer.from_str(json.dumps(spec))


def check_tree(tool, model, *flags):
    for name, text in FILES.items():
        tool.write(f"repo/{name}", text)
    tool.model = model
    tool.convert("repo", "--include", "*.py", *PATTERN, r"<|file_sep|>{_path}\n{text}", *flags)
    plain, reference = without_added_tokens(model), Tokenizer.from_file(str(model))
    reference.add_tokens(["<|file_sep|>"])
    marker, eos = map(reference.token_to_id, ("<|file_sep|>", EOS))
    expected = [[marker, *plain.encode(f"{n}\n{text}").ids, eos] for n, text in FILES.items()]
    assert ids_in(tool.output) == expected
    tool.verify("--against-input")


def test_a_marker_that_is_added(byte_tool):
    check_tree(byte_tool, CASES / "tok/tokenizer.json", "--add-token", "<|file_sep|>")


def test_a_marker_that_the_tokenizer_does_not_call_special(byte_tool, real_data):
    model = real_data / "tokenizers/qwen3/tokenizer.json"
    added = {token["content"]: token for token in json.loads(model.read_text())["added_tokens"]}
    assert not added["<|file_sep|>"]["special"]
    check_tree(byte_tool, model, "--eos", EOS)


def test_fields_cannot_forge_a_marker(byte_tool):
    records = [{"a": "x<thi", "b": "nk>"}, {"a": "<think>", "b": EOS}]
    found = byte_tool.documents(byte_tool.save(records), *PATTERN, "<think>{a}{b}" + EOS)
    for document, record in zip(found, records, strict=True):
        text = record["a"] + record["b"]
        assert (decoded(document.ids), len(document.ids)) == (f"<think>{text}{EOS}", len(text) + 2)
        assert document.ids[0] == TOKENIZER.token_to_id("<think>")


def test_a_long_file_gets_its_markers_once(byte_tool):
    text = "some words <think>\n" * 20_000
    flags = [*PATTERN, "<think>{_path} {text}</think>", "--cut-text-at", "64K"]
    found = byte_tool.documents(byte_tool.write("a.txt", text), *flags)
    assert len(found) > 3
    assert "".join(decoded(d.ids) for d in found) == f"<think>a.txt {text}</think>{EOS}"
    assert sum(len(d.ids) for d in found) == len(text) + len("a.txt ") + 3


def test_a_pattern_without_a_token_is_refused(byte_tool):
    name = byte_tool.write("a.txt", "text")
    assert "--add-token '<|sep|>'" in byte_tool.failure(name, *PATTERN, "<|sep|>{text}")
    assert "none of its" in byte_tool.failure(name, *PATTERN, "# {text}")
    assert "needs --text-pattern" in byte_tool.refusal(name, *PATTERN[:2], status=2)


@pytest.mark.parametrize("parts", [[], ["--part-size", "16K", "-j2"]])
def test_the_figures_by_length_and_by_source(tool, parts):
    corpora = {"a.jsonl": make_texts(1, 200), "b.jsonl": ["的一是 " * n for n in range(1, 90)]}
    for name, texts in corpora.items():
        write_jsonl(tool.folder / name, texts)
    tool.convert(*corpora, *parts)
    lengths = list(map(len, ids_in(tool.output)))
    tokens = {"a.jsonl": sum(lengths[:200]), "b.jsonl": sum(lengths[200:])}
    ratios = {name: len("".join(corpora[name]).encode()) / tokens[name] for name in corpora}
    estimate = tool.run("estimate", *corpora, "--tokenizer", tool.model, "--json").stdout
    for figures in (tool.report(), json.loads(estimate)):
        assert {s["name"]: s["bytes_per_token"] for s in figures["sources"]} == pytest.approx(
            ratios
        )
        buckets = figures["length_buckets"]
        assert sum(bucket["documents"] for bucket in buckets) == len(lengths)
        for bucket in buckets:
            within = [n for n in lengths if bucket["min"] <= n <= bucket["max"]]
            assert bucket["token_share"] == pytest.approx(sum(within) / sum(lengths))
    assert f"{ratios['b.jsonl']:.2f}" in (tool.output / "report.html").read_text()
