"""Finds and runs the tokenmill program."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from ._errors import ProgramError, UsageError

Progress = bool | Callable[[str], object]

_PREFIX = "tokenmill: "
_BAR_START, _BAR_END = "\r\x1b[K", "\x1b[A"
# With these, the program would take itself for a task of the launcher that started Python.
_OF_A_LAUNCHER = (
    *("OMPI_COMM_WORLD_", "OMPI_MCA_orte_", "OMPI_MCA_ess", "OMPI_MCA_pmix"),
    *("PMI_", "PMIX_", "SLURM_STEP_NUM_TASKS"),
)


def find_program() -> str | None:
    """The one that TOKENMILL names, else the one of the wheel, else the one on the PATH."""
    own = Path(__file__).with_name("bin") / "tokenmill"
    return os.environ.get("TOKENMILL") or (str(own) if own.exists() else shutil.which("tokenmill"))


def environment() -> dict[str, str]:
    kept = {name: text for name, text in os.environ.items() if not name.startswith(_OF_A_LAUNCHER)}
    return {"TOKENMILL_PYTHON": sys.executable} | kept


def cannot_run(program: str, error: OSError) -> ProgramError:
    return ProgramError(f"cannot run {program}: {error.strerror}; check TOKENMILL")


class _Display:
    """Shows the program's standard error. A carriage return redraws a line in a notebook too."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._width = 0  # Of the bar that is shown.
        self.message = ""  # The last.
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.wants_bar = callable(progress) or (progress and is_watched)

    def show(self, line: str) -> None:
        if line.startswith(_BAR_START):
            self._show_bar(line.removeprefix(_BAR_START).removesuffix(_BAR_END))
            return
        if line.startswith(_PREFIX):
            self.message = line.removeprefix(_PREFIX)
        elif not self.message:  # As from the dynamic loader.
            self.message = line
        if self._progress is True or line.startswith(f"{_PREFIX}warning"):
            self.clear()
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = 0

    def _show_bar(self, bar: str) -> None:
        if not bar:
            self.clear()
        elif callable(self._progress):
            self._progress(bar)
        elif self._progress:
            self._width = max(self._width, len(bar))
            print(f"\r{bar:{self._width}}", end="", file=sys.stderr, flush=True)


def run(arguments: Sequence[str], progress: Progress) -> str:
    """Returns the standard output. An exception, such as Ctrl-C's, first stops the program."""
    program = find_program()
    if program is None:
        raise ProgramError(
            "this package was installed without the tokenmill program; install the platform wheel, "
            "or build the program and name it in TOKENMILL"
        )
    display = _Display(progress)
    settings = environment() | ({"TOKENMILL_PROGRESS_BAR": "1"} if display.wants_bar else {})
    with TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                [program, *arguments],
                env=settings,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise cannot_run(program, error) from None
        with process:
            try:
                for line in process.stderr or ():
                    display.show(line.decode(errors="replace").removesuffix("\n"))
            except BaseException:
                process.terminate()
                process.communicate()
                raise
            finally:
                display.clear()
        status = process.returncode
        if status == 0:
            output.seek(0)
            return output.read().decode(errors="replace")
    if status < 0:
        message = f"tokenmill was ended by signal {-status}; run the same call again to finish"
        raise ProgramError(message, status)
    raise (UsageError if status == 2 else ProgramError)(display.message, status)
