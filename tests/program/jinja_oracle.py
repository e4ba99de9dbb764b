"""Jinja templates as transformers renders them, and seeded conversations to give them."""

import copy
import datetime
import itertools
import json
import random
import re
import shutil
from unittest import mock

from byte_tool import CASES
from reader import read_dataset
from tokenizers import AddedToken, Tokenizer
from transformers.utils import chat_template_utils

TAG = re.compile(r"<[|｜][^<>\s]+?>|</?s>|\[/?[A-Z_]{3,}\]|<(?:start|end)_of_\w+>|<\w+\|>")
SPACES = [" ", " ", " ", "\n", "\n\n", "\t", "  ", "\r\n", "\x1c", "\xa0", "\u2028", "\u3000"]
WORDS = [
    "the",
    "Straße",
    "Привет",
    "你好",
    "مرحبا",
    "😀",
    "e\u0301",
    "it's",
    '"q"',
    "a\\b",
    "<b>&",
    "12",
]


class FixedDate(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return cls(2024, 7, 26)


def render(source, record, **variables):
    """What apply_chat_template gives on tokenmill's default date."""
    messages = [{k: v for k, v in m.items() if v is not None} for m in record["messages"]]
    with mock.patch.object(chat_template_utils, "datetime", FixedDate):
        texts, spans = chat_template_utils.render_jinja_template(
            [messages], record.get("tools"), chat_template=source, **variables
        )
    return (texts[0], spans[0]) if spans else texts[0]


def with_parts(record):
    record = copy.deepcopy(record)
    for message in record["messages"]:
        if isinstance(message.get("content"), str):
            message["content"] = [{"type": "text", "text": message["content"]}]
    return record


def with_arguments_as_text(record):
    record = copy.deepcopy(record)
    for message in record["messages"]:
        for call in message.get("tool_calls", ()):
            function = call["function"]
            function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)
    return record


def write_model(folder, source, special=(), ordinary=(), **settings):
    """A byte tokenizer, in which the template's tags are special tokens."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    tokenizer = Tokenizer.from_file(str(CASES / "tok/tokenizer.json"))
    named = [token for name, token in settings.items() if name.endswith("_token") and token]
    tokenizer.add_tokens([AddedToken(token, normalized=False) for token in ordinary])
    tags = {*TAG.findall(source), *named, *special} - {*ordinary}
    tokenizer.add_special_tokens(sorted(tags))
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **settings}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    (folder / "chat_template.jinja").write_bytes(source.encode())
    return tokenizer


def runs_of(document, tokenizer):
    """The text in pieces, each with whether it is trained on."""
    pairs = zip(document.ids.tolist(), document.mask.tolist(), strict=True)
    return [
        (tokenizer.decode([id for id, _ in run], skip_special_tokens=False), bool(is_trained))
        for is_trained, run in itertools.groupby(pairs, lambda pair: pair[1])
    ]


def marked(document, tokenizer):
    """The text, with what is trained on in «»."""
    return "".join(f"«{t}»" if is_trained else t for t, is_trained in runs_of(document, tokenizer))


def convert_each(tool, records, *flags):
    """For each record its document, or the text of the reason why it has none."""
    lines = [json.dumps(record) + "\n" for record in records]
    shutil.rmtree(tool.output, ignore_errors=True)
    tool.write("a.jsonl", "".join(lines))
    done = tool.convert(
        "a.jsonl", "--template", "auto", "--bad-records", "skip", *flags, status=None
    )
    assert (tool.output / "index.h5").exists(), done.stderr
    tool.stderr = done.stderr
    results = {document.position: document for document in read_dataset(tool.output)}
    for path in [*tool.output.glob("dropped.jsonl"), *tool.output.glob("rejected/*")]:
        for entry in map(json.loads, path.read_bytes().splitlines()):
            results[entry["position"]] = entry.get("detail", entry["reason"])
    return [results[at] for at in itertools.accumulate(map(len, lines[:-1]), initial=0)]


class Conversations:
    """Every text holds a word that occurs only once, so that it can be found in the result."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def word(self, kind):
        self.count += 1
        return f"{kind}x{self.count}x"

    def text(self, kind):
        choice = self.random.choice
        words = [*self.random.choices(WORDS, k=choice([0, 1, 4])), self.word(kind)]
        self.random.shuffle(words)
        edges = ["", "", "", *SPACES]
        return (
            choice(edges)
            + "".join(w + choice(SPACES) for w in words[:-1])
            + words[-1]
            + choice(edges)
        )

    def value(self, depth=0):
        values = [
            1,
            -7,
            2.5,
            1e-07,
            1e22,
            10**20,
            True,
            None,
            "",
            self.random.choice(WORDS),
            [],
            {},
        ]
        if depth < 2:
            values += [[self.value(2), self.value(2)], {"items": self.value(depth + 1), "é": 1}]
        return self.random.choice(values)

    def tool(self):
        properties = {
            "text": {"type": "string", "description": self.text("tool")},
            "unit": {"type": "string", "description": "Unit", "enum": ["c", "f"], "default": "c"},
            "items": {"type": "array", "description": "List", "items": {"type": "integer"}},
            "place": {
                "type": "object",
                "description": "Place",
                "properties": {"x": {"type": "number", "description": "X", "minimum": 0.5}},
            },
            "maybe": {"type": ["boolean", "null"], "description": "Maybe", "nullable": True},
        }
        names = ["text", *self.random.sample(sorted(properties), self.random.randrange(3))]
        schema = {
            "type": "object",
            "properties": {n: properties[n] for n in names},
            "required": ["text"],
        }
        function = {
            "name": self.word("tool"),
            "description": self.text("tool"),
            "parameters": schema,
        }
        return {"type": "function", "function": function}

    def answer(self):
        message = {"role": "assistant", "content": self.text("answer")}
        style = self.random.randrange(8)
        if style == 0:
            message["content"] = (
                f"<think>\n{self.text('thought')}\n</think>\n\n{message['content']}"
            )
        elif style < 4:
            message[["reasoning_content", "thinking", "reasoning"][style - 1]] = self.text(
                "thought"
            )
        return message

    def calls_and_results(self):
        calls = []
        for _ in range(self.random.choice([1, 1, 2])):
            arguments = {"text": self.text("argument"), "more": self.value()}
            function = {"name": self.word("call"), "arguments": arguments}
            calls.append({"id": f"id{self.count:07}", "type": "function", "function": function})
        content = self.random.choice(["", "", None, self.text("answer")])
        yield {"role": "assistant", "content": content, "tool_calls": calls}
        for call in calls:
            result = {"role": "tool", "tool_call_id": call["id"], "name": call["function"]["name"]}
            yield result | {"content": self.text("result")}

    def record(self):
        chance = self.random.random
        record = {"messages": []}
        if chance() < 0.5:
            record["messages"].append({"role": "system", "content": self.text("system")})
        if chance() < 0.5:
            record["tools"] = [self.tool() for _ in range(self.random.randint(1, 2))]
        for _ in range(self.random.choice([1, 1, 2, 3, 6])):
            record["messages"].append({"role": "user", "content": self.text("question")})
            if chance() < 0.05:
                record["messages"].append({"role": "user", "content": self.text("question")})
            while "tools" in record and chance() < 0.35:
                record["messages"] += self.calls_and_results()
            record["messages"].append(self.answer())
        ending = chance()
        if ending < 0.1:
            record["messages"].append({"role": "user", "content": self.text("question")})
        elif ending < 0.2 and "tools" in record:
            record["messages"][-1] = next(self.calls_and_results())
        return record


def words_in(value, *kinds):
    return re.findall(
        rf"(?:{'|'.join(kinds)})x\d+x", value if isinstance(value, str) else json.dumps(value)
    )
