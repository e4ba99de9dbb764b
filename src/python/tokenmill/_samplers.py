"""Samplers for PyTorch's DataLoader. They need no PyTorch."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from ._errors import at_least
from ._items import Numbers
from ._permutation import Permutation
from ._view import View, refuse_loose_pairs

_BLOCK = 4096

T = TypeVar("T")


class _Dealer:
    """Deals an epoch's sequence out to the ranks in turn."""

    def __init__(
        self, view: Sized, shuffle: bool, seed: int, rank: int, world_size: int, drop_last: bool
    ) -> None:
        refuse_loose_pairs(view, "a sampler")
        self._rank = at_least(0, "rank", rank)
        self._world_size = at_least(1, "world_size", world_size)
        if rank >= world_size:
            raise ValueError(f"rank must be below world_size, {world_size}, not {rank}")
        self._size, self._shuffle, self._seed = len(view), shuffle, seed
        self._drop_last = drop_last
        self._is_epoch_set = self._is_epoch_new = self._is_loaded = False
        self._begin(0, 0)

    @property
    def epoch(self) -> int:
        return self._epoch

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Chooses the order, and passes over the first `start` that this rank would give.

        It keeps a position that load_state_dict has just set in the same epoch.
        """
        start, epoch = at_least(0, "start", start), at_least(0, "epoch", epoch)
        self._is_epoch_set = self._is_epoch_new = True
        if self._is_loaded and (epoch, start) == (self._epoch, 0):
            return
        if self._is_loaded and epoch < self._epoch:
            warnings.warn(
                f"set_epoch({epoch}) discards the position that was loaded, in epoch "
                f"{self._epoch}; under accelerate, first call loader.set_epoch(sampler.epoch)",
                stacklevel=2,
            )
        self._begin(epoch, start * self._world_size)

    def state_dict(self, consumed: int | None = None) -> dict[str, Any]:
        """The position of all ranks in the epoch. They step together, so any rank's will do.

        By default it follows what the sampler has yielded. A plain DataLoader with workers, and
        any that accelerate has prepared, reads ahead of the training loop. Then give `consumed`:
        how many of this sampler's yields the loop has used since it began to iterate.
        """
        taken = self._yielded if consumed is None else at_least(0, "consumed", consumed)
        position = self._first + taken * self._world_size
        return {"epoch": self._epoch, "position": position, "order": self._identity()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next iteration deals the rest of that epoch, to any number of ranks."""
        if not {"order", "epoch", "position"} <= state.keys():
            raise ValueError("the state is not one that a sampler's state_dict() returned")
        if dict(state["order"]) != self._identity():
            raise ValueError(
                f"the state is of a sampler with {state['order']}, and this one has "
                f"{self._identity()}; only rank and world_size may change"
            )
        # StatefulDataLoader loads only when it begins to iterate. By then a loop that was saved at
        # the end of an epoch has set the next one.
        if not (self._is_epoch_new and self._epoch == state["epoch"] + 1):
            self._begin(state["epoch"], 0)
            self._first = self._resume_at = state["position"]
            self._is_loaded = True

    def _identity(self) -> dict[str, Any]:
        """What decides the sequence of an epoch."""
        return {"items": self._size, "shuffle": bool(self._shuffle), "seed": int(self._seed)}

    def _begin(self, epoch: int, start: int) -> None:
        self._order = Permutation.of_epoch(self._size, self._seed, epoch)
        self._epoch, self._yielded, self._is_loaded = epoch, 0, False
        # Places in the epoch's sequence: where this iteration starts, the next, and all later ones.
        self._first = self._resume_at = self._start = start

    def _deal(self, sequence: Callable[[], Iterator[T]]) -> Iterator[T]:
        """Loaders make iterators that they never use, so only a yield uses up a loaded position."""
        self._first, self._yielded = self._resume_at, 0

        def counted() -> Iterator[T]:
            for each in sequence():
                self._resume_at, self._is_loaded, self._is_epoch_new = self._start, False, False
                self._yielded += 1
                yield each
            if not self._is_epoch_set:  # Or a finished epoch would stay empty for ever.
                self._resume_at = self._start

        return counted()

    def _places(self, count: int) -> range:
        """This rank's, in a sequence of `count`."""
        if self._drop_last:
            count -= max(count - self._first, 0) % self._world_size
        return range(self._first + self._rank, count, self._world_size)

    def _blocks(self, places: range) -> Iterator[Numbers]:
        """The items at these places of the epoch's order."""
        order = self._order
        for at in range(0, len(places), _BLOCK):
            some = places[at : at + _BLOCK]
            block = np.arange(some.start, some.stop, some.step, dtype=np.int64)
            yield order.many(block) if self._shuffle else block


class Sampler(_Dealer):
    """Item numbers, in constant memory. In an epoch the ranks together give each exactly once.

    With `drop_last`, fewer than `world_size` are left out so that all ranks give as many.
    """

    def __init__(
        self,
        view: Sized,
        *,
        shuffle: bool = True,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        super().__init__(view, shuffle, seed, rank, world_size, drop_last)

    def __len__(self) -> int:
        return len(self._places(self._size))

    def __iter__(self) -> Iterator[int]:
        return self._deal(self._items)

    def _items(self) -> Iterator[int]:
        for block in self._blocks(self._places(self._size)):
            yield from block.tolist()


class TokenBudgetSampler(_Dealer):
    """Batches of item numbers, each at most `max_tokens` once padded to its longest item.

    It is a `batch_sampler`. Items of like length are put together, among 4,096 at a time. Ranks,
    `drop_last` and `start` are as in Sampler, but count batches.
    """

    def __init__(
        self,
        view: View[Any],
        max_tokens: int,
        *,
        shuffle: bool = True,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        super().__init__(view, shuffle, seed, rank, world_size, drop_last)
        self._max_tokens = at_least(1, "max_tokens", max_tokens)
        self._lengths = lengths = view.lengths()
        self._batches_in: dict[int, int] = {}  # By epoch.
        if lengths.max(initial=0) > max_tokens:
            raise ValueError(
                f"item {lengths.argmax()} has {lengths.max()} tokens, and max_tokens is "
                f"{max_tokens}; raise it, or convert with a lower --max-length"
            )

    def __len__(self) -> int:
        return len(self._own_places())

    def __iter__(self) -> Iterator[list[int]]:
        return self._deal(self._own_batches)

    @property
    def sampler(self) -> "TokenBudgetSampler":
        """accelerate looks here for what to tell the epoch."""
        return self

    def _identity(self) -> dict[str, Any]:
        return super()._identity() | {"max_tokens": self._max_tokens}

    def _own_batches(self) -> Iterator[list[int]]:
        places = self._own_places()
        for batch in islice(self._batches(), places.start, places.stop, places.step):
            yield batch.tolist()

    def _own_places(self) -> range:
        if self._epoch not in self._batches_in:
            self._batches_in[self._epoch] = sum(1 for _ in self._batches())
        return self._places(self._batches_in[self._epoch])

    def _batches(self) -> Iterator[Numbers]:
        """Those of all ranks."""
        for pool in self._blocks(range(self._size)):
            salt = int(pool[0])
            items = pool[np.argsort(-self._lengths[pool], kind="stable")]
            batches = []
            while len(items):
                count = self._max_tokens // max(1, self._lengths.item(items[0]))
                batches.append(items[:count])
                items = items[count:]
            turns = np.arange(len(batches), dtype=np.int64)
            if self._shuffle:  # Or every pool would run from long to short.
                turns = Permutation(len(batches), self._seed, salt).many(turns)
            yield from (batches[turn] for turn in turns)
