"""How the hosts find each other, and the line that each keeps open to the leader."""

import asyncio
import fcntl
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from .failure import Failure

LINK_PORT = 7721
START_SECONDS = 3600  # Hosts start when their downloads are done, which can be far apart.
SILENCE_SECONDS = 20
LONGEST_MESSAGE = 1 << 26

Message = dict[str, Any]
T = TypeVar("T")


async def patiently(attempt: Callable[[], Awaitable[T]], what: str) -> T:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + START_SECONDS
    while True:
        try:
            return await attempt()
        except OSError as error:
            if loop.time() > deadline:
                message = f"cannot {what} ({error}); let the job's hosts reach each other"
                raise Failure(message) from error
            await asyncio.sleep(0.2)


async def resolve(host: str) -> str:
    return await patiently(lambda: asyncio.to_thread(socket.gethostbyname, host), f"find {host}")


def own_address(peer: str) -> str:
    """The one that leads to `peer`. What a container knows of its own name may be wrong."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((peer, LINK_PORT))  # Sends nothing.
        return str(probe.getsockname()[0])


def interface_of(address: str) -> str:
    get_address = 0x8915  # SIOCGIFADDR
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():
            with suppress(OSError):
                answer = fcntl.ioctl(probe, get_address, name.encode().ljust(40, b"\0"))
                if socket.inet_ntoa(answer[20:24]) == address:
                    return name
    raise Failure(f"no network interface has the address {address}")


class Link:
    """Lines of JSON, with an empty one each second: a host that is taken away closes nothing."""

    def __init__(self, host: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter):
        self.host = host
        self.address = str(writer.get_extra_info("peername")[0])
        self._reader = reader
        self._writer = writer
        self._beating = asyncio.create_task(self._beat())

    async def _beat(self) -> None:
        while not self._writer.is_closing():
            self._writer.write(b"\n")
            await asyncio.sleep(1)

    def send(self, kind: str, **content: object) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps({"kind": kind, **content}).encode() + b"\n")

    async def receive(self) -> Message:
        """Raises the failure that the other host sends, or that it is lost."""
        line = b"\n"
        try:
            while line == b"\n":
                line = await asyncio.wait_for(self._reader.readline(), SILENCE_SECONDS)
            message: Message = json.loads(line)
        except (OSError, ValueError, asyncio.TimeoutError) as error:
            raise Failure(f"{self.host} is lost; start the same job again to finish") from error
        if message["kind"] == "failure":
            raise Failure(message["message"], message["status"])
        return message

    async def close(self, failure: Failure | None = None) -> None:
        """Waits a moment for the other end, since closing with lines unread would drop ours."""
        if failure:
            self.send("failure", message=str(failure), status=failure.status)
        self._beating.cancel()
        with suppress(OSError, RuntimeError, asyncio.TimeoutError):
            self._writer.write_eof()
            await asyncio.wait_for(self._reader.read(), 2)
        self._writer.close()


async def join(leader: str) -> Link:
    address = await resolve(leader)
    streams = await patiently(
        lambda: asyncio.open_connection(address, LINK_PORT, limit=LONGEST_MESSAGE),
        f"reach {leader}",
    )
    return Link(leader, *streams)


async def gather_hosts(hosts: list[str], links: list[Link]) -> str:
    """Adds a link for each host, in their order, and returns this host's address.

    A connection from any other address is turned away.
    """
    awaited = {await resolve(host): host for host in hosts}
    address = own_address(next(iter(awaited)))
    all_here = asyncio.Event()

    def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = awaited.pop(writer.get_extra_info("peername")[0], None)
        if host is None:
            writer.close()
            return
        links.append(Link(host, reader, writer))
        if not awaited:
            all_here.set()

    server = await asyncio.start_server(greet, address, LINK_PORT, limit=LONGEST_MESSAGE)
    try:
        await asyncio.wait_for(all_here.wait(), START_SECONDS)
    except asyncio.TimeoutError as error:
        missing = ", ".join(awaited.values())
        raise Failure(f"{missing} never came; let the job's hosts reach each other") from error
    finally:
        server.close()
    links.sort(key=lambda link: hosts.index(link.host))
    return address
