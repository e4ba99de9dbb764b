"""The same texts, saved in the ways that corpora come."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pyarrow
import pyarrow.parquet
import zstandard

PACKERS = {"gz": gzip.compress, "zst": zstandard.compress, "xz": lzma.compress, "bz2": bz2.compress}


def records(texts):
    return [{"id": number, "text": text} for number, text in enumerate(texts)]


def as_lines(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows).encode()


def as_jsonl(texts):
    return as_lines(records(texts))


def as_table(texts, header=("id", "text"), **dialect):
    table = io.StringIO()
    csv.writer(table, **dialect).writerows([*([header] if header else []), *enumerate(texts)])
    return table.getvalue().encode()


def as_parquet(columns, **options):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file, **options)
    return file.getvalue()


def in_members(pack, data):
    """Cut anywhere, with an empty one among them."""
    third = len(data) // 3
    return b"".join(map(pack, [data[:third], b"", data[third : 2 * third], data[2 * third :]]))


def as_utf_16(data, order="le"):
    return ("\ufeff" + data.decode()).encode(f"utf-16-{order}")
