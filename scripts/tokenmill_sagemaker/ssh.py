"""ssh for mpirun, with keys that are made for this job. No private key leaves its host."""

import asyncio
import os
import re
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from .failure import Failure

PORT = 7722
PASSED_ON = re.compile(r"(AWS|HF|TOKENMILL)_\w+|TMPDIR|(?i:https?_proxy|no_proxy)")


def make_key(folder: Path) -> str:
    """Returns its public half."""
    key = folder / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
    return key.with_suffix(".pub").read_text().strip()


def client_command(folder: Path, host_keys: dict[str, str]) -> str:
    known = "".join(f"[{address}]:{PORT} {key}\n" for address, key in host_keys.items())
    (folder / "known_hosts").write_text(known)
    (folder / "ssh_config").write_text(
        f"Port {PORT}\nIdentityFile {folder}/key\nUserKnownHostsFile {folder}/known_hosts\n"
        "StrictHostKeyChecking yes\nBatchMode yes\nLogLevel ERROR\n"
    )
    return f"ssh -F {folder}/ssh_config"


@asynccontextmanager
async def server(
    folder: Path, address: str, leader_key: str, environment: dict[str, str]
) -> AsyncIterator[None]:
    """Lets in the leader alone."""
    (folder / "authorized_keys").write_text(leader_key + "\n")
    # Each host has its own address for the job's credentials, so the leader cannot send these.
    passed = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    variables = " ".join(
        '"' + re.sub(r'["\\]', r"\\\g<0>", f"{name}={value}") + '"'
        for name, value in (passed | environment).items()
        if value.isprintable()
    )
    (folder / "sshd_config").write_text(
        f"ListenAddress {address}:{PORT}\nHostKey {folder}/key\nPidFile {folder}/sshd.pid\n"
        f"AuthorizedKeysFile {folder}/authorized_keys\nAuthenticationMethods publickey\n"
        f"StrictModes no\nUsePAM no\nDisableForwarding yes\nLogLevel ERROR\nSetEnv {variables}\n"
    )
    Path("/run/sshd").mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config"]) as sshd:
        try:
            while not (folder / "sshd.pid").exists():  # It writes that once it listens.
                if sshd.poll() is not None:
                    raise Failure(f"sshd did not start on {address}; see the log")
                await asyncio.sleep(0.05)
            yield
        finally:
            sshd.terminate()
