"""Asks the reference libraries how they treat each code point.

One build of tokenizers holds five versions of Unicode, so no published data file matches it.
"""

from collections.abc import Callable, Iterator

import regex
from tokenizers import Regex, normalizers, pre_tokenizers

from .normal_forms import CHARACTERS, Mapping, changes, normal_form_tables

PROPERTIES = """
    Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co
    Arabic Bengali Bopomofo Cyrillic Devanagari Greek Han Hangul Hebrew Hiragana Katakana Khmer
    Lao Latin Myanmar Tamil Thai Tibetan
""".split()  # noqa: SIM905

Characters = set[str]


def where(holds: Callable[[str], object]) -> Characters:
    return set(filter(holds, CHARACTERS))


def matched_by(pattern: str) -> Characters:
    rest = normalizers.Replace(Regex(pattern), "").normalize_str("".join(CHARACTERS))
    return set(CHARACTERS) - set(rest)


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


def mappings() -> Iterator[tuple[str, Mapping]]:
    forms = (normalizers.NFD(), normalizers.NFKD(), normalizers.NFC())
    yield from normal_form_tables(*(form.normalize_str for form in forms))
    yield "lowercase", changes(normalizers.Lowercase().normalize_str)
    yield "nmt", changes(normalizers.Nmt().normalize_str)
