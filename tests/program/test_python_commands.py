"""convert, estimate, curate and export as Python functions."""

import json
import os
import signal
import subprocess
import sys

import pytest
import python_commands
from byte_tool import CASES
from chat_records import sharegpt
from exports import megatron_in
from harness import PROGRAM, ROOT, descendants, faults, wait_until
from python_package import SETTINGS, TRL, run_python

import tokenmill

TOKENIZER = CASES / "tok"
FIVE_LINES = """
import tokenmill, torch
dataset = tokenmill.convert("corpus/", tokenizer="tok", output="out", ranks="auto")
windows = dataset.windows(128).shuffled(seed=0)
loader = torch.utils.data.DataLoader(windows, 8, collate_fn=tokenmill.Collator(dataset))
print(tuple(next(iter(loader))["input_ids"].shape))
"""


@pytest.fixture(autouse=True)
def here(byte_tool, monkeypatch):
    monkeypatch.setenv("TOKENMILL", str(PROGRAM))
    monkeypatch.chdir(byte_tool.folder)


def test_the_functions_follow_the_table_of_options(byte_tool):
    table = json.loads(byte_tool.run("--options-json").stdout)
    written = (ROOT / "src/python/tokenmill/_commands.py").read_text()
    assert written == python_commands.module(table), "run scripts/make-python-commands"


def test_from_records_to_an_export(byte_tool, capfd):
    records = [{"text": f"text {n % 40}", "score": n % 5} for n in range(100)]
    name = byte_tool.save(records, "-a b.jsonl")
    options = {"tokenizer": TOKENIZER, "where": ["score >= 1", "score < 4"], "keep_field": "score"}
    assert tokenmill.estimate(name, **options)["documents"] == 60
    dataset = tokenmill.convert([name], output="out", ranks=2, overwrite=False, **options)
    assert (len(dataset), dataset.fields) == (60, ("score",))
    assert "2 ranks" in capfd.readouterr().err
    assert tokenmill.curate(dataset, output="clean", dedup="exact", dry_run=True) is None
    clean = tokenmill.curate(dataset, output="clean", dedup="exact", progress=False)
    summary = tokenmill.export([dataset, clean], to="megatron", output="x", weights=[1, 1])
    assert [source["digest"] for source in summary["sources"]] == [dataset.digest, clean.digest]
    assert summary["documents"] == len(megatron_in("x"))
    assert "stage: pt" in tokenmill.export(clean, to="llama-factory", output="y")["settings"]
    with pytest.raises(ValueError, match="whole datasets"):
        tokenmill.export(dataset[:5], to="raw", output="z")


def test_values_of_every_type(byte_tool):
    byte_tool.write("a.csv", "x,y\n")
    table = tokenmill.convert("a.csv", tokenizer=TOKENIZER, output="a", header=False, field=2)
    assert table.decode(table[0]) == "y"
    byte_tool.write(
        "t.jinja", "{{ v.k }}{% for m in messages %}<{{ m.content }}>" + "<|endoftext|>{% endfor %}"
    )
    name = byte_tool.save([sharegpt("me: q", "gpt: a")])
    options = {"template": "t.jinja", "template_var": {"v": {"k": "$é"}}, "role": {"me": "user"}}
    chats = tokenmill.convert(
        name, tokenizer=TOKENIZER, output="b", train_on_prompt=True, **options
    )
    assert chats.decode(chats[0]) == "$é<q><a>"
    options = {"template": "chatml", "system": "", "role": "me=user"}
    assert tokenmill.convert(name, tokenizer=TOKENIZER, output="c", **options).job["system"] == ""


def test_exceptions_carry_the_programs_message(byte_tool, monkeypatch):
    name = byte_tool.save([{"body": "a"}])
    with pytest.raises(tokenmill.ProgramError, match='^a.jsonl.*no field "text"') as failure:
        tokenmill.convert(name, tokenizer=TOKENIZER, output="out", ranks=2)
    assert failure.value.status == 1
    with pytest.raises(tokenmill.UsageError, match='did you mean "gzip"'):
        tokenmill.convert(name, tokenizer=TOKENIZER, output="out", compression="gzp")
    with pytest.raises(TypeError, match="field takes one value"):
        tokenmill.estimate(name, tokenizer=TOKENIZER, field=["a", "b"])
    monkeypatch.setenv("TOKENMILL", "nowhere")
    with pytest.raises(tokenmill.ProgramError, match="cannot run nowhere"):
        tokenmill.estimate(name, tokenizer=TOKENIZER)


def test_a_launchers_variables_do_not_reach_the_program(byte_tool, monkeypatch):
    for name in ("PMI_RANK", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"):
        monkeypatch.setenv(name, "4")
    assert len(tokenmill.convert(byte_tool.write("a.txt", "a"), tokenizer=TOKENIZER, output="o"))


def slow_call(large, model, more=""):
    code = (
        f"import sys, tokenmill; {more}"
        f"tokenmill.convert('{large.path}', tokenizer='{model}', output='out', part_size='64K',"
        " ranks=int(sys.argv[1]))"
    )
    return [*faults(path=large.path, read_ms=15), sys.executable, "-c", code]


def test_a_notebook_gets_a_bar_that_is_redrawn(large, model):
    command = [*slow_call(large, model, "sys.modules['ipykernel'] = sys; "), "2"]
    shown = subprocess.run(command, env=os.environ | SETTINGS, capture_output=True).stderr
    assert shown.count(b"\r[") > 1
    assert b"\x1b" not in shown


@pytest.mark.parametrize("ranks", ["1", "2"])
def test_ctrl_c_stops_the_program_and_the_same_call_finishes(byte_tool, large, model, ranks):
    command = [*slow_call(large, model), ranks]
    with subprocess.Popen(command, env=os.environ | SETTINGS, stderr=subprocess.PIPE) as python:
        wait_until(lambda: list(byte_tool.folder.glob("out/shards/*.h5")))
        started = descendants(python.pid)
        python.send_signal(signal.SIGINT)
        assert python.communicate()[1].endswith(b"KeyboardInterrupt\n")
    assert started
    assert not any(os.path.exists(f"/proc/{pid}/exe") for pid in started)  # noqa: PTH110
    assert not list(byte_tool.folder.glob("out/index.h5"))
    assert tokenmill.convert(large.path, tokenizer=model, output="out").digest == large.digest


@pytest.mark.trainers
def test_five_lines_from_a_folder_to_a_batch(byte_tool):
    byte_tool.save([{"text": "some text " * 50}] * 20, "corpus/a.jsonl")
    (byte_tool.folder / "tok").symlink_to(TOKENIZER)
    assert run_python("-c", FIVE_LINES, python=TRL).stdout == "(8, 128)\n"
