"""One set of documents, saved in each form that the remote tests read."""

import gzip
import json

import pyarrow
import pyarrow.parquet

ODD_NAMES = ["a b", "a+b", "a%20b", "100%", "данные/часть 1", "q&a=#1", "x/y/z"]


def lines_of(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def write_forms(folder, texts):
    """A subfolder for each form. Its files sort in the order of the documents."""
    names = sorted(ODD_NAMES, key=lambda name: f"{name}.".encode())
    size = -(-len(texts) // len(names))
    for number, name in enumerate(names):
        own = texts[number * size : (number + 1) * size]
        paths = {form: folder / form / f"{name}.{form}" for form in ("jsonl", "json.gz", "parquet")}
        for path in paths.values():
            path.parent.mkdir(parents=True, exist_ok=True)
        paths["jsonl"].write_bytes(lines_of(own))
        paths["json.gz"].write_bytes(gzip.compress(lines_of(own)))
        table = pyarrow.table({"id": range(len(own)), "text": own})
        pyarrow.parquet.write_table(table, paths["parquet"], row_group_size=40)
    (folder / "many").mkdir()
    for number in range(1100):
        own = texts[number * len(texts) // 1100 : (number + 1) * len(texts) // 1100]
        (folder / f"many/{number:04}.jsonl").write_bytes(lines_of(own))
    return folder


FORMS = ("jsonl", "json.gz", "parquet", "many")
