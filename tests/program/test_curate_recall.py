"""Near duplicates are found as often as their exact Jaccard similarity predicts."""

import itertools
import json
import math

import pytest
from benchmark.shingles import jaccard, words_of
from curating import Writer

# The share of pairs that is found at each similarity, from docs/curating.md.
PREDICTED = {
    0.0: 0,
    0.5: 0,
    0.6: 0.01,
    0.65: 0.12,
    0.7: 0.38,
    0.75: 0.72,
    0.8: 0.92,
    0.85: 0.99,
    0.9: 1,
    1.0: 1,
}


def chance_of(similarity):
    for (low, at_low), (high, at_high) in itertools.pairwise(PREDICTED.items()):
        if similarity <= high:
            return at_low + (at_high - at_low) * (similarity - low) / (high - low)
    raise AssertionError(similarity)


def altered(writer, text):
    """With edited words, a cut end or a new header, and then in another case or wrapping."""
    share = writer.random.uniform(0, 0.5)
    size = len(text.split() if writer.gap else text)
    copy = writer.random.choice(
        [
            lambda: writer.edited(text, int(size * share / 7)),
            lambda: text[: int(len(text) * (1 - share))],
            lambda: f"{writer.text(int(size * share * 2))}\n{text}",
        ]
    )()
    return writer.random.choice([str, str.upper, lambda text: text.replace(" ", "\n  ")])(copy)


def check_recall(curator, writer, texts, record_property):
    copies = [altered(writer, text) for text in texts]
    curator.make([*texts, *copies, *texts[:100]])
    kept = curator.kept_for("--dedup", "near")
    count = len(texts)
    assert {kept.get(2 * count + i) for i in range(100)} == set(range(100))
    assert all(document % count == keeper for document, keeper in kept.items())
    bins = {}
    for number, pair in enumerate(zip(texts, copies, strict=True)):
        similarity = jaccard(*pair)
        found = (chance_of(similarity), count + number in kept)
        bins.setdefault(round(similarity, 1), []).append(found)
    assert bins.keys() >= {0.5, 0.6, 0.7, 0.8, 0.9, 1.0}
    for similarity, pairs in sorted(bins.items()):
        expected, found = map(sum, zip(*pairs, strict=True))
        record_property(f"J {similarity}", f"{found} of {len(pairs)}, expected {expected:.0f}")
        deviation = math.sqrt(sum(chance * (1 - chance) for chance, _ in pairs))
        assert abs(found - expected) <= 3.5 * deviation + 0.01 * len(pairs), similarity


@pytest.mark.parametrize("language", ["en", "ru", "zh"])
def test_planted_copies(curator, language, record_property):
    writer = Writer(1, language)
    check_recall(curator, writer, [writer.text(120) for _ in range(1000)], record_property)


@pytest.mark.parametrize(
    ("language", "tokenizer"),
    [
        ("en", "bert"),
        ("ru", "gpt2"),
        ("zh", "llama2"),
        *(
            pytest.param(language, "qwen3", marks=pytest.mark.long)
            for language in ("en", "ru", "zh")
        ),
    ],
)
def test_planted_copies_of_real_text(curator, real_data, language, tokenizer, record_property):
    with (real_data / f"corpora/{language}.jsonl").open() as lines:
        starts = (
            json.loads(line)["text"][500:][: 250 if language == "zh" else 900] for line in lines
        )
        texts = list(itertools.islice((t for t in starts if len(set(words_of(t))) > 70), 600))
    curator.model = real_data / "tokenizers" / tokenizer
    curator.make(texts, name="originals")
    curator.run("curate", "originals", "--dedup=near", "--threshold=0.4", "--output=unique")
    alike = {
        json.loads(line)["document"]
        for p in curator.folder.glob("unique/removed/*")
        for line in p.open()
    }
    texts = [text for number, text in enumerate(texts) if number not in alike]
    check_recall(curator, Writer(2, language), texts, record_property)


def test_documents_that_share_a_template_stay(curator, record_property):
    writer = Writer(3)
    template = writer.text(104)
    texts = [f"{template} {writer.text(50)}" for _ in range(10_000)]
    assert jaccard(*texts[:2]) == 0.5
    curator.make(texts)
    removed = len(curator.removals("--dedup", "near"))
    record_property("removed", removed)
    assert removed <= 10
