"""A real one-node Slurm, in namespaces of its own."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from harness import FAULTS, PROGRAM, ROOT, wait_until
from namespaces import namespace
from reader import digest_in, expected_ids, ids_in

pytestmark = pytest.mark.cluster

CONFIG = """
ClusterName=test
SlurmctldHost=node(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=cred_expire=5
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeAddr=127.0.0.1 CPUs=8 RealMemory=8000
PartitionName=all Nodes=node Default=YES
"""
# Name look-ups want an address that is not loopback. It leads nowhere.
START = """
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
mkdir -p /run/slurm/{state,spool} /run/munge
hostname node
echo '127.0.0.1 localhost node' >/run/hosts
mount --bind /run/hosts /etc/hosts
mount --bind /dev/null /etc/resolv.conf 2>/dev/null || true
ip link add bridge0 type bridge
ip address add 10.77.0.1/32 dev bridge0
ip link set bridge0 up
printf %s "$1" >/run/slurm/slurm.conf
echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf
mount --bind /run/slurm /etc/slurm
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld -L /run/slurm/controller.log
slurmd -L /run/slurm/node.log
"""
AS_USER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]


class Slurm:
    def __init__(self, host):
        self.run = host.run
        self.run(START, CONFIG)
        wait_until(lambda: self.run("sinfo --noheader --format %T").strip() == "idle")

    def submit(self, folder, flags, arguments, program=PROGRAM, root=ROOT, user=()):
        command = [*user, "env", *([f"TOKENMILL={program}"] if program else [])]
        command += ["OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
        command += ["sbatch", "--parsable", "--output=job.log", *flags]
        script = root / "scripts/convert.sbatch"
        return self.run('cd "$1"; "${@:2}"', folder, *command, script, *arguments).strip()

    def facts(self, job):
        words = self.run("scontrol show job $1", job).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def wait(self, job):
        wait_until(lambda: not self.run("sleep 0.3; squeue --noheader --jobs $1", job), 300)
        return self.facts(job)


@pytest.fixture(scope="module")
def slurm():
    with namespace(private=True) as host:
        yield Slurm(host)


def slow_at_first(folder):
    program = folder / "slow"
    program.write_text(f"""#!/bin/sh
        [ -n "$SLURM_RESTART_COUNT" ] || export LD_PRELOAD={FAULTS} FAULT_READ_MS="$DELAY"
        exec {PROGRAM} "$@"
    """)
    program.chmod(0o755)
    return program


def test_a_job_stops_before_its_limit_requeues_itself_and_finishes(slurm, tool, large):
    # Slurm looks at time limits every 30 seconds, and a minute is the least that it gives.
    flags = ["--ntasks=2", "--time=3", "--mem-per-cpu=200M", "--export=ALL,DELAY=1200"]
    flags.append("--signal=B:USR1@180")
    arguments = tool.convert_arguments(large.path)[1:]
    job = slurm.submit(tool.folder, flags, arguments, slow_at_first(tool.folder))
    facts = slurm.wait(job)
    log = (tool.folder / "job.log").read_text()
    assert (facts["JobState"], facts["Restarts"]) == ("COMPLETED", "1"), log
    assert "is requeued" in log
    assert digest_in(tool.output) == large.digest
    assert (tool.report()["ranks"], tool.report()["memory_limit_bytes"]) == (2, 160 << 20)


def test_a_cancelled_job_stays_cancelled(slurm, tool, large):
    flags = ["--ntasks=2", "--mem=400M", "--export=ALL,DELAY=300"]
    arguments = tool.convert_arguments(large.path)[1:]
    job = slurm.submit(tool.folder, flags, arguments, slow_at_first(tool.folder))
    wait_until(lambda: list(tool.output.glob("shards/*.partial")))
    slurm.run("scancel $1", job)
    assert slurm.wait(job)["JobState"] == "CANCELLED"
    assert "with 160.0 MiB of memory each" in (tool.folder / "job.log").read_text()


def test_a_failure_is_not_requeued(slurm, tool):
    arguments = tool.convert_arguments("nowhere.jsonl")[1:]
    flags = ["--ntasks=2", "--mem=400M", "--export=ALL,TOKENMILL_MPIRUN=mpirun"]
    facts = slurm.wait(slurm.submit(tool.folder, flags, arguments))
    assert (facts["JobState"], facts["ExitCode"]) == ("FAILED", "1:0")
    assert "nowhere.jsonl: No such file" in (tool.folder / "job.log").read_text()


def test_tasks_that_mpi_does_not_join_are_refused(slurm, tool, corpus):
    command = tool.command(*tool.convert_arguments(corpus))
    log = slurm.run('! srun --mpi=none --mem=400M -n 2 "$@" 2>&1', *command)
    assert "srun started 2 tasks that MPI does not join; use srun --mpi=pmix" in log
    assert not tool.output.exists()


@pytest.mark.long
def test_an_ordinary_user_builds_from_conda_forge_and_converts_parquet(slurm, model, texts):
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        not_source = shutil.ignore_patterns(".*", "build")
        shutil.copytree(ROOT, home, ignore=not_source, dirs_exist_ok=True)
        shutil.copy(model, home)
        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), home / "a.parquet")
        user = [*AS_USER, "env", f"HOME={home}", "PATH=/usr/local/bin:/usr/bin:/bin"]
        subprocess.run(["chown", "-R", "nobody", home], check=True)
        subprocess.run([*user, "scripts/build.sh", "--conda"], cwd=home, check=True)

        arguments = ["a.parquet", "--tokenizer", model.name, "--output", "dataset"]
        job = slurm.submit(home, ["--ntasks=2", "--mem=800M"], arguments, None, home, user)
        assert slurm.wait(job)["JobState"] == "COMPLETED", (home / "job.log").read_text()
        assert ids_in(home / "dataset") == expected_ids(model, texts)
        assert json.loads((home / "dataset/report.json").read_text())["ranks"] == 2
        assert (home / "dataset/index.h5").owner() == "nobody"


@pytest.mark.packages
@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_the_wheel(slurm, tool, large, launcher):
    venv = tool.folder / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", *ROOT.glob("build/wheel/dist/*.whl")], check=True)
    own = [f"TOKENMILL_MPIRUN={venv}/bin/mpirun"] if launcher == "mpirun" else []
    arguments = tool.convert_arguments(large.path)[1:]
    flags = ["--ntasks=2", "--mem=400M"]
    job = slurm.submit(tool.folder, flags, arguments, venv / "bin/tokenmill", user=["env", *own])
    assert slurm.wait(job)["JobState"] == "COMPLETED", (tool.folder / "job.log").read_text()
    assert (digest_in(tool.output), tool.report()["ranks"]) == (large.digest, 2)
