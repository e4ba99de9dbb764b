"""Test hosts, which reach nothing but each other."""

import ctypes
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import descendants, wait_until


def join_network(file):
    """Moves this thread, and the threads that it starts from now on."""
    assert ctypes.CDLL(None).setns(file.fileno(), 0) == 0


def own_network():
    return Path("/proc/thread-self/ns/net").open("rb")


class Namespace:
    """A network of its own. With `private`, also processes and mounts, which end with it."""

    def __init__(self, process, private):
        wait_until(lambda: descendants(process.pid))
        self.pid = descendants(process.pid)[0]
        self.enter = ["nsenter", "--target", str(self.pid), "--net"]
        if private:
            wait_until(lambda: Path(f"/proc/{self.pid}/comm").read_text() == "bash\n")
            self.enter += ["--mount", "--pid", "--uts"]
        self.run("ip link set lo up")

    def run(self, script, *arguments, **options):
        command = [*self.enter, "bash", "-ec", script, "-", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @contextmanager
    def joined(self):
        with own_network() as outside, Path(f"/proc/{self.pid}/ns/net").open("rb") as inside:
            join_network(inside)
            try:
                yield
            finally:
                join_network(outside)


@contextmanager
def namespace(private=False):
    own = ["--pid", "--mount-proc", "--uts"] if private else []
    # bash reaps the orphans, and ends when the test does.
    command = ["unshare", "--net", "--fork", "--kill-child", *own, "bash", "-c", "read -r"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        yield Namespace(process, private)


@contextmanager
def delayed_link(switch, number, delay_ms):
    """Two tap devices on the switch, portN and eth1, with vde's wirefilter between them.

    It is plugged in through sockets, because through pipes it corrupts packets under load.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))

        def start(*command):  # It ends when its input does.
            process = subprocess.Popen(
                [*switch.enter, *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
            )
            stack.enter_context(process)

        taps = [f"port{number}", "eth1"]
        for tap in taps:
            start("vde_switch", "--hub", "--sock", folder / tap, "--tap", tap)
            wait_until(lambda tap=tap: f"{tap}:" in switch.run("ip link"))
            wait_until((folder / tap / "ctl").exists)
        start("wirefilter", "-d", delay_ms, "-v", ":".join(str(folder / tap) for tap in taps))
        yield


@contextmanager
def network(count, delay_ms=0):
    """Hosts on one bridge, at 10.77.0.1 and up on their eth1. Each link has that delay each way."""
    with ExitStack() as stack:
        switch = stack.enter_context(namespace())
        switch.run("ip link add bridge0 type bridge; ip link set bridge0 up")
        hosts = [stack.enter_context(namespace()) for _ in range(count)]
        for number, host in enumerate(hosts, 1):
            if delay_ms:
                stack.enter_context(delayed_link(switch, number, delay_ms))
                switch.run(f"ip link set eth1 netns {host.pid}")
            else:
                switch.run(f"ip link add port{number} type veth peer name eth1 netns {host.pid}")
            switch.run(f"ip link set port{number} master bridge0 up")
            host.run(f"ip address add 10.77.0.{number}/24 dev eth1; ip link set eth1 up")
        yield hosts
