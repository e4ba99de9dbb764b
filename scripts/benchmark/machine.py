"""The hardware and versions that a set of figures belongs to."""

import os
import platform
import shlex
import sys
from pathlib import Path

from .peers import PEERS
from .program import PROGRAM, timed


def describe_machine(disk: Path, rivals: list[str]) -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    vectors = [name for name in ("avx2", "avx512bw") if name in facts.get("flags", "").split()]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    huge_pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    setting = huge_pages.read_text() if huge_pages.exists() else "[none]"
    filesystem = timed("df", "--output=fstype", disk)[1].split()[-1]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    versions = [
        timed(PROGRAM, "--version")[1].splitlines()[0],
        f"Python {platform.python_version()}",
        *(f"{n.removesuffix('-next')} {PEERS[n].version()}" for n in rivals if n in PEERS),
    ]
    return {
        "Command": f"`{shlex.join(['scripts/bench', *sys.argv[1:]])}`",
        "Hardware": f"{', '.join([facts.get('model name', platform.machine()), *vectors])}; "
        f"{len(os.sched_getaffinity(0))} cores, {memory / 2**30:.0f} GiB; "
        f"load {os.getloadavg()[0]:.1f} at the start",
        "System": f"{system}, Linux {platform.release()}, "
        f"{filesystem}, huge pages {setting.partition('[')[2].partition(']')[0]}",
        "Versions": ", ".join(versions),
    }
