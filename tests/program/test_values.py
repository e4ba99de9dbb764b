"""A value has the same text in JSON, CSV and Parquet."""

import csv
import datetime
import io
import json
import math
import random
import struct
from decimal import Decimal

import numpy
import pyarrow as pa
import pytest
from saved import as_parquet

EPOCH = datetime.datetime(1970, 1, 1)


def random_double(generator):
    bits = struct.unpack("d", generator.randbytes(8))[0]
    plain = round(generator.uniform(-99, 99), generator.randrange(3))
    edges = [0.0, -0.0, 1e16, 1e15, 1e-4, 1e-5, 5e-324, 1e23, math.nan]
    return generator.choice([bits, plain, generator.choice(edges)])


def integers(bits, is_signed):
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)
    return lambda generator: generator.choice([low, high, generator.randint(low, high)])


def decimals(digits, scale):
    def draw(generator):
        limit = 10 ** generator.randint(0, digits) - 1
        return Decimal(f"{generator.randint(-limit, limit)}e-{scale}")

    return draw


def moments(step):
    def draw(generator):
        fraction = generator.choice([0, generator.randrange(0, 10**6, step)])
        seconds = generator.randint(-(9 * 10**9), 9 * 10**9)
        return EPOCH + datetime.timedelta(seconds=seconds, microseconds=fraction)

    return draw


TYPES = {
    **{pa.type_for_alias(f"int{n}"): integers(n, True) for n in (8, 16, 32, 64)},
    **{pa.type_for_alias(f"uint{n}"): integers(n, False) for n in (8, 16, 32, 64)},
    pa.float16(): lambda generator: numpy.float16(generator.uniform(-9, 9)),
    pa.float32(): lambda generator: generator.uniform(-9, 9) * 10 ** generator.randint(-20, 20),
    pa.float64(): random_double,
    pa.decimal128(7, 2): decimals(7, 2),
    pa.decimal128(18, 0): decimals(18, 0),
    pa.decimal128(38, 20): decimals(38, 20),
    pa.decimal256(70, 3): decimals(70, 3),
    pa.bool_(): lambda generator: generator.random() < 0.5,
    pa.date32(): lambda generator: moments(1)(generator).date(),
    pa.time32("ms"): lambda generator: moments(1000)(generator).time(),
    pa.time64("us"): lambda generator: moments(1)(generator).time(),
    pa.timestamp("ms"): moments(1000),
    pa.timestamp("us"): moments(1),
    pa.timestamp("us", "UTC"): moments(1),
    pa.large_string(): lambda generator: generator.choice(["", 'a "b",\nc', "é", "007"]),
    pa.dictionary(pa.int8(), pa.string()): lambda generator: generator.choice("ab"),
    pa.null(): lambda generator: None,
}


def text_of(value):
    """The documented table."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return repr(float(value)) if isinstance(value, float | numpy.floating) else str(value)


def json_of(value):
    if isinstance(value, Decimal):
        return text_of(value)
    return json.dumps(float(value) if isinstance(value, numpy.floating) else value, default=text_of)


def in_each_format(tool, columns, **options):
    """Saves the table three times, and returns the names."""
    rows = pa.table(columns).to_pylist()
    members = (", ".join(f'"{key}": {json_of(v)}' for key, v in row.items()) for row in rows)
    cells = io.StringIO()
    csv.writer(cells).writerows([columns, *(map(text_of, row.values()) for row in rows)])
    return [
        tool.write("a.parquet", as_parquet(columns, **options)),
        tool.write("a.jsonl", "".join(f"{{{line}}}\n" for line in members)),
        tool.write("a.csv", cells.getvalue()),
    ]


def random_columns(seed, rows):
    generator = random.Random(seed)
    return [
        pa.array([draw(generator) if generator.random() < 0.9 else None for _ in range(rows)], kind)
        for kind, draw in TYPES.items()
    ]


@pytest.mark.parametrize("options", [{}, {"store_decimal_as_integer": True}], ids=str)
def test_random_typed_records_in_a_pattern(byte_tool, options):
    columns = {f"c{i}": column for i, column in enumerate(random_columns(len(options), 200))}
    pattern = "|".join(f"{{{name}}}" for name in columns)
    expected = ["|".join(map(text_of, row.values())) for row in pa.table(columns).to_pylist()]
    for name in in_each_format(byte_tool, columns, **options):
        assert byte_tool.texts(name, "--text-pattern", pattern) == expected, name


def test_random_typed_records_in_messages(byte_tool):
    names, expected = [[], [], []], []
    for number, column in enumerate(random_columns(2, 20)):
        columns = {"instruction": ["q"] * len(column), "input": column[::-1], "output": column}
        expected += [[text_of(value)] for value in column.to_pylist()]
        for kind, name in zip(names, in_each_format(byte_tool, columns), strict=True):
            kind.append((byte_tool.folder / name).rename(byte_tool.folder / f"{number:02}{name}"))
    digests = set()
    for files in names:
        assert byte_tool.answers(*files) == expected
        digests.add(byte_tool.report()["digest"])
    assert len(digests) == 1


def test_nanoseconds_old_timestamps_and_infinity(byte_tool):
    columns = {"t": pa.array([-1, 1_500_000_000], pa.timestamp("ns")), "x": [math.inf, -math.inf]}
    expected = ["1969-12-31T23:59:59.999999999 inf", "1970-01-01T00:00:01.500000 -inf"]
    for is_old in (False, True):
        content = as_parquet(columns, use_deprecated_int96_timestamps=is_old)
        name = byte_tool.write("a.parquet", content)
        assert byte_tool.texts(name, "--text-pattern={t} {x}") == expected


def test_nested_values_in_a_tool_call(byte_tool):
    arguments = {"n": 2**63, "x": 1e-7, "d": Decimal("1.50"), "on": datetime.date(2024, 1, 15)}
    arguments |= {"l": [[1.0], [], None], "m": [("k", True), ("none", None)]}
    kinds = {"n": pa.uint64(), "x": pa.float64(), "d": pa.decimal128(5, 2), "on": pa.date32()}
    kinds |= {"l": pa.list_(pa.list_(pa.float64())), "m": pa.map_(pa.string(), pa.bool_())}
    call = pa.struct({"name": pa.string(), "arguments": pa.struct(kinds | {"other": pa.int8()})})
    message = pa.struct({"role": pa.string(), "tool_calls": pa.list_(call)})
    answer = {"role": "assistant", "tool_calls": [{"name": "f", "arguments": arguments}]}
    columns = {"prompt": ["q"], "completion": pa.array([answer], message)}
    name = byte_tool.write("a.parquet", as_parquet(columns))
    plain = arguments | {"d": 1.5, "on": "2024-01-15", "m": dict(arguments["m"])}
    expected = json.dumps({"name": "f", "arguments": plain})
    assert byte_tool.answers(name, template="qwen") == [[f"<tool_call>\n{expected}\n</tool_call>"]]


def test_paths_into_maps_and_json_columns(byte_tool):
    columns = {
        "Tags": pa.array([[("url", "u"), ("lang", "en")]], pa.map_(pa.string(), pa.string())),
        "meta": pa.array(['{"a": [1.50, "b"]}'], pa.json_()),
        "quoted": pa.array(['"x\\ny"'], pa.json_()),
    }
    name = byte_tool.write("a.parquet", as_parquet(columns))
    assert byte_tool.texts(name, "--text-pattern={tags.lang} {meta.a[0]} {quoted}") == [
        "en 1.50 x\ny"
    ]
    assert byte_tool.texts(name, "--field=Tags[0].value") == ["u"]
    assert byte_tool.texts(name, "--field=quoted") == ["x\ny"]
    flags = ["--prompt-field=meta.a[1]", "--response-field=Tags[1].value"]
    assert byte_tool.answers(name, *flags) == [["en"]]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([5], pa.duration("s")),
        pa.array([b"0123456789abcdef"], pa.uuid()),
        pa.array([b"abc"], pa.binary(3)),
        pa.array([b"\xff\xd8"], pa.binary()),
        pa.array([2**31 - 1], pa.date32()),
        pa.array([[1]]),
        pa.array([{"a": 1}]),
    ],
    ids=lambda column: str(column.type),
)
def test_a_type_with_no_text_is_refused(byte_tool, column):
    name = byte_tool.write("a.parquet", as_parquet({"prompt": column, "output": ["a"]}))
    assert "a.parquet" in byte_tool.failure(name, "--text-pattern={prompt}{output}")
    assert "a.parquet" in byte_tool.failure(name, "--template=chatml")
    assert byte_tool.texts(name, "--field=output") == ["a"]


@pytest.mark.parametrize("number", ["01", "1.", "-", "2024-01-15", "+1", ".5", "1e"])
def test_what_is_no_json_number_is_invalid(byte_tool, number):
    lines = [f'{{"prompt": "q", "output": {value}}}\n' for value in ("1E+02", number)]
    flags = [byte_tool.write("a.jsonl", "".join(lines)), "--bad-records=skip"]
    assert byte_tool.texts(*flags, "--text-pattern={prompt} {output}") == ["q 1E+02"]
    assert byte_tool.report()["records_dropped"] == {"invalid_json": 1}
    assert byte_tool.answers(*flags) == [["1E+02"]]
    assert byte_tool.report()["records_dropped"] == {"invalid_json": 1}


def test_a_field_is_found_in_any_letter_case_and_nan_is_null(byte_tool):
    for name in in_each_format(byte_tool, {"ŁÓDŹ": ["a"], "n": [1]}):
        assert byte_tool.texts(name, "--field=łódź") == ["a"]
    name = byte_tool.save([{"text": "a", "TEXT": "b"}, {"text": math.nan}])
    assert byte_tool.texts(name) == ["a"]
    assert byte_tool.report()["records_dropped"] == {"null": 1}
