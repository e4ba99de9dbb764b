"""to_hf(), the DPOTrainer and the collator, under the references: TRL and transformers."""

from pathlib import Path

import pytest
from python_package import TRL, run_python

pytestmark = pytest.mark.trainers


@pytest.mark.parametrize("check", ["rows", "losses", "packing", "vision"])
def test_with_trl(tool, monkeypatch, check):
    for name in ("HF_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tool.folder))
    run_python(Path(__file__).with_name("python_trl.py"), check, python=TRL, cwd=tool.folder)
