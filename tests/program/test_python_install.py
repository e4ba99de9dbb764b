"""pip installs the package outside the checkout, from a wheel and from a git URL."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from harness import HANG_SECONDS, ROOT

pytestmark = pytest.mark.packages
DATASETS = ROOT / "tests/datasets/v1"
READ = "import sys, tokenmill; print(tokenmill.open(sys.argv[1]).windows(4)[1].tolist())"


def run(folder, *command, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=HANG_SECONDS
    )
    assert done.returncode == status, done.stderr[-3000:]
    return done


def new_python(folder):
    run(folder, sys.executable, "-m", "venv", "venv")
    return folder / "venv/bin/python"


def check_reading(folder, python):
    first = json.loads((DATASETS / "text.expected.jsonl").read_text().splitlines()[0])
    assert (
        json.loads(run(folder, python, "-c", READ, DATASETS / "text").stdout) == first["ids"][4:8]
    )


def export(folder, python, status):
    flags = ["--to", "llama-factory", "--output", "export"]
    command = [python, "-m", "tokenmill", "export", DATASETS / "preference", *flags]
    return run(folder, *command, status=status)


def test_a_wheel_holds_only_the_package_and_needs_only_numpy_and_h5py(tmp_path):
    python = new_python(tmp_path)
    run(tmp_path, python, "-m", "pip", "wheel", "--no-deps", ROOT)
    wheel = tmp_path / "tokenmill-0.1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = ROOT / "src/python"
    modules = {str(path.relative_to(sources)) for path in sources.glob("tokenmill/**/*.py")}
    assert names == modules | {"tokenmill/py.typed"}

    run(tmp_path, python, "-m", "pip", "install", wheel)
    frozen = run(tmp_path, python, "-m", "pip", "freeze").stdout.splitlines()
    assert {line.split("==")[0].split()[0] for line in frozen} == {"h5py", "numpy", "tokenmill"}
    check_reading(tmp_path, python)
    assert "pip install pyarrow" in export(tmp_path, python, status=1).stderr


def test_a_git_url_with_the_extra_for_the_export(tmp_path):
    python = new_python(tmp_path)
    url = ROOT.as_uri().replace("file://", "git+file://localhost", 1)  # Old pips demand a host.
    run(tmp_path, python, "-m", "pip", "install", f"tokenmill[llama-factory] @ {url}")
    check_reading(tmp_path, python)
    assert "exported 2 pairs" in export(tmp_path, python, status=0).stderr
    assert (tmp_path / "export/state.json").exists()
