"""Ids to text, by the dataset's own tokenizer."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ._errors import ProgramError, imported
from ._index import Index
from ._program import cannot_run, environment, find_program


class _Session:
    """A running `tokenmill inspect --decode`, which has loaded the tokenizer once."""

    def __init__(self, program: str, folder: str) -> None:
        self._lock = threading.Lock()
        pipe = subprocess.PIPE
        try:
            # In a session of its own, so that Ctrl-C leaves it running.
            self._process: Any = subprocess.Popen(
                [program, "inspect", "--decode", "--", folder],
                env=environment(),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except OSError as error:
            raise cannot_run(program, error) from None

    def __del__(self) -> None:
        """After a fork, this is a copy that may only close its own ends of the pipes."""
        with suppress(AttributeError, OSError):
            for stream in (self._process.stdin, self._process.stdout, self._process.stderr):
                stream.close()
            if self._process.poll() is None:
                self._process.kill()
                self._process.wait()

    def ask(self, ids: list[int]) -> dict[str, str]:
        with self._lock:
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{' '.join(map(str, ids))}\n".encode())
                self._process.stdin.flush()
            if line := self._process.stdout.readline():
                return dict(json.loads(line))
        message = self._process.stderr.read().decode(errors="replace").strip()
        raise ProgramError(message.removeprefix("tokenmill: "), self._process.wait())


@lru_cache(4)
def _session(program: str, folder: str, digest: str, process: int) -> _Session:
    """The last two tell apart a dataset that was made anew, and a forked process."""
    return _Session(program, folder)


@lru_cache(4)
def _library_tokenizer(folder: Path, digest: str) -> Any:
    transformers = imported("transformers", "decode without the tokenmill program")
    return transformers.AutoTokenizer.from_pretrained(folder / "tokenizer")


def decode(index: Index, ids: list[int], special_tokens: bool) -> str:
    """The program knows every format of tokenizer. An installation without it has transformers."""
    program = find_program()
    if program is None:
        tokenizer = _library_tokenizer(index.folder, index.digest)
        options = {"skip_special_tokens": not special_tokens, "clean_up_tokenization_spaces": False}
        return str(tokenizer.decode(ids, **options))
    folder = index.remote.url if index.remote else str(index.folder)
    try:
        answer = _session(program, folder, index.digest, os.getpid()).ask(ids)
    except BaseException:
        _session.cache_clear()  # The next line that it gives may be this call's.
        raise
    return answer["with_special_tokens" if special_tokens else "text"]
