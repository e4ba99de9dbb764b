"""Whatever ends a run, the same command finishes the same dataset."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import pytest
import zstandard
from harness import PROGRAM, descendants, faults, only_complaint, wait_until, write_jsonl
from reader import digest_in

PACKINGS = {
    "plain": bytes,
    "gzip": lambda lines: gzip.compress(lines, 1),
    "zstd": zstandard.compress,
}


def pack(large, folder, generator):
    """The same records, in one to three files."""
    lines = large.path.read_bytes().splitlines(keepends=True)
    cuts = sorted(generator.sample(range(len(lines)), generator.randint(0, 2)))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for begin, end in zip([0, *cuts], [*cuts, len(lines)], strict=True):
        packing = PACKINGS[generator.choice(list(PACKINGS))]
        (folder / f"{begin:06}.jsonl").write_bytes(packing(b"".join(lines[begin:end])))


def is_rank(pid):
    """A living one."""
    with suppress(OSError):
        return PROGRAM.samefile(f"/proc/{pid}/exe")
    return False


def kill_at_random(tool, generator, latest):
    """Whether the run finished first. The victim is the whole job, its mpirun, or one rank."""
    ranks = generator.choice([1, 1, 2, 3, 4])
    flags = ["--part-size", generator.choice(["100K", "700K", "8M"])]
    launch = {"wrapper": faults(read_ms=generator.choice([0, 5]))}
    if generator.random() < 0.5:
        flags += ["-j", ranks]
    elif ranks > 1:
        launch["ranks"] = ranks
    start_up = 0.3 if ranks > 1 and generator.random() < 0.8 else 0
    with tool.converting("in", *flags, **launch) as job:
        with suppress(subprocess.TimeoutExpired):
            job.wait(start_up + generator.uniform(0, latest))
            assert job.returncode == 0, job.stderr.read()
            return True
        with suppress(ProcessLookupError):
            os.kill(generator.choice([job.pid, *descendants(job.pid)]), signal.SIGKILL)
        # Open MPI 4's mpirun can hang after losing a rank, and is then killed too. Ranks may not.
        wait_until(
            lambda: job.poll() is not None or not any(map(is_rank, descendants(job.pid))), 60
        )
    return False


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 200))]
)
def test_killed_at_random_until_done(tool, large, seed, record_property):
    generator = random.Random(seed)
    pack(large, tool.folder / "in", generator)
    kills = 0
    while not kill_at_random(tool, generator, latest=0.12 * 1.4**kills):
        kills += 1
        if (tool.output / "index.h5").exists():
            assert digest_in(tool.output) == large.digest
    assert digest_in(tool.output) == large.digest
    record_property("kills", kills)


class Traced:
    """A small job with shards of both sizes and a rejected record, and the calls of a clean run."""

    def __init__(self, tool, texts):
        self.tool = tool
        corpus = write_jsonl(tool.folder / "a.jsonl", texts * 2)
        corpus.write_bytes(corpus.read_bytes() + b"oops\n")
        self.arguments = [corpus, "--part-size", "800K", "--bad-records", "skip"]
        self.calls = self.trace()
        self.digest = digest_in(tool.output)

    def trace(self, *more):
        log = self.tool.folder / "calls"
        log.unlink(missing_ok=True)
        self.tool.convert(*self.arguments, *more, wrapper=faults(path=self.tool.output, log=log))
        lines = [line.split(" ", 2) for line in log.read_text().splitlines()]
        self.threads = [thread for thread, _, _ in lines]
        return [(call, path) for _, call, path in lines]

    def moments(self, call):
        """Of a long run of writes to one file, the first two and the last two."""
        paths = [path for name, path in self.calls if name == call]
        return [i + 1 for i in range(len(paths)) if paths[max(i - 2, 0) : i + 3] != [paths[i]] * 5]

    def wrapper(self, fault):
        shutil.rmtree(self.tool.output)
        return faults(path=self.tool.output, fault=fault)

    def finish(self):
        self.tool.convert(*self.arguments)
        assert digest_in(self.tool.output) == self.digest


@pytest.fixture
def traced(tool, texts):
    return Traced(tool, texts)


def test_each_file_is_synced_then_renamed_then_its_folder_synced(traced):
    calls, output = traced.calls, str(traced.tool.output)
    renames = [i for i, (call, _) in enumerate(calls) if call == "rename"]
    for i in renames:
        target = calls[i][1]
        own = [call for call, path in calls[:i] if path.startswith(target + ".")]
        assert own[-2:] == ["sync", "close"]
        following = traced.threads.index(traced.threads[i], i + 1)
        assert calls[following] == ("sync", target.rpartition("/")[0])
        assert not any(i < other < following for other in renames)
    assert all(path.endswith(".partial") for call, path in calls if call == "write")
    names = [calls[i][1].removeprefix(output).split("/")[1] for i in renames]
    committed = ["shards", "rejected", "shards", "report.json", "report.html", "index.h5"]
    assert names == ["job.jsonl", "tokenizer", *committed]


def test_the_index_is_durably_gone_before_any_shard(traced):
    calls, output = traced.trace("--overwrite", "--eos", "none"), traced.tool.output
    first_shard = next(i for i, (call, path) in enumerate(calls) if "/shards/" in path)
    assert calls[0] == ("remove", str(output / "index.h5"))
    assert ("sync", str(output)) in calls[:first_shard]


@pytest.mark.parametrize("call", ["write", "sync", "close", "rename"])
def test_any_call_may_fail(traced, call):
    for moment in traced.moments(call):
        message = traced.tool.refusal(*traced.arguments, wrapper=traced.wrapper(f"{call} {moment}"))
        assert "Input/output error" in message
        assert not list(traced.tool.output.glob("**/*.partial"))
        traced.finish()


@pytest.mark.parametrize("call", ["write", "sync", "close"])
def test_a_failing_call_on_one_rank_of_two(traced, call):
    moment = Counter(name for name, path in traced.calls if "/shards" in path)[call] // 4 or 1
    shutil.rmtree(traced.tool.output)
    wrapper = faults(path=traced.tool.output / "shards/0", fault=f"{call} {moment}")
    assert "Input/output error" in traced.tool.refusal(*traced.arguments, wrapper=wrapper, ranks=2)
    traced.finish()


def test_killed_at_each_sync_and_rename(traced):
    for call in ("sync", "rename"):
        for moment in traced.moments(call):
            wrapper = traced.wrapper(f"{call} {moment} kill")
            traced.tool.convert(*traced.arguments, wrapper=wrapper, status=-signal.SIGKILL)
            traced.finish()
            assert not list(traced.tool.output.glob("**/*.partial"))


def test_nothing_is_written_outside_the_output(tool, large):
    log = tool.folder / "calls"
    tool.convert(large.path, wrapper=["strace", "-f", "-e", "trace=%file", "-o", log])
    changes = ("O_WRONLY", "O_RDWR", "mkdir", "rename", "link(", "linkat(", "truncate")
    lines = [line for line in log.read_text().splitlines() if any(c in line for c in changes)]
    assert lines
    assert [
        line for line in lines if f'"{tool.output}' not in line and "readlink" not in line
    ] == []


def stop(tool, large, send, *flags, **launch):
    with tool.converting(large.path, *flags, wrapper=faults(read_ms=200), **launch) as job:
        wait_until(lambda: list(tool.output.glob("shards/*.partial")))
        time.sleep(0.3)
        send(job)
        _, stderr = job.communicate(timeout=60)
    assert job.returncode == 75, stderr
    assert "stopped early; run the same command again" in stderr
    assert not (tool.output / "index.h5").exists()
    tool.convert(large.path)
    assert digest_in(tool.output) == large.digest
    return stderr


# As a terminal sends it: to the whole process group.
@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_stops_the_job_and_keeps_its_work(tool, large, ranks, number):
    only_complaint(stop(tool, large, lambda job: os.killpg(job.pid, number), "-j", ranks))
    assert tool.report()["parts_reused"] >= 1


@pytest.mark.parametrize("victim", ["mpirun", "last rank"])
def test_a_signal_under_mpirun(tool, large, victim):
    def send(job):
        os.kill(job.pid if victim == "mpirun" else descendants(job.pid)[-1], signal.SIGUSR1)

    assert stop(tool, large, send, ranks=3).count("stopped early") == 1


def test_a_rank_that_hangs_in_a_read_still_stops(tool, large):
    with tool.converting(large.path, wrapper=faults(read_ms=600_000)) as job:
        wait_until((tool.output / "job.jsonl").exists)  # The tokenizer is copied next.
        time.sleep(0.3)
        job.terminate()
        assert "stopped early" in only_complaint(job.communicate(timeout=60)[1])
    assert job.returncode == 75


@pytest.mark.cluster
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_full_disk(tool, large, ranks):
    command = tool.command(*tool.convert_arguments(large.path, "--part-size", "400K", "-j", ranks))
    script = """
        mkdir dataset && mount -t tmpfs -o size=1m none dataset || exit
        "${@:2}" 2>full.log; echo $? $(ls dataset/index.h5 dataset/shards/*.partial 2>/dev/null)
        mount -o remount,size=64m dataset
        "${@:2}" >/dev/null && "$1" verify dataset
    """
    done = subprocess.run(
        ["unshare", "--mount", "bash", "-c", script, "-", PROGRAM, *command],
        cwd=tool.folder,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    first_run, verdict = done.stdout.splitlines()
    assert first_run == "1"
    warning, rest = (tool.folder / "full.log").read_text().split("when run again\n")
    assert "warning: about" in warning
    assert "No space left on device; make room" in only_complaint(rest)
    assert "warning" not in done.stderr
    assert large.digest in verdict
