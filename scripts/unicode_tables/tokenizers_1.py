"""Prints the tables in which tokenizers 1.0 differs from 0.23."""

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from .normal_forms import CHARACTERS, Normalize, changes, normal_form_tables
from .output import edges, print_tables, rows


def normalizing(normalizer: normalizers.Normalizer) -> Normalize:
    """That version runs a normalizer only inside a tokenizer. In this one, each id is a byte."""
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    tokenizer = Tokenizer(models.BPE(vocab=vocab, merges=[], byte_fallback=True))
    tokenizer.normalizer = normalizer
    encode = tokenizer.compile().encode
    return lambda text: bytes(encode(text).ids).decode()


def split_off_by(splitter: pre_tokenizers.PreTokenizer) -> set[str]:
    """In this tokenizer, each id is a word."""
    tokenizer = Tokenizer(models.WordLevel(vocab={"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = splitter
    encode = tokenizer.compile().encode
    return {character for character in CHARACTERS if len(encode("a" + character).ids) == 2}


def main() -> None:
    forms = map(normalizing, (normalizers.NFD(), normalizers.NFKD(), normalizers.NFC()))
    tables = {name: list(rows(mapping)) for name, mapping in normal_form_tables(*forms)}
    tables["lowercase"] = list(rows(changes(normalizing(normalizers.Lowercase()))))
    tables["numeric"] = edges(split_off_by(pre_tokenizers.Digits()))
    tables["punctuation"] = edges(split_off_by(pre_tokenizers.Punctuation()))
    print_tables({f"{name} v1": numbers for name, numbers in tables.items()}, ["tokenizers"])


if __name__ == "__main__":
    main()
