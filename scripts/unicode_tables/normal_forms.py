"""Derives the tables of Unicode normalization from a library's NFD, NFKD and NFC."""

from collections.abc import Callable, Iterator
from functools import cmp_to_key

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]

Mapping = dict[str, str]
Normalize = Callable[[str], str]


def changes(normalize: Normalize) -> Mapping:
    """Hangul syllables are left out: they decompose by arithmetic."""
    pairs = ((c, normalize(c)) for c in CHARACTERS if not "가" <= c <= "힣")
    return {before: after for before, after in pairs if before != after}


def mark_order(nfd: Normalize) -> Mapping:
    """Numbers the combining classes from 1, by seeing which marks normalization swaps."""

    def swapped(first: str, second: str) -> bool:
        return nfd(first + second) != first + second

    def compare(first: str, second: str) -> int:
        return swapped(first, second) - swapped(second, first)

    lowest, highest = "\u0334", "\u0345"
    found = (c for c in CHARACTERS if nfd(c) == c and (swapped(highest, c) or swapped(c, lowest)))
    marks = sorted(found, key=cmp_to_key(compare))
    order, rank = {}, 1
    for before, mark in zip([marks[0], *marks], marks, strict=False):
        rank += swapped(mark, before)
        order[mark] = chr(rank)
    return order


def normal_form_tables(
    nfd: Normalize, nfkd: Normalize, nfc: Normalize
) -> Iterator[tuple[str, Mapping]]:
    canonical = changes(nfd)
    yield "canonical", canonical
    yield (
        "compatible",
        {c: parts for c, parts in changes(nfkd).items() if canonical.get(c) != parts},
    )
    yield "composed of", {c: nfc(p[:-1]) + p[-1] for c, p in canonical.items() if nfc(c) == c}
    yield "mark order", mark_order(nfd)
