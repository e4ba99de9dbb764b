"""JSONTestSuite's files and Apache's Parquet files, against Python's and pyarrow's reading."""

import json

import pyarrow
import pyarrow.parquet
from reader import expected_ids, ids_in


def test_all_that_json_must_accept(tool, real_data):
    texts = []
    (tool.folder / "in").mkdir()
    for number, path in enumerate(sorted((real_data / "formats/json").glob("y_*"))):
        value = path.read_bytes()
        rows = [b'{"unused":%s,"text":"ok"}' % value]
        texts.append("ok")
        parsed = json.loads(value)
        if isinstance(parsed, list) and len(parsed) == 1:
            value, parsed = value.strip()[1:-1], parsed[0]
        if isinstance(parsed, str):
            rows.append(b'{"text":%s}' % value)
            texts.append(parsed)
        (tool.folder / f"in/{number:03}.json").write_bytes(b"\n".join(rows))
    tool.convert("in")
    assert len(texts) > 130
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


def string_paths(kind, path, values):
    """Each path to strings, with its value in each row."""
    if pyarrow.types.is_string(kind) or pyarrow.types.is_binary(kind):
        yield path, values
    elif pyarrow.types.is_struct(kind):
        for field in kind:
            inner = [value and value[field.name] for value in values]
            yield from string_paths(field.type, f"{path}.{field.name}", inner)
    elif pyarrow.types.is_list(kind) or pyarrow.types.is_map(kind):
        if pyarrow.types.is_map(kind):
            values = [v and [{"key": key, "value": item} for key, item in v] for v in values]
            item_kind = pyarrow.struct({"key": kind.key_type, "value": kind.item_type})
        else:
            item_kind = kind.value_type
        for index in range(3):
            inner = [value[index] if value and index < len(value) else None for value in values]
            yield from string_paths(item_kind, f"{path}[{index}]", inner)


def test_every_string_column_of_parquet(tool, real_data):
    compared = 0
    for file in sorted((real_data / "formats/parquet").glob("*.parquet")):
        table = pyarrow.parquet.read_table(file)
        for field in table.schema:
            for path, values in string_paths(field.type, field.name, table[field.name].to_pylist()):
                texts = [
                    v.decode(errors="replace") if isinstance(v, bytes) else v for v in values if v
                ]
                if texts:
                    flags = ["--invalid-utf8=replace", "--bad-records=skip", "--overwrite"]
                    tool.convert(file, "--field", path, *flags)
                    assert ids_in(tool.output) == expected_ids(tool.model, texts), (file.name, path)
                    compared += 1
    assert compared > 60
