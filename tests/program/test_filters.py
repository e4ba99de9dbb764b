"""The quality filters, against datatrove's own."""

import itertools
import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import HANG_SECONDS, ROOT

import tokenmill

DATATROVE = os.environ.get("TOKENMILL_DATATROVE", str(ROOT / "build/venv/datatrove"))
ALL = ["--filter=fineweb", "--filter=gopher-quality", "--filter=gopher-repetition"]
RULES = 27


def with_datatrove(*arguments, given=""):
    return subprocess.run(
        [sys.executable, *arguments],
        input=given,
        env=os.environ | {"PYTHONPATH": DATATROVE},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=HANG_SECONDS,
    ).stdout


def compare(texts, settings=({}, {}, {}), thresholds=()):
    """Asserts that spaCy's words give datatrove's verdicts. Returns those, and our scanner's."""
    judged = with_datatrove(
        Path(__file__).with_name("datatrove_verdicts.py"),
        json.dumps(settings),
        given="".join(json.dumps({"text": text}) + "\n" for text in texts),
    )
    command = [ROOT / "build/tests/filter_verdicts", *thresholds]
    ours = subprocess.run(command, input=judged, capture_output=True, text=True, check=True).stdout
    expected = [json.loads(line)["verdicts"] for line in judged.splitlines()]
    found = [line.split() for line in ours.splitlines()]
    for text, theirs, row in zip(texts, expected, found, strict=True):
        assert row[:3] == theirs, text
    return expected, [row[3:] for row in found]


def first_reason(verdicts):
    return next((verdict for verdict in verdicts if verdict != "kept"), "kept")


def make_page(generator):
    """Prose with one or two faults, each of a size that may fall on either side of a threshold."""
    pick, number = generator.choice, generator.randint
    shortest, longest = pick([(2, 8)] * 6 + [(1, 3), (9, 16)])
    letters = pick(["abcdefgh", "abcdefgh", "ab", "абвгдé"])
    stop_words = pick([["the", "of", "and", "to"]] * 5 + [["the", "The"]])

    def word():
        if generator.random() < 0.1:
            return pick(stop_words)
        return "".join(generator.choices(letters, k=number(shortest, longest)))

    width = pick([12, 12, 12, 5, 2])
    lines = [[word() for _ in range(number(1, 2 * width))] for _ in range(number(1, 20))]
    ends = [pick([".", ".", "?", "。"])] * len(lines)
    for fault in generator.choices(range(8), k=number(0, 2)):
        share, phrase = generator.random(), [word() for _ in range(number(2, 11))]
        mark = pick(["#", "...", "…", "12", "--", "«", "😀", "\x00"])
        for at in (at for at in range(len(lines)) if generator.random() < share):
            if fault == 0:
                lines[at] = list(max(lines, key=len) if share < 0.2 else lines[0])
            elif fault in (1, 2, 3):
                lines[at].insert(1, " ".join(phrase))
            elif fault == 4:
                lines[at] += [mark] * number(1, 5)
            elif fault == 5:
                ends[at] = pick(["...", "… ", ""])
        if fault == 6:
            lines = [[pick(["-", " •"]), *line] for line in lines]
        elif fault == 7:
            ends = [pick([""] * 9 + ["."]) for _ in ends]
    gaps = pick(
        [["\n"], ["\n"], ["\n\n"], ["\n\n\n", "\n \n"], ["\r\n", "\u2028", "\x85", "\x1c", "\n"]]
    )
    body = "".join(" ".join(line) + end + pick(gaps) for line, end in zip(lines, ends, strict=True))
    return pick(["", "", "\n", "\u3000\n\n"]) + body[: pick([None, -1])]


@pytest.fixture(scope="module")
def pages():
    generator = random.Random(1)
    odd = ["", " ", "\n", "\n\n\n", "!", "a b", "ab c a bc " * 4, "the of word. " * 50_001]
    return odd + [make_page(generator) for _ in range(1500)]


@pytest.fixture(scope="module")
def verdicts(pages):
    return compare(pages)


def test_every_rule_is_datatroves_given_spacys_words(verdicts):
    seen = set(itertools.chain(*verdicts[0]))
    assert len(seen - {"kept", "empty"}) == RULES, sorted(seen)


def test_other_thresholds_are_datatroves_too(pages):
    settings = (
        {"dup_line_frac": None, "dup_para_frac": 0.1, "top_n_grams": [[3, 0.05]]},
        {"min_doc_words": 20, "max_non_alpha_words_ratio": 0.5, "min_stop_words": 4},
        {"short_line_length": 60, "char_duplicates_ratio": 0.1},
    )
    thresholds = (
        "dup_line_frac=off dup_para_frac=0.1 top_2_gram=off top_3_gram=0.05 top_4_gram=off "
        "gopher_short_doc=20 gopher_below_alpha_threshold=.5 gopher_enough_stop_words=4 "
        "short_line_length=60 char_dup_ratio=0.1"
    )
    compare(pages[8:400], settings, thresholds.split())


def test_the_tables_of_characters_are_datatroves():
    script = "from datatrove.utils.text import *; print(*map(ord, PUNCTUATION_SET))"
    listed = {int(code) for code in with_datatrove("-c", script).split()}
    spaces = {code for code in range(0x3100) if chr(code).isspace()}
    codes = {code + step for code in listed | spaces for step in (-1, 0, 1)} - {-1}
    texts = [f"{'the of some words ' * 12}word {chr(code)}" for code in sorted(codes)]
    texts += [f"- a{chr(code)}b {'the of some words ' * 15}" for code in sorted(spaces)]
    seen = set(itertools.chain(*compare(texts)[0]))
    assert {"gopher_short_doc", "gopher_too_many_bullets", "line_punct_ratio", "kept"} <= seen


def test_convert_gives_the_first_reason_whatever_the_ranks(byte_tool, pages, verdicts):
    name = byte_tool.save({"id": number, "text": text} for number, text in enumerate(pages))
    reasons = [first_reason(row) for row in verdicts[1]]
    for ranks in (None, 3):
        byte_tool.documents(name, *ALL, "--keep-field=id", "--part-size=200K", ranks=ranks)
        kept = tokenmill.open(byte_tool.output).column("id").tolist()
        assert kept == [number for number, reason in enumerate(reasons) if reason == "kept"]
        dropped = [reason for reason in reasons if reason != "kept"]
        assert byte_tool.report()["records_dropped"] == Counter(dropped)
        assert [reason for _, _, reason in byte_tool.dropped()] == dropped
    byte_tool.verify("--against-input")


@pytest.mark.parametrize("count", [100, pytest.param(None, marks=pytest.mark.long)])
@pytest.mark.parametrize("language", ["en", "ru", "zh", "multi"])
def test_real_text_gets_datatroves_verdicts(real_data, language, count):
    equal = same_decision = total = 0
    with (real_data / f"corpora/{language}.jsonl").open(encoding="utf-8") as lines:
        texts = (json.loads(line)["text"] for line in itertools.islice(lines, count))
        while batch := list(itertools.islice(texts, 5000)):
            for theirs, ours in zip(*compare(batch), strict=True):
                equal += theirs == ours
                same_decision += (first_reason(theirs) == "kept") == (first_reason(ours) == "kept")
            total += len(batch)
    print(f"{total} documents: same verdicts {equal / total:.2%}, same decision", end=" ")
    print(f"{same_decision / total:.2%}")
    assert language != "en" or equal >= 0.97 * total


def test_thresholds_come_from_a_config_file_and_belong_to_the_job(byte_tool):
    name = byte_tool.save([{"text": "Some words of the page."}, {"text": "Of the."}])
    lines = ["filter = gopher-quality", "filter_threshold = gopher_short_doc = 4"]
    config = byte_tool.write("job.ini", "\n".join(lines))
    assert byte_tool.texts(name, "--config", config) == ["Some words of the page."]
    refused = byte_tool.convert(name, "--filter=gopher-quality", status=1)
    assert "was made with --filter-threshold" in refused.stderr


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--filter c4", "gopher-repetition"),
        ("--filter fineweb --filter-threshold list=1", "char_dup_ratio, list_ratio"),
        ("--filter fineweb --filter-threshold list_ratio=30", "from 0 to 1, or off"),
        ("--filter fineweb --filter-threshold top_2_gram=.1", "give --filter gopher-repetition"),
        ("--filter fineweb --template chatml", "not conversations"),
    ],
)
def test_a_wrong_filter_is_refused(byte_tool, flags, expected):
    assert expected in byte_tool.refusal(byte_tool.save([]), *flags.split(), status=2)


def test_a_long_record_is_filtered_within_the_limit_that_is_named(byte_tool):
    name = byte_tool.save([{"text": " ".join(f"{i:x}!" for i in range(700_000))}, {"text": "a"}])
    flags = [name, "--filter=gopher-repetition", "--memory-limit"]
    message = byte_tool.failure(*flags, "96M")
    assert "filtering a record of" in message
    assert len(byte_tool.documents(*flags, message.split("--memory-limit ")[-1].split()[0])) == 2
    report = byte_tool.report()
    assert report["peak_memory_bytes"] <= report["memory_limit_bytes"]
