"""Jobs on many hosts, which are network namespaces that reach each other over TCP."""

import os
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from exports import content_of
from harness import HANG_SECONDS, MPI_SETTINGS, PROGRAM, descendants, faults, wait_until
from namespaces import network
from reader import digest_in

pytestmark = pytest.mark.cluster

# It stands in for ssh. A host's processes end with the one whose number it leaves in a file.
AGENT = """#!/bin/bash
cd "$(dirname "$0")"
number=${1##*.}; shift
echo $$ > "host-$number.pid"
exec nsenter --target "$(< "host-$number.net")" --net \\
  unshare --uts --pid --mount-proc --fork --kill-child sh -c "hostname host-$number; $*"
"""


class Hosts:
    """mpirun has a host to itself."""

    def __init__(self, tool, namespaces, ranks_each):
        self.tool, (self.head, *self.workers) = tool, namespaces
        for number, host in enumerate(self.workers, 2):
            (tool.folder / f"host-{number}.net").write_text(str(host.pid))
        (agent := tool.folder / "agent").write_text(AGENT)
        agent.chmod(0o755)
        self.ranks_each = ranks_each
        self.settings = MPI_SETTINGS | {
            "OMPI_MCA_plm_rsh_agent": str(agent),
            "OMPI_MCA_plm_rsh_no_tree_spawn": "1",
            "OMPI_MCA_orte_leave_session_attached": "1",
            "OMPI_MCA_btl": "self,vader,tcp",
            "OMPI_MCA_btl_tcp_if_include": "eth1",
            "OMPI_MCA_oob_tcp_if_include": "eth1",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_orte_tmpdir_base": str(tool.folder),
            "OMPI_MCA_btl_vader_backing_directory": str(tool.folder),
        }

    def start(self, *arguments, wrapper=(), without=None):
        numbers = [n for n in range(2, len(self.workers) + 2) if n != without]
        hosts = ",".join(f"10.77.0.{number}:{self.ranks_each}" for number in numbers)
        launch = ["mpirun", "--host", hosts, "--bind-to", "none", "--wdir", self.tool.folder]
        return subprocess.Popen(
            list(map(str, [*self.head.enter, *launch, *wrapper, PROGRAM, *arguments])),
            env=os.environ | self.settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, **options):
        start = time.monotonic()
        with self.start(*arguments, **options) as job:
            try:
                output = job.communicate(timeout=HANG_SECONDS)[0]
            finally:
                job.terminate()
        assert job.returncode == 0, output
        print(f"{arguments[0]}: {time.monotonic() - start:.1f} s")
        return output

    def lose(self, number):
        """It does not even close a socket."""
        self.workers[number - 2].run("ip link set eth1 down")
        os.kill(int((self.tool.folder / f"host-{number}.pid").read_text()), signal.SIGKILL)


def curate_and_export(tool, run, suffix):
    run("curate", "dataset", "-o", f"clean-{suffix}", "--dedup", "near", "--min-length", 9)
    run("export", "dataset", "--to", "raw", "--shuffle", "--file-size", "32K", "-o", f"x-{suffix}")
    return digest_in(tool.folder / f"clean-{suffix}"), content_of(tool.folder / f"x-{suffix}")


@pytest.mark.parametrize(
    ("count", "ranks_each", "delay_ms"),
    [
        (3, 2, 0),
        pytest.param(16, 4, 0, marks=pytest.mark.long),
        pytest.param(4, 2, 5, marks=pytest.mark.long),
    ],
)
def test_many_hosts_give_the_results_of_one_rank(tool, large, count, ranks_each, delay_ms):
    with network(count + 1, delay_ms) as namespaces:
        hosts = Hosts(tool, namespaces, ranks_each)
        output = hosts.run(*tool.convert_arguments(large.path))
        assert f"{count * ranks_each} ranks on {count} hosts" in output
        assert digest_in(tool.output) == large.digest
        assert curate_and_export(tool, hosts.run, "many") == curate_and_export(tool, tool.run, "1")


@pytest.mark.parametrize(
    ("count", "ranks_each"), [(3, 2), pytest.param(16, 4, marks=pytest.mark.long)]
)
def test_the_job_finishes_without_a_host_that_was_lost(tool, large, count, ranks_each):
    arguments = tool.convert_arguments(large.path, "--part-size", "24K")
    with network(count + 1) as namespaces:
        hosts = Hosts(tool, namespaces, ranks_each)
        # One rank of the second host stops at a commit, so the job cannot end first.
        stops = shlex.join(faults(fault="sync 3 stop", path=tool.output / "shards"))
        wrapper = [
            "sh",
            "-c",
            f'[ $OMPI_COMM_WORLD_RANK = {ranks_each} ] && exec {stops} "$@"; exec "$@"',
            "-",
        ]
        with hosts.start(*arguments, wrapper=wrapper) as job:
            try:
                wait_until(lambda: len(tool.shards()) > 2 * count * ranks_each)
                hosts.lose(3)
                output = job.communicate(timeout=HANG_SECONDS)[0]
            finally:
                job.terminate()
        assert job.returncode != 0, output
        assert not (tool.output / "index.h5").exists()
        hosts.run(*arguments, without=3)
    assert digest_in(tool.output) == large.digest
    assert tool.report()["parts_reused"] > 0


def leader_below(launcher):
    for pid in descendants(launcher):
        with suppress(OSError):
            is_first = b"\0OMPI_COMM_WORLD_RANK=0\0" in Path(f"/proc/{pid}/environ").read_bytes()
            if is_first and Path(f"/proc/{pid}/exe").samefile(PROGRAM):
                return pid
    return None


@pytest.mark.long
@pytest.mark.parametrize("ranks", [16, 64, 256])
def test_what_the_leader_pays_for_more_ranks(tool, large, ranks):
    log = tool.folder / "costs"
    timed = f'exec /usr/bin/time -a -o {log} -f "$OMPI_COMM_WORLD_RANK %U %S %M" "$@"'
    with network(17) as namespaces:
        hosts, descriptors = Hosts(tool, namespaces, ranks // 16), 0
        arguments = tool.convert_arguments(large.path, "--part-size", "16K")
        with hosts.start(*arguments, wrapper=["sh", "-c", timed, "-"]) as job:
            try:
                while job.poll() is None and not (leader := leader_below(job.pid)):
                    time.sleep(0.1)
                while job.poll() is None:
                    with suppress(OSError):
                        descriptors = max(
                            descriptors, len(list(Path(f"/proc/{leader}/fd").iterdir()))
                        )
                    time.sleep(0.01)
            finally:
                job.terminate()
            assert job.returncode == 0, job.stdout.read()
    assert digest_in(tool.output) == large.digest
    costs = np.loadtxt(log)
    first, others = costs[costs[:, 0] == 0][0], np.median(costs[costs[:, 0] > 0], axis=0)
    for name, (_, user, system, peak) in (("rank 0", first), ("the median rank", others)):
        print(f"{ranks} ranks, {name}: {user + system:.2f} s of CPU, {peak / 1024:.1f} MiB")
    print(f"rank 0 has up to {descriptors} descriptors")
    assert descriptors < 60
