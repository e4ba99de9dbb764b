"""Finding a tokenizer, its BOS and EOS, and what is said of a file that will not do."""

import json
import shutil

import pytest
from compare import check_ids, stored_ids
from families import FAMILIES, rank_file, yttm_file
from harness import write_jsonl
from reader import reference
from tokenizers import Tokenizer, processors

TEXT = "the quick Brown FOX, привет 42"


@pytest.fixture
def one_text(tool):
    return write_jsonl(tool.folder / "a.jsonl", [TEXT])


def make(tool, family, **files):
    """A model folder, with some JSON files beside the model."""
    folder = tool.folder / family
    folder.mkdir()
    tool.model = folder
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return FAMILIES[family][0](folder)


def edit(path, change):
    saved = json.loads(path.read_bytes())
    change(saved)
    path.write_text(json.dumps(saved))


def markers(tool, *arguments, **options):
    done = tool.convert(*arguments, "--overwrite", **options)
    return tool.report()["bos_token"], tool.report()["eos_token"], done.stderr


def test_bos_is_the_templates_and_eos_the_folders(tool, one_text):
    path = make(tool, "llama3", tokenizer_config={"eos_token": {"content": "</s>"}})
    library = Tokenizer.from_file(str(path))
    bos = ("<s>", library.token_to_id("<s>"))
    library.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[bos])
    library.save(str(path))
    for given in (path, path.parent):
        tool.convert(one_text, "--tokenizer", given)
        assert list(stored_ids(tool)) == [[*library.encode(TEXT).ids, library.token_to_id("</s>")]]


@pytest.mark.parametrize(
    ("files", "eos"),
    [
        ({}, "<|endoftext|>"),
        ({"special_tokens_map": {"eos_token": "[SEP]"}}, "[SEP]"),
        ({"config": {"eos_token_id": [0, 1]}, "tokenizer_config": {"eos_token": None}}, "!"),
    ],
)
def test_where_else_the_eos_comes_from(tool, one_text, files, eos):
    make(tool, "gpt2", **files)
    assert markers(tool, one_text)[:2] == ("", eos)


def test_with_no_eos_known_the_flag_is_named(tool, one_text):
    edit(make(tool, "gpt2"), lambda saved: saved.update(added_tokens=[]))
    assert "give --eos TOKEN" in tool.refusal(one_text)
    assert markers(tool, one_text, "--add-token", "<end>", "--eos", "<end>")[1] == "<end>"


def test_a_model_file_is_bare_unless_its_folder_is_given(tool, one_text):
    path = make(tool, "sp-bpe", tokenizer_config={"add_bos_token": True, "bos_token": "<s>"})
    assert markers(tool, one_text)[:2] == ("<s>", "</s>")
    assert markers(tool, one_text, "--tokenizer", path)[:2] == ("", "</s>")
    assert [copy.name for copy in (tool.output / "tokenizer").iterdir()] == ["tokenizer.model"]


def test_a_bos_that_only_the_config_asks_for_is_pointed_out(tool, one_text):
    make(tool, "deepseek", tokenizer_config={"add_bos_token": True, "bos_token": "<s>"})
    bos, _, messages = markers(tool, one_text)
    assert bos == ""
    assert "--bos '<s>'" in messages


def test_an_end_of_turn_as_eos_is_warned_of_once(tool, one_text):
    make(tool, "qwen3", tokenizer_config={"eos_token": "<|im_end|>"})
    flags = [one_text, "--add-token", "<|im_end|>"]
    _, eos, messages = markers(tool, *flags, ranks=2)
    assert eos == "<|im_end|>"
    assert messages.count("ends a chat turn") == 1
    assert "--eos '<|endoftext|>'" in messages
    assert "chat turn" not in markers(tool, *flags, "--eos", "<|im_end|>")[2]


def test_a_name_in_the_hugging_face_cache(tool, one_text):
    model = tool.folder / "home/hub/models--org--name"
    for folder in ("blobs", "refs", "snapshots/old", "snapshots/new"):
        (model / folder).mkdir(parents=True)
    (model / "refs/main").write_text("new")
    make(tool, "gpt2").rename(model / "blobs/12ab")
    (model / "snapshots/new/tokenizer.json").symlink_to("../../blobs/12ab")
    (model / "snapshots/new/tokenizer_config.json").write_text('{"eos_token": "[SEP]"}')
    home = {"HF_HOME": str(tool.folder / "home"), "HF_HUB_CACHE": "", "HUGGINGFACE_HUB_CACHE": ""}
    tool.model = "org/other"
    assert "unset HF_HUB_OFFLINE" in tool.refusal(one_text, environment=home)
    tool.model = "org/name"
    assert markers(tool, one_text, environment=home)[1] == "[SEP]"


def test_truncation_and_padding_are_ignored_and_the_run_says_so(tool, one_text):
    path = make(tool, "bert")
    library = Tokenizer.from_file(str(path))
    library.enable_truncation(3)
    library.enable_padding(length=64)
    library.save(str(path))
    check_ids(tool, path, [TEXT])
    messages = markers(tool, one_text)[2]
    assert "truncation saved in the tokenizer is ignored" in messages
    assert "padding saved in the tokenizer is ignored" in messages


FIRST = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
STRIP = {"type": "Strip", "strip_left": True, "strip_right": True}
REFUSALS = {
    "pre_tokenizer UnicodeScripts": lambda t: t.update(pre_tokenizer={"type": "UnicodeScripts"}),
    "normalizer Shouting": lambda t: t.update(normalizer={"type": "Shouting"}),
    "post_processor Magic": lambda t: t.update(post_processor={"type": "Magic"}),
    "model WordLevel": lambda t: t["model"].update(type="WordLevel"),
    "BPE dropout": lambda t: t["model"].update(dropout=0.1),
    "prepend_scheme first after Strip": lambda t: t.update(pre_tokenizer=FIRST, normalizer=STRIP),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_is_not_implemented_is_refused_by_name(tool, one_text, name):
    edit(make(tool, "gpt2"), REFUSALS[name])
    assert f"{name} is not implemented" in tool.refusal(one_text)
    assert not tool.output.exists()


@pytest.mark.parametrize("family", ["gpt2", "t5", "sp-unigram", "cl100k", "yttm"])
def test_damaged_files_are_named(tool, one_text, family):
    path = make(tool, family)
    whole = path.read_bytes()
    for content, cause in [
        (whole[: len(whole) // 2], "cut short"),
        (b"", "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 9\n", "git lfs pull"),
    ]:
        path.write_bytes(content)
        message = tool.refusal(one_text, ranks=2)
        assert cause in message
        assert path.name in message


@pytest.mark.parametrize("family", ["gpt2", "t5", "cl100k", "yttm"])
def test_files_saved_again_on_windows(tool, one_text, family):
    path = make(tool, family)
    flags = [one_text, "--eos=none", "--overwrite"]
    flags += ["--tiktoken-pattern=cl100k_base"] if family == "cl100k" else []
    tool.convert(*flags)
    digest = tool.report()["digest"]
    if path.suffix == ".json":  # Sorting puts the merges before the vocabulary.
        path.write_text(json.dumps(json.loads(path.read_bytes()), sort_keys=True, indent="\t"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    tool.convert(*flags)
    assert tool.report()["digest"] == digest


def test_flags_that_a_file_needs_or_cannot_use(tool, one_text):
    assert "only for tiktoken" in tool.refusal(one_text, "--tiktoken-pattern", "cl100k_base")
    assert "only for YouTokenToMe" in tool.refusal(one_text, "--prepare-text", "ru_transformers")
    tool.model = rank_file(tool.folder)
    assert "--tiktoken-pattern" in tool.refusal(one_text)
    assert "takes r50k_base" in tool.refusal(one_text, "--tiktoken-pattern", "cl100k")
    assert "only for SentencePiece" in tool.refusal(one_text, "--encoder", "library")
    tool.model = yttm_file(tool.folder, pad_id=4)
    assert "pad_id=0" in tool.refusal(one_text)


def test_tokens_added_to_a_model_file_come_after_its_own(tool, model):
    library = reference(model)
    corpus = write_jsonl(tool.folder / "a.jsonl", ["one<b>two<a></s>"])
    tool.convert(corpus, "--add-token", "<a>", "--add-token", "<b>", "--eos", "none")
    one, two, end = library.encode(["one", "two", "</s>"])
    assert list(stored_ids(tool)) == [[*one, len(library) + 1, *two, len(library), *end]]


@pytest.mark.parametrize(
    "flags",
    [["--special-tokens", "parse"], ["--add-token", "x"], ["--sentencepiece-version", "0.1.97"]],
)
def test_tokenizer_options_are_part_of_the_job(tool, one_text, flags):
    tool.convert(one_text)
    assert f"was made with {flags[0]}" in tool.convert(one_text, *flags, status=1).stderr


@pytest.mark.parametrize("family", ["gpt2", "sp-bpe", "cl100k", "yttm"])
def test_a_document_is_decoded_with_the_datasets_own_copy(tool, family):
    make(tool, family)
    flags = ["--tiktoken-pattern=cl100k_base"] if family == "cl100k" else []
    corpus = write_jsonl(tool.folder / "a.jsonl", ["the quick мир<new>"])
    tool.convert(corpus, "--add-token=<new>", "--eos=none", *flags)
    shutil.rmtree(tool.model)
    shown = json.loads(tool.run("inspect", tool.output, "--document=0", "--json").stdout)
    assert shown["text"] == "the quick мир<new>"
