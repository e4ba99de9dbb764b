"""Every family against its own library, on every kernel and on the plain path."""

import pytest
from compare import check_ids, kernels
from families import BYTES, FAMILIES, TUNED, byte_bpe, json_file
from mixes import code_point_texts, random_mixes
from tokenizers import Regex, normalizers, pre_tokenizers

MIXES = random_mixes(seed=5, count=2500)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("count", [800, pytest.param(len(MIXES), marks=pytest.mark.long)])
def test_random_mixes(tool, name, count):
    write, options = FAMILIES[name]
    model = write(tool.folder)
    assert check_ids(tool, model, MIXES[:count], **options).startswith("tuned") == (name in TUNED)
    check_ids(tool, model, MIXES[: count * 2 // 5], ["auto"], parse=True, **options)


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(
    "behavior", ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
)
def test_ways_to_split(tool, behavior, invert):
    for pattern in (" ", "he", Regex(r"\s|\d+"), Regex(r"\p{L}*"), Regex(r"(?=\p{Lu})|e")):
        splitter = pre_tokenizers.Sequence([pre_tokenizers.Split(pattern, behavior, invert), BYTES])
        model = json_file(byte_bpe, splitter)(tool.folder)
        check_ids(tool, model, MIXES[:300], ["auto"])


def test_replacing_by_pattern(tool):
    steps = [normalizers.Replace(Regex(r"(?<=\d)(?=\d)|\s+$"), "é"), normalizers.Replace("the", "")]
    check_ids(tool, json_file(byte_bpe, BYTES, *steps)(tool.folder), MIXES[:1000], ["auto"])


@pytest.mark.parametrize("name", ["sp-unigram", "sp-unigram-old", "sp-unigram-bytes"])
def test_unigram_ties_follow_the_running_score(tool, name):
    """Runs of one character tie exactly, and the long text passes the score of 100,000."""
    write, options = FAMILIES[name]
    texts = [" ".join(MIXES[at : at + 40] + ["......", "/////"]) for at in range(0, 2400, 7)]
    check_ids(tool, write(tool.folder), [*texts, " ".join(texts)], **options)


@pytest.mark.parametrize("name", ["gpt-oss", "smollm", "bert-bytes", "charsmap-bytes", "regex"])
def test_a_sample_of_code_points(tool, name):
    write, options = FAMILIES[name]
    texts = code_point_texts([*range(0x3400), *range(0x3400, 0x110000, 211)])
    check_ids(tool, write(tool.folder), texts, kernels(), **options)


@pytest.mark.long
@pytest.mark.parametrize("name", FAMILIES)
def test_every_code_point(tool, name):
    write, options = FAMILIES[name]
    check_ids(tool, write(tool.folder), code_point_texts(range(0x110000)), kernels(), **options)
