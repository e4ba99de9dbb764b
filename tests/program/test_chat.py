"""Conversations, beyond what LLaMA-Factory can judge."""

import csv
import gzip
import json
import shutil

import h5py
import pyarrow
import pyarrow.parquet
import pytest
from chat_models import make_model, small_tokenizer
from chat_records import CALL, TOOLS, pair, sharegpt
from harness import only_complaint
from reader import arrays_in, digest_in, flip_bit, labelled_in, read_dataset

TOKENIZER = small_tokenizer()
SYSTEM, QUESTION, ANSWER = (
    {"role": role, "content": text}
    for role, text in (("system", "s"), ("user", "q"), ("assistant", "a"))
)
OTHER = ANSWER | {"content": "b"}


@pytest.fixture
def chat(tool):
    tool.model = make_model(tool.folder / "model", "qwen")
    return tool


def save(tool, records, name="a.jsonl"):
    (tool.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def samples(tool, records, *flags, template="qwen3"):
    shutil.rmtree(tool.output, ignore_errors=True)
    name = records if isinstance(records, str) else save(tool, records)
    tool.convert(name, "--template", template, *flags)
    return labelled_in(tool.output)


def test_every_shape_of_one_conversation(chat):
    parts = [{"type": "text", "text": ""}, {"type": "input_text", "text": "q"}]
    shapes = [
        sharegpt("system: s", "human: q", "gpt: a"),
        sharegpt("human: q", "gpt: a", system="s", score=float("nan")),
        {"messages": [SYSTEM, QUESTION, ANSWER], "images": [], "tools": None, "label": True},
        {"conversation": [SYSTEM | {"role": "developer"}, QUESTION | {"content": parts}, ANSWER]},
        {"instruction": "q", "input": "", "output": "a", "system": "s", "history": []},
        {"INSTRUCTION": "q", "RESPONSE": "a", "system_prompt": "s"},
        {"question": "q", "answer": "a", "system": "s"},
        {"prompt": [SYSTEM, QUESTION], "completion": [ANSWER]},
        {"prompt": "q", "chosen": "a", "rejected": "b", "system": "s"},
    ]
    found = samples(chat, shapes)
    assert found == [found[0]] * len(shapes)
    assert chat.report()["pairs_as_chosen"] == 1
    assert samples(chat, [{"prompt": "q", "output": "a"}], "--system", "s") == found[:1]

    flags = ["--prompt-field", "x.ask", "--response-field", "said[1]", "--system-field", "input"]
    assert (
        samples(chat, [{"x": {"ask": "q"}, "said": ["", "a"], "input": "s"}], *flags) == found[:1]
    )
    turns = [{"who": w, "says": s} for w, s in (("system", "s"), ("me", "q"), ("it", "a"))]
    flags = ["--messages-field=log", "--role-field=who", "--content-field=says"]
    flags += ["--role=me=user", "--role=it=assistant"]
    assert samples(chat, [{"log": turns}], *flags) == found[:1]


def test_every_shape_of_one_pair(chat):
    shapes = [
        pair("human: q", chosen="a", rejected="b"),
        {"prompt": "q", "chosen": "a", "rejected": "b"},
        {"prompt": [QUESTION], "chosen": [ANSWER], "rejected": [OTHER]},
        {"prompt": "q", "chosen": [QUESTION, ANSWER], "rejected": [QUESTION, OTHER]},
        {"chosen": [QUESTION, ANSWER], "rejected": [QUESTION, OTHER]},
        {"input": {"messages": [QUESTION]}, "preferred_output": [ANSWER]}
        | {"non_preferred_output": [OTHER]},
    ]
    found = samples(chat, shapes)
    assert chat.report()["kind"] == "preference"
    sides = samples(chat, [{"messages": [QUESTION, answer]} for answer in (ANSWER, OTHER)])
    assert found == sides * len(shapes)
    assert samples(chat, shapes, "--kind", "chat") == sides[:1] * len(shapes)


@pytest.mark.parametrize("template", ["qwen", "llama3"])
def test_openai_tool_calls_are_sharegpts(chat, template):
    function = json.loads(CALL)
    call = {
        "type": "function",
        "function": function | {"arguments": json.dumps(function["arguments"])},
    }
    asked = {"role": "assistant", "content": None, "tool_calls": [call, call]}
    result = {"role": "tool", "content": "3"}
    turns = ["human: q", f"function_call: [{CALL}, {CALL}]", "observation: 3", "gpt: a"]
    records = [
        {"messages": [QUESTION, asked, result, ANSWER], "tools": TOOLS},
        sharegpt(*turns, tools=json.dumps(TOOLS)),
        {"messages": [QUESTION, asked, result, result, ANSWER]},
    ]
    first, second, (two_results, _) = samples(chat, records, template=template)
    assert first == second
    shown = "<tool_response>" if template == "qwen" else "ipython"
    assert "".join(map(TOKENIZER.id_to_token, two_results)).count(shown) == 2


@pytest.mark.parametrize(
    ("template", "marker"),
    [("qwen", "<|im_end|>"), ("deepseek3", "<｜Assistant｜>"), ("mistral", "<s>")],
)
def test_content_cannot_end_a_turn(chat, template, marker):
    def count(text, *flags):
        record = sharegpt(f"system: {text}", f"human: {text}", f"gpt: {text}")
        ((ids, _),) = samples(chat, [record], *flags, template=template)
        return ids.count(TOKENIZER.token_to_id(marker))

    assert count(marker) == count("x") > 0
    assert count(marker, "--special-tokens", "parse") == count("x") + 3


def test_a_message_of_weight_zero_is_not_trained_on(chat):
    weighted = {"messages": [QUESTION, OTHER | {"weight": 0}, QUESTION, ANSWER | {"weight": 1}]}
    plain = {"messages": [QUESTION, OTHER, QUESTION, ANSWER]}
    masked = samples(chat, [plain], "--mask-history", template="qwen")
    assert samples(chat, [weighted], template="qwen") == masked


def test_each_bad_record_has_its_reason(chat):
    cases = {
        "out of turn": sharegpt("human: q", "human: q", "gpt: a"),
        "has no answer": sharegpt("human: q", "gpt: a", "human: q"),
        "is not the first": sharegpt("human: q", "system: s", "gpt: a"),
        "--role bot=user": sharegpt("bot: q", "gpt: a"),
        "chatml cannot express": sharegpt("human: q", "gpt: a", tools=json.dumps(TOOLS)),
        "reasoning_content": {"messages": [QUESTION, ANSWER | {"reasoning_content": "r"}]},
        'type "audio"': {"messages": [QUESTION | {"content": [{"type": "input_audio"}]}, ANSWER]},
        "as for KTO": {"messages": [QUESTION, ANSWER], "label": False},
        "differ before": {"chosen": [QUESTION, ANSWER], "rejected": [SYSTEM, QUESTION, OTHER]},
        'no answer (found "prompt", "reply")': {"prompt": "q", "reply": "a"},
        "nested over 32": {"prompt": json.loads("[" * 40 + "]" * 40)},
    }
    untrained = [sharegpt(), sharegpt("human: q")]
    records = [{"messages": [QUESTION, ANSWER]}, *cases.values(), *untrained]
    assert len(samples(chat, records, "--bad-records", "skip", template="chatml")) == 1
    lines = next(chat.output.glob("rejected/*")).read_text().splitlines()
    for named, line in zip(cases, lines, strict=True):
        assert named in json.loads(line)["detail"]
    assert chat.report()["records_dropped"]["nothing_to_train"] == 2
    shutil.rmtree(chat.output)
    assert "out of turn" in chat.refusal("a.jsonl", "--template", "chatml")


def test_what_is_no_conversation_fails_at_once(chat, corpus):
    flags = ["--template", "qwen", "--bad-records", "skip"]
    assert 'no messages or prompt (found "id", "text")' in chat.refusal(corpus, *flags)
    (chat.folder / "a.txt").write_text("words\n")
    assert "is plain text" in chat.refusal("a.txt", *flags)
    for wrong in (["--field", "x"], ["--mask-history", "--train-on-prompt"], ["--role", "x"]):
        assert wrong[0] in chat.refusal(corpus, *flags, *wrong, status=2)
    assert "give --template too" in chat.refusal(corpus, "--mask-history", status=2)
    assert "one of alpaca, chatml" in chat.refusal(corpus, "--template", "qwen9", status=2)
    assert not chat.output.exists()


def test_parquet_and_tables_give_what_json_gives(chat):
    call = {"role": "assistant", "tool_calls": [{"name": "f", "arguments": '{"a": "\\"\\n"}'}]}
    turns = [
        {**dict.fromkeys(["tool_calls", "weight"]), "content": None} | m for m in (QUESTION, call)
    ]
    records = [
        {"messages": turns, "system": None, "id": 1},
        {"messages": [QUESTION, OTHER | {"weight": 0.0}, QUESTION, ANSWER | {"tool_calls": []}]},
        {"messages": [], "system": "s"},
        {"messages": [QUESTION | {"content": 'é"\\\0' * 2000}, ANSWER], "system": "s"},
    ] * 20
    table = pyarrow.Table.from_pylist(records)
    pyarrow.parquet.write_table(table, chat.folder / "a.parquet", row_group_size=33)
    assert samples(chat, "a.parquet", "--part-size", "300") == samples(chat, records)

    rows = [
        ["id", "Question", "answer"],
        ["1", 'a "b",\nc', "é" * 5000],
        ["", "", ""],
        ["2", "q", "a"],
    ]
    with (chat.folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    expected = samples(chat, [dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    assert samples(chat, "a.csv") == expected
    assert chat.report()["records_dropped"] == {"empty": 1}


def test_a_users_template(chat):
    path = chat.folder / "mine.json"
    own = {"extends": "mistral", "user": ["{{bos}}", "Q {{content}}<new>"], "add_tokens": ["<new>"]}
    path.write_bytes(b"\xef\xbb\xbf" + json.dumps(own, indent=2).replace("\n", "\r\n").encode())
    ((ids, labels),) = samples(chat, [{"prompt": "q", "output": "a"}], template=path)
    bos, eos = map(TOKENIZER.token_to_id, ("<s>", "</s>"))
    answer = [*TOKENIZER.encode(" a").ids, eos]
    assert ids == [bos, *TOKENIZER.encode("Q q").ids, TOKENIZER.get_vocab_size(), *answer]
    assert labels == [-100] * (len(ids) - len(answer)) + answer
    assert "another --template" in chat.convert("a.jsonl", "--template", "qwen", status=1).stderr

    shutil.rmtree(chat.output)
    for text, named in {
        '{"user": "{{contnet}}"}': "has {{contnet}}",
        '{"extends": "qwen", "usr": ""}': '"usr" is no key',
        '{"user": 7}': '"user" cannot be 7',
        '{"user": "x",}': "line 1, column 14",
    }.items():
        path.write_text(text)
        assert named in chat.refusal("a.jsonl", "--template", path, status=2)


def many_pairs(texts):
    return [
        {"prompt": q * 4, "chosen": a, "rejected": a[::-1] * 2}
        for q, a in zip(texts, texts[1:], strict=False)
    ]


def test_pairs_stay_whole_and_the_same_on_any_ranks(chat, texts):
    (chat.folder / "a.gz").write_bytes(
        gzip.compress((chat.folder / save(chat, many_pairs(texts[:150]))).read_bytes())
    )
    flags = ["--template", "qwen", "--max-length", 600]
    chat.convert("a.jsonl", *flags)
    digest, report = digest_in(chat.output), chat.report()
    shutil.rmtree(chat.output)
    chat.convert("a.gz", *flags, "--part-size", "9K", ranks=3)
    for shard in chat.shards()[::2]:
        shard.unlink()
    chat.convert("a.gz", *flags, "--part-size", "31K", ranks=2)
    assert digest_in(chat.output) == digest
    with h5py.File(chat.output / "index.h5") as index:
        assert not (index["document_starts"][:] % 2).any()
    for key in ("cutoffs", "uncut_lengths", "trained_tokens", "records_truncated"):
        assert chat.report()[key] == report[key]
    assert "gave the same ids" in chat.verify("--against-input", "-j", 2).stdout

    chat.run("merge", "dataset", "dataset", "--output", "twice")
    chat.run("verify", "twice", "--against-input")
    shard = chat.shards()[0]
    for array in arrays_in(shard):
        flip_bit(shard, array)
        assert shard.name in only_complaint(chat.verify(status=1).stderr)
        flip_bit(shard, array)


def test_the_report_foretells_each_cutoff(chat, texts):
    records = [
        sharegpt(f"human: {q}", f"gpt: {a}", "human: q", f"gpt: {q}")
        for q, a in zip(texts, texts[1:], strict=False)
    ]
    samples(chat, records)
    whole, lengths = chat.report(), [len(d.ids) for d in read_dataset(chat.output)]
    assert [s["tokens"] for s in whole["longest"]] == sorted(lengths, reverse=True)[:10]
    assert (
        whole["longest"][0]["position"]
        == read_dataset(chat.output)[lengths.index(max(lengths))].position
    )
    for foretold in whole["cutoffs"][:3]:
        found = samples(chat, records, "--max-length", foretold["max_length"])
        trained = sum(label != -100 for _, labels in found for label in labels)
        assert foretold["trained_tokens_lost"] == whole["trained_tokens"] - trained > 0
        assert foretold["samples_cut"] == sum(n > foretold["max_length"] for n in lengths)
        assert chat.report()["uncut_lengths"] == whole["lengths"]
    assert "Before the cut" in chat.run("inspect", chat.output).stdout
    kept = samples(chat, records, "--max-length", 512, "--overlong", "drop")
    assert [len(ids) for ids, _ in kept] == [n for n in lengths if n <= 512]


def test_inspect_shows_what_is_trained_on(chat):
    ((_, labels),) = samples(chat, [sharegpt("human: q", "gpt: one\ntwo")], template="chatml")
    shown = chat.run("inspect", chat.output, "--document", 0).stdout
    assert shown.endswith("assistant\\n\n+  one\\n\n+ two<|im_end|> \\n\n")
    mask = json.loads(chat.run("inspect", chat.output, "--document=0", "--json").stdout)[
        "loss_mask"
    ]
    assert mask == [int(label != -100) for label in labels]
