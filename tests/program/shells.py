"""Presses Tab in real shells, which find an installed completion by their own search."""

import os
import pty
import re
import select
import subprocess

from harness import HANG_SECONDS

SHOW = """tokenmill() { printf '<<%s>>\\n' "$*"; }"""
INTERACTIVE = {
    "bash": (["bash", "--norc", "-i"], "source /usr/share/bash-completion/bash_completion"),
    "zsh": (
        ["zsh", "-f", "-i"],
        "fpath+=($XDG_DATA_DIRS/zsh/site-functions); autoload compinit; compinit -D -u",
    ),
}


def completed(shell, prefix, folder, lines):
    """What Tab makes of each line of arguments, with no slash after a folder."""
    environment = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "XDG_DATA_DIRS": str(prefix / "share"),
        "HOME": str(prefix.parent),
        "TERM": "dumb",
    }
    options = {"cwd": folder, "env": environment}
    if shell == "fish":
        results = [by_fish(line, options) for line in lines]
    else:
        results = by_typing(*INTERACTIVE[shell], lines, options)
    return [result.rstrip("/") for result in results]


def by_fish(line, options):
    command = ["fish", "-c", "complete --do-complete $argv[1]", f"tokenmill {line}"]
    listed = subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL, **options)
    head, space, word = line.rpartition(" ")
    offered = {row.split("\t")[0] for row in listed.splitlines() if row.startswith(word)}
    return head + space + offered.pop() if len(offered) == 1 else line


def by_typing(command, setup, lines, options):
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}

    def answer(typed):
        os.write(keyboard, f"{typed}\n".encode())
        screen = b""
        while not (found := re.search(rb"<<([^%\r\n]*)>>\r\n", screen)):
            assert select.select([keyboard], [], [], HANG_SECONDS)[0], screen
            screen += os.read(keyboard, 65536)
        return found[1].decode()

    with subprocess.Popen(command, start_new_session=True, **streams, **options) as process:
        os.close(terminal)
        try:
            answer(f"{setup}; {SHOW}; tokenmill ready")
            return [answer(f"tokenmill {line}\t") for line in lines]
        finally:
            process.kill()
            os.close(keyboard)
