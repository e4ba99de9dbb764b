"""Texts that are hard on tokenizers."""

import random

SPECIAL_STRINGS = ["<|endoftext|>", "<|startoftext|>", "<s>", "</s>", "<unk>", "[SEP]", "<EOS>"]

WORDS = """
the quick Brown FOX camelCase HTTPServer naïve İstanbul ǅ straße ﬁn ΟΔΟΣ a I x
привет Ёж сыр ЙОД мир 中文 的一是 ひらがな カタ・ー 한국어 \u1112\u1161\u11ab ไทย नमस्ते مرحبا
's 'S 't 're 'RE 'lL 've 'm 'd 'ſ ' '' ’s 'r don't
0 7 42 123 2026 1234567 ٣٤ ² ½ Ⅷ ３ \U00011de0
. , ! ? ; : - _ / \\ ( ) [ ] | < > " # $ + = ~ … 。 ， 、 । « » — ▁ © ... // -> :: ## </w>
😀 👩\u200d👩\u200d👧 🇫🇷 ❤\ufe0f ™\u200d \u200d 👍🏽 \U000e0041 \U0010fffd
"""

FRAGMENTS = [
    *(line.split() for line in WORDS.strip().splitlines()),
    [" "] * 12 + ["  ", "   ", " " * 9, "\t", "\n", "\n", "\n\n", "\r\n", "\r", " \n", "\n  "],
    [" "] * 8 + list("\v\f\x85\xa0\u1680\u2003\u2028\u3000\u180e\u200b\ufeff\x1c\0\x01\x7f\ufffd"),
    list("\u0301\u0308\u0323\u0327\u0345\u0306\u093c\u094d\u20d0\u3099\u0600\u0958¨\u212b\ufdfa"),
    [*SPECIAL_STRINGS, "<|", "|>", "<mask>", "<tool>", "Zork", "zork"],
]


def any_character(generator):
    code = generator.randrange(generator.choice([0x80, 0x800, 0x3400, 0x20000, 0x110000]))
    return "?" if 0xD800 <= code < 0xE000 else chr(code)


def random_mix(generator, length):
    groups = generator.choices(FRAGMENTS, k=generator.randint(2, 12))
    return "".join(
        any_character(generator) if generator.random() < 0.03 else generator.choice(group)
        for group in generator.choices(groups, k=length)
    )


def random_mixes(seed, count):
    """Mostly short, where ends matter; then some that span the encoder's windows."""
    generator = random.Random(seed)
    texts = [random_mix(generator, generator.choice([1, 2, 3, 5, 9, 30])) for _ in range(count)]
    texts += [random_mix(generator, 6000) for _ in range(3)]
    return texts + [f"x{run * 17001}y z" for run in ("a", " ", "7", "的", "\u0301", "\n ")]


def code_point_texts(codes):
    """Each code point beside a letter, a capital, a digit, a sign, white space and a mark."""
    # The higher planes hold only ideographs, tags and private use, so less will do there.
    full, short = "a{0}b {0}{0}\u0323A.{0}1{0}\n'{0}e ", "a{0}1"
    codes = (code for code in codes if not 0xD800 <= code < 0xE000)
    settings = [(full if code < 0x20000 else short).format(chr(code)) for code in codes]
    return ["".join(settings[at : at + 50]) for at in range(0, len(settings), 50)]
