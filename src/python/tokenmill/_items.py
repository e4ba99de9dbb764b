"""What views give."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._media import Media

IGNORED = -100  # The label that PyTorch's cross entropy passes over.

Ids = NDArray[np.unsignedinteger[Any]]
Mask = NDArray[np.uint8]
Numbers = NDArray[np.int64]


class Origin(NamedTuple):
    """The input file as it was named, and the record's byte offset in it; for Parquet, its row."""

    file: str
    position: int


@dataclass(frozen=True, eq=False)
class Document:
    number: int
    """In the whole dataset, as `tokenmill inspect --document` takes it."""
    ids: Ids
    mask: Mask | None
    """1 where the token is trained on, not shifted. None in a text dataset."""
    media: tuple[Media, ...]
    origin: Origin
    fields: dict[str, Any] = field(default_factory=dict)
    """What --keep-field stored. A value that the record lacked is None."""


class Pair(NamedTuple):
    chosen: Document
    rejected: Document


@dataclass(frozen=True, eq=False)
class Packed:
    """Whole documents back to back, with no padding."""

    ids: Ids
    mask: Mask
    """0 also on the first token of each document, which the one before must not predict."""
    position_ids: Numbers
    documents: tuple[Document, ...]


@dataclass(frozen=True, eq=False)
class MaskedIds:
    """A stretch of the token stream."""

    ids: Ids
    mask: Mask
    """The loss mask, or ones for text."""


@dataclass(frozen=True, eq=False)
class Window(MaskedIds):
    """Its first and last document may be there only in part. Each part's first mask value is 0."""

    position_ids: Numbers
    """They start at 0 in each part."""
    boundaries: Numbers
    """Where each part starts, and then the window's length."""
