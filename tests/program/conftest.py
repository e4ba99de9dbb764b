import os
from collections import namedtuple
from pathlib import Path

import pytest
import sentencepiece
from byte_tool import CASES, ByteTool
from curating import Curator
from harness import Tool, make_texts, write_jsonl
from reader import digest_in

Large = namedtuple("Large", "path digest")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests that take minutes")
    parser.addoption("--sanitize", action="store_true", help="for scripts/test.sh")
    parser.addoption("--cluster", action="store_true", help="also run the tests that need root")
    parser.addoption("--llama-factory", action="store_true", help="also compare with the real one")
    parser.addoption("--trainers", action="store_true", help="also train, with PyTorch")
    parser.addoption("--s3", action="store_true", help="also run the tests with S3 servers")
    parser.addoption("--packages", action="store_true", help="also build and install anew")


def pytest_runtest_setup(item):
    for kind in ("long", "cluster", "llama_factory", "trainers", "packages", "s3"):
        if item.get_closest_marker(kind) and not item.config.getoption(kind):
            pytest.skip(f"needs --{kind.replace('_', '-')}")


@pytest.fixture(scope="session")
def texts():
    return make_texts(seed=1, count=600)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, texts):
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", texts)


def train(folder, texts, **options):
    path = folder / "tokenizer.model"
    lines = (line for text in texts for line in text.splitlines())
    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=lines, model_writer=model, vocab_size=700, minloglevel=2, **options
        )
    return path


@pytest.fixture(scope="session")
def model(tmp_path_factory, texts):
    """BPE with the options of Llama 2."""
    return train(
        tmp_path_factory.mktemp("bpe"),
        texts,
        model_type="bpe",
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
    )


@pytest.fixture(scope="session")
def unigram_model(tmp_path_factory, texts):
    return train(tmp_path_factory.mktemp("unigram"), texts, character_coverage=0.99)


@pytest.fixture(scope="session")
def large(tmp_path_factory, model, texts):
    """A corpus of 8 MB, and the digest of an undisturbed run."""
    tool = Tool(tmp_path_factory.mktemp("large"), model)
    path = write_jsonl(tool.folder / "large.jsonl", [f"{i} {t}" for i in range(15) for t in texts])
    tool.convert(path)
    return Large(path, digest_in(tool.output))


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("TOKENMILL_TEST_DATA")
    if not folder:
        pytest.skip("TOKENMILL_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def tool(tmp_path, model):
    made = Tool(tmp_path, model)
    yield made
    made.clean_up()


@pytest.fixture
def byte_tool(tmp_path):
    made = ByteTool(tmp_path)
    yield made
    made.clean_up()


@pytest.fixture
def curator(tmp_path):
    made = Curator(tmp_path, CASES / "tok")
    yield made
    made.clean_up()
