"""Runs the commands of the guides in docs/, and compares their output with what the guides show.

Commands are the lines that start with `$` in a `console` block. The `sh` blocks install software,
so they are not run: the test environment takes their place.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import HANG_SECONDS, PROGRAM, ROOT
from python_package import TRAINERS, TRL

BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r".*<<END\n(?:.*\n)*?END\n|.*\n")
# What the guides say will differ between machines.
VARIABLE = re.compile(
    r"[\d.]+ (?:[KMG]iB(?:/s)?|s|shards?)\b|\w+ kernel|(?<=loss )[\d.]+|[\d.]+(?= after)"
    r"|(?<=train_loss =) [\d.]+"
)


def steps_of(page):
    """Each command of the page, with the output shown below it."""
    for block in BLOCK.findall((ROOT / "docs" / page).read_text()):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command = COMMAND.match(step)[0]
            yield command, step[len(command) :]


def comparable_lines(text):
    return [VARIABLE.sub("#", " ".join(line.split())) for line in text.splitlines()]


def first_missing_line(shown, printed):
    """The shown lines must be printed in that order. In a line, `...` stands for any text."""
    remaining = iter(comparable_lines(printed))
    for line in comparable_lines(shown):
        if line in ("", "..."):
            continue
        pattern = ".*".join(map(re.escape, line.split("...")))
        if not any(re.fullmatch(pattern, candidate) for candidate in remaining):
            return line
    return None


def follow(steps, folder, python):
    """Runs the steps as a reader would after the set-up. Returns all that they print."""
    for name in ("configs", "examples"):
        (folder / name).symlink_to(ROOT / name)
    path = [PROGRAM.parent.absolute(), Path(python).parent, os.environ["PATH"]]
    settings = {
        "PATH": os.pathsep.join(map(str, path)),
        "PYTHONPATH": str(ROOT / "src/python"),
        "OMP_NUM_THREADS": "1",
    }
    printed = ""
    for command, shown in steps:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        transcript = f"$ {command}{done.stdout[-3000:]}"
        assert done.returncode == 0, transcript
        assert first_missing_line(shown, done.stdout) is None, transcript
        printed += done.stdout
    return printed


def test_output_that_differs_from_a_guide_is_noticed():
    shown = "data: 1.2 MiB in 2 shards, digest 0f93\n...\nTokens 7 ...\n"
    printed = "data: 900 KiB in 1 shard, digest 0f93\nDocuments 2\nTokens 7 in all\n"
    assert first_missing_line(shown, printed) is None
    assert first_missing_line(shown, printed.replace("0f93", "0f94"))
    assert first_missing_line(shown, printed.replace("Tokens 7", "Tokens 8"))
    assert first_missing_line(shown, "\n".join(reversed(printed.splitlines())))


def test_the_pretraining_guide_without_its_training_run_and_the_exports(tool):
    steps = [step for step in steps_of("pretraining.md") if "train_gpt2.py" not in step[0]]
    exports = [
        (command.replace("data/", "lasting/"), shown.replace("data/", "lasting/"))
        for command, shown in steps_of("exporting.md")
    ]
    follow(steps + exports, tool.folder, sys.executable)
    assert (tool.folder / "data/valid.idx").is_file()


def test_the_guide_to_finewebs_recipe(tool):
    follow(steps_of("selecting.md"), tool.folder, sys.executable)
    assert json.loads((tool.folder / "filtered/report.json").read_text())["documents"] == 600


@pytest.mark.trainers
def test_the_pretraining_guide(tool):
    printed = follow(steps_of("pretraining.md"), tool.folder, TRL)
    losses = [float(loss) for loss in re.findall(r"^step \d+ loss (\S+)", printed, re.MULTILINE)]
    assert losses[-1] < 0.7 * losses[0]


@pytest.mark.trainers
@pytest.mark.parametrize(
    ("page", "runs"), [("finetuning", 1), ("trl", 2), ("vision", 1), ("deepspeed-chat", 2)]
)
def test_the_loss_falls_in_each_fine_tuning_guide(tool, page, runs):
    """The first downloads its model from the Hugging Face Hub."""
    printed = follow(steps_of(f"{page}.md"), tool.folder, TRL)
    losses = re.findall(r"loss (\S+) before, (\S+) after", printed)
    assert [float(after) < 0.5 * float(before) for before, after in losses] == [True] * runs, losses


@pytest.mark.trainers
def test_the_llama_factory_guide(tool):
    follow(steps_of("llama-factory.md"), tool.folder, TRAINERS)
    history = json.loads((tool.folder / "tuned/trainer_state.json").read_text())["log_history"]
    losses = [entry["loss"] for entry in history if "loss" in entry]
    assert losses[-1] < 0.7 * losses[0]
    assert (tool.folder / "tuned/model.safetensors").is_file()
