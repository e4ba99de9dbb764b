"""What a later stage costs: a selection or an export, beside the conversion that it saves."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import targets
from .large_text import write_large_text
from .models import Model
from .output import against, figure, show_table, verdict
from .program import PROGRAM, convert_command, last_cores, pinned, timed
from .race import in_turn

STEPS = (
    "curate --min-length 900",
    "curate --max-length 512 --overlong split",
    "export --to megatron",
    "export --to megatron --shuffle",
    "export --to megatron --split train --split-by content",
    "export --to raw",
    "export --to parquet",
    "export --to parquet --pack 131072",
    "export --to jsonl",
)
SHUFFLED_BYTES = 500_000_000
SHUFFLE_LIMIT = "48M"


def measured(command: Sequence[str | Path], output: Path) -> tuple[float, float]:
    """Seconds on the clock, and of the CPU."""
    before = os.times()
    seconds = timed(*command)[0]
    after = os.times()
    shutil.rmtree(output)
    return seconds, sum(after[2:4]) - sum(before[2:4])


def step_command(step: str, dataset: Path, output: Path) -> list[str | Path]:
    name, *flags = step.split()
    return [PROGRAM, name, dataset, *flags, "--output", output / "x"]


def time_steps(model: Model, corpus: Path, rounds: int, folder: Path) -> list[dict[str, str]]:
    dataset, output = folder / "dataset", folder / "output"
    timed(*convert_command(model.path, corpus, dataset, "--overwrite"))
    commands: dict[str, Sequence[str | Path]] = {
        "convert": convert_command(model.path, corpus, output)
    }
    commands |= {step: step_command(step, dataset, output) for step in STEPS}
    times: dict[str, list[float]] = {step: [] for step in commands}
    for number in range(rounds):
        for step in in_turn(list(commands), number):
            times[step].append(measured(commands[step], output)[0])
    rows = []
    for step, each in times.items():
        ratio = min(times["convert"]) / min(each)
        target = targets.SELECTION_OVER_CONVERT if step.startswith("curate") else None
        rows.append(
            {
                "Tokenizer": model.name,
                "Command": f"`{step}`",
                "Seconds": f"{min(each):.3f}",
                "Speed ÷ `convert`": figure(ratio),
                "Target": against(ratio, target),
            }
        )
    return rows


def cpu_of_shuffle(model: Model, corpus: Path, size: int, rounds: int, folder: Path) -> float:
    text, dataset, output = folder / "text.txt", folder / "dataset", folder / "output"
    write_large_text([corpus], size, text)
    timed(*convert_command(model.path, text, dataset, "--overwrite"))
    text.unlink()
    step = f"export --to megatron --shuffle --memory-limit {SHUFFLE_LIMIT}"
    return min(measured(step_command(step, dataset, output), output)[1] for _ in range(rounds))


def race_stages(models: list[Model], corpus: Path, rounds: int, folder: Path) -> None:
    with pinned(last_cores(1)):
        rows = [row for model in models for row in time_steps(model, corpus, rounds, folder)]
        show_table(f"Best of {rounds} runs on one core, with start-up.", rows, labels=2)
        sizes = (SHUFFLED_BYTES, 4 * SHUFFLED_BYTES)
        small, large = (cpu_of_shuffle(models[0], corpus, size, rounds, folder) for size in sizes)
    bound = targets.CPU_FOR_FOUR_TIMES_THE_SHUFFLE
    row = {
        f"{SHUFFLED_BYTES / 1e9:g} GB of text": f"{small:.2f}",
        "Four times as much": f"{large:.2f}",
        "Ratio": figure(large / small),
        "Target": f"under {bound:g}: {verdict(large / small < bound)}",
    }
    show_table(f"CPU seconds of a shuffled export under {SHUFFLE_LIMIT}.", [row], labels=0)
