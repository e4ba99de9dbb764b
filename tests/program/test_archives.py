"""tar and zip: their members, WebDataset samples, damage and bombs."""

import gzip
import io
import json
import random
import tarfile
import time
import zipfile

import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from byte_tool import CASES
from harness import MIB
from PIL import Image
from reader import digest_in, read_dataset
from remote_corpora import lines_of

import tokenmill


def tar_of(members, mode="w", **options):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode, **options) as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return stream.getvalue()


def arrow_of(texts):
    sink, table = io.BytesIO(), pyarrow.table({"text": texts})
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    return sink.getvalue()


def csv_of(texts):
    return ("text\n" + "".join('"' + text.replace('"', '""') + '"\n' for text in texts)).encode()


MEMBERS = {
    "jsonl": lines_of,
    "jsonl.gz": lambda texts: gzip.compress(lines_of(texts)),
    "json": lambda texts: json.dumps([{"text": t} for t in texts], indent=1).encode("utf-16"),
    "csv": csv_of,
    "arrow": arrow_of,
}
ARCHIVES = {
    "a.tar": tar_of,
    "gnu.tar": lambda members: tar_of(members, format=tarfile.GNU_FORMAT),
    "joined.tar": lambda members: tar_of(members[:9]) + tar_of(members[9:]),
    "a.tgz": lambda members: tar_of(members, "w:gz"),
    "a.tar.xz": lambda members: tar_of(members, "w:xz"),
    "a.tar.zst": lambda members: zstandard.compress(tar_of(members)),
    "a.zip": zip_of,
    "stored.zip": lambda members: zip_of(members, zipfile.ZIP_STORED),
    "lzma.zip": lambda members: zip_of(members, zipfile.ZIP_LZMA),
}


def mixed_members(texts):
    members = []
    for number in range(len(texts) // 10):
        extension, write = list(MEMBERS.items())[number % len(MEMBERS)]
        content = write(texts[10 * number : 10 * number + 10])
        members.append((f"./папка/{'long' * 30}/{number}.{extension}", content))
        if number % 6 == 0:
            members.append((f"{number}.png", b"\x89PNG\0\0\0\0" * 900))
    return [*members, ("README.md", b"Not data.\n"), (".git/a.txt", b"Hidden.\n")]


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_gives_the_ids_of_its_members(tool, corpus, texts, name):
    tool.convert(corpus)
    expected = digest_in(tool.output)
    (tool.folder / "in").mkdir()
    (tool.folder / "in" / name).write_bytes(ARCHIVES[name](mixed_members(texts)))
    origins = []
    for ranks, part_size in ((None, "1G"), (3, "9K")):
        tool.output = tool.folder / part_size
        stderr = tool.convert("in", "--part-size", part_size, ranks=ranks).stderr
        assert digest_in(tool.output) == expected
        assert tool.report()["ignored_members"] == {".png": 10, ".md": 1}
        assert '".png" (10 members)' in stderr
        origins.append([(d.path, d.position) for d in read_dataset(tool.output)])
    assert origins[0] == origins[1]
    assert origins[0][0] == (f"in/{name}::папка/{'long' * 30}/0.jsonl", 0)
    assert origins[0][43] == (f"in/{name}::папка/{'long' * 30}/4.arrow", 3)
    tool.verify("--against-input", "--sample=50")

    for path in (tool.output / "index.h5", *tool.shards()[1::3]):
        path.unlink()
    tool.convert("in", ranks=2)
    assert digest_in(tool.output) == expected
    assert tool.report()["ignored_members"] == {".png": 10, ".md": 1}


def test_a_name_is_only_a_name_and_nothing_is_unpacked(byte_tool):
    names = ["../x.txt", "/etc/y.txt", "a::b.txt", "same.txt", "same.txt"]
    byte_tool.write("deep/a.tar", tar_of((name, f"{n}".encode()) for n, name in enumerate(names)))
    assert byte_tool.texts("deep/a.tar") == list("01234")
    assert [d.path for d in read_dataset(byte_tool.output)] == [f"deep/a.tar::{n}" for n in names]
    assert sorted(path.name for path in byte_tool.folder.iterdir()) == ["dataset", "deep"]
    byte_tool.verify("--against-input", "--sample=3")


def test_include_and_exclude_choose_members(byte_tool):
    members = [(name, name.encode()) for name in ("a.py", "b.txt", "tests/c.py", "d.rs", "LICENSE")]
    byte_tool.write("in/code.zip", zip_of(members))
    assert byte_tool.texts("in") == ["b.txt"]
    assert byte_tool.report()["ignored_members"] == {".py": 2, ".rs": 1, "": 1}
    assert byte_tool.texts("in", "--include=*.py", "--include=LICENSE", "--exclude=tests") == [
        "a.py",
        "LICENSE",
    ]
    assert byte_tool.warnings() == []
    assert byte_tool.texts("in", "--include=code.*") == ["b.txt"]
    assert "--include" in byte_tool.failure("in", "--include=*.go")


@pytest.mark.parametrize("name", ["a.tar", "a.tgz", "a.zip"])
def test_a_cut_off_archive_fails_by_name(byte_tool, name):
    generator = random.Random(1)
    texts = [generator.randbytes(1000).hex() for _ in range(8)]
    whole = ARCHIVES[name]([(f"{n}.jsonl", lines_of([text])) for n, text in enumerate(texts)])
    # In a tar, 5120 bytes end with a member.
    for size in (300, 5120, 5200, 6000):
        byte_tool.write(name, whole[:size])
        assert f"{name} is damaged" in byte_tool.failure(name)
    if name != "a.zip":
        kept = byte_tool.texts(name, "--damaged-files=salvage")
        assert kept == texts[: len(kept)] != []
        assert byte_tool.report()["records_dropped"]["damaged"] >= 1


def test_damage_and_bad_records_name_their_member(byte_tool):
    good = [("a.jsonl", lines_of(["one"])), ("c.jsonl", lines_of(["two"]))]
    cut = gzip.compress(lines_of(["lost"]))[:-12]
    byte_tool.write("a.tar", tar_of([good[0], ("b.jsonl.gz", cut), good[1]]))
    assert "a.tar is damaged: its member b.jsonl.gz" in byte_tool.failure("a.tar")
    assert byte_tool.texts("a.tar", "--damaged-files=salvage") == ["one", "two"]

    byte_tool.write("a.zip", zip_of(good, zipfile.ZIP_STORED).replace(b"two", b"owt"))
    assert "its member c.jsonl" in byte_tool.failure("a.zip")

    byte_tool.write("a.tar", tar_of([good[0], ("b.jsonl", lines_of(["x"]) + b"{broken}\n")]))
    assert "a.tar::b.jsonl, byte 14: invalid JSON" in byte_tool.failure("a.tar")
    byte_tool.texts("a.tar", "--bad-records=skip")
    (rejected,) = (byte_tool.output / "rejected").iterdir()
    assert json.loads(rejected.read_text())["file"] == "a.tar::b.jsonl"


def test_the_cache_of_a_saved_dataset_is_no_data_in_an_archive(byte_tool):
    members = [("d/data-0.arrow", arrow_of(["one"])), ("d/cache-0123abcd.arrow", arrow_of(["two"]))]
    assert byte_tool.texts(byte_tool.write("a.tar", tar_of(members))) == ["one"]
    assert byte_tool.report()["ignored_members"] == {".arrow": 1}


def test_an_encrypted_member_is_not_called_damaged(byte_tool):
    content = bytearray(zip_of([("a.txt", b"one" * 50)], zipfile.ZIP_STORED))
    for flags in (6, content.rindex(b"PK\1\2") + 8):
        content[flags] |= 1
    assert "a.zip::a.txt is encrypted" in byte_tool.failure(
        byte_tool.write("a.zip", bytes(content))
    )


def test_what_cannot_be_streamed_is_refused_or_reported(byte_tool):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"]}), parquet := io.BytesIO())
    byte_tool.write("a.tar", tar_of([("a.txt", b"one"), ("b.parquet", parquet.getvalue())]))
    assert "a.tar::b.parquet is Parquet" in byte_tool.failure("a.tar")
    byte_tool.write("a.tar", tar_of([("a.txt", b"one"), ("b.zip", zip_of([("c.txt", b"two")]))]))
    assert byte_tool.texts("a.tar") == ["one"]
    assert byte_tool.report()["ignored_members"] == {".zip": 1}
    byte_tool.write("in/a.txt", "one")
    byte_tool.write("in/sheet.xlsx", zip_of([("[Content_Types].xml", b"<a/>")]))
    byte_tool.write("in/package.whl", zip_of([("b.txt", b"two")]))
    assert byte_tool.texts("in") == ["one"]
    assert "workbook" in byte_tool.failure("in/sheet.xlsx")
    byte_tool.write("in/a.zip", zip_of([("a.txt", b"one")]))
    assert byte_tool.texts("in") == ["one", "one"]
    assert "in/a.txt was unpacked from in/a.zip" in byte_tool.stderr


@pytest.mark.parametrize(
    ("name", "start"), [("z.txt", b""), ("z.bin", b""), ("z.txt", b"text\n" * 2000)]
)
def test_100_gigabytes_of_zeros_are_refused_quickly(byte_tool, name, start):
    info = tarfile.TarInfo(name)
    info.size = 100 * 10**9
    zeros = zstandard.compress(bytes(100 * MIB))
    byte_tool.write("bomb.tar.zst", zstandard.compress(info.tobuf() + start) + zeros * 960)
    started = time.monotonic()
    assert f"bomb.tar.zst::{name}" in byte_tool.failure("bomb.tar.zst")
    assert time.monotonic() - started < 30


def test_many_members_keep_to_the_limit(tool):
    members = [(f"{'folder/' * 20}{number}.txt", b"a word") for number in range(60_000)]
    (tool.folder / "a.zip").write_bytes(zip_of(members, zipfile.ZIP_STORED))
    limit = tool.refusal("a.zip", "--memory-limit=70M").split()[-3]
    (tool.folder / "a.tar").write_bytes(tar_of(members))
    for name, size in (("a.zip", limit), ("a.tar", "70M")):
        tool.convert(name, "--memory-limit", size, "--overwrite")
        assert tool.report()["documents"] == len(members)
        assert tool.report()["peak_memory_bytes"] < int(size[:-1]) * MIB


def picture(seed):
    stream = io.BytesIO()
    Image.frombytes("L", (56, 28 * (2 + seed % 3)), random.Random(seed).randbytes(9000)).save(
        stream, "PNG"
    )
    return stream.getvalue()


def sample(**more):
    turns = [{"role": "user", "content": "What?"}, {"role": "assistant", "content": "Noise."}]
    return json.dumps({"messages": turns, **more}).encode()


def images_in(folder):
    return [[image.read() for image in d.media] for d in tokenmill.open(folder).documents()]


def test_webdataset_images_are_not_copied(byte_tool):
    path = CASES / "image-bytes/webdataset.tar"
    byte_tool.documents(path, "--template=qwen2_vl")
    with tarfile.open(path) as archive:
        assert images_in(byte_tool.output) == [[archive.extractfile("0.jpg").read()]]
    assert not (byte_tool.output / "media").exists()


def test_webdataset_samples(byte_tool):
    a, b, c, d, e = map(picture, range(5))
    members = [
        *(("s/0.png", a), ("s/0.json", sample()), ("s/0.cls", b"7")),
        *(("1.json", sample(images=["y.png", "x.png"])), ("1.x.png", b), ("1.y.png", c)),
        *(("2.json", sample()), ("3.png", d)),
        *(("4.json", sample(images=["4.a.png"])), ("4.a.png", e), ("4.mask.png", a)),
    ]
    expected = [[a], [c, b], [], [e]]
    byte_tool.write("a.tar", tar_of(members))
    byte_tool.write("a.zip", zip_of(members, zipfile.ZIP_STORED))
    for name in ("a.tar", "a.zip"):
        byte_tool.documents(name, "--template=qwen2_vl", "--part-size=3K", ranks=2)
        assert images_in(byte_tool.output) == expected
        assert byte_tool.report()["ignored_members"] == {".cls": 1, ".png": 1}
        assert byte_tool.report()["unused_fields"] == {".mask.png": 1}
        byte_tool.verify("--against-input")
    byte_tool.write("a.tgz", tar_of(members, "w:gz"))
    assert "--copy-media" in byte_tool.failure("a.tgz", "--template=qwen2_vl")
    byte_tool.documents("a.tgz", "--template=qwen2_vl", "--copy-media")
    assert images_in(byte_tool.output) == expected
    byte_tool.write("a.tar", tar_of([("0.json", sample(images=["p.png", "q.png"])), ("0.png", a)]))
    assert "a.tar::0.json, byte 0" in byte_tool.failure("a.tar", "--template=qwen2_vl")
