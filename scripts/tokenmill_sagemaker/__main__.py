"""The first host leads: it starts the ranks on all, and tells the others how the job ended."""

import asyncio
import signal
import sys
import tempfile
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from . import network, ssh
from .failure import Failure, stopped
from .job import Job, failure_file, read_job
from .network import Link, Message
from .publish import files_in, publish, share_out
from .ranks import mpi_settings, own_name, run_ranks

T = TypeVar("T")


async def beside(work: Coroutine[Any, Any, T], *watchers: Coroutine[Any, Any, None]) -> T:
    """Does `work`, unless a watcher raises first."""
    main = asyncio.create_task(work)
    others = [asyncio.create_task(watcher) for watcher in watchers]
    try:
        done, _ = await asyncio.wait([main, *others], return_when=asyncio.FIRST_COMPLETED)
        if main not in done:
            done.pop().result()
        return await main
    finally:
        for task in (main, *others):
            task.cancel()
        await asyncio.gather(main, *others, return_exceptions=True)


async def fail_on(stop: asyncio.Event) -> None:
    await stop.wait()
    raise stopped()


async def hear(link: Link, stop: asyncio.Event) -> Message:
    """The next message but for requests to stop, which may come at any time."""
    while (message := await link.receive())["kind"] == "stop":
        stop.set()
    return message


async def watch(link: Link, stop: asyncio.Event) -> None:
    while True:
        await hear(link, stop)


async def lead(job: Job, folder: Path, stop: asyncio.Event, links: list[Link]) -> None:
    async def ask_all(kind: str, **content: object) -> list[Message]:
        for link in links:
            link.send(kind, **content)
        return [await hear(link, stop) for link in links]

    slots = {"localhost": job.ranks}
    settings = mpi_settings("lo", None)
    if len(job.hosts) > 1:
        address = await beside(network.gather_hosts(job.hosts[1:], links), fail_on(stop))
        answers = await ask_all("key", key=ssh.make_key(folder))
        ready = {link.address: answer for link, answer in zip(links, answers, strict=True)}
        slots = {address: job.ranks} | {at: answer["ranks"] for at, answer in ready.items()}
        client = ssh.client_command(folder, {at: answer["key"] for at, answer in ready.items()})
        settings = mpi_settings(job.interface or network.interface_of(address), client)
        settings |= own_name(job.current_host)

    await beside(
        run_ranks(job.arguments, slots, settings, stop), *(watch(link, stop) for link in links)
    )

    if job.publish:
        lists = [answer["files"] for answer in await ask_all("list")]
        own, *shares = share_out([files_in(job.publish[1]), *lists])
        for link, share in zip(links, shares, strict=True):
            link.send("publish", files=share)
        await asyncio.to_thread(publish, *job.publish, own)
        for link in links:
            await hear(link, stop)
    for link in links:
        link.send("done")


async def pass_on(stop: asyncio.Event, leader: Link) -> None:
    await stop.wait()
    leader.send("stop")


async def obey(job: Job, folder: Path, leader: Link) -> None:
    leader_key = (await leader.receive())["key"]
    key = ssh.make_key(folder)
    address = network.own_address(leader.address)
    async with ssh.server(folder, address, leader_key, own_name(job.current_host)):
        leader.send("ready", key=key, ranks=job.ranks)
        while (message := await leader.receive())["kind"] != "done":
            assert job.publish
            if message["kind"] == "list":
                leader.send("files", files=files_in(job.publish[1]))
            else:
                await asyncio.to_thread(publish, *job.publish, message["files"])
                leader.send("published")


async def follow(job: Job, folder: Path, stop: asyncio.Event, links: list[Link]) -> None:
    links.append(await beside(network.join(job.hosts[0]), fail_on(stop)))
    await beside(obey(job, folder, links[0]), pass_on(stop, links[0]))


async def take_part() -> Failure | None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    links: list[Link] = []
    failure = None
    try:
        job = read_job(sys.argv[1:])
        part = lead if job.current_host == job.hosts[0] else follow
        with tempfile.TemporaryDirectory(dir="/dev/shm", ignore_cleanup_errors=True) as folder:
            await part(job, Path(folder), stop, links)
    except Failure as error:
        failure = error
    except Exception as error:  # Whatever it is, it must reach the job's page and the other hosts.
        failure = Failure(f"the entry point failed: {error!r}")
    await asyncio.gather(*(link.close(failure) for link in links))
    return failure


def main() -> int:
    failure = asyncio.run(take_part())
    if failure is None:
        return 0
    print(f"tokenmill: {failure}", file=sys.stderr)
    # SageMaker shows the first kilobyte, and takes only UTF-8.
    shown = str(failure).encode(errors="replace")[:1024].decode(errors="ignore")
    failure_file().parent.mkdir(parents=True, exist_ok=True)
    failure_file().write_text(shown, encoding="utf-8")
    return failure.status


if __name__ == "__main__":
    sys.exit(main())
