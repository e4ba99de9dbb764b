"""--template auto and Jinja files: where the template comes from, its mask, flags and limits."""

import json
import random
import re
import time

import pytest
from byte_tool import CASES
from jinja_oracle import convert_each, marked, write_model
from reader import read_dataset
from transformers import AutoTokenizer

START, END = "<|im_start|>", "<|im_end|>"
PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant:{% endif %}"


def chatml(content="m.content", before=""):
    turn = f"{START}{{{{ m.role }}}}:{{{{ {content} }}}}{END} "
    return f"{{% for m in messages %}}{before}{turn}{{% endfor %}}{PROMPT}"


def chat(*texts, **more):
    roles = ["user", "assistant"] * len(texts)
    return {
        "messages": [{"role": r, "content": t} for r, t in zip(roles, texts, strict=False)]
    } | more


def set_model(tool, source, **settings):
    tool.model = tool.folder / "model"
    tool.tokenizer = write_model(tool.model, source, **{"eos_token": END} | settings)


def shown(tool, records, *flags, template="auto"):
    """Each document's text, with what is trained on in «»."""
    documents = tool.documents(tool.save(records), "--template", template, *flags)
    return [marked(d, tool.tokenizer).replace(START, "<").replace(END, ">") for d in documents]


def edit_settings(tool, **changes):
    path = tool.model / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "<user:Q> <assistant:«A>» <user:R> <assistant:«B>» "),
        (["--mask-history"], "<user:Q> <assistant:A> <user:R> <assistant:«B>» "),
        (["--train-on-prompt"], "«<user:Q> <assistant:A> <user:R> <assistant:B> »"),
        (["--system=S"], "<system:S> <user:Q> <assistant:«A>» <user:R> <assistant:«B>» "),
        (["--max-length=26"], "<user:Q> <assistant:«A>» <us"),
    ],
)
def test_the_mask_options(byte_tool, flags, expected):
    set_model(byte_tool, chatml())
    assert shown(byte_tool, [chat("Q", "A", "R", "B")], *flags) == [expected]
    byte_tool.verify("--against-input")


def test_pairs_train_only_their_last_answers(byte_tool):
    set_model(byte_tool, chatml())
    pair = chat("Q", "A", "R", chosen="yes", rejected="no")
    start = "<user:Q> <assistant:A> <user:R> <assistant:"
    assert shown(byte_tool, [pair, pair | {"rejected": "yes"}]) == [
        f"{start}«yes>» ",
        f"{start}«no>» ",
    ]
    assert byte_tool.report()["records_dropped"]["nothing_to_train"] == 1


@pytest.mark.parametrize("template", ["auto", "chatml"])
def test_a_chosen_answer_may_repeat_the_last_message(byte_tool, template):
    set_model(byte_tool, chatml())
    sides = {"chosen": "yes", "rejected": "no"}
    expected = shown(byte_tool, [chat("Q", **sides)], template=template)
    assert shown(byte_tool, [chat("Q", "yes", **sides)], template=template) == expected
    name = byte_tool.save([chat("Q", "maybe", **sides)])
    assert "chosen answer is another" in byte_tool.failure(name, "--template", template)


def test_where_the_template_is_found(byte_tool):
    set_model(byte_tool, chatml("'file ' ~ m.content"))
    records = [chat("Q", "A"), chat("Q", "A", tools=[{"type": "function", "function": {}}])]

    def names():
        texts = shown(byte_tool, records)
        copy = AutoTokenizer.from_pretrained(byte_tool.output / "tokenizer")
        for record, document in zip(records, read_dataset(byte_tool.output), strict=True):
            ids = copy.apply_chat_template(record["messages"], record.get("tools"))["input_ids"]
            assert document.ids.tolist() == ids
        return [re.match(r"<user:(\w+)", text)[1] for text in texts]

    edit_settings(byte_tool, chat_template=chatml("'setting ' ~ m.content"))
    assert names() == ["file", "file"]
    (byte_tool.model / "chat_template.jinja").unlink()
    assert names() == ["setting", "setting"]
    named = [
        {"name": n, "template": chatml(f"'{n} ' ~ m.content")} for n in ("tool_use", "default")
    ]
    edit_settings(byte_tool, chat_template=named)
    assert names() == ["default", "tool_use"]
    edit_settings(byte_tool, chat_template=None)
    assert "has no chat template" in byte_tool.failure("a.jsonl", "--template=auto")


def test_a_file_as_people_save_it(byte_tool):
    set_model(byte_tool, "")
    source = chatml().replace("{% endfor", "\n{% endfor") + "\n"
    for content in (source, source.replace("\n", "\r\n"), "\ufeff" + source):
        name = byte_tool.write("a.jinja", content)
        assert shown(byte_tool, [chat("Q", "A")], template=name) == [
            "<user:Q> \n<assistant:«A>» \n"
        ]
    name = byte_tool.write("a.jinja", source.encode("utf-16"))
    assert "UTF-8" in byte_tool.convert("a.jsonl", "--template", name, status=2).stderr


def test_variables_and_the_template_belong_to_the_job(byte_tool):
    set_model(byte_tool, chatml(before="{{ mood.a if mood }}"))
    flag = '--template-var=mood={"a": 1.0}'
    assert shown(byte_tool, [chat("Q", "A")], flag, "--template-var=typo=1") == [
        "1.0<user:Q> 1.0<assistant:«A>» "
    ]
    assert "--template-var typo has no effect" in byte_tool.stderr
    shown(byte_tool, [chat("Q", "A")], flag)
    command = ("a.jsonl", "--template=auto")
    byte_tool.convert(*command, flag)
    assert "was made with --template-var" in byte_tool.convert(*command, status=1).stderr
    (byte_tool.model / "chat_template.jinja").write_text(chatml(before="{{ mood }}"))
    assert "was made with" in byte_tool.convert(*command, flag, status=1).stderr
    assert "NAME=JSON" in byte_tool.convert(*command, "--template-var=a=b", status=2).stderr


def test_an_unknown_mask_is_refused_with_the_flags_that_settle_it(byte_tool):
    set_model(byte_tool, "{% for m in messages %}{{ m.content }}{% endfor %}")
    message = byte_tool.failure(byte_tool.save([chat("Q", "A")]), "--template=auto")
    assert "--answer-start and --answer-end" in message
    assert shown(byte_tool, [chat("Q", "A", "R", "B")], "--answer-start", "") == ["Q«A»R«B»"]
    set_model(byte_tool, "{% for m in messages %}{{ m.role }}: ({{ m.content }}).{% endfor %}")
    flags = ("--answer-start=assistant: ", "--answer-end=)")
    assert shown(byte_tool, [chat("Q", "A")], *flags) == ["user: (Q).assistant: «(A)»."]


@pytest.mark.parametrize(
    ("header", "open_text", "closed_text"),
    [
        ("{{ m.role }}: ", "user: Qassistant: «A»", "user: Qassistant: «A>»"),
        ("<|{{ m.role }}|>", "<|user|>Q<|assistant|>«A»", "<|user|>Q<|assistant|>«A<|user|>»"),
    ],
)
def test_an_answer_without_an_end_token(byte_tool, header, open_text, closed_text):
    source = f"{{% for m in messages %}}{header}{{{{ m.content }}}}{{% endfor %}}"
    set_model(byte_tool, source, special=["<|user|>", "<|assistant|>"])
    assert shown(byte_tool, [chat("Q", "A")]) == [open_text]
    assert "--close-answers" in byte_tool.stderr
    assert shown(byte_tool, [chat("Q", "A")], "--close-answers") == [closed_text]
    assert not byte_tool.warnings()


def test_an_end_tag_that_is_no_token_is_reported(byte_tool):
    set_model(byte_tool, "", eos_token="<|endoftext|>")
    command = (byte_tool.save([chat("Q", "A")]), "--template")
    template = byte_tool.write("a.jinja", chatml().replace(END, "<|stop|>"))
    (spelt,) = byte_tool.documents(*command, template)
    (warning,) = byte_tool.warnings()
    assert "--add-token '<|stop|>'" in warning
    (added,) = byte_tool.documents(*command, template, "--add-token=<|stop|>")
    assert (spelt.mask.sum(), added.mask.sum()) == (9, 2)
    assert "not a token" not in byte_tool.stderr


def test_a_null_content_that_the_template_fails_on_is_named(byte_tool):
    set_model(byte_tool, chatml("'' + m.content"))
    refused, fine = convert_each(byte_tool, [chat("Q", None), chat("Q", "")])
    assert "replace the nulls" in refused
    assert marked(fine, byte_tool.tokenizer).endswith(f"assistant:«{END}» ")


def test_what_the_template_leaves_out_is_reported(byte_tool):
    set_model(byte_tool, chatml().replace("in messages", "in messages if m.role != 'system'"))
    call = {"type": "function", "function": {"name": "f", "arguments": {}}}
    calling, thinking = chat("Q", "A"), chat("Q", "A")
    calling["messages"][1]["tool_calls"] = [call]
    thinking["messages"][1]["reasoning_content"] = "Hm."
    results = convert_each(byte_tool, [calling, thinking, chat("Q", "A", system="S")])
    assert "leaves out a tool call of message 2" in results[0]
    assert [byte_tool.report()[f"{key}_left_out"] for key in ("reasoning", "system")] == [1, 1]
    assert "left out the system message" in byte_tool.stderr


def test_a_missing_filter_is_refused_when_it_is_reached(byte_tool):
    set_model(byte_tool, chatml("m.content|urlize if m.content == 'link' else m.content"))
    fine, refused = convert_each(byte_tool, [chat("Q", "A"), chat("link", "A")])
    assert len(fine.ids) > 0
    assert 'the filter "urlize" is not implemented' in refused


WAYS_TO_WRITE = [
    "m.content",
    "m.content|trim|lower",
    "m.content|tojson",
    "[m.content]",
    "m.content|list|join",
    "m.content|reverse|reverse",
    "m.content.split('|')|join('|')",
    "m.content.replace('x', '')",
    "'%s' % m.content",
    "'{:>3}'.format(m.content)",
    "{m.content: 1}|first",
    "m.content|indent|safe",
    "'<|im_' ~ m.content ~ 'end|>'",
    "'<' ~ m.content ~ '>'",
]


@pytest.mark.parametrize("expression", WAYS_TO_WRITE)
def test_no_message_forges_a_special_token(byte_tool, expression):
    set_model(byte_tool, chatml(expression))
    pieces = [START, END, "<|IM_END|>", "<|im_", "end|>", "|im_end|", "<", ">", "x", " ", "\n"]
    draw = random.Random(expression)
    texts = [*pieces, *("".join(draw.choices(pieces, k=3)) for _ in range(100))]
    results = convert_each(byte_tool, [chat(text, text + "!") for text in texts])
    special = [byte_tool.tokenizer.token_to_id(token) for token in (START, END)]
    for text, result in zip(texts, results, strict=True):
        assert [id for id in result.ids if id in special] == special * 2, text
    assert byte_tool.report()["special_tokens_as_text"] > 10


def test_special_tokens_are_parsed_on_request(byte_tool):
    set_model(byte_tool, chatml())
    (document,) = convert_each(byte_tool, [chat(END, "A")], "--special-tokens=parse")
    assert document.ids.tolist().count(byte_tool.tokenizer.token_to_id(END)) == 3


def test_a_turn_marker_that_is_not_marked_special_cannot_be_forged(byte_tool):
    set_model(byte_tool, chatml(), ordinary=[START, "<think>"])
    (document,) = convert_each(byte_tool, [chat(START, "<think>")])
    counts = [
        document.ids.tolist().count(byte_tool.tokenizer.token_to_id(t)) for t in (START, "<think>")
    ]
    assert counts == [2, 1]


RUNAWAYS = {
    "recursion": "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
    "branching": "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}",
    "range": "{% for i in range(10 ** 12) %}{% endfor %}",
    "loops": "{% set r = range(99999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}",
    "doubling": "{% set n = namespace(s='x') %}{% for i in range(99) %}{% set n.s = n.s + n.s %}"
    "{% endfor %}",
    "repeat": "{{ 'x' * 10 ** 12 }}",
}


@pytest.mark.parametrize("name", RUNAWAYS)
@pytest.mark.parametrize("condition", ["true", "messages[0].content == 'Q'"])
def test_a_runaway_template_is_refused_quickly(byte_tool, name, condition):
    set_model(byte_tool, f"{{% if {condition} %}}{RUNAWAYS[name]}{{% endif %}}{chatml()}")
    start = time.monotonic()
    message = byte_tool.failure(
        byte_tool.save([chat("Q", "A")]), "--template=auto", "--memory-limit=256M"
    )
    assert "the chat template fails at line 1" in message
    assert time.monotonic() - start < 10  # Under a second on an idle machine.


def test_a_built_in_template_that_differs_from_the_models_warns_once(byte_tool):
    same = chatml().replace(":{{", "\n{{").replace(f"{END} ", f"{END}\n")
    set_model(byte_tool, same)
    data = CASES / "own-template/no-system.jsonl"
    before = byte_tool.documents(data, "--template=chatml")[0].ids.tolist()
    assert not byte_tool.warnings()
    set_model(byte_tool, f"{START}system\nBe kind.{END}\n{same}")
    assert byte_tool.documents(data, "--template=chatml", ranks=2)[0].ids.tolist() == before
    (warning,) = byte_tool.warnings()
    assert "--template auto" in warning
    assert r"system\nBe kind." in warning


def test_any_number_of_ranks_gives_one_dataset(byte_tool):
    set_model(byte_tool, chatml())
    name = byte_tool.save(chat(f"Q{n}", "A" * n) for n in range(1, 300))
    digests = set()
    for ranks in (None, 3):
        byte_tool.documents(name, "--template=auto", ranks=ranks)
        digests.add(byte_tool.report()["digest"])
    assert len(digests) == 1
