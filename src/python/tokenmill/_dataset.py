"""A dataset, or a split or shuffle of one."""

import copy
import operator
import os
import warnings
from pathlib import Path
from typing import Any, Literal, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._decoder import decode
from ._errors import at_least
from ._index import read_index
from ._items import Document, Ids, Mask, MaskedIds, Numbers, Pair, Window
from ._order import AnyOrder, Selection, check_share, epoch_order, slice_order, split_orders
from ._s3 import DEFAULT_CACHE_BYTES, SCHEME, RemoteFolder
from ._split import is_held_out, split_keys, split_warnings
from ._store import Store
from ._view import View, in_blocks
from ._windows import BoundedWindows, IdWindows, MaskedWindows, TokenStream

StrPath = str | os.PathLike[str]


def open(
    folder: StrPath,
    *,
    media_dir: StrPath | None = None,
    verify: bool = False,
    cache_dir: StrPath | None = None,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
) -> "Dataset":
    """Opens the --output of a conversion, or raises DatasetError.

    `media_dir` is where the paths of media start, if they have moved since. With `verify`, which
    needs xxhash, a shard is held to its checksums when a process first reads from it.

    For s3://BUCKET/PREFIX, which needs boto3, each shard is downloaded when it is first read, into
    `cache_dir`. That holds at most `cache_bytes` of shards.
    """
    remote = None
    if isinstance(folder, str) and folder.startswith(SCHEME):
        remote = RemoteFolder.open(folder, Path(cache_dir) if cache_dir else None, cache_bytes)
    index = read_index(remote.local if remote else Path(folder).absolute(), verify, remote)
    return Dataset(Store(index, verify), None if media_dir is None else Path(media_dir).absolute())


class Dataset(View[Ids]):
    """Documents by number, each a read-only array of ids. `tokenmill.open` makes one."""

    _item_types = frozenset([np.ndarray])

    def __init__(self, store: Store, media_dir: Path | None) -> None:
        index = store.index
        self.folder: Path = index.folder
        self.kind: str = index.kind
        self.vocab_size: int = index.vocab_size
        self.bos_id: int | None = index.bos_id
        self.eos_id: int | None = index.eos_id
        self.digest: str = index.digest
        self.job: dict[str, Any] = index.job
        self.fields: tuple[str, ...] = index.field_names
        self._store, self._media_dir = store, media_dir
        self._orders: tuple[AnyOrder, ...] = ()  # From this view's numbers to the whole's.
        self._size = index.document_starts[-1]
        self._tokens: int | None = index.token_starts[-1]
        self._group = 2 if index.kind == "preference" else 1
        self._stores = (store,)
        self._loses_masks = index.kind != "text"

    def __repr__(self) -> str:
        return f"<tokenmill.Dataset of {self._size:,} {self.kind} documents in {self.folder}>"

    @overload
    def __getitem__(self, index: SupportsIndex) -> Ids: ...
    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Ids | Dataset":
        if isinstance(index, slice):
            return self._reordered(slice_order(self._size, self._group, index))
        try:
            number = operator.index(index)
        except TypeError:
            raise TypeError(
                "an index is a number or a slice; select takes many, or a mask"
            ) from None
        return self._item(number if 0 <= number < self._size else self._from_end(number))

    @property
    def tokens(self) -> int:
        if self._tokens is None:
            self._tokens = int(self.lengths().sum())
        return self._tokens

    def lengths(self) -> Numbers:
        return self._own(self._store.lengths())

    def document(self, index: SupportsIndex) -> Document:
        """With its mask, media, origin and kept fields."""
        number = self._number(self._from_end(operator.index(index)))
        return self._store.shard_of(number).document(number, self._media_dir)

    def column(self, name: str) -> NDArray[Any]:
        """A kept field of every document. No token is read.

        The array is of bool, int64 or float64, with NaN for null, if one of those holds every value
        of the whole dataset. Otherwise it holds Python's objects.
        """
        if name not in self.fields:
            kept = ", ".join(self.fields) or "none"
            raise KeyError(
                f"{self.folder} keeps no field {name!r} (it keeps {kept}); "
                "convert it with --keep-field"
            )
        return self._store.column(name, in_blocks(self._size, self._numbers))

    def select(self, numbers: ArrayLike) -> "Dataset":
        """The documents with these numbers, in that order, or those where a mask is true."""
        view = self._reordered(Selection(numbers, self._size, self._group))
        view._tokens = None
        return view

    def documents(self) -> View[Document]:
        return _Documents(self)

    def pairs(self) -> View[Pair]:
        """A pair's length is what it takes in a padded batch: twice its longer side."""
        if self.kind != "preference":
            raise ValueError(f"{self.folder} is a {self.kind} dataset, which has no pairs")
        return _Pairs(self)

    @overload
    def windows(
        self,
        length: int,
        stride: int | None = None,
        *,
        boundaries: Literal[False] = False,
        masks: Literal[False] = False,
    ) -> View[Ids]: ...
    @overload
    def windows(
        self,
        length: int,
        stride: int | None = None,
        *,
        boundaries: Literal[False] = False,
        masks: Literal[True],
    ) -> View[MaskedIds]: ...
    @overload
    def windows(
        self,
        length: int,
        stride: int | None = None,
        *,
        boundaries: Literal[True],
        masks: bool = False,
    ) -> View[Window]: ...
    def windows(
        self,
        length: int,
        stride: int | None = None,
        *,
        boundaries: bool = False,
        masks: bool = False,
    ) -> View[Any]:
        """The documents back to back, in windows that start every `stride` tokens.

        The stride is `length` by default. A shorter rest at the end is left out. A window is bare
        ids. `masks` adds their loss mask, and `boundaries` also its documents' positions.
        """
        length = at_least(1, "length", length)
        stride = length if stride is None else at_least(1, "stride", stride)
        kind = BoundedWindows if boundaries else MaskedWindows if masks else IdWindows
        return kind(TokenStream(self), length, stride)

    def decode(self, ids: ArrayLike, *, special_tokens: bool = False) -> str:
        """The text of some ids, by the dataset's tokenizer. It takes a list, array or tensor."""
        numbers = np.asarray(ids.tolist() if hasattr(ids, "tolist") else ids)
        if numbers.ndim > 1 or (numbers.size and numbers.dtype.kind not in "iu"):
            raise TypeError("decode takes one row of ids")
        if (outside := numbers[(numbers < 0) | (numbers >= self.vocab_size)]).size:
            raise ValueError(f"there is no id {outside[0]} in a vocabulary of {self.vocab_size}")
        return decode(self._store.index, numbers.ravel().tolist(), special_tokens)

    def shuffled(self, seed: int = 0, epoch: int = 0) -> "Dataset":
        """Every document once, in an order of this seed and epoch. Pairs stay together."""
        return self._reordered(epoch_order(self._size, self._group, seed, epoch))

    def split(
        self,
        validation_share: float = 0.01,
        seed: int = 0,
        *,
        by: Literal["position", "content"] = "position",
    ) -> "tuple[Dataset, Dataset]":
        """Train and validation, by document or pair: the same sides that the exports give.

        By content, a record keeps its side in any dataset that has it. That reads all ids, and
        needs xxhash.
        """
        if by not in ("position", "content"):
            raise ValueError(f'by must be "position" or "content", not {by!r}')
        check_share(validation_share)
        for warning in split_warnings(self._store.index, by, 'by="content"'):
            warnings.warn(warning, stacklevel=2)
        group = self._group
        if by == "position":
            train, validation = split_orders(self._size, group, validation_share, seed)
            return self._reordered(train), self._reordered(validation)
        everything, _ = split_orders(self._size, group, 0, seed)
        order = in_blocks(self._size, everything.many)
        keys = split_keys(self._store, group)[self._numbers(order) // group]
        held_out = is_held_out(keys, validation_share, seed)
        return self.select(order[~held_out]), self.select(order[held_out])

    def to_hf(self) -> Any:
        """That of `pairs()` for a preference dataset, and else that of `documents()`."""
        return (self.pairs() if self.kind == "preference" else self.documents()).to_hf()

    def _item(self, number: int) -> Ids:
        number = self._number(number)
        return self._store.shard_of(number).ids(number)

    def _sources(self, number: int) -> list[Document]:
        return [self.document(number)]

    def _with_masks(self) -> View[Any]:
        return self.documents()

    def _mask(self, number: int) -> Mask:
        number = self._number(number)
        return self._store.shard_of(number).mask(number)

    def _number(self, number: int) -> int:
        for order in self._orders:
            number = order.one(number)
        return number

    def _numbers(self, numbers: Numbers) -> Numbers:
        for order in self._orders:
            numbers = order.many(numbers)
        return numbers

    def _own(self, values: Numbers) -> Numbers:
        """From a value for each document of the whole, those of this view."""
        if not self._orders:
            return values
        return in_blocks(self._size, lambda numbers: values[self._numbers(numbers)])

    def _reordered(self, order: AnyOrder) -> "Dataset":
        view = copy.copy(self)
        view._orders, view._size = (order, *self._orders), len(order)
        view._tokens = self._tokens if len(order) == self._size else None
        return view


class _Documents(View[Document]):
    _item_types = frozenset([Document])

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._size, self._group = len(dataset), dataset._group
        self._stores = dataset._stores

    def lengths(self) -> Numbers:
        return self._dataset.lengths()

    def _item(self, number: int) -> Document:
        return self._dataset.document(number)

    def _sources(self, number: int) -> list[Document]:
        return [self._item(number)]


class _Pairs(View[Pair]):
    _item_types = frozenset([Pair])

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._size, self._stores = len(dataset) // 2, dataset._stores

    def lengths(self) -> Numbers:
        sides = self._dataset.lengths()
        return np.asarray(2 * np.maximum(sides[::2], sides[1::2]))

    def _item(self, number: int) -> Pair:
        return Pair(self._dataset.document(2 * number), self._dataset.document(2 * number + 1))

    def _sources(self, number: int) -> list[Document]:
        return list(self._item(number))
