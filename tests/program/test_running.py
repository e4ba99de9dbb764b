"""Streams, signals, launchers and filesystems that the program must cope with."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import MPI_SETTINGS, PROGRAM, descendants, faults, only_complaint, wait_until
from reader import digest_in
from test_lock import is_writing

LOCAL_RANKS = [[], ["-j", "2"]]


def in_shell(tool, script, *arguments, launcher=()):
    """The script has the command of a conversion as "$@"."""
    words = [*launcher, *tool.command(*tool.convert_arguments(*arguments))]
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", script, "-", *words],
        env=os.environ | MPI_SETTINGS if launcher else None,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("ranks", LOCAL_RANKS)
@pytest.mark.parametrize("streams", ["2>&-", ">&-", "<&- >&- 2>&-", "2>&1 | true"])
def test_closed_streams_are_like_dev_null(tool, large, streams, ranks):
    assert in_shell(tool, f'"$@" {streams}', large.path, *ranks).returncode == 0
    assert digest_in(tool.output) == large.digest
    assert not list(tool.output.glob(".lock*"))


def ranks_of(job):
    return [pid for pid in descendants(job.pid) if Path(f"/proc/{pid}/exe").samefile(PROGRAM)]


def session_folder_of(job):
    variables = Path(f"/proc/{descendants(job.pid)[0]}/environ").read_text().split("\0")
    return Path(dict(v.split("=", 1) for v in variables if v)["PRTE_MCA_prte_tmpdir_base"])


def test_a_hangup_is_a_stop(tool, large):
    with tool.converting(large.path, "-j", 2, wrapper=faults(read_ms=300)) as job:
        wait_until(lambda: any(path.stat().st_size > 10**5 for path in is_writing(tool)()))
        session = session_folder_of(job)
        job.send_signal(signal.SIGHUP)
        assert job.wait() == 75
    assert tool.shards()
    assert not session.exists()


def test_nohup_still_keeps_a_job_running(tool, large):
    with tool.converting(large.path, wrapper=["nohup", *faults(read_ms=50)]) as job:
        wait_until(is_writing(tool))
        job.send_signal(signal.SIGHUP)
        assert job.wait() == 0


def test_a_later_run_removes_the_shared_memory_of_a_killed_one(tool, large):
    with tool.converting(large.path, "-j", 2, wrapper=faults(read_ms=300)) as job:
        wait_until(is_writing(tool))
        session = session_folder_of(job)
        assert session.exists()
        job.kill()
        job.communicate()
    tool.convert(large.path, "-j", 2)
    assert not session.exists()


def test_a_hung_mpirun_is_ended(tool, large):
    with tool.converting(large.path, "-j", 2, wrapper=faults(read_ms=1000)) as job:
        wait_until(is_writing(tool))
        os.kill(descendants(job.pid)[0], signal.SIGSTOP)
        os.kill(ranks_of(job)[0], signal.SIGKILL)
        assert "mpirun hangs" in only_complaint(job.communicate()[1])
        assert job.returncode == 1


@pytest.mark.cluster
def test_full_shared_memory_is_named(tool, corpus):
    script = 'unshare --mount sh -c \'mount -t tmpfs -o size=64k none /dev/shm; "$@"\' - "$@"'
    done = in_shell(tool, script, corpus, "-j", 2)
    assert done.returncode == 1
    assert "/dev/shm has 64.0 KiB free" in only_complaint(done.stderr)


def test_the_limit_on_open_files_is_raised_or_named(tool, large):
    launcher = [
        "mpirun",
        "--oversubscribe",
        "-n",
        "6",
        "--mca",
        "btl",
        "self,tcp",
        "--mca",
        "btl_tcp_if_include",
        "lo",
    ]
    low = [*launcher, "prlimit", "--nofile=20:20"]
    assert "raise it (ulimit -Hn)" in in_shell(tool, '"$@"', large.path, launcher=low).stderr
    soft = [*launcher, "prlimit", "--nofile=20:"]
    assert in_shell(tool, '"$@"', large.path, launcher=soft).returncode == 0
    assert digest_in(tool.output) == large.digest


PMI2 = {"PMI_RANK": "0", "PMI_SIZE": "2", "SLURM_JOBID": "1", "SLURM_STEP_ID": "0"}


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["convert", "-h"]])
def test_help_needs_no_mpi(tool, arguments):
    broken = PMI2 | {"OMPI_MCA_pml": "none-such"}
    assert tool.run(*arguments, environment=broken).stdout == tool.run(*arguments).stdout


def test_one_task_is_no_launch(tool, corpus):
    tool.convert(corpus, "-j", 2, ranks=1)
    assert tool.report()["ranks"] == 2


def test_ranks_that_are_ignored_are_named(tool, corpus):
    assert tool.convert(corpus, "-j", 3, ranks=2).stderr.count("-j 3 is ignored") == 1


def test_the_launcher_of_another_mpi_is_refused(tool, corpus):
    message = tool.refusal(corpus, environment={"PMI_RANK": "0", "PMI_SIZE": "4"})
    assert "started 4 tasks, and MPI joins 1" in message


def test_a_url_is_not_made_a_folder(tool, corpus):
    tool.convert(corpus)
    for command in (
        tool.convert_arguments(corpus),
        ["merge", tool.output],
        ["export", tool.output, "--to", "cerebras"],
        ["train-tokenizer", corpus, "--vocab-size", 400],
    ):
        assert "--output" in tool.run(*command, "--output", "nosuch://b/x", status=2).stderr
    assert not (tool.folder / "nosuch:").exists()


def test_megatron_files_have_their_size_before_a_rank_writes(tool, corpus):
    tool.convert(corpus)
    log = tool.folder / "calls"
    wrapper = faults(path=tool.folder / "x.", log=log)
    export = ["export", tool.output, "--to", "megatron", "--output", tool.folder / "x"]
    tool.run(*export, wrapper=wrapper, ranks=3)
    calls = [line.split()[1] for line in log.read_text().splitlines()]
    assert calls[: calls.index("write")] == ["resize", "sync", "close"] * 3


def test_a_mandatory_flock_does_not_block_the_heartbeat(tool, large):
    with tool.converting(large.path, wrapper=faults(read_ms=300, smb=1)):
        wait_until(is_writing(tool))
        assert "is in use" in tool.refusal(large.path, wrapper=faults(smb=1))


def test_a_heartbeat_that_keeps_failing_ends_the_job(tool, large):
    wrapper = faults(path=tool.output, lease=1, fault="write 2 on", read_ms=1000)
    assert "another job may have taken over" in tool.refusal(large.path, wrapper=wrapper)


@pytest.mark.parametrize("control", ["\x1b", "\x9b", "\u202e", "\u2066"])
def test_data_and_file_names_cannot_steer_the_terminal(tool, control):
    path = tool.folder / f"a{control}.txt"
    path.write_text(f"one {control} two")
    outputs = [
        tool.convert(path),
        tool.convert(f"{path}.missing", status=1),
        tool.run("estimate", path, "--tokenizer", tool.model),
        tool.run("inspect", tool.output, "--document", 0),
        tool.run("inspect", tool.output, "--json"),
        tool.run("inspect", tool.output, "--document", 0, "--json"),
    ]
    assert not any(control in done.stdout + done.stderr for done in outputs)
    assert json.loads(outputs[-1].stdout)["text"] == path.read_text()


def test_a_process_substitution_works_alone_and_is_refused_with_ranks(tool, corpus):
    script = f'"$@" @<(echo {shlex.quote(str(corpus))})'
    assert "is a pipe" in only_complaint(in_shell(tool, script, "-j", "2").stderr)
    assert in_shell(tool, script).returncode == 0
