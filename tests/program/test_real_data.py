"""Real tokenizers on real text, against their own libraries."""

import json
import random
import sys
from functools import cache
from pathlib import Path

import pytest
from compare import check_ids
from families import rank_file
from harness import ROOT
from huggingface_hub import hf_hub_download
from mixes import SPECIAL_STRINGS, code_point_texts, random_mixes

sys.path.append(str(ROOT / "scripts"))
from benchmark.corpora import write_source_code

JSON_NAMES = "bert clip deepseek3 gemma3 gpt-neox gpt-oss gpt2 llama2 llama3 mistral qwen3"
MODELS = [
    *((f"{name}/tokenizer.json", {}) for name in JSON_NAMES.split()),
    *((f"{name}/tokenizer.model", {}) for name in ("llama2", "mistral", "nerdstash", "t5")),
    ("t5/tokenizer.model", {"old": True}),
    ("cl100k/cl100k_base.tiktoken", {}),
    ("ru-yttm/yt.model", {}),
    ("ru-yttm/yt.model", {"prepared": True}),
    ("google-t5/t5-small/tokenizer.json", {}),
    ("google-t5/t5-small/spiece.model", {}),
    ("FacebookAI/xlm-roberta-base/tokenizer.json", {}),
    ("FacebookAI/xlm-roberta-base/sentencepiece.bpe.model", {}),
]
each_model = pytest.mark.parametrize(
    ("name", "options"), MODELS, ids=["-".join([name, *options]) for name, options in MODELS]
)


def model_path(real_data, name):
    if name.count("/") == 1:
        return real_data / "tokenizers" / name
    try:
        return Path(hf_hub_download(*name.rsplit("/", 1)))
    except OSError as error:
        pytest.skip(f"the Hugging Face hub cannot be reached: {error}")


def read_texts(path, size):
    with path.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines.readlines(size)]


@cache
def corpus_texts(real_data, size, of_multi, folder):
    write_source_code(Path("/usr/include"), size, folder / "code.jsonl")
    paths = [real_data / f"corpora/{name}.jsonl" for name in ("en", "ru", "zh")]
    texts = [text for path in [*paths, folder / "code.jsonl"] for text in read_texts(path, size)]
    return texts + read_texts(real_data / "corpora/multi.jsonl", of_multi)


def with_special_tokens(texts, model):
    """The corpora hold almost none, so some of the model's own are put into each text."""
    tokens = [*SPECIAL_STRINGS, "<|fim_prefix|>"]
    if model.suffix == ".json":
        added = json.loads(model.read_bytes())["added_tokens"]
        tokens += [token["content"] for token in added[:150] + added[-30:]]
    generator = random.Random(1)
    places = (generator.randint(0, len(text)) for text in texts)
    return [t[:at] + generator.choice(tokens) + t[at:] for t, at in zip(texts, places, strict=True)]


def compare_both_ways(tool, model, texts, options):
    texts = with_special_tokens(texts, model)
    for parse in (False, True):
        assert check_ids(tool, model, texts, ["auto"], parse=parse, **options).startswith("tuned")


@each_model
def test_a_sample_of_each_corpus(tool, tmp_path_factory, real_data, name, options):
    texts = corpus_texts(real_data, 50_000, 200_000, tmp_path_factory.getbasetemp())
    compare_both_ways(tool, model_path(real_data, name), texts + random_mixes(2, 1000), options)


@pytest.mark.parametrize(
    ("name", "source"), [("r50k_base", "gpt2"), ("p50k_base", "gpt2"), ("o200k_base", "gpt-oss")]
)
def test_the_other_standard_rank_files_are_known(tool, real_data, name, source):
    """Made again from the tokenizer.json files that have the same vocabularies."""
    saved = json.loads((real_data / "tokenizers" / source / "tokenizer.json").read_bytes())
    vocab = {token: id for token, id in saved["model"]["vocab"].items() if token != "<|endoftext|>"}
    if name == "p50k_base":
        vocab |= {"Ġ" * length: 50255 + length for length in range(2, 26)}
    compare_both_ways(tool, rank_file(tool.folder, name, vocab), random_mixes(3, 500), {})


@pytest.mark.long
@each_model
def test_whole_corpora(tool, tmp_path_factory, real_data, name, options):
    texts = corpus_texts(real_data, 20_000_000, -1, tmp_path_factory.getbasetemp())
    compare_both_ways(tool, model_path(real_data, name), texts, options)


@pytest.mark.long
@pytest.mark.parametrize("name", ["gpt2", "llama3", "qwen3", "gpt-oss", "deepseek3", "bert"])
def test_every_code_point_of_the_first_two_planes(tool, real_data, name):
    model = real_data / "tokenizers" / name / "tokenizer.json"
    check_ids(tool, model, code_point_texts(range(0x20000)))
