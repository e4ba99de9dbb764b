"""Each family's own library, behind one call."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import regex
import sentencepiece
import tiktoken
import tokenizers
import youtokentome
from harness import ROOT
from tiktoken_ext import openai_public


def hugging_face(path, texts, parse=False, added=()):
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.add_tokens([tokenizers.AddedToken(text, normalized=False) for text in added])
    tokenizer.encode_special_tokens = not parse
    batches = (texts[at : at + 500] for at in range(0, len(texts), 500))
    return [
        encoding.ids
        for batch in batches
        for encoding in tokenizer.encode_batch_fast(batch, add_special_tokens=False)
    ]


def around_specials(encode, specials, texts):
    """For the libraries that find no special tokens: the stretches between are encoded apart."""
    finder = regex.compile(r"(\L<tokens>)", tokens=list(specials))
    parts = [finder.split(text) if specials else [text] for text in texts]
    encoded = iter(encode([stretch for split in parts for stretch in split[::2]]))
    return [
        [
            id
            for at, part in enumerate(split)
            for id in ([specials[part]] if at % 2 else next(encoded))
        ]
        for split in parts
    ]


def sentence_piece(path, texts, parse=False, old=False):
    library = sentencepiece.SentencePieceProcessor(model_file=str(path))
    ids = range(len(library)) if parse else []
    specials = {
        library.id_to_piece(i): i for i in ids if library.is_control(i) or library.is_unknown(i)
    }
    encode = (lambda texts: old_sentence_piece(path, texts)) if old else library.encode
    return around_specials(encode, specials, texts)


def run_apart(versions, program, path, given):
    """Runs a program with the libraries in build/venv/old or build/venv/new. It gets `path` and
    `given`, and sets `result`."""
    start = "import json, sys; path, given = sys.argv[1], json.load(sys.stdin)"
    done = subprocess.run(
        [sys.executable, "-c", f"{start}\n{program}\nprint(json.dumps(result))", path],
        input=json.dumps(given).encode(),
        env=os.environ | {"PYTHONPATH": str(ROOT / "build/venv" / versions)},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def old_sentence_piece(path, texts):
    program = (
        "import sentencepiece; assert sentencepiece.__version__ == '0.2.1'\n"
        "result = sentencepiece.SentencePieceProcessor(model_file=path).encode(given)"
    )
    return run_apart("old", program, path, texts)


LOAD_IN_TOKENIZERS_1 = (
    "import tokenizers; assert tokenizers.__version__.startswith('1.')\n"
    "library = tokenizers.Tokenizer.from_file(path)\n"
)


def saved_by_tokenizers_1(path, target):
    run_apart("new", LOAD_IN_TOKENIZERS_1 + "result = library.save(given)", path, str(target))
    return target


def tokenizers_1(path, texts, parse=False):
    program = LOAD_IN_TOKENIZERS_1 + (
        "encode = library.compile().encode\n"
        "options = dict(add_special_tokens=False, padding=None, truncation=None)\n"
        f"result = [encode(t, encode_special_tokens={not parse}, **options).ids for t in given]"
    )
    return run_apart("new", program, path, texts)


def auto_tokenizer(folder):
    from transformers import AutoTokenizer  # The import takes seconds.

    return AutoTokenizer.from_pretrained(folder)


def model_folder(folder, texts, parse=False):
    encode = auto_tokenizer(folder)
    options = {"add_special_tokens": False, "split_special_tokens": not parse, "verbose": False}
    batches = (texts[at : at + 500] for at in range(0, len(texts), 500))
    return [ids for batch in batches for ids in encode(batch, **options)["input_ids"]]


def standard_encoding(name):
    """tiktoken's own pattern and special tokens, without its download of the ranks."""
    with mock.patch.object(openai_public, "load_tiktoken_bpe"):
        return openai_public.ENCODING_CONSTRUCTORS[name]()


def tik_token(path, texts, parse=False, pattern=None):
    lines = map(bytes.split, Path(path).read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    specials = {} if pattern else standard_encoding(Path(path).stem)["special_tokens"]
    if not pattern or pattern in openai_public.ENCODING_CONSTRUCTORS:
        pattern = standard_encoding(pattern or Path(path).stem)["pat_str"]
    library = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)
    allowed = "all" if parse else set()
    return [library.encode(text, allowed_special=allowed, disallowed_special=()) for text in texts]


def as_ru_transformers(text):
    spaced = regex.sub(r"(?<=[^\w ])(?=\w)", " ", text if text[:1] in ("", " ") else " " + text)
    return spaced.replace("\n", " <|n|> ")


def you_token_to_me(path, texts, parse=False, prepared=False):
    library = youtokentome.BPE(str(path), n_threads=1)
    names = ["<UNK>", "<PAD>", "<BOS>", "<EOS>"] if parse else []
    return around_specials(
        lambda parts: library.encode(list(map(as_ru_transformers, parts)) if prepared else parts),
        {name: library.subword_to_id(name) for name in names},
        texts,
    )


def reference_ids(path, texts, library=None, **options):
    if library or path.is_dir():
        return (library or model_folder)(path, texts, **options)
    by_suffix = {".json": hugging_face, ".tiktoken": tik_token, ".model": sentence_piece}
    library = you_token_to_me if path.name == "yt.model" else by_suffix[path.suffix]
    return library(path, texts, **options)


def flags_for(parse=False, old=False, pattern=None, prepared=False, added=()):
    """tokenmill's flags for the options of reference_ids."""
    return [
        *(["--special-tokens", "parse"] if parse else []),
        *(["--sentencepiece-version", "0.2.1"] if old else []),
        *([f"--tiktoken-pattern={pattern}"] if pattern else []),
        *(["--prepare-text", "ru_transformers"] if prepared else []),
        *(f"--add-token={text}" for text in added),
    ]
