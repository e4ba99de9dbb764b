"""A proxy that adds delay and faults, and notes each request."""

import random
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

# "lose" passes the request on and resets the connection, so that a write lands unconfirmed.
FAULTS = ("reset", "lose", "stall", "cut", "429", "500", "503")


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients hang up, and are killed."""


@contextmanager
def serving(handler: type[QuietHandler], tls: ssl.SSLContext | None = None) -> Iterator[int]:
    """Gives the port."""
    with _Server(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@dataclass
class Request:
    method: str
    path: str
    range: str
    fault: str
    sent: int = 0
    """Bytes of the answer's body."""


@dataclass
class Proxy:
    url: str = ""
    delay: float = 0
    fault_share: float = 0
    faults: tuple[str, ...] = FAULTS
    before: Callable[[Request], None] = lambda _: None
    """Runs before a request is passed on, and may set its fault."""
    requests: list[Request] = field(default_factory=list)
    generator: random.Random = field(default_factory=lambda: random.Random(1))

    def bytes_sent(self, name: str = "") -> int:
        return sum(r.sent for r in self.requests if r.method == "GET" and name in r.path)


@contextmanager
def proxy_to(port: int) -> Iterator[Proxy]:
    proxy = Proxy()

    class Handler(QuietHandler):
        upstream: HTTPConnection | None = None

        def relay(self) -> None:
            is_faulty = proxy.generator.random() < proxy.fault_share
            fault = proxy.generator.choice(proxy.faults) if is_faulty else ""
            request = Request(self.command, self.path, self.headers.get("Range", ""), fault)
            proxy.requests.append(request)
            body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
            time.sleep(proxy.delay)
            proxy.before(request)
            if len(body) < length or request.fault == "reset":
                return self.reset()
            if request.fault.isdigit():
                return self.answer(int(request.fault), b"<Error><Code>SlowDown</Code></Error>")
            self.upstream = self.upstream or HTTPConnection("127.0.0.1", port)
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            try:
                self.upstream.request(self.command, self.path, body or None, headers)
                return self.pass_back(self.upstream.getresponse(), request)
            except HTTPException:
                return self.reset()

        def pass_back(self, response: HTTPResponse, request: Request) -> None:
            whole = response.read() if response.length is None else None
            size = len(whole) if whole is not None else response.length or 0
            if request.fault == "lose" or (request.fault and size == 0):
                return self.reset()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            if whole is not None:
                self.send_header("Content-Length", str(size))
            self.end_headers()
            left = size // 2 if request.fault else size
            while left > 0:
                block = whole[:left] if whole is not None else response.read(min(left, 1 << 20))
                self.wfile.write(block)
                request.sent += len(block)
                left = left - len(block) if block else 0
            if request.fault == "stall":
                with suppress(OSError):
                    self.connection.recv(1)  # Until the client gives up.
            if request.fault:
                self.close_connection = True
            else:
                response.read()
            return None

        def reset(self) -> None:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True

        def finish(self) -> None:
            if self.upstream:
                self.upstream.close()
            super().finish()

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    with serving(Handler) as own_port:
        proxy.url = f"http://127.0.0.1:{own_port}"
        yield proxy
