"""Runs the Python package of this checkout in other processes."""

import os
import subprocess
import sys

from harness import HANG_SECONDS, ROOT

TRAINERS = os.environ.get("TOKENMILL_LLAMA_FACTORY", ROOT / "build/llama-factory/bin/python")
TRL = ROOT / "build/trl/bin/python"  # The same PyTorch, with the current transformers.
SETTINGS = {"PYTHONPATH": str(ROOT / "src/python"), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


def run_python(*arguments, python=sys.executable, status=0, **options):
    done = subprocess.run(
        [str(word) for word in (python, *arguments)],
        env=os.environ | SETTINGS,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=HANG_SECONDS,
        **options,
    )
    assert done.returncode == status, done.stderr[-3000:]
    return done


def export(dataset, output, *flags, **options):
    command = ["-m", "tokenmill", "export", dataset, "--to", "llama-factory", "--output", output]
    return run_python(*command, *flags, **options)
