"""Real tokenizers on real text, against their own libraries."""

import json
import random
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from compare import check_ids
from families import rank_file
from folders import CASES, check_whole_documents, documents_of
from harness import ROOT
from huggingface_hub import hf_hub_download, snapshot_download
from mixes import SPECIAL_STRINGS, code_point_texts, random_mixes
from references import auto_tokenizer, saved_by_tokenizers_1, tokenizers_1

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


def hub_folder(name):
    patterns = ["tokenizer*", "vocab.*", "merges.txt", "*.model", "config.json", "*tokens*.json"]
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except OSError as error:
        pytest.skip(f"the Hugging Face hub cannot be reached: {error}")


def hub_folder_without_json(name, tool):
    ignore = shutil.ignore_patterns("tokenizer.json")
    return shutil.copytree(hub_folder(name), tool.folder / "model", ignore=ignore)


@pytest.fixture(params=["sample", pytest.param("whole", marks=pytest.mark.long)])
def corpora(request, real_data):
    sizes = (50_000, 200_000) if request.param == "sample" else (-1, -1)
    names = {"en": sizes[0], "ru": sizes[0], "zh": sizes[0], "multi": sizes[1]}
    paths = ((real_data / f"corpora/{name}.jsonl", size) for name, size in names.items())
    return [text for path, size in paths for text in read_texts(path, size)] + random_mixes(2, 500)


WITH_VOCAB_FILES = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "openai-community/gpt2",
]
WITH_MODEL_FILE = ["FacebookAI/xlm-roberta-base", "google-t5/t5-small"]


@pytest.mark.parametrize(
    ("name", "has_json"),
    [(n, True) for n in WITH_VOCAB_FILES + WITH_MODEL_FILE]
    + [(n, False) for n in WITH_VOCAB_FILES],
)
def test_a_hub_folder_gives_the_ids_of_auto_tokenizer(tool, corpora, name, has_json):
    folder = hub_folder(name) if has_json else hub_folder_without_json(name, tool)
    messages = check_whole_documents(tool, folder, corpora)
    assert "warning" not in messages
    assert tool.report()["encoder"].startswith("tuned")
    job = json.loads((tool.output / "job.jsonl").read_text().splitlines()[0])
    is_unigram = name in WITH_MODEL_FILE
    assert ("tokenizer_settings_xxh3" in job) == (is_unigram or not has_json)


@pytest.mark.parametrize("name", WITH_MODEL_FILE)
def test_a_hub_folder_with_only_its_model_file(tool, name):
    texts = ["Hello, мир 世界 \U0010fffd", "one <mask> two <extra_id_0> <extra_id_99> three"]
    check_whole_documents(tool, hub_folder_without_json(name, tool), texts)


def test_a_file_that_transformers_rebuilds_is_followed(tool):
    folder = hub_folder("HuggingFaceTB/SmolLM2-135M-Instruct")
    found, messages = documents_of(tool, folder, CASES / "transformers-5/data.jsonl", "--eos=none")
    assert found[0] == [81, 256, 33]
    assert auto_tokenizer(folder).encode("a  1") == [81, 216, 216, 33]
    assert "warning: AutoTokenizer in transformers 5" in messages


@pytest.mark.parametrize("name", ["deepseek3", "gemma3", "gpt-oss", "llama3", "qwen3"])
def test_the_settings_of_real_models_change_no_id(tool, real_data, name):
    folder = real_data / "tokenizers" / name
    flags = ["--special-tokens=parse", "--eos=none"]
    assert "warning" not in documents_of(tool, folder, CASES / "tekken/text.txt", *flags)[1]
    assert "tokenizer_settings_xxh3" not in (tool.output / "job.jsonl").read_text()


@pytest.mark.parametrize("name", JSON_NAMES.split())
def test_a_file_saved_again_by_tokenizers_1(tool, real_data, corpora, name):
    source = real_data / "tokenizers" / name / "tokenizer.json"
    model = saved_by_tokenizers_1(source, tool.folder / "tokenizer.json")
    for at in range(0, len(corpora), 5000):  # In parts, since the ids are held as Python lists.
        compare_both_ways(tool, model, corpora[at : at + 5000], {"library": tokenizers_1})
