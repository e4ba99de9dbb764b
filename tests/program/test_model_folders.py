"""A model folder gives the ids that AutoTokenizer gives, and so does the dataset's copy of it."""

import base64
import json
import random

import numpy
import pytest
import sentencepiece
import yaml
from compare import check_ids
from families import (
    FAMILIES,
    TEKKEN,
    byte_merges,
    character_merges,
    rank_file,
    sentence_piece_model,
    word_pieces,
)
from folders import CASES, check_whole_documents, documents_of, write_settings
from harness import write_jsonl
from mixes import code_point_texts, random_mixes
from python_package import export
from references import auto_tokenizer, reference_ids, saved_by_tokenizers_1, tokenizers_1

MIXES = random_mixes(seed=8, count=300)
# On these, sentencepiece and transformers' conversion of its models agree.
PLAIN_TEXTS = ["the quick fox", "the <mask> fox", "the<think> fox <think>a", "☃ the"]
CHATML = ["--template", "chatml"]


def case_ids(tool, case, model, *flags, data="text.txt"):
    return documents_of(tool, CASES / case / model, CASES / case / data, *flags)[0][0]


@pytest.mark.parametrize(
    ("case", "model", "flags", "ids"),
    [
        ("fairseq-offset", "model", [], [0, 18, 17, 2]),
        ("config-overrides", "model", ["--eos=none"], [220, 69, 72, 70]),
        ("tokenizers-1", "tokenizer.json", ["--eos=none"], [64, 220, 65]),
        ("tekken", "model/tekken.json", [], [1, 202, 205, 203, 2]),
        ("tekken", "model", [], [1, 202, 205, 203, 2]),
        ("vocab-files", "bert", [], [2, 5, 3]),
        ("vocab-files", "bert/vocab.txt", [], [2, 5, 3]),
        ("vocab-files", "bpe", [], [256, 70, 257]),
        ("vocab-files", "bpe/vocab.json", [], [256, 70, 257]),
        ("vocab-files", "bpe/merges.txt", [], [256, 70, 257]),
    ],
)
def test_small_folders(tool, case, model, flags, ids):
    assert case_ids(tool, case, model, *flags) == ids
    tool.verify("--against-input")


@pytest.mark.parametrize(("model", "think", "end"), [("sp", 353, 352), ("json", 257, 259)])
def test_tokens_that_only_the_config_declares(tool, model, think, end):
    assert case_ids(tool, "added-tokens-ignored", model, "--eos=none")[1:] == [think]
    assert case_ids(tool, "added-tokens-ignored", model, *CHATML, data="data.jsonl").count(end) == 2
    assert tool.report()["vocab_size"] == max(think, end) + 1
    tool.verify("--against-input")


def test_a_rank_file_gets_the_eos_of_its_folder(tool):
    flag = "--tiktoken-pattern=cl100k_base"
    assert case_ids(tool, "added-tokens-ignored", "ranks", flag)[-1] == 257
    assert auto_tokenizer(tool.output / "tokenizer").eos_token_id == 257


def test_a_rank_file_with_an_empty_token(tool):
    flags = ["--tiktoken-pattern=r50k_base", "--eos=none"]
    assert case_ids(tool, "empty-rank", "ranks.tiktoken", *flags) == list(b"fig")
    assert tool.report()["vocab_size"] == 257


@pytest.mark.parametrize("encoder", ["auto", "plain", "library"])
def test_a_templates_space_is_the_dummy_prefix(tool, encoder):
    flags = ["--template=mistral", "--encoder", encoder]
    ids = case_ids(tool, "mistral-double-space", "tokenizer.model", *flags, data="data.jsonl")
    assert ids == [1, 3, 312, 4, 311, 2]
    tool.verify("--against-input")


def test_the_library_encoder_follows_the_offset(tool):
    corpus = write_jsonl(tool.folder / "a.jsonl", ["the ☃ fox"])
    folder = model_file_folder(tool.folder / "model", "Nllb", src_lang="<s>")
    tuned = documents_of(tool, folder, corpus)[0]
    assert 3 in tuned[0]
    assert documents_of(tool, folder, corpus, "--encoder=library", "--max-length=999")[0] == tuned
    assert tool.report()["encoder"].startswith("libsentencepiece")


def vocab_files(folder, name):
    folder.mkdir()
    if name in WORD_PIECE_CLASSES:
        tokens = sorted(word_pieces(), key=word_pieces().get)
        (folder / "vocab.txt").write_text("".join(f"{token}\r\n" for token in tokens), "utf-8")
        return folder
    vocab, merges = character_merges(end_of_word_suffix="</w>") if name == "CLIP" else byte_merges()
    write_settings(folder, vocab={"<|endoftext|>": len(vocab)} | vocab)
    lines = ["#version: 0.2", *map(" ".join, merges), ""]
    (folder / "merges.txt").write_text("\n".join(lines), "utf-8")
    return folder


def model_file_folder(folder, name, **settings):
    options = {}
    if name in ("Llama", "CodeLlama", "PreTrained"):
        options = {"model_type": "bpe", "byte_fallback": True, "remove_extra_whitespaces": False}
        options |= {"normalization_rule_name": "identity"}
    elif name == "Nllb":
        options = {"model_type": "bpe"}
    elif name == "T5":
        options = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    elif name == "DebertaV2":
        options = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]"}
        options |= {"bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    suffix = "TokenizerFast" if name == "PreTrained" else "Tokenizer"
    write_settings(folder, tokenizer_config={"tokenizer_class": name + suffix} | settings)
    (folder / "tokenizer.model").write_bytes(sentence_piece_model(**options))
    return folder


def check_saved_again(tool, folder, texts):
    """What transformers saves is what its class builds, so there is nothing to warn of."""
    auto_tokenizer(folder).save_pretrained(tool.folder / "saved")
    assert "warning: Auto" not in check_whole_documents(tool, tool.folder / "saved", texts)


WORD_PIECE_CLASSES = ["Bert", "DistilBert", "Electra", "MobileBert", "MPNet"]
BYTE_LEVEL_CLASSES = "GPT2 CodeGen Roberta Bart Deberta GPTNeoX Qwen2 Cohere CLIP"


@pytest.mark.parametrize("name", WORD_PIECE_CLASSES + BYTE_LEVEL_CLASSES.split())
def test_vocabulary_files_of_each_class(tool, name):
    folder = vocab_files(tool.folder / "model", name)
    write_settings(folder, tokenizer_config={"tokenizer_class": f"{name}Tokenizer"})
    check_whole_documents(tool, folder, MIXES)
    assert (
        auto_tokenizer(tool.output / "tokenizer").get_vocab() == auto_tokenizer(folder).get_vocab()
    )
    check_saved_again(tool, folder, MIXES)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Llama", {}),
        ("Llama", {"legacy": True, "add_bos_token": True}),
        ("Llama", {"add_prefix_space": False}),
        ("PreTrained", {"legacy": False}),
        ("T5", {"extra_ids": 7}),
        ("XLMRoberta", {}),
        ("Camembert", {}),
        ("MBart50", {"src_lang": "ru_RU"}),
        ("Nllb", {"additional_special_tokens": ["eng_Latn", "rus_Cyrl"], "src_lang": "rus_Cyrl"}),
        ("DebertaV2", {"do_lower_case": True}),
    ],
)
def test_a_model_file_with_each_class(tool, name, settings):
    folder = model_file_folder(tool.folder / "model", name, **settings)
    write_settings(folder, added_tokens={"<think>": 5000} if name == "Llama" else {})
    # With legacy, sentencepiece keeps a space after a token that transformers merges.
    texts = ["the<think>a"] if settings.get("legacy") else PLAIN_TEXTS
    texts = texts + (["The QUICK"] if "do_lower_case" in settings else [])
    check_whole_documents(tool, folder, texts)
    if not settings.get("legacy"):  # save_pretrained drops that setting.
        check_saved_again(tool, folder, texts)


def test_a_folder_keeps_the_ids_of_sentencepiece(tool):
    folder = model_file_folder(tool.folder / "model", "XLMRoberta")
    library = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))

    def shifted(_, texts):
        return [[id + 1 if id else 3 for id in ids] for ids in library.encode(texts)]

    check_ids(tool, folder, MIXES, library=shifted)


@pytest.mark.parametrize(
    ("family", "name", "settings"),
    [
        ("gpt2", "GPT2", {"add_prefix_space": True}),
        ("qwen3", "Qwen2", {"add_prefix_space": True}),
        ("bert", "Bert", {"do_lower_case": False}),
        ("bert", "DistilBert", {"strip_accents": False, "tokenize_chinese_chars": False}),
        ("gpt2", "PreTrained", {"add_prefix_space": True, "do_lower_case": True}),
    ],
)
def test_settings_that_override_the_file(tool, family, name, settings):
    suffix = "TokenizerFast" if name == "PreTrained" else "Tokenizer"
    config = {"tokenizer_class": name + suffix} | settings
    folder = write_settings(tool.folder / "model", tokenizer_config=config)
    FAMILIES[family][0](folder)
    texts = [text for text in MIXES if "<" not in text and "[" not in text and len(text) < 20]
    check_ids(tool, folder, texts, ["auto"])


@pytest.mark.parametrize("settings", [{"legacy": True}, {"add_prefix_space": False}])
def test_settings_that_override_a_metaspace(tool, settings):
    auto_tokenizer(model_file_folder(tool.folder / "source", "Llama")).save_pretrained(
        folder := tool.folder / "model"
    )
    write_settings(folder, tokenizer_config={"tokenizer_class": "LlamaTokenizer"} | settings)
    assert "warning" not in check_whole_documents(tool, folder, MIXES)


def flagged(content, *flags):
    names = ("lstrip", "rstrip", "single_word", "normalized", "special")
    return {"content": content} | {name: name in flags for name in names}


DECLARATIONS = {
    "decoder": {
        "tokenizer_config": {
            "added_tokens_decoder": {
                "9001": flagged("Zork", "single_word"),
                "9000": flagged("<tool>", "lstrip", "rstrip"),
                "9002": flagged("<s>", "special", "rstrip"),
            }
        },
        "added_tokens": {"ignored": 9003},
    },
    "older files": {
        "added_tokens": {"zork": 9001, "<tool>": 9000},
        "special_tokens_map": {
            "eos_token": "<end>",
            "mask_token": {"content": "<mask>", "lstrip": True, "normalized": False},
            "additional_special_tokens": ["<|", "|>"],
        },
    },
    "names": {
        "tokenizer_config": {
            "image_token": "<tool>",
            "pad_token": {"__type": "AddedToken", "content": "Zork", "rstrip": True},
            "extra_special_tokens": ["<mask>", "</s>"],
        }
    },
}


@pytest.fixture(params=DECLARATIONS)
def declaring_folder(request, tool):
    files = DECLARATIONS[request.param]
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|endoftext|>"}
    files = files | {"tokenizer_config": config | files.get("tokenizer_config", {})}
    return FAMILIES["gpt2"][0](write_settings(tool.folder / "model", **files)).parent


def test_each_way_to_declare_tokens(tool, declaring_folder):
    messages = check_whole_documents(tool, declaring_folder, MIXES)
    has_ids = (declaring_folder / "added_tokens.json").exists()
    assert messages.count("declares id 9000") == has_ids


def test_the_copy_keeps_declared_tokens_beside_added_ones(tool, declaring_folder):
    corpus = write_jsonl(tool.folder / "a.jsonl", texts := [f"{text}<foo>" for text in MIXES])
    flags = [corpus, "--add-token=<foo>", "--special-tokens=parse"]
    found = documents_of(tool, declaring_folder, *flags)[0]
    copy = auto_tokenizer(tool.output / "tokenizer")
    assert [[*ids, copy.eos_token_id] for ids in copy(texts)["input_ids"]] == found
    tool.verify("--against-input")


def test_a_class_with_its_own_code_renames_pieces(tool):
    code = {"tokenizer_class": "OwnTokenizer", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    declared = {"added_tokens_decoder": {"700": flagged("<think>"), "900": flagged("<far>")}}
    folder = model_file_folder(tool.folder / "model", "Llama", **code, **declared)
    corpus = write_jsonl(tool.folder / "a.jsonl", ["<think><far>"])
    assert documents_of(tool, folder, corpus)[0] == [[700, 900, 2]]
    assert "<think><far>" in tool.run("inspect", tool.output, "--document=0").stdout


def test_a_tekken_file(tool):
    folder = write_settings(tool.folder / "model")
    tokens = [line.split()[0] for line in rank_file(tool.folder).read_text().splitlines()]
    names = ["<unk>", "<s>", "</s>", "<tool>"]
    tokens = [token for token in tokens if base64.b64decode(token).decode("latin-1") not in names]
    tokens.sort(key=lambda token: len(base64.b64decode(token)) > 1)
    config = {"pattern": TEKKEN, "default_vocab_size": len(tokens), "version": "v11"}

    tekken = {
        "vocab": [{"token_bytes": token, "rank": rank} for rank, token in enumerate(tokens)],
        "special_tokens": [{"rank": rank, "token_str": name} for rank, name in enumerate(names)],
        "config": config | {"default_num_special_tokens": 30},
    }
    named = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}
    write_settings(folder, tekken=tekken, tokenizer_config=named | {"add_bos_token": True})
    check_whole_documents(tool, folder, [*MIXES, "<SPECIAL_29>"])


IN_TOKENIZERS_1 = """gpt2 roberta gpt-neox smollm llama3 olmo2 qwen3 qwen3.5 gpt-oss deepseek bloom
    clip llama2 mistral gemma3 t5 t5-first bert whitespace regex unknowns fused-unknowns"""


@pytest.mark.long
@pytest.mark.parametrize("name", ["gpt-oss", "smollm", "bert-bytes", "whitespace", "clip", "regex"])
def test_every_code_point_in_tokenizers_1(tool, name):
    model = saved_by_tokenizers_1(FAMILIES[name][0](tool.folder), tool.folder / "saved.json")
    check_ids(tool, model, code_point_texts(range(0x110000)), ["auto"], library=tokenizers_1)


@pytest.mark.parametrize("name", IN_TOKENIZERS_1.split())
def test_each_family_saved_by_tokenizers_1(tool, name):
    model = saved_by_tokenizers_1(FAMILIES[name][0](tool.folder), tool.folder / "saved.json")
    # tokenizers 0.23 and 1.0 normalize, lowercase or split these differently.
    normalized = "\u32ff a\u1df8\u0323 \U00011935\U00011930 \U00016d63\U00016d68"
    texts = [*MIXES, normalized, "\ua7dd a\u061da 1\U0001246f1"]
    for parse in (False, True):
        check_ids(tool, model, texts, ["auto"], library=tokenizers_1, parse=parse)


def test_unigram_ties_are_broken_as_by_the_library_that_loads_the_path(tool):
    """tokenizers reads some scores one bit differently from Python, which transformers uses."""
    auto_tokenizer(model_file_folder(tool.folder / "source", "T5")).save_pretrained(
        folder := tool.folder / "model"
    )
    generator = random.Random(3)
    saved = json.loads((folder / "tokenizer.json").read_bytes())
    letters = "абвгдежзиклмнопрстуфхцчшщ".upper()
    runs = [letter * length for letter in letters for length in (1, 2, 4)]
    scores = [float(numpy.float32(-generator.uniform(9, 11))) for _ in runs]
    saved["model"]["vocab"][100 : 100 + len(runs)] = zip(runs, scores, strict=True)
    write_settings(folder, tokenizer=saved)
    texts = [letter * length for letter in letters for length in range(3, 24)]
    paths = (folder, folder / "tokenizer.json")
    assert reference_ids(paths[0], texts) != reference_ids(paths[1], texts)
    for path in paths:
        check_ids(tool, path, texts, ["auto"])
        tool.verify("--against-input", "--sample", len(texts))


def test_a_file_that_its_class_would_rebuild_is_followed(tool):
    config = {"tokenizer_class": "GPT2Tokenizer"}
    path = FAMILIES["smollm"][0](write_settings(tool.folder / "model", tokenizer_config=config))
    check_ids(tool, path, MIXES, ["auto"])
    messages = documents_of(tool, path.parent, tool.folder / "texts.jsonl")[1]
    assert messages.count("rebuilds the tokenizer class GPT2Tokenizer without the file's NFKC") == 1


@pytest.mark.parametrize(
    ("family", "config", "named"),
    [
        ("t5", {"tokenizer_class": "AlbertTokenizer", "do_lower_case": True}, "do_lower_case"),
        ("t5", {"tokenizer_class": "XLNetTokenizer", "keep_accents": False}, "keep_accents"),
        ("gpt2", {"fast_tokenizer_files": ["tokenizer.4.0.json"]}, "fast_tokenizer_files"),
        ("sp-bpe", {"do_lower_case": True}, "do_lower_case"),
        ("sp-bpe", {"sp_model_kwargs": {"enable_sampling": True}}, "enable_sampling"),
        ("sp-unigram", {"tokenizer_class": "PegasusTokenizer"}, "PegasusTokenizer"),
        ("sp-bpe", {"tokenizer_class": "MBart50Tokenizer", "src_lang": "xx"}, "src_lang"),
        ("sp-bpe", {"added_tokens_decoder": {"0": flagged("<s>")}}, '"<s>" at id 1'),
        ("gpt2", {"added_tokens_decoder": {"x": flagged("<new>")}}, '"<new>" has no usable id'),
    ],
)
def test_a_setting_that_cannot_be_applied_is_refused_by_name(tool, corpus, family, config, named):
    tool.model = write_settings(tool.folder / "model", tokenizer_config=config)
    FAMILIES[family][0](tool.model)
    assert named in tool.refusal(corpus)


def test_incomplete_vocabulary_files_are_refused(tool, corpus):
    tool.model = vocab_files(tool.folder / "model", "GPT2")
    assert "names a tokenizer_class" in tool.refusal(corpus)
    write_settings(tool.model, config={"tokenizer_class": "XLMTokenizer"})
    assert "class XLMTokenizer is not implemented" in tool.refusal(corpus)
    write_settings(tool.model, config={"model_type": "gpt2"})
    (tool.model / "merges.txt").write_text("no merge\n")
    assert "merges.txt beside it is damaged" in tool.refusal(corpus)
    (tool.model / "merges.txt").unlink()
    assert "has no merges.txt" in tool.refusal(corpus)


def test_verify_checks_the_merges_too(tool):
    case_ids(tool, "vocab-files", "bpe")
    (tool.output / "tokenizer/merges.txt").write_text("#version: 0.2\n")
    assert "is not the tokenizer that was used" in tool.verify(status=1).stderr


@pytest.mark.parametrize("kind", ["json", "bare json", "model", "vocab"])
def test_the_copy_has_the_added_tokens_and_the_chat_templates(tool, kind):
    folder = tool.folder / "model"
    if kind == "model":
        model_file_folder(folder, "Llama")
    elif kind == "vocab":
        write_settings(vocab_files(folder, "GPT2"), config={"model_type": "gpt2"})
    else:
        config = {"tokenizer_class": "GPT2Tokenizer", "model_max_length": 10**30}
        files = {} if kind == "bare json" else {"tokenizer_config": config}
        FAMILIES["gpt2"][0](write_settings(folder, **files))
    (folder / "chat_template.jinja").write_text("own")
    (folder / "additional_chat_templates").mkdir()
    (folder / "additional_chat_templates/tool_use.jinja").write_text("tools")
    turns = [{"role": "user", "content": "a<foo>"}, {"role": "assistant", "content": "the fox"}]
    (corpus := tool.folder / "a.jsonl").write_text(json.dumps({"messages": turns}))
    [ids], _ = documents_of(tool, folder, corpus, *CHATML, "--add-token=<foo>")

    for dataset in (tool.output, tool.folder / "merged"):
        tool.run("merge", tool.output, tool.output, "--output", tool.folder / "merged")
        copy = auto_tokenizer(dataset / "tokenizer")
        text = "<|im_start|>user\na<foo><|im_end|>\n<|im_start|>assistant\nthe fox<|im_end|>\n"
        if kind == "model":  # The answer is encoded on its own, so it gets the dummy prefix.
            text = text.replace("the fox", " the fox")
        assert copy.decode(ids) == text
        assert copy.encode(text, add_special_tokens=False) == ids
        assert copy.chat_template == {"default": "own", "tool_use": "tools"}
        assert kind != "json" or repr(copy.model_max_length) == repr(10**30)
    for path in folder.glob("*"):
        if path.name in ("tokenizer.json", "tokenizer.model", "vocab.json", "merges.txt"):
            assert (tool.output / "tokenizer" / path.name).read_bytes() == path.read_bytes()
    assert "nothing is left to do" in tool.convert(corpus, *CHATML, "--add-token=<foo>").stderr

    documents_of(tool, CASES / "tekken/model/tekken.json", CASES / "tekken/text.txt")
    assert [p.name for p in (tool.output / "tokenizer").rglob("*.*")] == ["tekken.json"]


def test_the_llama_factory_settings_add_the_tokens(tool, corpus):
    tool.convert(corpus, "--add-token=<foo>", '--add-token="bar"')
    settings = yaml.safe_load(export(tool.output, tool.folder / "rows").stdout)
    assert (settings["add_tokens"], settings["resize_vocab"]) == ('<foo>,"bar"', True)

    tool.convert(corpus, "--add-token=a,b", "--overwrite")
    done = export(tool.output, tool.folder / "other rows")
    assert "add_tokens" not in yaml.safe_load(done.stdout)
    assert 'cannot express the added token "a,b"' in done.stderr
