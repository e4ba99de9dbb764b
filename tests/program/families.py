"""Small tokenizers of every family, made with the reference libraries."""

import base64
import io
import json
import random
from functools import cache

import sentencepiece
import youtokentome
from mixes import SPECIAL_STRINGS, random_mixes
from references import standard_encoding
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

TRAINING_TEXTS = random_mixes(seed=99, count=1500)[:1500]

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
WHITE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LLAMA3 = rf"{CONTRACTION}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{WHITE}"  # noqa: E501
QWEN2 = LLAMA3.replace("{1,3}", "")
QWEN35 = QWEN2.replace(r"?\p{L}+", r"?[\p{L}\p{M}]+").replace(r"\s\p{L}", r"\s\p{L}\p{M}")
O200K = standard_encoding("o200k_base")["pat_str"]
TEKKEN = O200K.replace(CONTRACTION + "?", "").replace("{1,3}", "")
DEEPSEEK = [
    r"\p{N}{1,3}",
    "[一-龥\u3040-ゟ゠-ヿ]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
]
BLOOM = r" ?[^(\s|[.,!?…。，、।۔،])]+"
CLIP = (
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)
UNKNOWN_PATTERN = r"\p{Han}+|\b\w{2}|\p{Lu}\p{Ll}*|\d+|[\p{S}&&[^\p{Sc}]]+|[\w]|\s+$|\P{L}"

BYTES = pre.ByteLevel(add_prefix_space=False, use_regex=False)
GPT2 = pre.ByteLevel(add_prefix_space=False)
FLAGGED_TOKENS = [
    AddedToken("<mask>", lstrip=True, special=True),
    AddedToken("<tool>", rstrip=True, normalized=False),
    AddedToken("Zork", single_word=True, normalized=True),
    AddedToken("<|", normalized=False),
    AddedToken("42", lstrip=True, rstrip=True, single_word=True, normalized=False),
    AddedToken("\n\n", normalized=False),
]


def split(*patterns):
    return pre.Sequence([*(pre.Split(Regex(pattern), "isolated") for pattern in patterns), BYTES])


def trained(model, trainer, splitter=None):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    tokenizer.train_from_iterator(TRAINING_TEXTS, trainer)
    saved = json.loads(tokenizer.to_str())["model"]
    return saved["vocab"], [tuple(merge) for merge in saved.get("merges", [])]


@cache
def byte_merges():
    """Trained with no splitting, and then every pair with ASCII in it: a wrong cut changes ids."""
    alphabet = sorted(pre.ByteLevel.alphabet())
    trainer = trainers.BpeTrainer(vocab_size=900, initial_alphabet=alphabet, show_progress=False)
    vocab, merges = trained(models.BPE(), trainer, BYTES)
    pairs = {pair for a in "abeA1.'ĠĊ" for b in alphabet for pair in ((a, b), (b, a))}
    pairs = sorted(pair for pair in pairs if "".join(pair) not in vocab)
    random.Random(1).shuffle(pairs)
    vocab |= {"".join(pair): len(vocab) + i for i, pair in enumerate(pairs)}
    # No merge gives these, so only ignore_merges reaches them.
    whole = [word for word in ("ĠZork", "zork", "HTTPServer") if word not in vocab]
    return vocab | {word: len(vocab) + i for i, word in enumerate(whole)}, merges + pairs


def byte_bpe(**options):
    return models.BPE(*byte_merges(), **options)


@cache
def character_merges(fallback=False, **affixes):
    specials = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256 if fallback else 0))]
    trainer = trainers.BpeTrainer(
        vocab_size=1200, limit_alphabet=120, special_tokens=specials, show_progress=False, **affixes
    )
    splitter = BYTES if affixes.get("end_of_word_suffix") else pre.Metaspace(split=not fallback)
    return trained(models.BPE(unk_token="<unk>", **affixes), trainer, splitter)


def character_bpe(fallback=False, affixes=None, **options):
    affixes = affixes or {}
    options = {"unk_token": "<unk>", "byte_fallback": fallback} | affixes | options
    options = {name: value for name, value in options.items() if value is not None}
    return models.BPE(*character_merges(fallback, **affixes), **options)


def llama_bpe():
    return character_bpe(fallback=True, fuse_unk=True)


@cache
def sentence_piece_model(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TRAINING_TEXTS),
        model_writer=model,
        vocab_size=800,
        hard_vocab_limit=False,
        character_coverage=0.98,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def unigram(**options):
    library = sentencepiece.SentencePieceProcessor(model_proto=sentence_piece_model(**options))
    pieces = [(library.id_to_piece(i), library.get_score(i)) for i in range(len(library))]
    return models.Unigram(pieces, library.unk_id(), options.get("byte_fallback", False))


def precompiled():
    """The character map is the first field that follows the normalizer's name in a model."""
    rest = sentence_piece_model().rsplit(b"\x08nmt_nfkc\x12", 1)[1]
    size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(rest[:3]))
    return norm.Precompiled(rest[3 : 3 + size])


@cache
def word_pieces():
    trainer = trainers.WordPieceTrainer(
        vocab_size=900, limit_alphabet=150, special_tokens=["[UNK]"], show_progress=False
    )
    return trained(models.WordPiece(), trainer, pre.WhitespaceSplit())[0]


def word_piece():
    return models.WordPiece(word_pieces(), max_input_chars_per_word=20)


def json_file(model, splitter=None, *normalizers, added=()):
    def write(folder):
        tokenizer = Tokenizer(model())
        tokenizer.pre_tokenizer = splitter
        steps = [step() if callable(step) else step for step in normalizers]
        tokenizer.normalizer = norm.Sequence(steps) if steps else None
        tokenizer.decoder = decoders.ByteLevel() if model is byte_bpe else None
        tokenizer.add_special_tokens(SPECIAL_STRINGS)
        tokenizer.add_tokens(list(added))
        tokenizer.save(str(folder / "tokenizer.json"))
        return folder / "tokenizer.json"

    return write


def model_file(**options):
    def write(folder):
        (folder / "tokenizer.model").write_bytes(sentence_piece_model(**options))
        return folder / "tokenizer.model"

    return write


def rank_file(folder, name="small", vocab=None):
    printing = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printing]
    byte_of = {chr(byte): byte for byte in printing} | {
        chr(256 + i): b for i, b in enumerate(others)
    }
    lines = [
        base64.b64encode(bytes(map(byte_of.get, token))) + b" %d\n" % rank
        for token, rank in sorted((vocab or byte_merges()[0]).items(), key=lambda item: item[1])
    ]
    (folder / f"{name}.tiktoken").write_bytes(b"".join(lines))
    return folder / f"{name}.tiktoken"


def yttm_file(folder, **options):
    (folder / "training.txt").write_text("\n".join(TRAINING_TEXTS), encoding="utf-8")
    youtokentome.BPE.train(
        str(folder / "training.txt"), str(folder / "yt.model"), 700, 0.98, n_threads=1, **options
    )
    return folder / "yt.model"


SPACES_TO_MARKS = norm.Replace(" ", "▁")
SPACE_RUNS = [AddedToken(" " * length, normalized=True) for length in (2, 3, 8)]
LAYOUT_TOKENS = [
    AddedToken(text, normalized=False) for text in ("\n", "\n\n", "\t\t", "\r\n", "▁▁", "42", "\n'")
]
T5_SPLITTER = pre.Sequence([pre.WhitespaceSplit(), pre.Metaspace()])

# A name, then how to write the tokenizer, then the options of reference_ids.
TUNED = {
    "gpt2": (json_file(byte_bpe, GPT2), {}),
    "roberta": (json_file(byte_bpe, pre.ByteLevel(), added=FLAGGED_TOKENS), {}),
    "gpt-neox": (json_file(byte_bpe, GPT2, norm.NFC(), added=SPACE_RUNS), {}),
    "smollm": (json_file(byte_bpe, pre.Sequence([pre.Digits(True), GPT2]), norm.NFKC()), {}),
    "llama3": (json_file(lambda: byte_bpe(ignore_merges=True), split(LLAMA3)), {}),
    "olmo2": (
        json_file(byte_bpe, pre.Sequence([pre.Split(Regex(LLAMA3), "removed", True), BYTES])),
        {"added": ["Zork", "<tool>"]},
    ),
    "qwen3": (json_file(byte_bpe, split(QWEN2), norm.NFC()), {}),
    "qwen3.5": (json_file(byte_bpe, split(QWEN35), norm.NFD()), {}),
    "gpt-oss": (json_file(lambda: byte_bpe(ignore_merges=True), split(O200K)), {}),
    "tekken": (json_file(byte_bpe, split(TEKKEN)), {}),
    "deepseek": (json_file(byte_bpe, split(*DEEPSEEK)), {}),
    "bloom": (json_file(byte_bpe, split(BLOOM)), {}),
    "clip": (
        json_file(
            lambda: character_bpe(affixes={"end_of_word_suffix": "</w>"}),
            pre.Sequence([pre.Split(Regex(CLIP), "removed", True), GPT2]),
            *(norm.NFC(), norm.Replace(Regex(r"\s+"), " "), norm.Lowercase()),
        ),
        {},
    ),
    "llama2": (
        json_file(llama_bpe, None, norm.Prepend("▁"), SPACES_TO_MARKS, added=FLAGGED_TOKENS),
        {},
    ),
    "mistral": (json_file(llama_bpe, pre.Metaspace("▁", "first", False), added=FLAGGED_TOKENS), {}),
    "gemma": (json_file(llama_bpe, pre.Split(" ", "merged_with_previous"), SPACES_TO_MARKS), {}),
    "gemma3": (json_file(llama_bpe, None, SPACES_TO_MARKS, added=LAYOUT_TOKENS), {}),
    "t5": (json_file(unigram, T5_SPLITTER, precompiled), {}),
    "t5-first": (
        json_file(
            lambda: unigram(byte_fallback=True),
            pre.Metaspace("▁", "first"),
            *(precompiled, norm.Strip(left=False), norm.Replace(Regex(" {2,}"), "▁")),
        ),
        {},
    ),
    "bert": (json_file(word_piece, pre.BertPreTokenizer(), norm.BertNormalizer()), {}),
    "bert-bytes": (
        json_file(
            byte_bpe,
            pre.Sequence([pre.BertPreTokenizer(), BYTES]),
            norm.BertNormalizer(),
            added=FLAGGED_TOKENS,
        ),
        {},
    ),
    "whitespace": (
        json_file(
            byte_bpe,
            pre.Sequence([pre.Whitespace(), BYTES]),
            *(norm.Nmt(), norm.NFKD(), norm.StripAccents(), norm.Strip()),
        ),
        {},
    ),
    "charsmap-bytes": (json_file(byte_bpe, GPT2, precompiled), {}),
    "sp-bpe": (model_file(model_type="bpe", byte_fallback=True), {}),
    "sp-unigram": (model_file(user_defined_symbols="Zork,▁▁,//"), {}),
    "sp-unigram-old": (model_file(user_defined_symbols="Zork,▁▁,//"), {"old": True}),
    "sp-unigram-bytes": (model_file(byte_fallback=True, remove_extra_whitespaces=False), {}),
    "r50k": (rank_file, {"pattern": "r50k_base"}),
    "cl100k": (rank_file, {"pattern": "cl100k_base"}),
    "o200k": (rank_file, {"pattern": "o200k_base"}),
    "yttm": (yttm_file, {}),
    "ru_transformers": (yttm_file, {"prepared": True}),
}

WORD_BY_WORD = {
    "regex": (json_file(byte_bpe, split(UNKNOWN_PATTERN)), {}),
    "rust-regex": (
        rank_file,
        {"pattern": r"^.|(?i:'S)|\p{N}{1,2}+|\b\w{2}|[\p{L}&&[^\p{Han}]]++|\s+$|\S"},
    ),
    "falcon": (
        json_file(
            byte_bpe,
            pre.Sequence(
                [
                    pre.Punctuation("contiguous"),
                    GPT2,
                    pre.Digits(),
                    pre.Split(Regex("[0-9]{3}"), "isolated"),
                ]
            ),
        ),
        {},
    ),
    "unknowns": (json_file(character_bpe, pre.CharDelimiterSplit("e"), SPACES_TO_MARKS), {}),
    "fused-unknowns": (
        json_file(lambda: character_bpe(fuse_unk=True), pre.Metaspace(split=False)),
        {},
    ),
    "dropped-unknowns": (json_file(lambda: character_bpe(unk_token=None)), {}),
    "subword-prefix": (
        json_file(lambda: character_bpe(affixes={"continuing_subword_prefix": "##"}), pre.Digits()),
        {},
    ),
    "byte-normalizer": (json_file(byte_bpe, None, norm.ByteLevel()), {}),
}

FAMILIES = TUNED | WORD_BY_WORD
