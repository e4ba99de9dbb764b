"""Finds the grapheme classes that the Precompiled normalizer goes by.

The library does not show its clusters. But it replaces a cluster of under six bytes as a whole by
the rule for its first character, so a mark after it vanishes if a cluster starts there.
"""

import struct
from collections.abc import Iterator

from tokenizers import normalizers

from .probes import Characters, where

LETTER, PICTURE, CONSONANT, LONG_MARK = "x", "©", "क", "\u20d0"
LEAD, VOWEL, TAIL = "\u1100", "\u1161", "\u11a8"
JOINER, VIRAMA, WITNESS = "\u200d", "\u094d", "\u0300"


def character_map(keys: list[str]) -> bytes:
    """A double array, with a block for each node, whose rules turn each key into "?"."""
    units = [256 << 10] + [0] * 511
    blocks = {b"": 256}
    for key in map(str.encode, keys):
        for length in range(1, len(key) + 1):
            if key[:length] not in blocks:
                blocks[key[:length]] = block = len(units)
                units += [1 << 31] + [0] * 255
                index = blocks[key[: length - 1]] ^ key[length - 1]
                units[index] = (index ^ block) << 10 | (length == len(key)) << 8 | key[length - 1]
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + b"?\0"


def sets() -> Iterator[tuple[str, Characters]]:
    keys = [LETTER, PICTURE, CONSONANT, LONG_MARK, LEAD, VOWEL, TAIL]
    normalize = normalizers.Precompiled(character_map(keys)).normalize_str

    def joins(left: str, key: str) -> bool:
        return bool(normalize(left + key + WITNESS).endswith(WITNESS))

    prefixes = where(lambda c: joins(c, LETTER))
    attached = where(lambda c: normalize(LETTER + c) == "?")
    before_vowel = where(lambda c: joins(c, VOWEL)) - prefixes
    before_tail = where(lambda c: joins(c, TAIL)) - prefixes
    yield "grapheme control", where(lambda c: not joins(c, LONG_MARK))
    yield "grapheme prefix", prefixes
    yield "grapheme attached", attached
    yield "grapheme lead", before_vowel - before_tail
    yield "grapheme vowel", before_vowel & before_tail
    yield "grapheme tail", before_tail - before_vowel
    yield "grapheme picture", where(lambda c: joins(c + JOINER, PICTURE))
    yield "grapheme in picture", {c for c in attached if joins(PICTURE + c + JOINER, PICTURE)}
    yield "grapheme consonant", where(lambda c: joins(c + VIRAMA, CONSONANT))
    yield "grapheme linker", {c for c in attached if joins(CONSONANT + c, CONSONANT)}
    yield "grapheme in conjunct", {c for c in attached if joins(CONSONANT + VIRAMA + c, CONSONANT)}
