"""The race under gigatoken's best conditions: plain text, and a word cache that has seen it all."""

import hashlib
import json
import os
import subprocess
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from . import targets
from .corpora import MOST_CHARACTERS_OF_A_FILE, Corpus, sync_file, warm
from .models import Model
from .output import RawFigures, against, figure, mib, show_table
from .peer import SEPARATOR
from .peers import PARSES_SPECIALS, PEERS
from .program import Run, last_cores, pinned, run_tokenmill, timed
from .race import in_turn

SOURCE_PACKAGES = ("gcc-12-source", "linux-source-6.1")
CODE_BYTES = 10**9
PIECE_BYTES = 4 << 20
AS_TEXT = (f"--separator={SEPARATOR}",)


def source_files(folder: Path) -> Iterator[str]:
    """The text files of the packages, each once. apt-get downloads them."""
    seen = set()
    for package in SOURCE_PACKAGES:
        if not list(folder.glob(f"{package}_*.deb")):
            timed("apt-get", "download", package, folder=folder)
        timed("dpkg-deb", "--extract", *folder.glob(f"{package}_*.deb"), folder / package)
        archive = max((folder / package).rglob("*.tar.xz"), key=lambda path: path.stat().st_size)
        with (
            subprocess.Popen(["xz", "-dc", archive], stdout=subprocess.PIPE) as xz,
            tarfile.open(fileobj=xz.stdout, mode="r|") as files,
        ):
            for member in files:
                file = files.extractfile(member) if member.isfile() else None
                content = file.read() if file else b"\0"
                if b"\0" in content or (key := hashlib.md5(content).digest()) in seen:
                    continue
                seen.add(key)
                yield content.decode(errors="ignore")[:MOST_CHARACTERS_OF_A_FILE]


def write_plain_text(texts: Iterable[str], size: int, target: Path) -> Path:
    """Without what tokenmill would take out of plain text, and gigatoken would not."""
    with target.open("wb") as file:
        for text in texts:
            for unwanted in ("\r", "\ufeff", SEPARATOR):
                text = text.replace(unwanted, "")  # noqa: PLW2901
            file.write((text + SEPARATOR).encode() if text else b"")
            if file.tell() >= size:
                break
    sync_file(target)
    return target


def texts_in(corpus: Path) -> Iterator[str]:
    with corpus.open("rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def as_plain_text(corpus: Corpus, folder: Path) -> Corpus:
    """A file that is not JSON Lines is taken as it is."""
    target = folder / f"{corpus.name}.txt"
    if corpus.path.name == "code":
        return Corpus(corpus.name, write_plain_text(source_files(folder), CODE_BYTES, target))
    if corpus.path.suffix == ".txt":
        return corpus
    return Corpus(corpus.name, write_plain_text(texts_in(corpus.path), 2**63, target))


def write_pieces(corpus: Path, folder: Path) -> None:
    """The same text in files of whole documents, for gigatoken."""
    (target := folder / f"{corpus.name}.pieces").mkdir()
    separator, rest = SEPARATOR.encode(), b""
    with corpus.open("rb") as file:
        for number, block in enumerate(iter(lambda: file.read(PIECE_BYTES), b"")):
            whole, _, rest = (rest + block).rpartition(separator)
            (target / f"{number:06}.txt").write_bytes(whole)
    (target / "last.txt").write_bytes(rest)
    os.sync()


def race_cell(model: Model, corpus: Path, rounds: int, folder: Path) -> dict[str, list[Run]]:
    def ours(*flags: str) -> Run:
        return run_tokenmill(model.path, folder, corpus, *AS_TEXT, *flags)

    warm(corpus)
    matching, peer = ours(PARSES_SPECIALS), PEERS["gigatoken-warm"]
    runs: dict[str, list[Run]] = {"tokenmill": [], "gigatoken": []}
    for number in range(rounds):
        for name in in_turn(list(runs), number):
            id_bytes = 0 if number else matching.id_bytes
            runs[name].append(
                ours() if name == "tokenmill" else peer.run(model, corpus, id_bytes, folder)
            )
    if runs["gigatoken"][0].digest != matching.digest:
        raise SystemExit(f"{model.name} on {corpus}: gigatoken gives other ids")
    return runs


def race_warm(
    models: list[Model], corpora: list[Corpus], rounds: int, folder: Path, raw: RawFigures
) -> None:
    rows = []
    for corpus in corpora:
        write_pieces(corpus.path, folder)
    for model in models:
        for corpus in corpora:
            with pinned(last_cores(1)):
                runs = race_cell(model, corpus.path, rounds, folder)
            series = {name: list(map(asdict, each)) for name, each in runs.items()}
            raw.add("warm", {"tokenizer": model.name, "corpus": corpus.name} | series)
            megabytes = corpus.path.stat().st_size / 1e6
            ours = megabytes / min(run.seconds for run in runs["tokenmill"])
            theirs = megabytes / min(run.call_seconds for run in runs["gigatoken"])
            rows.append(
                {
                    "Tokenizer": model.name,
                    "Corpus": f"{corpus.name}, {figure(megabytes)} MB",
                    "MB/s": figure(ours),
                    "MiB": mib(runs["tokenmill"][0].peak_bytes),
                    "gigatoken MB/s": figure(theirs),
                    "gigatoken MiB": mib(runs["gigatoken"][0].peak_bytes),
                    "Ratio": f"**{figure(ours / theirs)}**",
                    "Target": against(ours / theirs, targets.OVER_WARM_GIGATOKEN),
                }
            )
    title = "The whole job from a cold start, over gigatoken's second encoding of the same file."
    show_table(f"{title} Best of {rounds} runs on one core.", rows, labels=2)
