"""Turns the keywords of a command's function into the program's arguments."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._dataset import Dataset, StrPath
from ._dataset import open as open_dataset
from ._program import run

Inputs = StrPath | Iterable[StrPath]
Datasets = StrPath | Dataset | Iterable[StrPath | Dataset]

_SWITCHES_WITH_A_VALUE = {"header"}
_JOINED_BY_COMMAS = {"weights"}
_JSON_VALUED = {"template_var"}


def _text(value: object) -> str:
    if isinstance(value, Dataset):
        if value._orders:
            raise ValueError(
                "the program reads whole datasets, and this is a split, shuffle or selection of "
                "one; give the dataset itself, and to export one side, split='train'"
            )
        remote = value._store.index.remote
        return remote.url if remote else str(value.folder)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def _texts(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        encode = json.dumps if name in _JSON_VALUED else str
        return [f"{key}={encode(each)}" for key, each in value.items()]
    if isinstance(value, str | bytes | Dataset) or not isinstance(value, Iterable):
        return [_text(value)]
    texts = [_text(each) for each in value]
    return [",".join(texts)] if name in _JOINED_BY_COMMAS else texts


def call(command: str, keywords: dict[str, Any], repeatable: set[str], *more: str) -> str:
    """The first keyword holds the operands."""
    (_, operands), *options = keywords.items()
    words = [command, *more]
    for name, value in options:
        flag = "--" + name.replace("_", "-")
        if value is None or name == "progress":
            continue
        if isinstance(value, bool) and name not in _SWITCHES_WITH_A_VALUE:
            words += [flag] * value
            continue
        texts = _texts(name, value)
        if len(texts) != 1 and name not in repeatable:
            raise TypeError(f"{name} takes one value, not {value!r}")
        for text in texts:
            words += [f"{flag}={text}"] if text else [flag, ""]
    if isinstance(operands, Mapping):
        raise TypeError("give a list of paths, and for a mix, a list of weights=")
    return run([*words, "--", *_texts("", operands)], keywords["progress"])


def opened(keywords: dict[str, Any]) -> Dataset:
    return open_dataset(keywords["output"], media_dir=keywords.get("media_dir"))


def parsed(text: str) -> dict[str, Any]:
    return dict(json.loads(text))
