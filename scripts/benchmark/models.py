"""The tokenizers that are raced, and what the peers need to know of them."""

import json
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

# Under tokenizers/ in the test data. Each contestant of a row reads the same file.
FILES = {
    "gpt2": "gpt2/tokenizer.json",
    "llama3": "llama3/tokenizer.json",
    "qwen3": "qwen3/tokenizer.json",
    "llama2": "llama2/tokenizer.json",
    "gemma3": "gemma3/tokenizer.json",
    "llama2.model": "llama2/tokenizer.model",
    "t5": "t5/tokenizer.model",
}
# What a ByteLevel pre-tokenizer splits by, if no Split comes before it.
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


class Family(Enum):
    BYTE_LEVEL = auto()
    BYTE_FALLBACK = auto()  # SentencePiece BPE, as a tokenizer.json.
    OTHER_JSON = auto()
    SENTENCEPIECE_FILE = auto()
    OTHER = auto()


@dataclass
class Model:
    name: str
    path: Path

    @cached_property
    def family(self) -> Family:
        if self.path.suffix != ".json":
            return Family.SENTENCEPIECE_FILE if self.path.suffix == ".model" else Family.OTHER
        content = json.loads(self.path.read_bytes())
        if "merges" not in content["model"]:
            return Family.OTHER_JSON
        if content["model"].get("byte_fallback"):
            return Family.BYTE_FALLBACK
        is_byte_level = "ByteLevel" in json.dumps(content["pre_tokenizer"])
        return Family.BYTE_LEVEL if is_byte_level else Family.OTHER_JSON


def write_for_tiktoken(model: Path, target: Path) -> None:
    """Writes a byte-level tokenizer.json as a line of settings, then each token's hex and rank."""
    content = json.loads(model.read_bytes())
    steps = content["pre_tokenizer"].get("pretokenizers", [])
    patterns = [step["pattern"]["Regex"] for step in steps if step["type"] == "Split"]
    settings = {
        "pattern": patterns[0] if patterns else GPT2_PATTERN,
        "nfc": "NFC" in json.dumps(content["normalizer"]),
    }
    # A visible byte is spelled as itself, and the others in order from U+0100.
    hidden = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    to_byte = {0x100 + number: byte for number, byte in enumerate(hidden)}
    added = {token["content"] for token in content["added_tokens"]}
    with target.open("w") as lines:
        print(json.dumps(settings), file=lines)
        for token, rank in content["model"]["vocab"].items():
            if token not in added:
                print(token.translate(to_byte).encode("latin-1").hex(), rank, file=lines)
