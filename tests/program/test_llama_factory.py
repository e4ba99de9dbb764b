"""Ids and labels against LLaMA-Factory's.

With --llama-factory the real one runs. Without, small cases are held to digests of what it gave,
which TOKENMILL_RECORD=1 writes anew.
"""

import json
import os
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import chat_records
import pytest
import xxhash
from chat_models import TEMPLATES, make_model
from harness import ROOT
from reader import labelled_in
from tokenizers import Tokenizer

HERE = Path(__file__).parent
RECORDED = HERE / "llama_factory_digests.json"
PYTHON = os.environ.get("TOKENMILL_LLAMA_FACTORY", ROOT / "build/llama-factory/bin/python")
WITH_TOOLS = ("llama3", "qwen", "qwen3", "qwen3_nothink", "qwen2_vl")
TRAIN_ON_PROMPT = {"train_on_prompt": True}
MEDIA_TOKENS = ("<image>", "<|image_pad|>", "<|video_pad|>", "<|vision_end|>")

# `inputs` are what tokenmill reads, and `records` the same as LLaMA-Factory can read them.
Case = namedtuple("Case", "inputs records options")


def option_sets(cutoff):
    cut = {"cutoff_len": cutoff}
    return [{}, {"mask_history": True}, cut, cut | {"mask_history": True}, cut | TRAIN_ON_PROMPT]


def as_sharegpt(record):
    """Any shape, by the plain meaning of its fields."""
    record = dict(record)
    if "question" in record:
        return chat_records.sharegpt(f"human: {record['question']}", f"gpt: {record['answer']}")
    if "preferred_output" in record:
        sides = {"chosen": "preferred_output", "rejected": "non_preferred_output"}
        record |= {k: {"from": "gpt", "value": record[v][0]["content"]} for k, v in sides.items()}
        record["messages"] = record["input"]["messages"]
    for message in record.pop("messages", []):
        role = {"user": "human", "assistant": "gpt"}.get(message["role"], message["role"])
        turn = {"from": role, "value": message.get("content")}
        if call := message.get("function_call"):
            call = call | {"arguments": json.loads(call["arguments"])}
            turn = {"from": "function_call", "value": json.dumps(call)}
        record["conversations"] = [*record.get("conversations", []), turn]
    if "functions" in record:
        record["tools"] = json.dumps(record["functions"])
    return record


def uses_tools(record):
    roles = {message["from"] for message in record.get("conversations", [])}
    return record.get("tools", "[]") not in ("", "[]") or "function_call" in roles


def job_for(model, template, records, options, path):
    names = {"prompt": "instruction", "query": "input", "response": "output", "history": "history"}
    is_alpaca = "instruction" in records[0]
    columns = names if is_alpaca else {"messages": "conversations"}
    is_pair = "chosen" in records[0]
    for name in ["system", "tools", "images", "videos", *(["chosen", "rejected"] * is_pair)]:
        columns[name] = name
    path.write_text(json.dumps([dict.fromkeys(columns.values()) | record for record in records]))
    media = {key: value for key, value in options.items() if key.startswith(("image", "video"))}
    data = {"template": template, "cutoff_len": 10**9, "media_dir": str(path.parent)}
    data |= {key: value for key, value in options.items() if key not in media}
    shape = "alpaca" if is_alpaca else "sharegpt"
    info = {"formatting": shape, "ranking": is_pair, "columns": columns}
    return {"model": str(model), "data": data, "media": media, "info": info, "records": str(path)}


def run_llama_factory(folder, model, template, groups):
    """The samples of each (records, options)."""
    jobs = [job_for(model, template, *g, folder / f"{i}.json") for i, g in enumerate(groups)]
    (folder / "jobs.json").write_text(json.dumps(jobs))
    command = [PYTHON, HERE / "llama_factory.py", folder / "jobs.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    results = (json.loads((folder / f"result-{i}.json").read_text()) for i in range(len(jobs)))
    return [result["samples"] for result in results]


def expected_of(tool, model, template, cases):
    """What LLaMA-Factory gives, less the samples that tokenmill drops on purpose."""
    groups = []
    for case in cases:
        for records in case.records:
            uncut = {key: value for key, value in case.options.items() if key != "cutoff_len"}
            has_media = any("images" in record for record in records)
            groups += [(records, case.options), (records if has_media else records[:1], uncut)]
    results = iter(run_llama_factory(tool.folder, model, template, groups))
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    size = tokenizer.get_vocab_size()
    media_ids = {tokenizer.token_to_id(token) or size for token in MEDIA_TOKENS}

    def media_in(sides):
        return sum(id in media_ids for ids, _ in sides for id in ids)

    for case in cases:
        kept = []
        for records in case.records:
            samples, whole = next(results), next(results)
            assert len(samples) == len(records)
            for number, sides in enumerate(samples):
                is_trained = all(set(labels) - {-100} for _, labels in sides)
                is_whole = "images" not in records[number] or media_in(sides) == media_in(
                    whole[number]
                )
                kept += sides if is_trained and is_whole else []
        yield kept


def convert(tool, model, template, case):
    flags = ["--template", template, "--tokenizer", model]
    for key, value in case.options.items():
        name = {"cutoff_len": "max_length", "video_maxlen": "video_max_frames"}.get(key, key)
        flags += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    shutil.rmtree(tool.output, ignore_errors=True)
    skips = ["--bad-records", "skip"] if template not in WITH_TOOLS else []
    tool.convert(*case.inputs, *flags, *skips)
    return labelled_in(tool.output)


def generated_cases(tool, template, media_count):
    def saved(name, *groups):
        (tool.folder / name).write_text(json.dumps([r for records in groups for r in records]))
        return [name], groups

    with_tools = [chat_records.WITH_TOOLS] * (template in WITH_TOOLS)
    chat = saved("chat.json", chat_records.ALPACA, chat_records.CONVERSATIONS, *with_tools)
    pairs = saved("pairs.json", chat_records.PAIRS)
    cases = [Case(*chat, options) for options in option_sets(100)]
    cases += [Case(*pairs, {}), Case(*pairs, {"cutoff_len": 100})]
    if template in ("llava", "qwen2_vl"):
        records = chat_records.media_records(tool.folder, media_count, template == "qwen2_vl")
        other_limits = {"image_max_pixels": 2_000_000, "video_max_pixels": 9000}
        other_limits |= {"video_fps": 0.7, "video_maxlen": 9}
        media = saved("media.json", records)
        cases += [
            Case(*media, o) for o in ({}, other_limits, {"cutoff_len": 760} | TRAIN_ON_PROMPT)
        ]
    return cases


def digest(samples):
    return xxhash.xxh3_64_hexdigest(json.dumps(samples).encode())


def compare(tool, model, template, cases):
    expected = list(expected_of(tool, model, template, cases))
    for case, samples in zip(cases, expected, strict=True):
        found = convert(tool, model, template, case)
        for number, (ours, theirs) in enumerate(zip(found, samples, strict=False)):
            assert ours == theirs, (case.inputs, case.options, number)
        assert len(found) == len(samples) > 0, (case.inputs, case.options)
    return expected


@pytest.mark.parametrize("template", TEMPLATES)
def test_small_cases_give_what_llama_factory_gave(tool, template):
    model = make_model(tool.folder / "model", template)
    found = [digest(convert(tool, model, template, c)) for c in generated_cases(tool, template, 10)]
    assert found == json.loads(RECORDED.read_text())[template].split()


@pytest.mark.llama_factory
@pytest.mark.parametrize("template", TEMPLATES)
def test_the_recorded_digests_are_llama_factorys(tool, template):
    model = make_model(tool.folder / "model", template)
    expected = compare(tool, model, template, generated_cases(tool, template, 10))
    digests = {template: " ".join(map(digest, expected))}
    recorded = json.loads(RECORDED.read_text())
    if os.environ.get("TOKENMILL_RECORD"):
        RECORDED.write_text(json.dumps(recorded | digests, indent=2) + "\n")
    else:
        assert recorded[template] == digests[template]


@pytest.mark.llama_factory
@pytest.mark.parametrize("template", TEMPLATES)
def test_real_records_and_tokenizers(tool, real_data, template, record_property):
    files = {"chat": ([], []), "pairs": ([], []), "large": ([], [])}
    for path in sorted(real_data.glob("finetune/*/*")):
        text = path.read_text()
        read = json.loads(text) if path.suffix == ".json" else map(json.loads, text.splitlines())
        records = [as_sharegpt(record) for record in read]
        if "images" in records[0]:
            if template not in ("llava", "qwen2_vl"):
                continue
            path = Path(shutil.copy(path, tool.folder))  # Beside images that stand in for its own.
            for number, name in enumerate(sorted({n for r in records for n in r["images"]})):
                (tool.folder / name).parent.mkdir(exist_ok=True)
                chat_records.Image.new("RGB", (300 + 90 * number, 168)).save(tool.folder / name)
        kind = "large" if len(records) > 5000 else "chat"
        inputs, groups = files["pairs" if "chosen" in records[0] else kind]
        inputs.append(path)
        expressible = [r for r in records if template in WITH_TOOLS or not uses_tools(r)]
        groups += [expressible] if expressible else []

    cases = [Case(*files["chat"], options) for options in option_sets(256)]
    cases += [Case(*files["pairs"], options) for options in ({}, {"cutoff_len": 256})]
    cases += [Case(*files["large"], {})]  # Once, since it is two thirds of all the records.
    cases += generated_cases(tool, template, 60)
    expected = compare(
        tool, make_model(tool.folder / "model", template, real_data), template, cases
    )
    record_property("documents", sum(map(len, expected)))
