"""Runs the real program, alone or under the real mpirun."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TOKENMILL_PROGRAM", ROOT / "build/tokenmill"))
MIB = 1 << 20
HANG_SECONDS = 600

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
# A wrong name of a tokenizer must not reach the hub.
OFFLINE = {"HF_HUB_OFFLINE": "1"}
OWN_PYTHON = {"TOKENMILL_PYTHON": sys.executable}
FAULTS = ROOT / "build/tests/libfaults.so"


def faults(**settings):
    """A wrapper that preloads tests/support/faults.cpp: faults(read_ms=5) sets FAULT_READ_MS."""
    names = {name: "FAULT" if name == "fault" else f"FAULT_{name.upper()}" for name in settings}
    return ["env", f"LD_PRELOAD={FAULTS}", *(f"{names[k]}={v}" for k, v in settings.items())]


def descendants(pid):
    children = []
    with suppress(OSError):
        for listed in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listed.read_text().split())
    return [*children, *(later for child in children for later in descendants(child))]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def make_texts(seed, count):
    generator = random.Random(seed)
    alphabets = ["etaoinshrdlu", "etaoinshrdlu", "оеаинтсрвл", "的一是不了人我在有他", "0123456789"]
    words = [
        "".join(generator.choices(generator.choice(alphabets), k=generator.randint(1, 9)))
        for _ in range(3000)
    ]
    gaps = [" "] * 12 + [", ", ".\n", "    ", "\t", ' "', " 😀", "\\"]
    return [
        "".join(
            words[int(generator.paretovariate(0.4)) % len(words)] + generator.choice(gaps)
            for _ in range(generator.choice([1, 5, 30, 120]))
        )
        for _ in range(count)
    ]


def write_jsonl(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as lines:
        for number, text in enumerate(texts):
            print(json.dumps({"id": number, "text": text}, ensure_ascii=number % 2), file=lines)
    return path


class Tool:
    """The program, working in a folder of its own."""

    def __init__(self, folder, model):
        self.folder = folder
        self.model = model
        self.output = folder / "dataset"

    def clean_up(self):
        shutil.rmtree(self.folder)

    @staticmethod
    def command(*arguments, ranks=None, wrapper=()):
        launcher = ["mpirun", "--oversubscribe", "-n", ranks] if ranks else []
        return [str(word) for word in [*launcher, *wrapper, PROGRAM, *arguments]]

    def run(self, *arguments, status=0, environment=None, **launch):
        """Checks the exit status, unless that is None."""
        done = subprocess.run(
            self.command(*arguments, **launch),
            cwd=self.folder,
            env=os.environ
            | OFFLINE
            | OWN_PYTHON
            | (MPI_SETTINGS if launch.get("ranks") else {})
            | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        assert status in (None, done.returncode), done.stderr
        return done

    def converting(self, *arguments, **launch):
        return self.running(*self.convert_arguments(*arguments), **launch)

    @contextmanager
    def running(self, *arguments, **launch):
        """A command in the background, which leads a process group."""
        names = ("orte_tmpdir_base", "btl_vader_backing_directory", "btl_sm_backing_directory")
        leftovers = {f"OMPI_MCA_{name}": str(self.folder) for name in names}  # Of a killed mpirun.
        with subprocess.Popen(
            self.command(*arguments, **launch),
            cwd=self.folder,
            env=os.environ | (MPI_SETTINGS if launch.get("ranks") else {}) | leftovers,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def convert_on_hosts(self, hosts, *arguments, status=0, wrappers=None):
        """One rank in each folder named, so that relative paths differ as they do between hosts."""
        launch = ["--oversubscribe"]
        for host, wrapper in zip(hosts, wrappers or [()] * len(hosts), strict=True):
            (self.folder / host).mkdir(exist_ok=True)
            own = ["convert", "--tokenizer", self.model, "--output", "dataset", *arguments]
            launch += ["-n", 1, "--wdir", self.folder / host, *wrapper, PROGRAM, *own, ":"]
        done = subprocess.run(
            ["mpirun", *map(str, launch[:-1])],
            env=os.environ | MPI_SETTINGS,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        assert done.returncode == status, done.stderr
        return done

    def convert_arguments(self, *arguments):
        return ["convert", "--tokenizer", self.model, "--output", self.output, *arguments]

    def convert(self, *arguments, **options):
        return self.run(*self.convert_arguments(*arguments), **options)

    def refusal(self, *arguments, status=1, **options):
        """The one message of a conversion that must fail and leave no index."""
        done = self.convert(*arguments, status=status, **options)
        assert not (self.output / "index.h5").exists()
        assert done.stdout == ""
        return only_complaint(done.stderr)

    def report(self):
        return json.loads((self.output / "report.json").read_text())

    def verify(self, *arguments, **options):
        return self.run("verify", self.output, *arguments, **options)

    def shards(self):
        return sorted((self.output / "shards").glob("*.h5"))


def only_complaint(stderr):
    """Apart from mpirun's own text, and the lines that announce a job and its progress."""
    routine = ("of memory each", "tokenmill: encoder:", "going on:", "/s, ")
    lines = [
        line
        for line in stderr.splitlines()
        if line.startswith("tokenmill: ") and not any(mark in line for mark in routine)
    ]
    assert len(lines) == 1, stderr
    assert "HDF5-DIAG" not in stderr
    assert "signal" not in stderr.lower()
    return lines[0]
