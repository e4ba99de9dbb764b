"""`curate` gives one result, whatever the ranks, the memory, the kills and the hosts."""

import os
import random
import shutil
import signal
import subprocess
from collections import namedtuple
from contextlib import suppress

import pytest
from byte_tool import CASES
from curating import Curator, Writer, removals_in, report_in
from harness import MIB, MPI_SETTINGS, PROGRAM, descendants, faults, only_complaint, wait_until
from reader import digest_in
from test_kills import is_rank

Job = namedtuple("Job", "folder flags result")


def result_in(folder):
    report = report_in(folder)
    keys = ("digest", "removed", "sources", "largest_clusters", "benchmarks", "job")
    return removals_in(folder), {key: report[key] for key in keys}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """One that has every step, and its result on one rank."""
    made = Curator(tmp_path_factory.mktemp("job"), CASES / "tok")
    texts = Writer(1).corpus(6000)
    made.make(texts[200:], "--part-size", "140K", "--keep-field", "id")
    made.make(texts[:200], "--part-size", "40K", name="old")
    made.benchmark(texts[::300])
    flags = ["--dedup=near", "--prefer=id", "--against=old", "--benchmark=items.jsonl"]
    made.curate(*flags)
    made.check()
    assert min(report_in(made.curated)["removed"].values()) > 20
    return Job(made.folder, flags, result_in(made.curated))


@pytest.fixture
def ready(curator, job):
    for name in ("dataset", "old", "items.jsonl"):
        (curator.folder / name).symlink_to(job.folder / name)
    return curator


@pytest.mark.parametrize(("ranks", "limit"), [(None, 128), (3, 1024), (16, 128)])
def test_any_ranks_and_memory_limit(ready, job, ranks, limit):
    ready.curate(*job.flags, "--memory-limit", f"{limit}M", ranks=ranks)
    assert result_in(ready.curated) == job.result
    assert report_in(ready.curated)["peak_memory_bytes"] <= limit * MIB


@pytest.mark.parametrize("kernel", ["portable", "avx2", "avx512"])
def test_every_kernel(ready, job, kernel):
    if "cannot run" in ready.curate(*job.flags, "--kernel", kernel, status=None).stderr:
        pytest.skip(f"this processor lacks {kernel}")
    assert result_in(ready.curated) == job.result


def is_killed(tool, job, generator, latest):
    """The victim is the whole job, its mpirun, or one rank."""
    ranks = generator.choice([1, 1, 2, 3])
    command = ["curate", "dataset", "--output", tool.curated, *job.flags, "-j", ranks]
    with tool.running(*command, wrapper=faults(read_ms=2)) as process:
        with suppress(subprocess.TimeoutExpired):
            process.wait((0.3 if ranks > 1 else 0) + generator.uniform(0, latest))
            assert process.returncode == 0, process.stderr.read()
            return False
        with suppress(ProcessLookupError):
            os.kill(generator.choice([process.pid, *descendants(process.pid)]), signal.SIGKILL)
        wait_until(
            lambda: process.poll() is not None or not any(map(is_rank, descendants(process.pid))),
            60,
        )
    return True


@pytest.mark.parametrize("wanted", [3, pytest.param(50, marks=pytest.mark.long)])
def test_killed_at_random_until_done(ready, job, wanted):
    generator = random.Random(wanted)
    kills = 0
    while kills < wanted:
        shutil.rmtree(ready.curated, ignore_errors=True)
        latest = 0.15
        while is_killed(ready, job, generator, latest):
            kills += 1
            latest *= 1.3
        assert result_in(ready.curated) == job.result
        ready.check()


@pytest.mark.parametrize("call", ["rename", "sync", "write"])
def test_a_failed_or_killed_call_is_resumed(ready, job, call):
    log = ready.folder / "calls"
    ready.curate(*job.flags, wrapper=faults(path=ready.curated, log=log))
    count = log.read_text().count(f" {call} ")
    for moment, ending, status in (
        (count // 3, "", 1),
        (count * 4 // 5, " kill", -9),
        (count, "", 1),
    ):
        shutil.rmtree(ready.curated)
        wrapper = faults(path=ready.curated, fault=f"{call} {moment}{ending}")
        ready.curate(*job.flags, wrapper=wrapper, status=status)
        for checkpoint in sorted(ready.curated.glob(".checkpoints/*.checkpoint"))[::5]:
            checkpoint.write_bytes(b"\1" * checkpoint.stat().st_size)
        ready.curate(*job.flags)
        assert result_in(ready.curated) == job.result
        ready.run("verify", ready.curated)


def curate_on_hosts(tool, hosts, flags):
    launch = ["mpirun", "--oversubscribe"]
    for host in hosts:
        launch += ["-n", 1, "--wdir", tool.folder / host, PROGRAM, "curate", "dataset", *flags]
        launch += ["--output", "curated", ":"]
    command = list(map(str, launch[:-1]))
    return subprocess.run(
        command, env=os.environ | MPI_SETTINGS, capture_output=True, text=True, timeout=600
    )


def test_three_hosts_with_no_shared_disk(curator, job):
    """Each has a third of the shards. One has the indexes, and another the benchmark."""
    for number, host in enumerate("abc"):
        for name in ("dataset", "old"):
            own = shutil.copytree(job.folder / name, curator.folder / host / name)
            shards = sorted(own.glob("shards/*"))
            foreign = [path for i, path in enumerate(shards) if i % 3 != number]
            for path in foreign + ([] if host == "b" else [own / "index.h5", own / "report.json"]):
                path.unlink()
    shutil.copy(job.folder / "items.jsonl", curator.folder / "a")
    assert "missing on every host" in only_complaint(
        curate_on_hosts(curator, "ab", job.flags).stderr
    )
    assert "is 3 folders" in curate_on_hosts(curator, "abbc", job.flags).stderr
    next(curator.folder.glob("c/curated/shards/*")).unlink()
    assert curate_on_hosts(curator, "acb", job.flags).returncode == 0
    for host in "abc":
        shutil.copytree(curator.folder / host / "curated", curator.curated, dirs_exist_ok=True)
    assert result_in(curator.curated) == job.result
    assert digest_in(curator.curated) == job.result[1]["digest"]
    curator.run("verify", curator.curated)


def write_short_documents(path, count):
    """Every tenth is an exact copy of an earlier line, and every tenth a near copy."""
    with path.open("w") as lines:
        for i in range(count):
            source = i // 20 * 10 if i % 10 > 7 else i
            lines.write(f"a b {source} c d e f{'.' if i % 10 == 9 else ''}\n")


def curate_within(tool, limit, **launch):
    shutil.rmtree(tool.curated, ignore_errors=True)
    tool.curate("--dedup=near", "--memory-limit", f"{limit}M", **launch)
    report = report_in(tool.curated)
    assert report["peak_memory_bytes"] <= limit * MIB
    return report


@pytest.mark.parametrize(
    ("count", "limits"),
    [
        (600_000, [(72, None), (1024, 2)]),
        pytest.param(50_000_000, [(256, None)], marks=pytest.mark.long),
    ],
)
def test_more_keys_than_fit_in_memory(curator, count, limits):
    write_short_documents(curator.folder / "a.txt", count)
    curator.convert("a.txt")
    reports = [curate_within(curator, limit, ranks=ranks) for limit, ranks in limits]
    assert len({report["digest"] for report in reports}) == 1
    assert reports[0]["documents"] == count * 8 // 10


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("count", [100_000, pytest.param(10_000_000, marks=pytest.mark.long)])
def test_many_copies_of_one_document(curator, count, ranks):
    (curator.folder / "a.txt").write_text("the same six words every time\n" * count)
    curator.convert("a.txt", "--part-size", 4 * count)
    report = curate_within(curator, 128, ranks=ranks)
    assert (report["documents"], report["largest_clusters"][0]["removed"]) == (1, count - 1)
