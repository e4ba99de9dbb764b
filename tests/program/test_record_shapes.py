"""Other projects' record shapes give the documents of the same conversation in OpenAI's form."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from byte_tool import CASES
from PIL import Image
from test_conversation_keys import as_csv

CALLS = '<tool_call>\n{"name": "%s", "arguments": %s}\n</tool_call>'


def user(content, **more):
    return {"role": "user", "content": content, **more}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def calling(text, *calls, **more):
    return assistant(text, tool_calls=[{"type": "function", "function": c} for c in calls], **more)


def typed(kind, value):
    return {"type": kind, "value": value}


def labelled(tool, name, template="qwen3"):
    documents = tool.documents(name, "--template", template)
    return [(list(d.ids), list(d.mask)) for d in documents]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("parts-with-value", [["Plum."]]),
        ("turn-pairs", [["Plum.", "Pear."]]),
        ("list-per-line", [["Plum."], ["Pear."]]),
        ("hh-transcript", [["Plum."], ["Brick."]]),
        ("parallel-call-turns", [[CALLS % ("walk", {}) + "\n" + CALLS % ("wave", {}), "Done."]]),
        ("anthropic-blocks", [["Looking.\n" + CALLS % ("price", '{"of": "plum"}'), "3."]]),
    ],
)
def test_the_cases(byte_tool, case, expected):
    assert byte_tool.answers(CASES / case / "data.jsonl", template="qwen3_nothink") == expected
    assert byte_tool.warnings() == []
    byte_tool.verify("--against-input")


TWO_TURNS = [turn("system", "s"), user("q1"), assistant("a1"), user("q2"), assistant("a2")]
WALK, WAVE = call("walk", steps=2), call("wave", hand="left")
AGENT = [
    user("q"),
    calling("Going.", WALK, WAVE, reasoning_content="Both."),
    turn("tool", "walked"),
    turn("tool", '{"ok": true}'),
    assistant("Done."),
]
PAIR = {"messages": TWO_TURNS[1:-1], "chosen": "good", "rejected": "bad"}
HH_START = "\n\nHuman: q1\n\nAssistant: a1\n\nHuman: q2\n\nAssistant:"

# A record, the same in OpenAI's form, and its unused keys.
SHAPES = {
    "firefly": (
        {
            "category": "c",
            "system": "s",
            "conversation": [
                {"human": "q1", "assistant": "a1", "score": 1},
                {"human": "q2", "assistant": "a2"},
            ],
        },
        {"messages": TWO_TURNS},
        {"category": 1, "score": 1},
    ),
    "xtuner": (
        {
            "conversation": [
                {"system": "s", "input": "q1", "output": "a1", "output_with_loss": False},
                {"system": "", "input": "q2", "output": "a2"},
            ]
        },
        {"messages": [*TWO_TURNS[:2], assistant("a1", weight=0), *TWO_TURNS[3:]]},
        {},
    ),
    "llama-factory v1": (
        {
            "messages": [
                user([typed("text", "q")], loss_weight=0.0),
                assistant(
                    [
                        typed("reasoning", "Both."),
                        typed("text", "Going."),
                        typed("tool_call", json.dumps(WALK)),
                        typed("tool_call", json.dumps(WAVE)),
                    ],
                    loss_weight=1.0,
                ),
                turn("tool", [typed("text", "walked")]),
                turn("tool", [typed("text", '{"ok": true}')]),
                assistant([typed("text", "Done.") | {"lang": "en"}]),
            ]
        },
        {"messages": AGENT},
        {"lang": 1},
    ),
    "llama-factory v1 pair": (
        {
            f"{side}_messages": [*PAIR["messages"], assistant([typed("text", PAIR[side])])]
            for side in ("chosen", "rejected")
        },
        PAIR,
        {},
    ),
    "ms-swift": (
        {
            "messages": [
                user("q"),
                assistant("Going.", reasoning_content="Both."),
                turn("tool_call", json.dumps(WALK | {"arguments": '{"steps": 2}'})),
                turn("tool_call", json.dumps(WAVE | {"cost": 1}), step=3),
                turn("tool_response", "walked"),
                turn("tool_response", '{"ok": true}'),
                assistant("Done."),
            ]
        },
        {"messages": AGENT},
        {"cost": 1, "step": 1},
    ),
    "calls that are not trained on": (
        {
            "conversations": [
                {"from": "human", "value": "q"},
                {"from": "function_call", "value": json.dumps(WALK)},
                {"from": "function_call", "value": json.dumps(WAVE), "loss": False},
                {"from": "observation", "value": "ok"},
                {"from": "gpt", "value": "a"},
            ]
        },
        {
            "messages": [
                user("q"),
                calling("", WALK, WAVE, loss=False),
                turn("tool", "ok"),
                assistant("a"),
            ]
        },
        {},
    ),
    "anthropic": (
        {
            "system": [{"type": "text", "text": "s", "cache_control": {"type": "ephemeral"}}],
            "messages": [
                user("q"),
                assistant(
                    [
                        {"type": "thinking", "thinking": "Both.", "signature": "x"},
                        {"type": "text", "text": "Going."},
                        {"type": "tool_use", "id": "1", "name": "walk", "input": {"steps": 2}},
                        {"type": "tool_use", "id": "2", "name": "wave", "input": {"hand": "left"}},
                    ]
                ),
                user(
                    [
                        {
                            "type": "tool_result",
                            "tool_use_id": "2",
                            "content": [{"type": "text", "text": '{"ok": true}'}],
                        },
                        {
                            "type": "tool_result",
                            "tool_use_id": "1",
                            "content": "walked",
                            "is_error": True,
                        },
                    ],
                    uuid="u",
                ),
                assistant([{"type": "text", "text": "Done."}]),
            ],
        },
        {"system": "s", "messages": AGENT},
        {"cache_control": 1, "signature": 1, "is_error": 1, "uuid": 1},
    ),
    "hh": ({"chosen": HH_START + " good", "rejected": HH_START + " bad"}, PAIR, {}),
    "hh with a mark inside an answer": (
        {"chosen": HH_START + " good\n\nAssistant: more", "rejected": HH_START.lstrip() + " bad"},
        PAIR | {"chosen": "good\n\nAssistant: more"},
        {},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_equals_openais_form(byte_tool, shape):
    record, usual, unused = SHAPES[shape]
    expected = labelled(byte_tool, byte_tool.save([usual]))
    assert labelled(byte_tool, byte_tool.save([record])) == expected
    assert byte_tool.report()["unused_fields"] == unused

    # As datasets writes its Json feature: a list of JSON values.
    columns = {
        key: pa.ListArray.from_arrays([0, len(v)], pa.array(map(json.dumps, v), pa.json_()))
        if isinstance(v, list)
        else [v]
        for key, v in record.items()
    }
    pq.write_table(pa.table(columns), byte_tool.folder / "a.parquet")
    assert labelled(byte_tool, "a.parquet") == expected
    assert byte_tool.report()["unused_fields"] == unused

    if not isinstance(record.get("system"), list):
        assert labelled(byte_tool, byte_tool.write("a.csv", as_csv([record]))) == expected


@pytest.mark.parametrize("shape", ["firefly", "xtuner", "llama-factory v1", "ms-swift"])
def test_a_shape_in_parquet_structs(byte_tool, shape):
    record, usual, unused = SHAPES[shape]
    expected = labelled(byte_tool, byte_tool.save([usual]))
    pq.write_table(pa.Table.from_pylist([record]), byte_tool.folder / "a.parquet")
    assert labelled(byte_tool, "a.parquet") == expected
    assert byte_tool.report()["unused_fields"] == unused


def test_calls_and_results_that_are_objects(byte_tool):
    """The Json feature of datasets stores a string that holds JSON as that JSON."""
    turns = [turn("tool_call", WALK), turn("tool_response", {"ok": True})]
    usual = [calling("", WALK), turn("tool", '{"ok": true}')]
    records = [{"messages": [user("q"), *middle, assistant("a")]} for middle in (turns, usual)]
    first, second = labelled(byte_tool, byte_tool.save(records))
    assert first == second


@pytest.mark.parametrize("question", ["q", "long " * 900], ids=["short", "long"])
def test_every_layout_of_message_lists(byte_tool, question):
    lists = [[user(question), assistant(answer, rating=5)] for answer in ("a", "b")]
    lines = "".join(json.dumps(messages) + "\n" for messages in lists)
    layouts = {
        "a.jsonl": lines,
        "lines.json": lines,
        "a.jsonl.gz": gzip.compress(lines.encode()),
        "array.json": json.dumps(lists),
        "indented.json": json.dumps(lists, indent=2),
        "each.json": "\n".join(json.dumps(messages, indent=2) for messages in lists),
        "mixed.jsonl": json.dumps({"messages": lists[0]}) + "\n" + json.dumps(lists[1]),
    }
    for name, content in layouts.items():
        assert byte_tool.answers(byte_tool.write(name, content)) == [["a"], ["b"]], name
        assert byte_tool.report()["unused_fields"] == {"rating": 2}
    assert byte_tool.answers(byte_tool.save(lists[:1])) == [["a"]]
    many = byte_tool.save(lists * 3)
    assert byte_tool.answers(many, "--part-size=8K") == [["a"], ["b"]] * 3


def test_an_array_of_records_with_a_role_is_no_conversation(byte_tool):
    records = [{"role": "pirate", "content": "x", "question": "q", "answer": a} for a in "ab"]
    assert byte_tool.answers(byte_tool.write("a.json", json.dumps(records))) == [["a"], ["b"]]


def test_each_bad_shape_has_its_reason(byte_tool):
    cases = {
        "tool call is not JSON": {"messages": [user("q"), turn("tool_call", "walk()")]},
        'lacks its "name"': {"messages": [user("q"), assistant([{"type": "tool_use"}])]},
        '"redacted_thinking"': {
            "messages": [user("q"), assistant([{"type": "redacted_thinking"}])]
        },
        'has no "role"': {"conversation": [{"human": "q"}]},
        "differ before": {"chosen": HH_START + " a", "rejected": "Human: x\n\nAssistant: b"},
        "is a list": [1, 2],
    }
    name = byte_tool.save([{"messages": TWO_TURNS}, *cases.values()])
    assert len(byte_tool.answers(name, "--bad-records=skip", template="qwen3")) == 1
    lines = next(byte_tool.output.glob("rejected/*")).read_text().splitlines()
    for named, line in zip(cases, lines, strict=True):
        assert named in json.loads(line)["detail"]


def test_a_tag_that_stands_for_no_file_can_stay_text(byte_tool):
    flags = ["--template=qwen2_vl", "--literal-media-tags"]
    case = CASES / "html-tag/data.jsonl"
    assert "--literal-media-tags" in byte_tool.failure(case, flags[0])
    assert byte_tool.answers(case, flags[1], template="qwen2_vl") == [["The <video> tag."]]
    byte_tool.verify("--against-input")

    Image.new("RGB", (56, 56)).save(byte_tool.folder / "a.png")
    drawn = "<|vision_start|>" + "<|image_pad|>" * 4 + "<|vision_end|>"
    for question in ("<image>As <video>?", "As <video>?"):
        name = byte_tool.save([{"prompt": question, "output": "<svg><image>", "image": "a.png"}])
        (text,) = byte_tool.texts(name, *flags)
        assert f"user\n{drawn}As <video>?<|im_end|>" in text
        assert text.endswith("assistant\n<svg><image><|im_end|>\n")

    pair = byte_tool.save([{"prompt": "q", "chosen": "<video>", "rejected": "<film>"}])
    assert "--literal-media-tags" in byte_tool.failure(pair, flags[0])
    assert byte_tool.answers(pair, flags[1], template="qwen2_vl") == [["<video>"], ["<film>"]]

    unclear = byte_tool.save([{"prompt": "<image> or <image>", "output": "a", "image": "a.png"}])
    assert byte_tool.failure(unclear, *flags).count("--literal-media-tags") == 0
