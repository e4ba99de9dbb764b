"""The other tokenizers, and how one run of each is timed."""

import json
import os
import sys
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from .models import Family, Model, write_for_tiktoken
from .program import BUILD, Run, timed

BPE = (Family.BYTE_LEVEL, Family.BYTE_FALLBACK)
ANY_JSON = (*BPE, Family.OTHER_JSON)
MODEL_FILE = (Family.SENTENCEPIECE_FILE,)
PARSES_SPECIALS = "--special-tokens=parse"
ONE_THREAD = {
    "RAYON_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_OFFLINE": "1",
}


@dataclass(frozen=True)
class Peer:
    name: str
    package: str
    families: tuple[Family, ...]
    # About a second's worth. With none it gets the same file as tokenmill.
    sample_bytes: int | None = None
    # What makes tokenmill give the ids that the peer is meant to give.
    flags: tuple[str, ...] = ()
    # Where under build/venv it is installed apart.
    folder: str | None = None
    # Whether other ids than its own are tokenmill's fault.
    is_reference: bool = False

    def version(self) -> str:
        """Empty if it is not installed."""
        path = [str(BUILD / "venv" / self.folder)] if self.folder else sys.path
        found = metadata.distributions(name=self.package, path=path)
        return next((package.version for package in found), "")

    def flags_to_match(self) -> tuple[str, ...]:
        return self.flags

    def run(self, model: Model, corpus: Path, id_bytes: int, scratch: Path) -> Run:
        """The clock stops when the call returns, so neither the digest nor the exit is counted."""
        file = model.path
        if self.name == "tiktoken":
            file = scratch / "ranks"
            if not file.exists():
                write_for_tiktoken(model.path, file)
        path = str(BUILD / "venv" / self.folder) if self.folder else ""
        command = (sys.executable, Path(__file__).with_name("peer.py"), self.name, file, corpus)
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": path}
        start = time.monotonic()  # All processes share this clock.
        _, answer = timed(*command, str(id_bytes), environment=environment, folder=scratch)
        figures = json.loads(answer)
        return Run(figures.pop("ended") - start, **figures)


class SentencePieceLoop(Peer):
    """A C++ loop over the libsentencepiece that tokenmill links."""

    PROGRAM = BUILD / "sentencepiece_loop"

    def version(self) -> str:
        if not self.PROGRAM.exists():
            return ""
        return timed("pkg-config", "--modversion", self.package)[1].strip()

    def flags_to_match(self) -> tuple[str, ...]:
        return (f"--sentencepiece-version={self.version()}",)

    def run(self, model: Model, corpus: Path, id_bytes: int, scratch: Path) -> Run:
        peak = scratch / "peak"
        command = ("time", "--format=%M", f"--output={peak}", self.PROGRAM, model.path)
        start_up, _ = timed(*command, os.devnull)
        seconds, digest = timed(*command, corpus)
        peak_bytes = int(peak.read_text()) * 1024
        return Run(seconds, peak_bytes, digest.strip(), call_seconds=seconds - start_up)


PEERS = {
    peer.name: peer
    for peer in (
        Peer("gigatoken", "gigatoken", BPE, flags=(PARSES_SPECIALS,)),
        # Its other path, on a pool of one thread: to check that the one above is its best.
        Peer("gigatoken-pool", "gigatoken", BPE, flags=(PARSES_SPECIALS,)),
        # It is timed on its second pass over the file.
        Peer("gigatoken-warm", "gigatoken", BPE, flags=(PARSES_SPECIALS,)),
        Peer("tokenizers", "tokenizers", ANY_JSON, 800_000, is_reference=True),
        Peer("tokenizers-next", "tokenizers", ANY_JSON, 16_000_000, folder="next"),
        Peer("sentencepiece", "sentencepiece", MODEL_FILE, 3_000_000, is_reference=True),
        SentencePieceLoop(
            "libsentencepiece", "sentencepiece", MODEL_FILE, 800_000, is_reference=True
        ),
        Peer("tiktoken", "tiktoken", (Family.BYTE_LEVEL,), 3_000_000),
        Peer(
            "datatrove",
            "datatrove",
            ANY_JSON,
            800_000,
            flags=(PARSES_SPECIALS, "--bos=auto"),
            folder="datatrove",
        ),
    )
}
