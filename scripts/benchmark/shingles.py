"""Words, shingles and exact Jaccard similarity, written apart from the program to judge it."""

import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{Mc}}]--[{UNSPACED}]]+")
SHINGLE_WORDS = 5


def words_of(text: str) -> list[str]:
    plain = regex.sub(r"[\p{Mn}\p{Cf}]", "", unicodedata.normalize("NFKD", text))
    return list(WORD.findall(plain.lower()))


def list_shingles(text: str) -> list[str]:
    words = words_of(text)
    return [" ".join(words[i : i + SHINGLE_WORDS]) for i in range(len(words) - SHINGLE_WORDS + 1)]


def jaccard(first: str, second: str) -> float:
    a, b = set(list_shingles(first)), set(list_shingles(second))
    return len(a & b) / len(a | b)
