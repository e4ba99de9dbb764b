"""Each rank's peak resident memory, as the kernel tells its parent, stays under the limit."""

import json
import random
import re

import pytest
from chat_models import make_model
from chat_records import pair, sharegpt, write_video
from families import FAMILIES
from harness import MIB, only_complaint, write_jsonl
from PIL import Image
from reader import reference
from saved import as_parquet


def run_within(tool, limit_mib, *arguments, ranks=None, status=0):
    log = tool.folder / "peaks"
    log.unlink(missing_ok=True)
    wrapper = ["/usr/bin/time", "--quiet", "--append", "--output", log, "--format", "%M"]
    flag = ["--memory-limit", f"{limit_mib}M"]
    done = tool.run(*arguments, *flag, ranks=ranks, wrapper=wrapper, status=status)
    peaks = [int(kib) * 1024 for kib in log.read_text().split()]
    assert len(peaks) == (ranks or 1) or done.returncode != 0
    assert max(peaks) < limit_mib * MIB
    return done


def convert_within(tool, limit_mib, *arguments, **options):
    return run_within(tool, limit_mib, *tool.convert_arguments(*arguments), **options)


def named_limit(message):
    return int(re.search(r"use --memory-limit (\d+)M or more", message).group(1))


def write_copies(path, block, size):
    with path.open("wb") as file:
        for _ in range(size // len(block)):
            file.write(block)
    return path


def random_words(size):
    """Words that seldom repeat, and so fill the word cache."""
    letters = bytes(b"etaoinshrdlu  "[byte % 14] for byte in range(256))
    return random.Random(1).randbytes(size).translate(letters)


def chinese_noise(generator, length):
    return "".join(chr(generator.randrange(0x4E00, 0x5200)) for _ in range(length))


@pytest.fixture
def llama(tool, real_data):
    tool.model = real_data / "tokenizers/llama2/tokenizer.model"
    return tool


@pytest.mark.long
def test_two_gigabytes_of_text(llama, real_data):
    with (real_data / "corpora/en.jsonl").open("rb") as lines:
        block = "".join(json.loads(line)["text"] for line in lines).encode()
    corpus = write_copies(llama.folder / "a.txt", block, 2**31 + len(block))
    convert_within(llama, 128, corpus, "--document", "paragraph", ranks=2)
    assert llama.report()["input_bytes"] > 2**31


@pytest.mark.parametrize("millions", [8, pytest.param(20, marks=pytest.mark.long)])
def test_millions_of_documents_of_one_character(llama, millions):
    corpus = write_copies(llama.folder / "a.txt", b"a\n" * 1_000_000, 2_000_000 * millions)
    convert_within(llama, 128, corpus, ranks=2)
    assert llama.report()["documents"] == 1_000_000 * millions


@pytest.mark.parametrize("millions", [30, pytest.param(60, marks=pytest.mark.long)])
def test_hundreds_of_megabytes_with_no_line_end(llama, millions):
    with (llama.folder / "a.txt").open("wb") as file:
        for block in (random_words(MIB * 20), b"a" * MIB * 20, b"the cat " * 1_000_000 * millions):
            file.write(block)
    convert_within(llama, 128, "a.txt", ranks=2)
    assert llama.report()["cuts"] == llama.report()["input_bytes"] // (8 * MIB)


@pytest.mark.parametrize("unit", ["some words ", "e", " ", "语", "\n"])
def test_one_record_of_ten_megabytes(tool, unit):
    text = unit * (10 * MIB // len(json.dumps(unit, ensure_ascii=False).encode()[1:-1]))
    convert_within(tool, 128, write_jsonl(tool.folder / "a.jsonl", [text]), ranks=2)
    assert tool.report()["documents"] == 1


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_least_limit_is_named_at_start_and_holds_with_every_share_full(tool, ranks):
    words = random_words(8 * MIB)
    records = [words[at : at + 200_000].decode() for at in range(0, len(words), 200_000)]
    write_jsonl(tool.folder / "in/a.jsonl", records)
    write_copies(tool.folder / "in/b.txt", b"a\n", 2 * MIB)
    (tool.folder / "in/c.txt").write_bytes(b"e" * MIB + b"\n" + b"\xff\n" * 100_000)
    flags = ["in", "--bad-records", "skip"]
    least = named_limit(tool.refusal(*flags, "--memory-limit", "10M", ranks=ranks))
    assert not tool.output.exists()
    tool.refusal(*flags, "--memory-limit", f"{least - 3}M", ranks=ranks)
    convert_within(tool, least, *flags, ranks=ranks)
    assert tool.report()["documents"] == len(records) + MIB + 1
    assert tool.report()["peak_memory_bytes"] < least * MIB


LARGE_RECORDS = {
    "string": ("a.jsonl", lambda: json.dumps({"text": "word\n" * 5_000_000}), []),
    "tokens": ("a.jsonl", lambda: json.dumps({"text": "a", "list": [0] * 5_000_000}), []),
    "text": ("a.txt", lambda: "word\r\n" * 5_000_000, ["--document=file", "--cut-text-at=1G"]),
    "library": ("a.txt", lambda: "x" * 600_000, ["--encoder=library"]),
    "library spaces": ("a.txt", lambda: " " * 600_000, ["--encoder=library"]),
}


@pytest.mark.parametrize("kind", LARGE_RECORDS)
def test_a_record_that_does_not_fit_is_not_skipped_and_names_a_limit_that_does(tool, kind):
    name, make, flags = LARGE_RECORDS[kind]
    (tool.folder / name).write_text(make())
    arguments = [name, *flags, "--bad-records", "skip"]
    message = only_complaint(convert_within(tool, 64, *arguments, status=1).stderr)
    assert f"{name}, byte 0: " in message
    convert_within(tool, named_limit(message), *arguments)
    assert tool.report()["documents"] == 1


@pytest.mark.parametrize(
    ("family", "text", "flags"),
    [
        ("sp-bpe", "\ufdfa" * 30_000, ["--encoder=library"]),
        ("sp-unigram", "\ufdfa" * 1_500_000, []),
        ("t5", "a" * 6_000_000, []),
        ("smollm", "\ufdfa" * 1_500_000, []),
        ("qwen3", "a" + "\u0301\u0323" * 1_500_000, []),
        ("regex", "x" + " " * 1_000_000, []),
    ],
    ids=["library", "expansion", "lattice", "nfkc", "marks", "backtracking"],
)
def test_text_that_is_costly_to_encode_names_a_limit_that_does(tool, family, text, flags):
    tool.model = FAMILIES[family][0](tool.folder)
    arguments = [write_jsonl(tool.folder / "a.jsonl", [text]), "--eos=none", *flags]
    message = only_complaint(convert_within(tool, 80, *arguments, status=1).stderr)
    assert "a.jsonl, byte 0: a text of" in message
    convert_within(tool, named_limit(message), *arguments)
    assert tool.report()["documents"] == 1


@pytest.mark.parametrize("family", ["llama3", "llama2", "t5", "bert", "sp-unigram", "yttm"])
def test_long_words_that_never_repeat_leave_memory_flat(tool, family):
    tool.model = FAMILIES[family][0](tool.folder)
    letters = random_words(8_000_000).replace(b" ", b"x").decode()
    peaks = []
    for count in (80, 800):
        words = [letters[at : at + 10_000] for at in range(0, count * 10_000, 10_000)]
        corpus = write_jsonl(tool.folder / f"{count}.jsonl", words)
        convert_within(tool, 64, corpus, "--eos=none", "--overwrite")
        peaks.append(tool.report()["peak_memory_bytes"])
    assert peaks[1] < peaks[0] + 2 * MIB


@pytest.mark.parametrize(("name", "limit"), [("a.parquet", 32), ("a.parquet", 100), ("a", 64)])
def test_the_first_limit_that_is_named_for_parquet_is_enough(tool, name, limit):
    texts = [f"{number} " + "word " * 8000 for number in range(1024)]  # One page of 40 MB.
    (tool.folder / name).write_bytes(as_parquet({"text": texts}))
    convert_within(tool, named_limit(tool.refusal(name, f"--memory-limit={limit}M")), name)
    assert tool.report()["documents"] == len(texts)


def test_gemma_3_converts_under_256m(tool, real_data):
    tool.model = real_data / "tokenizers/gemma3"
    convert_within(tool, 256, real_data / "corpora/multi.jsonl", ranks=2)


@pytest.mark.parametrize("name", ["gemma3", "gpt-oss", "bert", "cl100k", "t5", "ru-yttm"])
def test_loading_stays_under_the_least_limit(tool, real_data, corpus, name):
    tool.model = real_data / "tokenizers" / name
    convert_within(tool, named_limit(tool.refusal(corpus, "--memory-limit", "10M")), corpus)


def test_too_many_parts_for_the_final_step_are_refused_at_start(tool, corpus):
    message = tool.refusal(corpus, "--part-size", "1", "--memory-limit", "64M")
    assert named_limit(message) > 100
    assert not tool.output.exists()


@pytest.mark.parametrize("kind", ["words", "chinese"])
def test_training_stops_sampling_at_the_limit(tool, kind):
    generator = random.Random(1)
    if kind == "words":
        (tool.folder / "a.txt").write_bytes(random_words(20 * MIB))
    else:
        lines = (chinese_noise(generator, 80) for _ in range(20_000))
        (tool.folder / "a.txt").write_text("\n".join(lines))
    arguments = ["train-tokenizer", "a.txt", "--vocab-size", "3000", "--output", "a.model"]
    done = run_within(tool, 128, *arguments)
    assert "a higher --memory-limit would allow more" in done.stderr
    assert reference(tool.folder / "a.model").vocab_size() == 3000


def large_conversations(tool):
    words = random_words(3 * MIB).decode()
    write_video(tool.folder / "a.mp4", (64, 64), frames=20, rate=5)
    Image.new("RGB", (700, 700)).save(tool.folder / "a.png")
    tools = json.dumps([{"name": "f", "parameters": [[0]] * 100_000}])
    return {
        "long": [pair(f"human: {words}", chosen=words, rejected=words + ".")],
        "turns": [sharegpt(*["human: q", "gpt: a"] * 30_000)],
        "tools": [sharegpt("human: q", "gpt: a", tools=tools)],
        "images": [sharegpt("human: q", "gpt: a", images=["a.png"] * 5000)],
        "video": [sharegpt("human: q", "gpt: a", video="a.mp4")] * 20,
        "many": [sharegpt("human: q", "gpt: a", image="./" * 100 + "a.png")] * 30_000,
    }


@pytest.mark.parametrize("name", ["long", "turns", "tools", "images", "video", "many"])
def test_conversations_fit_in_the_limit_that_is_named(tool, name):
    tool.model = make_model(tool.folder / "model", "qwen2_vl")
    records = large_conversations(tool)[name]
    (tool.folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    arguments = ["a.jsonl", "--template", "qwen2_vl"]
    limit = named_limit(tool.refusal(*arguments, "--memory-limit", "1M"))
    for _ in range(3):
        done = convert_within(tool, limit, *arguments, status=None)
        if done.returncode == 0:
            break
        limit = named_limit(done.stderr)
    assert tool.report()["records_written"] == len(records)
