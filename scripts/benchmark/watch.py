"""Runs a job, sampling each of its ranks from /proc and noting when each message comes."""

import os
import select
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    seconds: float
    resident_bytes: int
    peak_bytes: int
    read_bytes: int
    written_bytes: int


@dataclass
class Watched:
    seconds: float = 0
    # For each rank, in order of time.
    samples: list[list[Sample]] = field(default_factory=list)
    lines: list[tuple[float, str]] = field(default_factory=list)

    def peaks(self, until: float = float("inf")) -> list[int]:
        """Each rank's, as last seen."""
        return [
            max((sample.peak_bytes for sample in rank if sample.seconds <= until), default=0)
            for rank in self.samples
        ]

    def time_of(self, words: str) -> float:
        for seconds, line in self.lines:
            if words in line:
                return seconds
        raise SystemExit(f"no line of the job has {words!r}:\n{self.text()}")

    def text(self) -> str:
        return "\n".join(line for _, line in self.lines)


def number_after(text: str, key: str) -> int:
    return int(text.partition(key)[2].split()[0])


def find_ranks(launcher: int) -> dict[int, int]:
    """The process of each rank that has started below it."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = number_after((status / "status").read_text(errors="replace"), "PPid:")
            children.setdefault(parent, []).append(int(status.name))
    ranks: dict[int, int] = {}
    family = [launcher]
    for process in family:
        family += children.get(process, [])
        with suppress(OSError):
            for variable in Path(f"/proc/{process}/environ").read_bytes().split(b"\0"):
                if variable.startswith(b"OMPI_COMM_WORLD_RANK="):
                    ranks.setdefault(int(variable.partition(b"=")[2]), process)
    return ranks


def sample_process(process: int, seconds: float) -> Sample | None:
    """None once it has ended."""
    try:
        status, io = (Path(f"/proc/{process}/{name}").read_text() for name in ("status", "io"))
        resident, peak = (number_after(status, key) * 1024 for key in ("VmRSS:", "VmHWM:"))
    except (OSError, IndexError):
        return None
    return Sample(seconds, resident, peak, number_after(io, "rchar:"), number_after(io, "wchar:"))


def watch(command: list[str], ranks: int, interval: float = 0.1) -> Watched:
    """Samples at that interval and at each message. The job never outlives this call."""
    watched = Watched(samples=[[] for _ in range(ranks)])
    start, unended = time.perf_counter(), b""
    with subprocess.Popen(
        [*command, f"--ranks={ranks}"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as job:
        assert job.stdout
        processes = {0: job.pid} if ranks == 1 else {}
        try:
            while True:
                has_output = select.select([job.stdout], [], [], interval)[0]
                now = time.perf_counter() - start
                if has_output:
                    if not (output := os.read(job.stdout.fileno(), 1 << 16)):
                        break
                    *lines, unended = (unended + output).split(b"\n")
                    watched.lines += [(now, line.decode(errors="replace")) for line in lines]
                if len(processes) < ranks:
                    processes |= find_ranks(job.pid)
                for rank, process in processes.items():
                    if sample := sample_process(process, now):
                        watched.samples[rank].append(sample)
            job.wait()
        finally:
            job.terminate()
            job.wait()
    watched.seconds = time.perf_counter() - start
    if job.returncode != 0:
        raise SystemExit(f"{command[0]} ended with status {job.returncode}:\n{watched.text()}")
    return watched
