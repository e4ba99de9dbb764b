"""The platform wheel, as scripts/build.sh --wheel makes it."""

import platform
import re
import shutil
import subprocess
import sys
import zipfile

import pyarrow.parquet
import pytest
from harness import HANG_SECONDS, ROOT
from reader import expected_ids, ids_in

pytestmark = pytest.mark.packages

AS_A_USER = """
python3 -m venv venv
venv/bin/pip install --quiet --no-index --find-links wheels tokenmill
if command -v mpirun || command -v cc; then exit 1; fi
venv/bin/tokenmill convert a.parquet --tokenizer tokenizer.model -o dataset -j 2
venv/bin/tokenmill convert a.tar --tokenizer tokenizer.model -o unpacked -j auto
venv/bin/tokenmill export dataset --to llama-factory -o for-llama-factory
venv/bin/python -c '
import tokenmill
dataset = tokenmill.convert("a.parquet", tokenizer="tokenizer.model", output="again", ranks=2)
tokenmill.export(dataset, to="parquet", output="exported", shuffle=True, ranks=2)
assert dataset.digest == tokenmill.open("unpacked").digest and dataset.decode(dataset[0])'
"""


def output_of(*command, **options):
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, timeout=HANG_SECONDS, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


@pytest.fixture
def wheel():
    [path] = ROOT.glob("build/wheel/dist/*.whl")
    return path


def test_an_ordinary_user_of_a_clean_debian_converts_parquet(tool, wheel, model, texts, corpus):
    root = tool.folder / "debian"
    targets = output_of("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)")
    mirror, release = re.search(r"^(\S+) ([a-z]+)$", targets, re.MULTILINE).groups()
    packages = "--include=python3,python3-venv"
    output_of("debootstrap", "--variant=minbase", packages, release, root, mirror)
    (home := root / "home/user").mkdir()
    version = output_of("chroot", root, "python3", "--version").split()[1]
    download = [sys.executable, "-m", "pip", "download", "--only-binary=:all:"]
    output_of(*download, "--python-version", version, "--dest", home / "wheels", wheel)
    shutil.copy(model, home)
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), home / "a.parquet", 100)
    output_of("tar", "-cf", home / "a.tar", "-C", corpus.parent, corpus.name)
    output_of("chown", "-R", "nobody", home)

    enter = """mount --rbind /dev $1/dev; mount --rbind /sys $1/sys; mount -t proc proc $1/proc
        mount -t tmpfs tmpfs $1/dev/shm; ip link set lo up
        exec chroot --userspec=nobody:nogroup $1 env -i -C /home/user HOME=/home/user \\
          PATH=/usr/bin:/bin sh -ec "$2" """
    namespaces = ["--mount", "--net", "--pid", "--fork", "--kill-child"]
    output_of("unshare", *namespaces, "sh", "-ec", enter, "-", root, AS_A_USER)
    assert ids_in(home / "dataset") == expected_ids(model, texts)
    assert '"ranks": 2' in (home / "dataset/report.json").read_text()
    exported = pyarrow.parquet.read_table(home / "exported/tokens-00000.parquet")
    assert sorted(exported["input_ids"].to_pylist()) == sorted(ids_in(home / "dataset"))


def test_it_loads_with_glibc_2_28_and_leads_nowhere_outside(tmp_path, wheel):
    assert wheel.name.endswith(f"-py3-none-manylinux_2_28_{platform.machine()}.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    environment = ROOT / "build/wheel/env"
    [loader] = environment.glob("*/sysroot/lib64/ld-2.28.so")
    (mpi := tmp_path / "mpi").mkdir()
    for name in ("libmpi.so.40", "libopen-pal.so.80", "openmpi"):
        (mpi / name).symlink_to(environment / "lib" / name)
    [arrow] = environment.glob("lib/python3.11/site-packages/pyarrow")
    (tmp_path / "pyarrow").symlink_to(arrow)
    plugins = " ".join(map(str, tmp_path.glob("tokenmill/lib/tokenmill/*.so")))
    program = tmp_path / "tokenmill/bin/tokenmill"
    command = [loader, "--inhibit-cache", "--library-path", f"{loader.parent}:{mpi}", program]
    assert "tokenmill" in output_of(*command, "--version", env={"LD_PRELOAD": plugins})
    for path in [program, *tmp_path.glob("tokenmill*/**/*.so*")]:
        for paths in re.findall(r"R(?:UN)?PATH.*\[(.*)]", output_of("readelf", "-d", path)):
            assert all(folder.startswith("$ORIGIN") for folder in paths.split(":")), path
