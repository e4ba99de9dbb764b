"""Runs the program under mpirun."""

import asyncio
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from .failure import Failure, stopped
from .job import PROGRAM

STOP_SECONDS = 30  # SageMaker's SIGKILL comes after 120.


def own_name(host: str) -> dict[str, str]:
    """Makes Open MPI know this host by its name in the job. See host_name_preload.cpp."""
    folder = Path(shutil.which(PROGRAM) or PROGRAM).resolve().parent
    for place in (folder, folder.parent / "lib/tokenmill"):
        if (library := place / "libtokenmill_host_name.so").exists():
            return {"LD_PRELOAD": str(library), "TOKENMILL_HOST_NAME": host}
    raise Failure(f"libtokenmill_host_name.so is not installed with {PROGRAM}; build again")


def mpi_settings(interface: str, ssh: str | None) -> dict[str, str]:
    """For Open MPI 4 and 5, each of which ignores the names that it lacks."""
    launch = {
        "oob_tcp_if_include": interface,
        "plm_rsh_no_tree_spawn": "1",  # Only the leader has a key.
        "plm_ssh_no_tree_spawn": "1",
        "orte_execute_quiet": "1",
        "prte_execute_quiet": "1",
        "orte_tmpdir_base": "/dev/shm",
        "prte_tmpdir_base": "/dev/shm",
        "prte_if_include": interface,
    }
    if ssh:
        launch |= {"plm_rsh_agent": ssh, "plm_ssh_agent": ssh}
    return {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",
        # The messages are few and small, and a container may lack shared memory.
        "OMPI_MCA_btl": "self,tcp",
        "OMPI_MCA_btl_tcp_if_include": interface,
        **{
            f"{part}_MCA_{key}": value for key, value in launch.items() for part in ("OMPI", "PRTE")
        },
    }


async def last_message(stream: asyncio.StreamReader) -> str | None:
    """Passes the log on, and keeps the program's last words."""
    message = None
    async for line in stream:
        sys.stderr.buffer.write(line)
        sys.stderr.buffer.flush()
        if line.startswith(b"tokenmill: "):
            message = line.decode(errors="replace").removeprefix("tokenmill: ").strip()
    return message


async def relay_stop(stop: asyncio.Event, mpirun: asyncio.subprocess.Process) -> None:
    """mpirun passes on only SIGUSR1 cleanly, and drops it while it is starting."""
    await stop.wait()
    with suppress(ProcessLookupError):
        for _ in range(2 * STOP_SECONDS):
            mpirun.send_signal(signal.SIGUSR1)
            await asyncio.sleep(0.5)
        mpirun.kill()


async def run_ranks(
    arguments: list[str], slots: dict[str, int], settings: dict[str, str], stop: asyncio.Event
) -> None:
    hosts = ",".join(f"{address}:{count}" for address, count in slots.items())
    mpirun = await asyncio.create_subprocess_exec(
        *("mpirun", "--host", hosts, "-n", str(sum(slots.values())), "--oversubscribe"),
        *("--bind-to", "none", "--stdin", "none", shutil.which(PROGRAM) or PROGRAM, *arguments),
        env=settings | dict(os.environ),
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
        limit=1 << 20,
    )
    assert mpirun.stderr
    log = asyncio.create_task(last_message(mpirun.stderr))
    relay = asyncio.create_task(relay_stop(stop, mpirun))
    try:
        status = await mpirun.wait()
    finally:
        relay.cancel()
        with suppress(ProcessLookupError):
            os.killpg(mpirun.pid, signal.SIGKILL)
    message = await log
    if status != 0 and stop.is_set():
        raise stopped()
    if status in (1, 2, 75) and message:
        raise Failure(message, status)
    if status != 0:
        raise Failure(f"mpirun ended with status {status}; see the log, and start the job again")
