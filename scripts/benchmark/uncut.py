"""Text with no cut point, which shows whether merging is quadratic."""

from pathlib import Path
from statistics import median

from .corpora import write_run
from .models import Model
from .output import RawFigures, figure, show_table
from .program import last_cores, pinned, run_tokenmill

CHARACTERS = {"Letter": "a", "Space": " ", "Digit": "7", "Chinese": "的"}


def time_uncut_text(models: list[Model], rounds: int, folder: Path, raw: RawFigures) -> None:
    corpus, rows = folder / "run.jsonl", []
    for model in models:
        seconds = {}
        for name, character in CHARACTERS.items():
            write_run(character, 1_000_000, corpus)
            with pinned(last_cores(1)):
                runs = [run_tokenmill(model.path, folder, corpus) for _ in range(rounds)]
            seconds[name] = [run.seconds for run in runs]
        raw.add("uncut", {"tokenizer": model.name, "seconds": seconds})
        rows.append({"Tokenizer": model.name} | {n: figure(median(s)) for n, s in seconds.items()})
    show_table("A million of one character: seconds, start-up included.", rows)
