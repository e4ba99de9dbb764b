"""Every key of a conversation is read or reported, and no mark against training is missed."""

import copy
import csv
import io
import json
import random

import pytest
from byte_tool import CASES, EOS, TOKENIZER
from PIL import Image
from reader import digest_in

QUESTION = {"role": "user", "content": "q"}
ANSWER = {"role": "assistant", "content": "a"}
TOOL_TEMPLATE = "--template=qwen3_nothink"


def as_csv(records):
    """Lists and objects are JSON in their cells."""
    table = io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys(key for r in records for key in r)))
    writer.writeheader()
    for record in records:
        cells = {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in record.items()}
        writer.writerow(cells)
    return table.getvalue()


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("turn-not-trained/data.jsonl", [["Plum."]] * 4),
        ("rejected-response/data.jsonl", [["Plum."], ["Brick."]] * 2),
        ("messages-in-a-cell/pair.jsonl", [["Plum."], ["Brick."]]),
        ("messages-in-a-cell/messages.parquet", [["Plum."]]),
        ("parquet-float/data.parquet", [["18.0"], ["0.25"]]),
        ("prompt-completion/data.jsonl", [["new"]]),
        ("input-not-a-string/number.jsonl", [["2"]]),
        ("input-not-a-string/nan.jsonl", [["Purple."], ["Plum."]]),
    ],
)
def test_what_is_trained_on(byte_tool, case, expected):
    assert byte_tool.answers(CASES / case) == expected
    assert byte_tool.warnings() == []
    assert byte_tool.report()["unused_fields"] == {}


def test_every_spelling_of_a_mark_against_training(byte_tool):
    marks = [{"loss": v} for v in (False, 0, 0.0, -0.0, "false", "False", "0")]
    marks += [{"Weight": False}, {"masked": True}, {"weight": 1, "train": False}]
    records = [{"messages": [QUESTION, ANSWER | mark, QUESTION, ANSWER]} for mark in marks]
    assert byte_tool.answers(byte_tool.save(records)) == [["a"]] * len(marks)
    assert byte_tool.warnings() == []

    beyond_a_mask = [QUESTION | {"train": True}, ANSWER | {"weight": 0.5}]
    assert byte_tool.answers(byte_tool.save([{"messages": beyond_a_mask}])) == [["a"]]
    assert byte_tool.report()["unused_fields"] == {"train": 1, "weight": 1}


def test_a_false_kto_label_is_never_trained_on(byte_tool):
    records = [{"prompt": "q", "completion": "good", "label": True}]
    records += [{"prompt": "q", "completion": "bad", "label": v} for v in (False, 0, "FALSE", "0")]
    records += [{"prompt": "q", "completion": "bad", "kto_tag": True, "label": 0.0}]
    for name in (byte_tool.save(records), byte_tool.write("a.csv", as_csv(records))):
        assert byte_tool.answers(name, "--bad-records=skip") == [["good"]]
        assert "--kto-labels ignore" in byte_tool.failure(name, "--template=chatml")
        assert len(byte_tool.answers(name, "--kto-labels=ignore")) == len(records)
        byte_tool.verify("--against-input")


def test_other_keys_for_reasoning(byte_tool):
    case = CASES / "thinking-key/data.jsonl"
    expected = ["<think>\nPlums grow on trees.\n</think>\n\nPlum."]
    assert byte_tool.answers(case, template="qwen3") == [expected] * 2
    assert byte_tool.answers(case) == [["Plum."]] * 2
    assert byte_tool.report()["unused_fields"] == {"thinking": 1, "reasoning": 1}


def test_a_rejected_answer_by_any_name(byte_tool):
    records = [{"messages": [QUESTION, ANSWER], "worse": "b"}]
    assert byte_tool.answers(byte_tool.save(records), "--rejected-field=worse") == [["a"], ["b"]]
    records = [{"query": "q", "response": "a", "rejected_response": "b"}]
    assert byte_tool.answers(byte_tool.save(records)) == [["a"], ["b"]]
    records = [{"query": "q", "response": "a", "rejected": False}]
    assert byte_tool.answers(byte_tool.save(records)) == [["a"]]


PARTS_OF_RECORDS = ["messages", "role", "content", "prompt", "input", "response", "chosen"]
PARTS_OF_RECORDS += ["rejected", "history", "system", "tools", "images", "videos"]


@pytest.mark.parametrize("part", PARTS_OF_RECORDS)
def test_a_field_flag_that_matches_nothing_fails_and_lists_the_keys(byte_tool, part):
    flags = ["--template=chatml", f"--{part}-field=presona", "--bad-records=skip"]
    message = byte_tool.failure(CASES / "misspelt-field/data.jsonl", *flags)
    assert ('"role", "content"' if part in ("role", "content") else '"persona"') in message
    assert f"--{part}-field" in message
    assert not byte_tool.output.exists()


def test_a_field_may_be_rare(byte_tool):
    records = [{"prompt": "q", "output": "a"}] * 1500
    name = byte_tool.save([*records, records[0] | {"persona": "Be brief."}])
    assert "Be brief." in byte_tool.texts(name, "--template=chatml", "--system-field=persona")[-1]


def test_messages_in_a_cell_that_are_not_json_are_refused(byte_tool):
    flag = "--template=chatml"
    assert "Python literal" in byte_tool.failure(CASES / "messages-in-a-cell/repr.csv", flag)
    cut = byte_tool.save([{"prompt": "q", "output": json.dumps([ANSWER])[:-2]}])
    assert "cut short" in byte_tool.failure(cut, flag)
    answers = ['{"role": "cook", "content": "soup"}', "[1, 2]", "{'a': 1}", "[]"]
    name = byte_tool.save([{"prompt": "q", "output": answer} for answer in answers])
    assert byte_tool.answers(name) == [[answer] for answer in answers]


def test_a_table_of_mixed_shapes_gives_what_json_gives(byte_tool):
    records = [
        {"messages": [QUESTION, ANSWER], "system": "s"},
        {"instruction": "i", "output": "o", "history": [["h", "j"]], "tools": [{"name": "f"}]},
        {"question": "q", "answer": "a", "history": []},
        {"prompt": [QUESTION], "chosen": ANSWER, "rejected": "b"},
    ]
    expected = byte_tool.texts(byte_tool.save(records), TOOL_TEMPLATE)
    assert byte_tool.texts(byte_tool.write("a.csv", as_csv(records)), TOOL_TEMPLATE) == expected
    assert byte_tool.warnings() == []


@pytest.mark.parametrize("case", ["parquet-null-arguments", "parquet-json-feature"])
def test_parquet_gives_the_tool_calls_of_its_source(byte_tool, case):
    expected = byte_tool.texts(CASES / case / "source.jsonl", TOOL_TEMPLATE)
    assert byte_tool.texts(CASES / case / "data.parquet", TOOL_TEMPLATE) == expected


def test_a_messages_own_images_and_tools_are_read(byte_tool):
    (document,) = byte_tool.documents(CASES / "side-keys/images.jsonl", "--template=qwen2_vl")
    assert TOKENIZER.token_to_id("<|image_pad|>") in document.ids
    (text,) = byte_tool.texts(CASES / "side-keys/tools.jsonl", TOOL_TEMPLATE)
    assert '{"name": "walk", "parameters": {}}' in text
    byte_tool.answers(CASES / "side-keys/images.jsonl")
    assert byte_tool.report()["unused_fields"] == {"images": 1}


def test_a_question_that_is_not_read_is_named(byte_tool):
    byte_tool.answers(CASES / "two-usual-names/question.jsonl")
    (warning,) = byte_tool.warnings()
    assert '"question" (1 time)' in warning
    sides = {"chosen": [QUESTION, ANSWER], "rejected": [QUESTION, ANSWER | {"content": "b"}]}
    byte_tool.answers(byte_tool.save([{"prompt": "q", **sides}, {"prompt": "other", **sides}]))
    assert byte_tool.report()["unused_fields"] == {"prompt": 1}


def test_results_follow_the_order_of_their_calls(byte_tool):
    case = CASES / "results-out-of-order/data.jsonl"
    (text,) = byte_tool.texts(case, TOOL_TEMPLATE)
    assert text.index("<tool_response>\n3") < text.index("<tool_response>\n7")
    assert byte_tool.warnings() == []
    record = json.loads(case.read_text())
    del record["messages"][3]
    assert "has no result" in byte_tool.failure(byte_tool.save([record]), TOOL_TEMPLATE)


def test_a_header_that_is_cut_out_is_counted(byte_tool):
    case = CASES / "cut-header/data.jsonl"
    byte_tool.answers(case, "--max-length=60")
    assert byte_tool.report()["headers_cut"] == 1
    assert "--overlong drop" in byte_tool.warnings()[0]
    byte_tool.answers(CASES / "unlisted-drops/data.jsonl", "--max-length=60")
    assert byte_tool.report()["headers_cut"] == 0


def test_a_rendered_chat_gets_a_hint_and_no_doubled_markers(byte_tool):
    start, end = map(TOKENIZER.token_to_id, ("<|im_start|>", EOS))
    (document,) = byte_tool.documents(CASES / "rendered-chat/data.jsonl")
    assert start not in document.ids
    assert byte_tool.report()["special_tokens_as_text"] == 1
    assert "--special-tokens parse" in byte_tool.warnings()[0]
    flags = ["--special-tokens=parse", "--bos=<|im_start|>"]
    (document,) = byte_tool.documents(CASES / "rendered-chat/bos.jsonl", *flags)
    assert document.ids.tolist() == [start, *TOKENIZER.encode("Plum.").ids, end]
    assert byte_tool.warnings() == []
    byte_tool.verify("--against-input")


def test_a_pair_with_equal_sides_is_dropped(byte_tool):
    equal = {"prompt": "q", "chosen": "a", "rejected": "a"}
    name = byte_tool.save([equal, equal | {"rejected": "b"}])
    assert len(byte_tool.answers(CASES / "same-pair/cut.jsonl", name, "--max-length=60")) == 2
    assert byte_tool.report()["records_dropped"] == {"nothing_to_train": 2}


def test_an_empty_answer_is_counted(byte_tool):
    name = byte_tool.save([{"prompt": "q", "output": v} for v in ("", None, float("nan"), "a")])
    assert byte_tool.answers(name) == [[""], [""], [""], ["a"]]
    assert byte_tool.report()["empty_answers"] == 3
    assert "empty or null" in byte_tool.warnings()[0]


@pytest.mark.parametrize(
    "flag",
    ["--eos=<|endoftext|>", "--bos=<|endoftext|>", "--seed=1", "--date=x", "--media-dir=."]
    + ["--image-max-pixels=9000", "--video-fps=1", "--delimiter=;"],
)
def test_an_option_with_no_effect_gets_a_warning(byte_tool, flag):
    byte_tool.answers(byte_tool.save([{"messages": [QUESTION, ANSWER]}]), flag)
    (warning,) = byte_tool.warnings()
    assert f"{flag.partition('=')[0]} has no effect" in warning


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from objects_in(item)


CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": {"x": {"y": 1}}}}
PARTS = [{"type": "text", "text": "q"}, {"type": "image_url", "image_url": {"url": "a.png"}}]
TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {}}}]
SHAPES = [
    {
        "messages": [
            {"role": "system", "content": "s"},
            QUESTION | {"content": PARTS},
            {"role": "assistant", "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "1", "name": "f", "content": "r"},
            ANSWER,
        ],
        "tools": TOOLS,
    },
    {"instruction": "<image>q", "output": "a", "images": [{"path": "a.png"}]},
    {"input": {"messages": [QUESTION], "tools": TOOLS}, "preferred_output": [ANSWER]},
    {"chosen": [QUESTION, ANSWER], "rejected": [QUESTION, ANSWER | {"content": "b"}]},
    {"conversations": [{"from": "human", "value": "q"}], "response": ANSWER},
]


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_an_extra_key_at_any_depth_changes_the_ids_or_is_reported(byte_tool, form):
    Image.new("RGB", (56, 56)).save(byte_tool.folder / "a.png")
    generator = random.Random(1)
    clean, changed, keys = [], [], []
    for shape in SHAPES:
        for place in range(len(list(objects_in(shape)))):
            record = json.loads(json.dumps(shape))
            keys.append(f"k{generator.getrandbits(32):x}")
            value = generator.choice([1, 0.5, False, "text", ["a"], {"b": 2}])
            list(objects_in(record))[place][keys[-1]] = copy.deepcopy(value)
            clean.append(shape)
            changed.append(record)

    def texts(records):
        if form == "csv":
            records = [r | r.get("input", {}) | {"input": ""} for r in records]
        name = (
            byte_tool.write("a.csv", as_csv(records)) if form == "csv" else byte_tool.save(records)
        )
        return byte_tool.texts(name, "--template=qwen2_vl", "--kind=chat")

    before = texts(clean)
    assert byte_tool.report()["unused_fields"] == {}
    after = texts(changed)
    unused = byte_tool.report()["unused_fields"]
    assert unused == {key: 1 for key, a, b in zip(keys, before, after, strict=True) if a == b}
    assert len(byte_tool.warnings()) == 1


def test_notes_are_the_same_on_any_ranks_after_a_resume_and_in_a_merge(byte_tool):
    records = [
        {"prompt": "q" * (i % 3), "output": "a" * (i % 3), "id": i, f"key {i % 250:03}": 1}
        for i in range(750)
    ]
    name = byte_tool.save(records)
    byte_tool.answers(name)
    digest, unused = digest_in(byte_tool.output), byte_tool.report()["unused_fields"]
    dropped = byte_tool.dropped()
    assert (unused["id"], unused["key 000"], unused["(other keys)"]) == (500, 2, 102)
    assert len(dropped) == 250

    byte_tool.documents(name, "--template=chatml", "--part-size=3K", ranks=3)
    for shard in byte_tool.shards()[::2]:
        shard.unlink()
    byte_tool.convert(name, "--template=chatml", "--part-size=2K", ranks=2)
    assert digest_in(byte_tool.output) == digest
    assert (byte_tool.report()["unused_fields"], byte_tool.dropped()) == (unused, dropped)

    byte_tool.run("merge", "dataset", "dataset", "--output", "twice")
    byte_tool.output = byte_tool.folder / "twice"
    byte_tool.verify()
    assert (byte_tool.report()["unused_fields"]["id"], byte_tool.dropped()) == (1000, dropped * 2)
