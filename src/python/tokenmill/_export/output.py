"""The folder of an export, which is complete once it has state.json."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

MARK = ".tokenmill-export"  # Says whose the folder is, and is locked while it is written.
ROWS = "data-00000-of-00001.arrow"
INFO = "dataset_info.json"
SETTINGS = "llama_factory.yaml"
STATE = "state.json"
MANIFEST = ".export.json"
SOURCES = ".tokens-00000.sources"


class ExportError(Exception):
    """An export cannot be made. The message says why."""


@contextmanager
def claimed(folder: Path, overwrite: bool) -> Iterator[None]:
    """Inside, the folder is ours alone and holds no earlier export. Other files are left alone."""
    if folder.exists() and not folder.is_dir():
        raise ExportError(f"{folder} is not a folder; give another --output")
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MARK).exists() and any(folder.iterdir()):
        raise ExportError(f"{folder} holds files that are no export's; give a new --output")
    with (folder / MARK).open("ab") as mark:
        _lock(mark, folder)
        if (folder / STATE).exists() and not overwrite:
            raise ExportError(f"{folder} holds an export; give --overwrite or another --output")
        _remove_export(folder)
        try:
            yield
            _sync(folder.parent)
        except BaseException:
            _remove_export(folder)
            raise


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """The file gets its name when it is whole and on the disk."""
    partial = _partial(path)
    with partial.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    _sync(path.parent)


def _lock(mark: BinaryIO, folder: Path) -> None:
    try:
        fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ExportError(f"another export is writing {folder}; wait for it to end") from None
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):  # As on Lustre.
            raise


def _remove_export(folder: Path) -> None:
    for name in (STATE, MANIFEST, SOURCES, SETTINGS, INFO, ROWS):
        (folder / name).unlink(missing_ok=True)
        _partial(folder / name).unlink(missing_ok=True)
        if name == STATE:
            _sync(folder)


def _partial(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)
