"""Inputs far larger than the memory limit. CI runs a tenth of the size, and --long the whole."""

import json
import resource

import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from harness import MIB, only_complaint
from saved import as_jsonl, as_lines, as_parquet, records
from test_memory import convert_within, named_limit, random_words

each_scale = pytest.mark.parametrize("tenths", [1, pytest.param(10, marks=pytest.mark.long)])


@each_scale
def test_a_json_array_of_two_gigabytes_on_one_line(tool, texts, tenths):
    block = json.dumps(records(texts))[1:-1].encode()
    copies = tenths * (200_000_000 // len(block) + 1)
    with (tool.folder / "a.json").open("wb") as file:
        file.writelines([b"[", *[block, b","] * (copies - 1), block, b"]"])
    convert_within(tool, 256 if tenths > 1 else 96, "a.json")
    assert tool.report()["documents"] == copies * len(texts)


@each_scale
def test_one_row_group_of_a_gigabyte(tool, texts, tenths):
    column = pyarrow.array(texts * 10)
    copies = tenths * (100_000_000 // column.nbytes + 1)
    table = pyarrow.table({"text": pyarrow.chunked_array([column] * copies)})
    path = tool.folder / "a.parquet"
    pyarrow.parquet.write_table(table, path, row_group_size=len(table), use_dictionary=False)
    assert pyarrow.parquet.read_metadata(path).num_row_groups == 1
    convert_within(tool, 256 if tenths > 1 else 128, path, ranks=2)
    assert tool.report()["documents"] == len(table)


@each_scale
def test_200000_files_with_few_descriptors(tool, tenths):
    for folder in range(20 * tenths):
        (tool.folder / f"in/{folder}").mkdir(parents=True)
        for number in range(1000):
            (tool.folder / f"in/{folder}/{number}.txt").write_text(f"file {number}\n")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        convert_within(tool, 256, "in", ranks=2)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert tool.report()["documents"] == 20_000 * tenths
    assert len(tool.shards()) < 10 * tenths


def with_window(data, bits):
    settings = zstandard.ZstdCompressionParameters(window_log=bits, write_content_size=False)
    packer = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    return packer.compress(data) + packer.flush()


GREEDY_FILES = {
    "first window": ("a.zst", lambda: with_window(b"a line\n" * 12_000_000, 26)),
    "later window": (
        "a.zst",
        lambda: with_window(random_words(6 * MIB), 20) + with_window(b"a\n", 27),
    ),
    "page": (
        "a.parquet",
        lambda: as_parquet(
            {"text": ["word " * 100_000] * 99}, use_dictionary=False, data_page_size=1 << 30
        ),
    ),
    "element": ("a.json", lambda: json.dumps([{"text": "word " * 5_000_000}]).encode()),
    "cell": ("a.csv", lambda: b'id,text\n1,"' + b'a ""word""\n' * 2_000_000 + b'"\n'),
}


@pytest.mark.parametrize("kind", GREEDY_FILES)
def test_what_does_not_fit_names_a_limit_that_does(tool, kind):
    name, make = GREEDY_FILES[kind]
    (tool.folder / name).write_bytes(make())
    message = only_complaint(convert_within(tool, 110, name, status=1).stderr)
    assert name in message
    convert_within(tool, named_limit(message), name)


OVERSIZED = {
    "a.jsonl": as_jsonl,
    "a.json": lambda texts: as_lines([records(texts)]),
    "a.csv": lambda texts: "".join(f'1,"{text}"\n' for text in ["text", *texts]).encode(),
    "a.parquet": lambda texts: as_parquet({"text": texts}),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_a_record_over_the_size_limit_is_refused_by_name(tool, name):
    (tool.folder / name).write_bytes(OVERSIZED[name](["one", "x" * 3 * MIB, "two"]))
    assert "raise --max-record-size" in tool.refusal(name, "--max-record-size=1M")
    tool.convert(name, "--max-record-size=1M", "--bad-records=skip", "--part-size=500K")
    assert (tool.report()["documents"], tool.report()["records_dropped"]) == (2, {"too_large": 1})


def test_a_record_nested_too_deep_is_refused_by_name(tool):
    (tool.folder / "a.json").write_text('[{"text":"a","b":' + "[" * 10**6 + "]" * 10**6 + "}]")
    assert "nested over 1000 deep" in tool.refusal("a.json")
