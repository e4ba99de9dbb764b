"""Samplers for PyTorch's DataLoader. They need no PyTorch."""

from collections.abc import Iterator, Sized
from itertools import islice
from typing import Any

import numpy as np

from ._errors import at_least
from ._items import Numbers
from ._permutation import Permutation
from ._view import View, refuse_loose_pairs

_BLOCK = 4096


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
        self.set_epoch(0)

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Chooses the order, and passes over the first `start` that this rank would give.

        To resume, count what the training loop has used. A DataLoader reads ahead of that, which
        is why the sampler keeps no count of its own.
        """
        self._start = at_least(0, "start", start)
        self._order = Permutation.of_epoch(self._size, self._seed, epoch)
        self._epoch = epoch

    def _places(self, count: int) -> range:
        """This rank's, in a sequence of `count`."""
        if self._drop_last:
            count -= count % self._world_size
        return range(self._rank, count, self._world_size)[self._start :]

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
