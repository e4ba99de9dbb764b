"""The examples, and the package under the real PyTorch, transformers and LLaMA-Factory."""

import base64
import json
import re
from pathlib import Path
from statistics import mean

import pytest
from chat_models import make_model
from chat_records import pair, sharegpt, write_video
from harness import ROOT, write_jsonl
from PIL import Image
from python_package import TRAINERS, export, run_python

pytestmark = pytest.mark.trainers
HELPER = Path(__file__).with_name("python_trainers.py")
SUMS = [(a, b) for a in range(15) for b in range(15)]
CHATS = [sharegpt(f"human: {a}+{b}?", f"gpt: {'It is ' * (a % 3)}{a + b}.") for a, b in SUMS]
TRAINING = """\
do_train: true
finetuning_type: full
max_steps: 12
per_device_train_batch_size: 2
learning_rate: 1.0e-2
logging_steps: 1
save_strategy: "no"
report_to: none
use_cpu: true
"""


def convert_records(tool, records, template, *flags):
    (tool.folder / "records.json").write_text(json.dumps(records))
    model = make_model(tool.folder / template, template)
    tool.convert("records.json", "--tokenizer", model, "--template", template, *flags)


def test_the_loss_of_gpt2_falls(tool, corpus, record_property):
    tool.convert(corpus, "--part-size", "64K")
    done = run_python(ROOT / "examples/train_gpt2.py", tool.output, python=TRAINERS)
    losses = [float(line.split()[-1]) for line in done.stdout.splitlines()]
    record_property("losses", (losses[0], losses[-1]))
    assert len(losses) == 40
    assert mean(losses[-5:]) < 0.8 * losses[0]


def test_the_loss_falls_with_the_trainer(tool, record_property):
    convert_records(tool, CHATS, "chatml")
    example = ROOT / "examples/finetune_chat.py"
    done = run_python(example, tool.output, tool.folder / "run", python=TRAINERS)
    before, after = map(float, re.search(r"loss (\S+) before, (\S+) after", done.stdout).groups())
    record_property("losses", (before, after))
    assert after < 0.6 * before


@pytest.mark.parametrize("check", ["workers", "packing"])
def test_with_pytorch(tool, check):
    convert_records(tool, CHATS * 2, "chatml", "--part-size", "8K", "--compression", "gzip")
    run_python(HELPER, check, tool.output, python=TRAINERS)


def test_llama_factory_trains_from_each_kind_of_export(tool, record_property):
    text, vision = (make_model(tool.folder / name, name) for name in ("qwen", "qwen2_vl"))
    run_python(HELPER, "tiny_models", text, vision, python=TRAINERS)
    elsewhere = tool.folder / "elsewhere"
    elsewhere.mkdir()
    jobs = {}

    def add_job(name, model, *sides):
        """With two sides, as docs/llama-factory.md says to join them."""
        output = tool.folder / f"export: #{name}"
        lines = [export(tool.output, output / side, *flags).stdout for side, flags in sides][0]
        if len(sides) == 2:
            (output / "dataset_dict.json").write_text('{"splits": ["train", "validation"]}')
            lines = lines.replace('/train"', '"') + "do_eval: true\nval_size: 0.01\n"
        jobs[name] = elsewhere / f"{name}.yaml"
        jobs[name].write_text(f"{lines}{TRAINING}model_name_or_path: {model}\noutput_dir: {name}\n")

    whole = ("", ["--shuffle"])
    convert_records(tool, CHATS, "qwen", "--max-length", 256)
    add_job("chat", text, *((side, ["--split", side]) for side in ("train", "validation")))
    pairs = [pair(f"human: {a}+{b}?", chosen=f"It is {a + b}.", rejected="no") for a, b in SUMS]
    convert_records(tool, pairs, "qwen", "--overwrite")
    add_job("pairs", text, whole)
    plain = write_jsonl(tool.folder / "text.jsonl", [f"{a} and {b} make {a + b}" for a, b in SUMS])
    tool.convert(plain, "--tokenizer", text, "--overwrite")
    add_job("text", text, whole)
    Image.new("RGB", (900, 500)).save(tool.folder / "wide.png")
    write_video(tool.folder / "clip.mp4", (320, 240), frames=10, rate=5)
    inside = base64.b64encode((tool.folder / "wide.png").read_bytes()).decode()
    media = [
        sharegpt("human: <image>What?", "gpt: It is black.", images=[inside]),
        sharegpt("human: <image>What?", "gpt: It is black.", images=["wide.png"]),
        sharegpt("human: <video>What?", "gpt: It is black too.", videos=["clip.mp4"]),
    ]
    limits = ["--image-max-pixels", 20_000, "--video-max-pixels", 9000, "--video-fps", 1]
    convert_records(tool, media * 4, "qwen2_vl", "--overwrite", *limits)
    add_job("media", vision, whole)

    files = json.dumps(list(map(str, jobs.values())))
    run_python(HELPER, "llama_factory", files, python=TRAINERS, cwd=elsewhere)
    for name in jobs:
        history = json.loads((elsewhere / name / "trainer_state.json").read_text())["log_history"]
        losses = [entry["loss"] for entry in history if "loss" in entry]
        record_property(name, (losses[0], losses[-1]))
        assert len(losses) == 12
        assert mean(losses[-3:]) < 0.9 * losses[0], name
    assert json.loads((elsewhere / "chat/eval_results.json").read_text())["eval_loss"] > 0
