"""Asks the reference libraries how they treat each code point.

One build of tokenizers holds five versions of Unicode, so no published data file matches it.
"""

from collections.abc import Callable, Iterator
from functools import cmp_to_key

import regex
from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]

PROPERTIES = """
    Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co
    Arabic Bengali Bopomofo Cyrillic Devanagari Greek Han Hangul Hebrew Hiragana Katakana Khmer
    Lao Latin Myanmar Tamil Thai Tibetan
""".split()  # noqa: SIM905

Characters = set[str]
Mapping = dict[str, str]


def where(holds: Callable[[str], object]) -> Characters:
    return set(filter(holds, CHARACTERS))


def matched_by(pattern: str) -> Characters:
    rest = normalizers.Replace(Regex(pattern), "").normalize_str("".join(CHARACTERS))
    return set(CHARACTERS) - set(rest)


def changes(normalizer: normalizers.Normalizer) -> Mapping:
    """Hangul syllables are left out: they decompose by arithmetic."""
    pairs = ((c, normalizer.normalize_str(c)) for c in CHARACTERS if not "가" <= c <= "힣")
    return {before: after for before, after in pairs if before != after}


def bert_step(step: str) -> normalizers.Normalizer:
    steps = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    return normalizers.BertNormalizer(**{name: name == step for name in steps})


def words_after_a_letter(splitter: pre_tokenizers.PreTokenizer, character: str) -> list[str]:
    return [word for word, _ in splitter.pre_tokenize_str("a" + character)]


def sets() -> Iterator[tuple[str, Characters]]:
    for name in PROPERTIES:
        yield name, matched_by(rf"[\p{{{name}}}]")
    yield "oniguruma word", matched_by(r"[\w]")

    blanks, words = pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Whitespace()
    digits, punctuation = pre_tokenizers.Digits(), pre_tokenizers.Punctuation()
    white = where(lambda c: words_after_a_letter(blanks, c) == ["a"])
    if white != matched_by(r"\s"):
        raise SystemExit(
            "Rust and Oniguruma disagree on white space, and the encoder has one table"
        )
    yield "white", white
    yield "rust word", where(lambda c: words_after_a_letter(words, c) == ["a" + c])
    yield "numeric", where(lambda c: len(words_after_a_letter(digits, c)) == 2)
    yield "punctuation", where(lambda c: len(words_after_a_letter(punctuation, c)) == 2)
    yield "python word", where(regex.compile(r"\w").match)

    nfd, marks = normalizers.NFD(), normalizers.StripAccents()
    clean, accents = bert_step("clean_text"), bert_step("strip_accents")
    chinese = bert_step("handle_chinese_chars")
    yield "combining", where(lambda c: not marks.normalize_str(c))
    yield "bert control", where(lambda c: not clean.normalize_str(c))
    yield "bert chinese", where(lambda c: chinese.normalize_str(c) != c)
    yield "bert accent", where(lambda c: not accents.normalize_str(c) and nfd.normalize_str(c) == c)


def mark_order() -> Mapping:
    """Numbers the combining classes from 1, by seeing which marks normalization swaps."""
    nfd = normalizers.NFD().normalize_str

    def swapped(first: str, second: str) -> bool:
        return bool(nfd(first + second) != first + second)

    def compare(first: str, second: str) -> int:
        return swapped(first, second) - swapped(second, first)

    lowest, highest = "\u0334", "\u0345"
    found = where(lambda c: nfd(c) == c and (swapped(highest, c) or swapped(c, lowest)))
    marks = sorted(found, key=cmp_to_key(compare))
    order, rank = {}, 1
    for before, mark in zip([marks[0], *marks], marks, strict=False):
        rank += swapped(mark, before)
        order[mark] = chr(rank)
    return order


def mappings() -> Iterator[tuple[str, Mapping]]:
    canonical, nfc = changes(normalizers.NFD()), normalizers.NFC().normalize_str
    compatible = changes(normalizers.NFKD())
    yield "canonical", canonical
    yield "compatible", {c: parts for c, parts in compatible.items() if canonical.get(c) != parts}
    yield "composed of", {c: nfc(p[:-1]) + p[-1] for c, p in canonical.items() if nfc(c) == c}
    yield "mark order", mark_order()
    yield "lowercase", changes(normalizers.Lowercase())
    yield "nmt", changes(normalizers.Nmt())
