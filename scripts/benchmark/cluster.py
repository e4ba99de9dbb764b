"""How evenly two ranks end on a lopsided corpus, and how soon they stop."""

import shutil
import signal
import subprocess
import time
from pathlib import Path

from .program import convert_command, read_report, run_tokenmill, timed


def write_lopsided(slow: Path, fast: Path, target: Path) -> None:
    """Two halves of the same size."""
    with target.open("wb") as lines:
        lines.write(slow.read_bytes())
        with fast.open("rb") as source:
            lines.writelines(source.readlines(slow.stat().st_size))


def command_for(model: Path, corpus: Path, output: Path) -> list[str]:
    shutil.rmtree(output, ignore_errors=True)
    return convert_command(model, corpus, output, "-j", "2")


def race_balance(slow: Path, fast: Path, model: Path, runs: int, folder: Path) -> None:
    corpus, output = folder / "lopsided.jsonl", folder / "dataset"
    write_lopsided(slow, fast, corpus)
    slower = run_tokenmill(model, folder, slow).seconds
    faster = run_tokenmill(model, folder, corpus).seconds - slower
    print(f"{slow.stem}, then {fast.stem}: the first half is {slower / faster:.1f} times slower")
    for _ in range(runs):
        timed(*command_for(model, corpus, output))
        ends = read_report(output)["rank_seconds"]
        print(f"  they end at {ends[0]:.2f} and {ends[1]:.2f} s: {max(ends) / min(ends) - 1:.1%}")

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
        waits = []
        for share in (0.05, 0.2, 0.4, 0.6):
            with subprocess.Popen(
                command_for(model, corpus, output), stderr=subprocess.PIPE
            ) as job:
                time.sleep(share * max(ends))
                job.send_signal(number)
                sent = time.perf_counter()
                waits.append(f"{job.wait()} after {time.perf_counter() - sent:.2f} s")
        print(f"{number.name}, ever later in the run: status {', '.join(waits)}")
