"""One job at a time on an output, and no lock that outlives its job."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import faults, only_complaint, wait_until, write_jsonl
from reader import digest_in

LOCKING = {"flock": {}, "lease": {"no_flock": 1}}


def is_writing(tool):
    return lambda: list(tool.output.glob("shards/*.partial"))


@pytest.mark.parametrize("locking", LOCKING)
def test_a_second_job_is_refused(tool, large, locking):
    with tool.converting(large.path, wrapper=faults(read_ms=500, **LOCKING[locking])) as first:
        wait_until(is_writing(tool))
        second = faults(**LOCKING[locking])
        message = tool.refusal(large.path, "--overwrite", wrapper=second, ranks=2)
        assert f"in use by another job, process {first.pid} on " in message
        first.terminate()
        assert first.wait() == 75
    tool.convert(large.path, wrapper=second)
    assert digest_in(tool.output) == large.digest
    assert not (tool.output / ".lock").exists()


@pytest.mark.parametrize("locking", LOCKING)
def test_of_copies_that_start_together_one_runs(tool, large, locking):
    wrapper = faults(read_ms=500, **LOCKING[locking])
    command = tool.command(*tool.convert_arguments(large.path), wrapper=wrapper)
    copies = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(4)]
    wait_until(lambda: sum(copy.poll() is not None for copy in copies) >= 3)
    for copy in copies:
        copy.terminate()
    messages = [only_complaint(copy.communicate()[1]) for copy in copies]
    assert sorted(copy.returncode for copy in copies) == [1, 1, 1, 75]
    assert sum("is in use" in message for message in messages) == 3


def test_a_flock_that_holds_only_on_its_own_host_is_not_trusted(tool, large):
    with tool.converting(large.path, wrapper=faults(read_ms=500, no_flock=1)):
        wait_until(is_writing(tool))
        assert "is in use" in tool.refusal(large.path)


def test_the_lease_of_a_killed_job_on_another_host_runs_out(tool, large):
    tool.output.mkdir()
    (tool.output / ".lock").write_text("another-boot 0 1 by process 1 on elsewhere\n")
    tool.convert(large.path)
    assert digest_in(tool.output) == large.digest


def complaint_after_takeover(tool, large, stopped):
    """Let a second job take a stopped job's lease and finish, then wake the first."""
    os.waitpid(stopped.pid, os.WUNTRACED)
    os.utime(tool.output / ".lock", (0, 0))
    tool.convert(large.path, wrapper=faults(no_flock=1))
    stopped.send_signal(signal.SIGCONT)
    return only_complaint(stopped.communicate()[1])


def test_a_job_that_wakes_after_its_lease_was_taken_fails(tool, large):
    with tool.converting(large.path, wrapper=faults(read_ms=500, no_flock=1)) as first:
        wait_until(is_writing(tool))
        first.send_signal(signal.SIGSTOP)
        assert "taken by another job" in complaint_after_takeover(tool, large, first)
    assert digest_in(tool.output) == large.digest


@pytest.mark.parametrize("call", ["write", "sync", "rename"])
def test_a_lost_lease_is_named_and_not_the_file_error_that_it_causes(tool, large, call):
    wrapper = faults(path=tool.output / "shards/0", fault=f"{call} 1 stop", no_flock=1)
    with tool.converting(large.path, wrapper=wrapper) as first:
        assert "taken by another job" in complaint_after_takeover(tool, large, first)
    assert digest_in(tool.output) == large.digest


@pytest.mark.parametrize("job", [["merge", "a", "b"], ["export", "a", "--to", "cerebras"]])
def test_merges_and_exports_name_a_lost_lock_too(tool, texts, job):
    for name, part in {"a": texts[:100], "b": texts[100:]}.items():
        tool.convert(write_jsonl(tool.folder / f"{name}.jsonl", part), "--output", name)
    # On another filesystem, so that a merge copies.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as output:
        written = "shards/0" if job[0] == "merge" else "tokens-0"
        wrapper = faults(path=f"{output}/{written}", fault="sync 1 stop")
        command = tool.command(*job, "--output", output, wrapper=wrapper)
        with subprocess.Popen(command, cwd=tool.folder, stderr=subprocess.PIPE, text=True) as first:
            os.waitpid(first.pid, os.WUNTRACED)
            try:
                Path(output, ".lock").unlink()
            finally:
                first.send_signal(signal.SIGCONT)
            assert ".lock was removed" in only_complaint(first.communicate()[1])


def test_a_job_that_lost_its_lease_leaves_the_files_of_its_successor(tool, large):
    stopping = faults(path=tool.output / "shards/0", fault="write 1 stop", no_flock=1)
    with tool.converting(large.path, wrapper=stopping) as first:
        os.waitpid(first.pid, os.WUNTRACED)
        os.utime(tool.output / ".lock", (0, 0))
        with tool.converting(large.path, wrapper=stopping) as second:
            os.waitpid(second.pid, os.WUNTRACED)
            successors = is_writing(tool)()
            first.send_signal(signal.SIGCONT)
            assert "taken by another job" in only_complaint(first.communicate()[1])
            assert successors
            assert is_writing(tool)() == successors


def test_a_second_megatron_export_to_one_prefix_is_refused(tool, corpus):
    tool.convert(corpus)
    export = ["export", tool.output, "--to", "megatron", "--overwrite", "--output"]
    tool.run(*export, "expected")
    prefix = tool.folder / "x"
    # The first export is slow, since each of its reads waits.
    command = tool.command(*export, prefix, wrapper=faults(read_ms=2000))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        wait_until(lambda: list(tool.folder.glob("x.idx.*.partial")))
        second = tool.run(*export, prefix, "--shuffle", status=1)
        assert "is in use by another job" in only_complaint(second.stderr)
        assert first.wait() == 0
    names = ["x.bin", "x.export.json", "x.idx", "x.sources"]
    assert sorted(path.name for path in tool.folder.glob("x.*")) == names
    for suffix in (".bin", ".idx", ".sources"):
        assert (
            Path(f"{prefix}{suffix}").read_bytes()
            == (tool.folder / f"expected{suffix}").read_bytes()
        )
