"""Real models' chat templates, against jinja2 and apply_chat_template."""

import json
import re
import shutil

import pytest
from byte_tool import CASES, ByteTool
from huggingface_hub import snapshot_download
from jinja_oracle import (
    Conversations,
    convert_each,
    marked,
    render,
    runs_of,
    with_arguments_as_text,
    with_parts,
    words_in,
    write_model,
)
from transformers import AutoTokenizer

FIREFUNCTION = {"functions": "[]", "datetime": "Jul 26 2024"}
# What follows the last answer of a question and an answer, where that is not just one token.
END_TOKEN = re.compile(r"\s*(?:<\|END_RESPONSE\|>)?(?:<[^<>\s]+>)?")


def expected_text(source, record, variables):
    """None for an error. Like tokenmill, it tries a call's arguments as an object first."""
    for form in (record, with_arguments_as_text(record)):
        try:
            return render(source, form, **variables)
        except Exception:  # noqa: S112
            continue
    return None


def needs_parts(source, variables):
    probe = {
        "messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "Plum"}]
    }
    as_text, as_parts = (expected_text(source, r, variables) for r in (probe, with_parts(probe)))
    return "Plum" not in (as_text or "") and "Plum" in (as_parts or "")


def check_mask(record, runs, has_tag):
    trained = "\0".join(text for text, is_trained in runs if is_trained)
    assert set(words_in(record["messages"], "answer", "argument", "call")) <= set(
        words_in(trained, "answer", "argument", "call")
    )
    assert not words_in(trained, "question", "system", "result", "tool")
    assert not words_in("".join(text for text, is_trained in runs if not is_trained), "thought")
    if has_tag:
        return
    for (text, is_trained), (following, _) in zip(runs, [*runs[1:], ("", False)], strict=True):
        if is_trained and words_in(text, "answer") and not words_in(text, "call"):
            # An answer ends with a token if the template writes one, and holds no role's header.
            assert text.endswith(">") or not following.lstrip().startswith("<"), (text, following)
            assert not re.search("user[^|]|<.Assistant.>|assistant[\n:]", text), text


def check_template(tool, path, tokens, count, seed):
    source = path.read_bytes().decode()
    variables = {name: tokens[name] for name in ("bos_token", "eos_token") if tokens[name]}
    tokenizer = write_model(tool.folder / "model", source, **variables)
    tool.model = tool.folder / "model"
    extra = FIREFUNCTION if "functions" in source and "datetime" in source else {}
    variables |= extra
    conversations = Conversations(f"{seed} {path.stem}")
    records = [conversations.record() for _ in range(count)]
    flags = [f"--template-var={name}={json.dumps(value)}" for name, value in extra.items()]
    has_tag = "endgeneration" in source
    prepare = with_parts if needs_parts(source, variables) else lambda record: record
    written = 0
    for record, result in zip(records, convert_each(tool, records, *flags), strict=True):
        expected = expected_text(source, prepare(record), variables)
        if expected is None:
            assert "the chat template fails at line" in str(result), record
        elif set(words_in(record, "answer", "call")) - set(words_in(expected, "answer", "call")):
            assert "the chat template leaves out" in str(result), record
        elif isinstance(result, str):
            # Some templates write a call's name only above its result.
            assert "leaves out a tool call" in result, (record, expected)
            assert set(words_in(record, "argument")) - set(words_in(expected, "argument"))
        else:
            runs = runs_of(result, tokenizer)
            assert "".join(text for text, _ in runs) == expected
            check_mask(record, runs, has_tag)
            written += 1
    assert written > 0


def check_all_templates(tool, real_data, count, seed):
    folder = real_data / "chat-templates"
    tokens = json.loads((folder / "tokens.json").read_text())
    paths = sorted(folder.glob("*.jinja"))
    assert len(paths) >= 57
    failures = {}
    for path in paths:
        try:
            check_template(tool, path, tokens[path.stem], count, seed)
        except AssertionError as error:
            failures[path.stem] = str(error)[:1500]
    assert not failures, "\n\n".join(f"{name}: {text}" for name, text in failures.items())


def test_text_errors_and_masks_of_every_template(byte_tool, real_data):
    check_all_templates(byte_tool, real_data, count=30, seed=1)


@pytest.mark.long
def test_every_template_on_many_conversations(byte_tool, real_data):
    check_all_templates(byte_tool, real_data, count=400, seed=2)


def test_the_mask_follows_the_generation_tag(byte_tool, real_data):
    folder = real_data / "chat-templates"
    tokens = json.loads((folder / "tokens.json").read_text())
    compared = 0
    for path in [*sorted(folder.glob("with-generation/*.jinja")), folder / "lfm2.5.jinja"]:
        source = path.read_bytes().decode()
        named = {name: tokens[path.stem][name] or "<s>" for name in ("bos_token", "eos_token")}
        tokenizer = write_model(byte_tool.folder / "model", source, **named)
        byte_tool.model = byte_tool.folder / "model"
        conversations = Conversations(path.stem)
        records = [conversations.record() for _ in range(8)]
        prepare = with_parts if needs_parts(source, named) else lambda record: record
        for record, result in zip(records, convert_each(byte_tool, records), strict=True):
            if isinstance(result, str):
                continue
            named["return_assistant_tokens_mask"] = True
            text, spans = expected_text(source, prepare(record), named)
            del named["return_assistant_tokens_mask"]
            for start, end in reversed(spans):
                text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
            assert marked(result, tokenizer) == text.replace("«»", "").replace("»«", ""), path
            compared += 1
    assert compared > 100


@pytest.fixture(scope="module", params=["smollm2", "qwen3", "llama3", "gemma3"])
def real_model(request, tmp_path_factory, real_data):
    tool = ByteTool(tmp_path_factory.mktemp("real"))
    if request.param == "smollm2":
        name = "HuggingFaceTB/SmolLM2-135M-Instruct"
        tool.model = snapshot_download(name, allow_patterns=["*.json"], ignore_patterns=["*/*"])
    else:
        tool.model = real_data / "tokenizers" / request.param
    yield request.param, tool, AutoTokenizer.from_pretrained(tool.model)
    shutil.rmtree(tool.folder)


def records_in(*patterns):
    paths = [path for pattern in patterns for path in sorted(CASES.glob(pattern))]
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def test_ids_equal_those_of_apply_chat_template(real_model):
    name, tool, reference = real_model
    conversations = Conversations(name)
    records = records_in(
        "own-template/*", "turn-order/*", "think-spelling/[h]*", "think-spelling/cl*"
    )
    cases = len(records)
    records += [conversations.record() for _ in range(150)]
    # transformers 5 rebuilds SmolLM2's tokenizer without its rule for digits. We follow the file.
    encode = reference.backend_tokenizer.from_file(f"{tool.model}/tokenizer.json").encode
    results = convert_each(tool, records)
    for number, (record, result) in enumerate(zip(records, results, strict=True)):
        if isinstance(result, str):
            assert name != "qwen3" or number >= cases, result
            assert re.search("leaves out|fails at line", result)
            continue
        arguments = {"conversation": record["messages"], "tools": record.get("tools")}
        expected = reference.apply_chat_template(**arguments, return_dict=False)
        if name == "smollm2" and result.ids.tolist() != expected:
            text = reference.apply_chat_template(**arguments, tokenize=False)
            assert re.search(r"\s\s\d|[^\S ]\d", text)
            expected = encode(text, add_special_tokens=False).ids
        assert result.ids.tolist() == expected
        check_mask(record, runs_of(result, reference), has_tag=False)
    assert sum(not isinstance(result, str) for result in results) > 80
    if name in ("smollm2", "qwen3"):
        tool.verify("--against-input", "--sample", "5")


def test_a_thought_before_a_call_is_accepted(byte_tool, real_data):
    byte_tool.model = real_data / "tokenizers/qwen3"
    (document,) = byte_tool.documents(CASES / "think-spelling/call.jsonl", "--template=auto")
    call = {"type": "function", "function": {"name": "price", "arguments": {}}}
    messages = [
        {"role": "user", "content": "Price?"},
        {"role": "assistant", "content": "<think>Hm.</think>", "tool_calls": [call]},
    ]
    reference = AutoTokenizer.from_pretrained(byte_tool.model)
    assert document.ids.tolist() == reference.apply_chat_template(messages, return_dict=False)
