"""Keeps every client and server away from real credentials and from any metadata address."""

import ctypes
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ACCESS_KEY = "DUMMYACCESSKEY"
SECRET_KEY = "dummy/secret+key"
_CLONE_NEWNET = 0x40000000


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def clean_environment(home: Path, endpoint: str = "http://127.0.0.1:9") -> dict[str, str]:
    """The whole environment of a process: nothing else is inherited."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "HF_ENDPOINT": "http://127.0.0.1:9",
    }


@contextmanager
def only_loopback() -> Iterator[None]:
    """As root: this thread, and all that it starts, has a network with nothing else in it."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open("rb") as outside:
        is_isolated = libc.unshare(_CLONE_NEWNET) == 0
        try:
            if is_isolated:
                subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            if is_isolated and libc.setns(outside.fileno(), _CLONE_NEWNET) != 0:
                raise OSError(ctypes.get_errno(), "cannot leave the network namespace")
